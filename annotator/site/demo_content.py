"""What the demo project holds: generated clips, their exact truth, simulated people's work, and the games.

Every step skips what is already there, so a build that was cut short carries on with nothing doubled.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from annotator.assist.preannotation import preannotate
from annotator.best.services import consolidate_video
from annotator.common.locks import exclusive_lock
from annotator.core.annotation import Annotation
from annotator.core.crops.cutouts import TrackBoxes
from annotator.core.demo import ANNOTATOR_PROFILES, Reef, simulate_annotator
from annotator.core.errors import InputError
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.video import RGB, write_video
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project, Role, Taxon, User
from annotator.projects.services import get_or_create_member, grant_role
from annotator.species.crops.clustering import cluster_crops
from annotator.species.crops.cropper import crop_project, crop_video
from annotator.species.labels import label_for_taxon
from annotator.species.models import Vote, VoteSource
from annotator.species.votes import cast_votes
from annotator.videos.adding import add_video_file
from annotator.videos.ingest import ingest_generated_video
from annotator.videos.metadata import fill_metadata, get_or_create_deployment
from annotator.videos.models import Video, VideoState
from annotator.work import services
from games.flash.clips import prepare_clips
from games.flash.services import open_videos
from games.match.models import Showing
from games.models import Arcade

REFERENCE_AUTHOR = "simulated-reference"
SIMULATED_EXPERT = "simulated-expert"
TASK_SECONDS = 2


@dataclass(frozen=True)
class DemoClip:
    name: str
    reef: Reef
    hour: int  # of its made-up recording time
    profiles: tuple[str, ...]  # who has worked on it
    proposals: bool = False  # whether the detector is run on it


DEMO_CLIPS = (
    DemoClip("generated-1-coral-garden", Reef(11), 8, ("careful", "typical", "boxes", "careless")),
    DemoClip("generated-2-sand-channel", Reef(2), 11, ("careful", "typical", "boxes")),
    DemoClip("generated-3-your-turn", Reef(59), 15, ("hasty",), proposals=True),
)
# At the rate that the game shows, so that no frame is generated only to be skipped.
GOLD_CLIP = DemoClip("generated-4-game-gold", Reef(7, frame_count=250, width=640, height=360, rate=5), 16, ())


def build_demo(
    project: Project,
    progress: Progress = no_progress,
    clips: Sequence[DemoClip] = DEMO_CLIPS,
    gold: DemoClip = GOLD_CLIP,
) -> None:
    with exclusive_lock("demo"):
        add_annotated_clips(project, sub_progress(progress, 0, 0.75), clips)
        open_games(project, sub_progress(progress, 0.75, 1, "Preparing the games"), gold)


def add_annotated_clips(
    project: Project, progress: Progress = no_progress, clips: Sequence[DemoClip] = DEMO_CLIPS
) -> None:
    for done, clip in enumerate(clips):
        label = f"Generating clip {done + 1} of {len(clips)}"
        step = sub_progress(progress, 0.95 * done / len(clips), 0.95 * (done + 1) / len(clips), label)
        video = project.videos.filter(name=clip.name, is_generated=True).first()
        video = video or add_clip(project, clip, sub_progress(step, 0, 0.6))
        ingest_generated_video(video, sub_progress(step, 0.6, 0.8))
        _add_simulated_work(video, clip, sub_progress(step, 0.8, 0.9))
        consolidate_video(video, sub_progress(step, 0.9, 0.92))
        if clip.proposals:
            preannotate(video, sub_progress(step, 0.92, 1))
    _add_plan(project, clips[-1])
    _add_crops(project, sub_progress(progress, 0.95, 1, "Cropping fish"))
    progress(1)


def add_clip(project: Project, clip: DemoClip, progress: Progress) -> Video:
    def frames() -> Iterator[RGB]:
        for done, frame in enumerate(clip.reef.frames()):
            progress(done / clip.reef.frame_count)
            yield frame

    deployment = get_or_create_deployment(project, "Generated reef, camera 1")
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"{clip.name}.mp4"
        write_video(path, frames(), clip.reef.rate)
        video = add_video_file(project, path, deployment=deployment, copy=True)
    fill_metadata(
        video,
        site="Generated reef (not a real site)",
        camera="Generated camera 1",
        latitude=21.9,
        longitude=120.8,
        depth=6,
        recorded_at=datetime(2024, 6, 8, clip.hour, tzinfo=UTC),
    )
    video.is_generated = True
    video.save(update_fields=["is_generated"])
    return video


def _add_crops(project: Project, progress: Progress) -> None:
    crop_project(project, sub_progress(progress, 0, 0.6), detected=False)
    cluster_crops(
        project, sub_progress(progress, 0.6, 1), model=False
    )  # the demo must not wait for a download


def _add_plan(project: Project, clip: DemoClip) -> None:
    plan, _ = project.plans.get_or_create(
        name="Your turn", defaults={"people": 1, "most": 3, "blind_percent": 25}
    )
    video = project.videos.get(name=clip.name, is_generated=True)
    services.add_stretches(plan, [(video, 0, video.frame_count)], TASK_SECONDS)


def simulated_member(project: Project, username: str) -> User:
    if User.objects.filter(username__iexact=username, is_simulated=False).exists():
        raise InputError(f"The demo needs the name {username}, but a person's account has it.")
    return get_or_create_member(project, username, simulated=True)


def _add_simulated_work(video: Video, clip: DemoClip, progress: Progress) -> None:
    theirs = GroundTruth.with_hidden.filter(video=video, author__is_simulated=True)
    store.discard_ground_truths(theirs.filter(hidden=True))
    if theirs.exists():
        return
    truth = clip.reef.truth()
    # Never submitted, so that the best ground truth owes nothing to it.
    author = simulated_member(video.project, REFERENCE_AUTHOR)
    written = [
        store.write_ground_truth(
            video, truth, author=author, kind=GroundTruthKind.IMPORTED, name="exact truth", shared=True
        )
    ]
    for done, name in enumerate(clip.profiles):
        progress(done / len(clip.profiles))
        work = simulate_annotator(
            truth, ANNOTATOR_PROFILES[name], 100 * clip.reef.seed + done, clip.reef.size
        )
        author = simulated_member(video.project, f"simulated-{name}")
        written.append(
            store.write_ground_truth(video, work, author=author, kind=GroundTruthKind.DRAWN, submitted=True)
        )
    store.publish_ground_truths(written)


def open_games(project: Project, progress: Progress = no_progress, clip: DemoClip = GOLD_CLIP) -> Arcade:
    """Add a gold clip and a simulated expert, open the videos to players, and open the public link."""
    generated = project.videos.filter(is_generated=True)
    video = generated.filter(name=clip.name).first() or add_clip(
        project, clip, sub_progress(progress, 0, 0.5)
    )
    ingest_generated_video(video, sub_progress(progress, 0.5, 0.7))
    truth = clip.reef.truth()
    if not video.ground_truths.filter(gold=True).exists():
        author = simulated_member(project, REFERENCE_AUTHOR)
        store.publish_ground_truths(
            [
                store.write_ground_truth(
                    video, truth, author=author, kind=GroundTruthKind.IMPORTED, submitted=True, gold=True
                )
            ]
        )
    _name_crops(video, truth)
    Showing.objects.update_or_create(project=project, defaults={"videos": True})
    videos = list(generated.filter(state=VideoState.READY))
    open_videos(videos)
    # Here, and not left to other jobs, so that the games work the moment that their link opens.
    for done, each in enumerate(videos, 1):
        prepare_clips(each)
        progress(0.7 + 0.3 * done / len(videos))
    return Arcade.objects.update_or_create(project=project, defaults={"open": True})[0]


def _name_crops(video: Video, truth: Annotation) -> None:
    """A simulated expert names this clip's crops. The other clips' are left for people to name."""
    project, scene = video.project, TrackBoxes(truth.tracks)
    consolidate_video(video)
    crop_video(video, detected=False)
    cluster_crops(project, model=False)
    expert = simulated_member(project, SIMULATED_EXPERT)
    grant_role(project, expert, Role.EXPERT)
    taxa: dict[str | None, Taxon] = {taxon.name: taxon for taxon in project.taxa.all()}
    votes = []
    for crop in video.crops.all():
        fish = scene.owner(crop.frame or 0, crop.box or [])
        if fish is not None and (taxon := taxa.get(truth.tracks[fish].taxon)):
            votes.append(Vote(crop=crop, label=label_for_taxon(taxon), source=VoteSource.EXPERT))
    cast_votes(expert, votes, "demo")
