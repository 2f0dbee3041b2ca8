"""Adds a folder of videos: first a proposal of where each file belongs, and then the files themselves."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.urls import reverse

from annotator.core.campaign import FilePlace, in_adding_order, propose_places
from annotator.core.errors import InputError
from annotator.core.picture_folders import suffix_of
from annotator.core.progress import Progress, no_progress
from annotator.core.video import VIDEO_SUFFIXES
from annotator.jobs.models import Job
from annotator.jobs.runner import run_urgent_jobs
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User
from annotator.videos.adding import AWAITING_A_FILE, add_video_file
from annotator.videos.ingest import queue_ingest
from annotator.videos.models import COUNTED, UNSORTED, Video, VideoState
from annotator.videos.placement import place_files

ADD_FOLDER_JOB = "videos.add_folder"
_REFUSALS_SHOWN = 10
_PLACED_TOGETHER = 50  # files; placing reads all of a camera's, and a weir's has thousands


def find_files(folder: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """The files with these suffixes in a folder and its subfolders, in order of name.

    Hidden files and links to folders are skipped.
    """
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        here = Path(parent)
        for name in sorted(names):
            if not name.startswith(".") and suffix_of(name) in suffixes:
                yield here / name


def is_in_video_roots(path: Path) -> bool:
    """Whether the path lies under one of the configured video roots, once links and `..` are followed."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(root) for root in settings.VIDEO_ROOTS)


def resolve_video_folder(text: str) -> Path:
    # One message for every cause, so that it tells nothing of what lies outside the roots.
    if "\0" in text or not is_in_video_roots(Path(text)) or not os.path.isdir(text):  # noqa: PTH112 (never raises)
        raise InputError("That is not one of the server's video folders.")
    return Path(text).resolve()


def allowed_subfolders(folder: Path) -> list[Path]:
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    visible = (child for child in children if not child.name.startswith(".") and child.name.isprintable())
    return [child for child in visible if child.is_dir() and is_in_video_roots(child)]


def allowed_files(folder: Path, suffixes: Collection[str] = VIDEO_SUFFIXES) -> list[Path]:
    """Of a folder from `resolve_video_folder`, which only a link can lead out of."""
    found = (path for path in find_files(folder, suffixes) if path.is_file())
    return [path for path in found if not path.is_symlink() or is_in_video_roots(path)]


def paths_from_folder(folder: Path, paths: Iterable[Path]) -> dict[str, Path]:
    """The files by their paths as a browser gives them for a dropped folder, which start with its name."""
    name = folder.resolve().name or "Videos"
    # A name that is not UTF-8 is refused later, and until then must be fit to show.
    return {
        f"{name}/{path.relative_to(folder).as_posix()}".encode(errors="backslashreplace").decode(): path
        for path in paths
    }


def counted_cameras(project: Project) -> dict[str, str]:
    """The counted camera of each deployment that has footage in it, by the deployment's name."""
    filmed = project.videos.filter(COUNTED).exclude(state=VideoState.NO_FILE).order_by()
    return dict(filmed.values_list("deployment__name", "recording__camera__name").distinct())


def propose_project_places(
    project: Project, paths: Iterable[str], *, deployment: str = "", by_top_folder: bool = False
) -> dict[str, FilePlace]:
    """As `propose_places`, keeping the project's spelling of its deployments, and the cameras it counts."""
    names = list(project.deployments.values_list("name", flat=True))
    spellings = {name.casefold(): name for name in names} | {name: name for name in names}
    places = {
        path: replace(
            place,
            deployment=spellings.get(place.deployment)
            or spellings.get(place.deployment.casefold(), place.deployment),
        )
        for path, place in propose_places(paths, deployment=deployment, by_top_folder=by_top_folder).items()
    }
    return _keep_counted_cameras(project, _count_annotated_cameras(project, places))


def _keep_counted_cameras(project: Project, places: dict[str, FilePlace]) -> dict[str, FilePlace]:
    """Adding footage never changes which camera is counted, as people may have begun on it."""
    counted = counted_cameras(project)
    return in_adding_order(
        {
            path: replace(place, counted=place.camera.casefold() in ("", camera.casefold()))
            if (camera := counted.get(place.deployment))
            else place
            for path, place in places.items()
        }
    )


def _count_annotated_cameras(project: Project, places: dict[str, FilePlace]) -> dict[str, FilePlace]:
    """If annotations were imported before their footage, count the camera whose files they name."""
    waiting = set(
        project.videos.filter(COUNTED, state=VideoState.NO_FILE).values_list("deployment__name", "name")
    )
    annotated: dict[str, str] = {}
    for place in places.values():  # the camera that would be counted comes first, and so wins a tie
        if (place.deployment, place.name) in waiting:
            annotated.setdefault(place.deployment, place.camera)
    return {
        path: replace(place, counted=place.camera == annotated[place.deployment])
        if place.deployment in annotated
        else place
        for path, place in places.items()
    }


