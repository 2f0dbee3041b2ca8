"""Makes the demo project playable: a gold clip for level 1, its videos opened, and the public link."""

from django.conf import settings
from filelock import FileLock

from annotator.core.demo import Reef
from annotator.core.progress import Progress, share, silent
from annotator.groundtruth import store
from annotator.groundtruth.models import Kind
from annotator.projects.models import Project
from annotator.site.demo import REFERENCE_AUTHOR, Clip, add_clip, simulated_member
from annotator.videos.models import VideoState
from annotator.videos.services import ingest
from games.flash.clips import prepare
from games.flash.opening import open_videos
from games.models import Arcade

# At the rate that the game shows, so that no frame is generated only to be skipped.
GOLD_CLIP = Clip("generated-4-game-gold", Reef(7, frame_count=250, width=640, height=360, rate=5), 16, ())


def open_games(project: Project, progress: Progress = silent, clip: Clip = GOLD_CLIP) -> Arcade:
    """The arcade is made last: once it exists, the games stay as people have left them."""
    with FileLock(settings.DATA / "demo.lock"):
        if arcade := Arcade.objects.filter(project=project).first():
            return arcade
        generated = project.videos.filter(is_generated=True)
        video = generated.filter(name=clip.name).first() or add_clip(project, clip, share(progress, 0, 0.5))
        ingest(video, share(progress, 0.5, 0.7))
        if not video.ground_truths.filter(gold=True).exists():
            author = simulated_member(project, REFERENCE_AUTHOR)
            truth = clip.reef.truth()
            store.publish(
                [store.write(video, truth, author=author, kind=Kind.IMPORTED, submitted=True, gold=True)]
            )
        videos = list(generated.filter(state=VideoState.READY))
        open_videos(videos)
        # Here, and not left to the worker, so that the link works the moment that it is printed.
        for done, each in enumerate(videos, 1):
            prepare(each)
            progress(0.7 + 0.3 * done / len(videos))
        return Arcade.objects.create(project=project, open=True)
