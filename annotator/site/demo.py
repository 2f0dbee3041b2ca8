"""The demo project: generated clips, their exact truth, and simulated annotators' work on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db.models import Q
from filelock import FileLock

from annotator.assist.preannotation import preannotate
from annotator.best.services import consolidate
from annotator.core.demo import PROFILES, Reef, simulate
from annotator.core.errors import InputError
from annotator.core.progress import Progress, share, silent
from annotator.core.video import RGB, write_video
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.models import Project, User
from annotator.projects.services import create_project, member_named
from annotator.species.cropping import crop_project
from annotator.species.organising import organise
from annotator.videos.models import Video
from annotator.videos.services import add_file, deployment_named, fill_metadata, ingest
from annotator.work import planning

NAME = "Demo reef (generated footage)"
DESCRIPTION = (
    "The footage is generated and the annotators are simulated. Choose Next task to annotate part of the "
    "third clip. Experts can open the first clip's best ground truth to see four imperfect versions merged."
)
# The project has this description until its last step is done.
UNFINISHED = "This demo is not complete yet. Start Shoalmark with --demo to finish it."
REFERENCE_AUTHOR = "simulated-reference"
TASK_SECONDS = 2


@dataclass(frozen=True)
class Clip:
    name: str
    reef: Reef
    hour: int  # of its made-up recording time
    profiles: tuple[str, ...]  # who has worked on it
    proposals: bool = False  # whether the detector is run on it


CLIPS = (
    Clip("generated-1-coral-garden", Reef(11), 8, ("careful", "typical", "boxes", "careless")),
    Clip("generated-2-sand-channel", Reef(2), 11, ("careful", "typical", "boxes")),
    Clip("generated-3-your-turn", Reef(59), 15, ("hasty",), proposals=True),
)


def create_demo(progress: Progress = silent, clips: Sequence[Clip] = CLIPS) -> Project:
    """Make the demo, or carry on with one that was cut short. A finished one stays as people have left it."""
    with FileLock(settings.DATA / "demo.lock"):
        project = Project.objects.filter(Q(name=NAME) | Q(videos__is_generated=True)).order_by("pk").first()
        project = project or create_project(NAME, description=UNFINISHED)
        if project.description == UNFINISHED:
            for done, clip in enumerate(clips):
                step = share(progress, 0.95 * done / len(clips), 0.95 * (done + 1) / len(clips), clip.name)
                video = project.videos.filter(name=clip.name, is_generated=True).first()
                video = video or add_clip(project, clip, share(step, 0, 0.6))
                ingest(video, share(step, 0.6, 0.8))
                _add_work(video, clip, share(step, 0.8, 0.9))
                consolidate(video, share(step, 0.9, 0.92))
                if clip.proposals:
                    preannotate(video, share(step, 0.92, 1))
            _add_plan(project, clips[-1])
            _add_crops(project, share(progress, 0.95, 1, "Cropping fish"))
            project.description = DESCRIPTION
            project.save(update_fields=["description"])
    progress(1)
    return project


def add_clip(project: Project, clip: Clip, progress: Progress) -> Video:
    def frames() -> Iterator[RGB]:
        for done, frame in enumerate(clip.reef.frames()):
            progress(done / clip.reef.frame_count)
            yield frame

    deployment = deployment_named(project, "Generated reef, camera 1")
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"{clip.name}.mp4"
        write_video(path, frames(), clip.reef.rate)
        video = add_file(project, path, deployment=deployment, copy=True)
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
    crop_project(project, share(progress, 0, 0.6), detected=False)
    organise(project, share(progress, 0.6, 1), model=False)  # the first start must not wait for a download


def _add_plan(project: Project, clip: Clip) -> None:
    plan, _ = project.plans.get_or_create(
        name="Your turn", defaults={"people": 1, "most": 3, "blind_percent": 25}
    )
    video = project.videos.get(name=clip.name, is_generated=True)
    planning.choose(plan, [(video, 0, video.frame_count)], TASK_SECONDS)


def simulated_member(project: Project, username: str) -> User:
    if User.objects.filter(username__iexact=username, is_simulated=False).exists():
        raise InputError(f"The demo needs the name {username}, but a person's account has it.")
    return member_named(project, username, simulated=True)


def _add_work(video: Video, clip: Clip, progress: Progress) -> None:
    theirs = GroundTruth.with_hidden.filter(video=video, author__is_simulated=True)
    store.discard(theirs.filter(hidden=True))
    if theirs.exists():
        return
    truth = clip.reef.truth()
    # Never submitted, so that the best ground truth owes nothing to it.
    author = simulated_member(video.project, REFERENCE_AUTHOR)
    written = [store.write(video, truth, author=author, kind=Kind.IMPORTED, name="exact truth", shared=True)]
    for done, name in enumerate(clip.profiles):
        progress(done / len(clip.profiles))
        work = simulate(truth, PROFILES[name], 100 * clip.reef.seed + done, clip.reef.size)
        author = simulated_member(video.project, f"simulated-{name}")
        written.append(store.write(video, work, author=author, kind=Kind.DRAWN, submitted=True))
    store.publish(written)