def describe_proposal(project: Project, sizes: Mapping[str, int]) -> dict[str, Any]:
    """What the screen shows before anything is stored. `sizes` has each file's bytes by its path."""
    counted = counted_cameras(project)
    columns = ("deployment__name", "recording__camera__name", "name", "size")
    here = set(project.videos.exclude(state__in=AWAITING_A_FILE).values_list(*columns))

    def describe(path: str, place: FilePlace) -> dict[str, Any]:
        deployment = place.deployment or UNSORTED
        added = (deployment, place.camera or counted.get(deployment), place.name, sizes[path]) in here
        return {"path": path, "size": sizes[path], "place": asdict(place), "added": added}

    places = propose_project_places(project, sizes)
    return {"files": [describe(*entry) for entry in places.items()], "counted_cameras": counted}


def new_files_in(project: Project, present: Mapping[str, Path]) -> dict[str, Path]:
    """Those of the server's files that no video of the project has as its original."""
    known = set(project.videos.exclude(state__in=AWAITING_A_FILE).values_list("source_path", flat=True))
    return {name: path for name, path in present.items() if str(path.resolve()) not in known}


@dataclass
class FileAdder:
    """Adds many of the server's files, and goes on past those that are refused."""

    project: Project
    user: User | None = None
    copy: bool = False
    refusals: list[str] = field(default_factory=list)

    def add(
        self, places: Mapping[Path, FilePlace], progress: Progress = no_progress
    ) -> Iterator[list[Video]]:
        """Yields the videos a camera at a time, once they have their places on the clock."""
        sources = {str(path.resolve()) for path in places}
        batch = {
            pk for pk, source in self.project.videos.values_list("pk", "source_path") if source in sources
        }
        videos: list[Video] = []
        last = None
        for done, (path, place) in enumerate(places.items()):
            if videos and ((place.deployment, place.camera) != last or len(videos) == _PLACED_TOGETHER):
                yield _placed(videos)
                videos = []
            last = place.deployment, place.camera
            progress(done / len(places), f"{done:,} of {len(places):,} files")
            # With no deployment to tell them apart, two copies of a file are one video.
            others = batch if place.deployment else ()
            try:
                video = add_video_file(
                    self.project, path, user=self.user, place=place, copy=self.copy, batch=others
                )
            except InputError as error:
                self.refusals.append(str(error))
            else:
                batch.add(video.pk)
                videos.append(video)
        if videos:
            yield _placed(videos)


def _placed(videos: list[Video]) -> list[Video]:
    for camera in {video.camera for video in videos}:
        place_files(camera)
    return videos


def summarize_refusals(refusals: list[str]) -> str:
    more = f"; and {len(refusals) - _REFUSALS_SHOWN:,} more" if len(refusals) > _REFUSALS_SHOWN else ""
    return f"{len(refusals):,} refused. {'; '.join(refusals[:_REFUSALS_SHOWN])}{more}"


def queue_add_folder(project: Project, folder: Path, user: User, places: Mapping[str, FilePlace]) -> Job:
    """`places` has the files to add, by their paths in `paths_from_folder`."""
    return enqueue_job(
        ADD_FOLDER_JOB,
        project,
        title=f"Add the folder {folder.name}",
        input={"folder": str(folder), "files": [[path, asdict(place)] for path, place in places.items()]},
        user=user,
        key=f"folders:{project.pk}",
    )


def add_folder(job: Job, progress: Progress) -> dict[str, Any]:
    """Each camera's videos are prepared as soon as they are added, so people can begin on the first."""
    folder = resolve_video_folder(job.input["folder"])
    present = paths_from_folder(folder, allowed_files(folder))
    places = _places_for_job(job, present)
    adder = FileAdder(job.project, job.created_by)
    adder.refusals += [f"{path}: the file is missing" for path in places if path not in present]
    queued = 0
    for videos in adder.add({present[path]: places[path] for path in places if path in present}, progress):
        for video in videos:
            if video.state != VideoState.READY:
                queue_ingest(video, job.created_by)
                queued += 1
        run_urgent_jobs(job)
    summary = f"{queued:,} added, {len(places) - queued - len(adder.refusals):,} already here"
    if adder.refusals:
        raise InputError(f"{summary}, {summarize_refusals(adder.refusals)}")
    return {"summary": f"{summary}.", "url": reverse("videos:list", args=[job.project.pk])}


def _places_for_job(job: Job, paths: Iterable[str]) -> dict[str, FilePlace]:
    if "files" in job.input:
        places = {path: FilePlace(**place) for path, place in job.input["files"]}
        return _keep_counted_cameras(job.project, places)
    # It was queued by a release that made no proposal.
    chosen = job.project.deployments.filter(pk=job.input["deployment"]).first()
    return places_by_options(job.project, paths, chosen.name if chosen else "", job.input["by_subfolder"])


def places_by_options(
    project: Project, paths: Iterable[str], deployment: str, by_subfolder: bool
) -> dict[str, FilePlace]:
    """Where files go when nobody looks at a proposal. With neither option they stay unsorted."""
    if by_subfolder:
        return propose_project_places(project, paths, by_top_folder=True)
    if deployment:
        return propose_project_places(project, paths, deployment=deployment)
    return dict.fromkeys(paths, FilePlace())
