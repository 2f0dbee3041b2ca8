"""Makes the demo project playable: a gold clip, a simulated expert, opened videos, and the public link."""

from django.conf import settings
from filelock import FileLock

from annotator.best.services import consolidate
from annotator.core.annotation import Annotation
from annotator.core.crops.views import Scene
from annotator.core.demo import Reef
from annotator.core.progress import Progress, share, silent
from annotator.groundtruth import store
from annotator.groundtruth.models import Kind
from annotator.projects.models import Project, Role, Taxon
from annotator.projects.services import grant
from annotator.site.demo import REFERENCE_AUTHOR, Clip, add_clip, simulated_member
from annotator.species.cropping import crop_video
from annotator.species.labels import label_for
from annotator.species.models import Source, Vote
from annotator.species.organising import organise
from annotator.species.votes import cast
from annotator.videos.models import Video, VideoState
from annotator.videos.services import ingest
from games.flash.clips import prepare
from games.flash.opening import open_videos
from games.match.models import Showing
from games.models import Arcade

# At the rate that the game shows, so that no frame is generated only to be skipped.
GOLD_CLIP = Clip("generated-4-game-gold", Reef(7, frame_count=250, width=640, height=360, rate=5), 16, ())
EXPERT = "simulated-expert"


def open_games(project: Project, progress: Progress = silent, clip: Clip = GOLD_CLIP) -> Arcade:
    """The arcade is made last: once it exists, the games stay as people have left them."""
    with FileLock(settings.DATA / "demo.lock"):
        if arcade := Arcade.objects.filter(project=project).first():
            return arcade
        generated = project.videos.filter(is_generated=True)
        video = generated.filter(name=clip.name).first() or add_clip(project, clip, share(progress, 0, 0.5))
        ingest(video, share(progress, 0.5, 0.7))
        truth = clip.reef.truth()
        if not video.ground_truths.filter(gold=True).exists():
            author = simulated_member(project, REFERENCE_AUTHOR)
            store.publish(
                [store.write(video, truth, author=author, kind=Kind.IMPORTED, submitted=True, gold=True)]
            )
        _name_crops(video, truth)
        Showing.objects.update_or_create(project=project, defaults={"videos": True})
        videos = list(generated.filter(state=VideoState.READY))
        open_videos(videos)
        # Here, and not left to the worker, so that the link works the moment that it is printed.
        for done, each in enumerate(videos, 1):
            prepare(each)
            progress(0.7 + 0.3 * done / len(videos))
        return Arcade.objects.create(project=project, open=True)


def _name_crops(video: Video, truth: Annotation) -> None:
    """A simulated expert names this clip's crops. The other clips' are left for people to name."""
    project, scene = video.project, Scene(truth.tracks)
    consolidate(video)
    crop_video(video, detected=False)
    organise(project, model=False)
    expert = simulated_member(project, EXPERT)
    grant(project, expert, Role.EXPERT)
    taxa: dict[str | None, Taxon] = {taxon.name: taxon for taxon in project.taxa.all()}
    votes = []
    for crop in video.crops.all():
        fish = scene.owner(crop.frame or 0, crop.box or [])
        if fish is not None and (taxon := taxa.get(truth.tracks[fish].taxon)):
            votes.append(Vote(crop=crop, label=label_for(taxon), source=Source.EXPERT))
    cast(expert, votes, "demo")
