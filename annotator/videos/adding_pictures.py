"""Adds the pictures of a folder or a zip: lists them, groups them, and makes a sequence or set of each group.

The pages and the `ingest` command share this. `stills.add_stills` stores the pictures.
"""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from django.template.defaultfilters import filesizeformat
from django.urls import reverse

from annotator.core.camera_files import natural_key
from annotator.core.campaign import FilePlace, is_side_folder
from annotator.core.errors import InputError
from annotator.core.formats.archives import open_archive
from annotator.core.formats.interface import SourceFile
from annotator.core.picture_folders import (
    KNOWN_SUFFIXES,
    FolderContents,
    describe_left_out,
    group_by_place,
    name_pictures,
    paths_in_zip,
    sort_contents,
    split_in_path,
)
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.stills import FootageKind, KindProposal, NewPicture, picture_fingerprint, propose_kind
from annotator.core.wording import format_count
from annotator.core.zips import DAMAGED_ZIP_ERRORS
from annotator.jobs.models import UNFINISHED, Job
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User
from annotator.videos import files, folders, uploads
from annotator.videos.models import Picture, Upload, Video
from annotator.videos.signals import ingest_finished
from annotator.videos.stills import add_stills, find_namesake

ADD_PICTURES_JOB = "videos.add_pictures"
MAX_ZIPPED_PICTURE_BYTES = 512 * 1024**2
UPLOAD_IS_GONE = "These pictures have been added already, or their upload was cancelled."


@dataclass(frozen=True)
class PictureSource:
    """A folder or a zip. Its files are by their paths, which start with its name."""

    name: str
    files: Mapping[str, Path | SourceFile]
    keep_snapshots: bool = False
    folder: Path | None = None  # none for a zip

    @classmethod
    def from_files(cls, folder: Path, paths: Iterable[Path], *, keep_snapshots: bool = False) -> Self:
        found = folders.paths_from_folder(folder, paths)
        return cls(next(iter(found), folder.name).partition("/")[0], found, keep_snapshots, folder.resolve())

    @classmethod
    def from_server_folder(cls, folder: Path, *, keep_snapshots: bool = False) -> Self:
        paths = folders.allowed_files(folder, KNOWN_SUFFIXES)
        return cls.from_files(folder, paths, keep_snapshots=keep_snapshots)

    @cached_property
    def contents(self) -> FolderContents:
        return sort_contents(self.files, keep_snapshots=self.keep_snapshots)

    @property
    def notes(self) -> list[str]:
        """What is left out that someone may have expected to be added."""
        notes = describe_left_out(self.contents)
        if not self.folder and (videos := self.contents.videos):
            notes.append(f"Left out: {format_count(len(videos), 'video')}. Unzip videos to add them.")
        return notes

    def explain_emptiness(self) -> str:
        cause = "there are no video files or pictures in this folder"
        if not self.folder:
            cause = "there are no pictures in this zip. Annotation files go in under Import and export"
        elif self.contents.zips:
            cause += f". Add its zips themselves, such as {posixpath.basename(self.contents.zips[0])}"
        return " ".join([f"{cause}.", *self.notes]).removesuffix(".")

    def new_pictures(self, paths: Sequence[str], *, copy: bool = False) -> list[NewPicture]:
        pictures = []
        for path, name in name_pictures(paths).items():
            file, split = self.files[path], split_in_path(path)
            if isinstance(file, Path):
                pictures.append(NewPicture.from_path(file, name, copy=copy, split=split))
            else:
                pictures.append(NewPicture(name, partial(_read_zipped, file), split=split))
        return pictures

    def size_of(self, path: str) -> int:
        file = self.files[path]
        try:
            return file.stat().st_size if isinstance(file, Path) else file.size()
        except OSError:  # adding the picture will name the fault
            return 0

    def check_room(self, paths: Iterable[str]) -> None:
        """Refuse pictures that the disk has no room for."""
        needed = sum(map(self.size_of, paths))
        if needed > (free := files.free_bytes()):
            needs, has = filesizeformat(needed), filesizeformat(free)
            raise InputError(
                f"{self.name}: the pictures need {needs}, and the server has {has} of disk free."
            )


def _read_zipped(member: SourceFile) -> IO[bytes]:
    """Into memory, since a compressed file is unpacked again at each seek."""
    if member.size() > MAX_ZIPPED_PICTURE_BYTES:
        raise InputError(f"it is larger than {MAX_ZIPPED_PICTURE_BYTES // 1024**2} MB")
    try:
        with member.stream() as stream:
            return BytesIO(stream.read(member.size() + 1))
    except DAMAGED_ZIP_ERRORS as error:
        raise InputError("it is damaged in the zip") from error


@contextmanager
def open_picture_zip(name: str, path: Path, *, keep_snapshots: bool = False) -> Iterator[PictureSource]:
    """A zip counts as a folder of its name."""
    archive = SourceFile(name, path)
    with open_archive(archive, wanted=[]) as members:
        top = archive.stem.strip() or "Pictures"
        paths = paths_in_zip(top, [str(inner) for inner in members])
        yield PictureSource(top, dict(zip(paths, members.values(), strict=True)), keep_snapshots)


@dataclass(frozen=True)
class PictureGroup:
    """The pictures that are to be one sequence or set. Its place has its name."""

    folder: str
    paths: list[str]
    place: FilePlace
    is_mixed: bool = False  # whether it joins the folders of several places


def group_pictures(
    project: Project,
    source: PictureSource,
    *,
    by_subfolder: bool = False,
    by_top_folder: bool = False,
    deployment: str = "",
    name: str = "",
) -> list[PictureGroup]:
    """One group, or one for each subfolder. Within a given deployment, cameras are always kept apart.

    `by_top_folder` and `deployment` are those of `propose_places`. A given `name` is taken as it is.
    """
    if not source.contents.pictures:
        raise InputError(f"{source.name}: {source.explain_emptiness()}")
    by_place = group_by_place(source.contents.pictures)
    places = _propose_places(project, source, by_place, deployment, by_top_folder)
    if by_subfolder or (deployment and len({place.camera for place in places.values()}) > 1):
        groups = [
            PictureGroup(folder, by_place[folder], replace(place, name=_name_for_folder(folder, place)))
            for folder, place in places.items()
        ]
    else:
        place = next(iter(places.values())) if deployment else FilePlace()
        paths = source.contents.pictures
        groups = [PictureGroup(source.name, paths, replace(place, name=source.name), len(by_place) > 1)]
    if name:
        return [replace(group, place=replace(group.place, name=name)) for group in groups]
    return [replace(group, place=_settle_place(project, source, group)) for group in groups]


def _propose_places(
    project: Project, source: PictureSource, names: Iterable[str], deployment: str, by_top_folder: bool
) -> dict[str, FilePlace]:
    """Each folder goes where a video in it would."""
    # `ingest DROP02/Left DROP02/Right` names cameras, whose deployment is the folder above.
    above = f"{source.folder.parent.name}/" if source.folder and is_side_folder(source.name) else ""
    stand_ins = {f"{above}{folder}/{n}": folder for n, folder in enumerate(sorted(names, key=natural_key))}
    places = folders.propose_project_places(
        project, stand_ins, deployment=deployment, by_top_folder=by_top_folder
    )
    return {stand_ins[path]: replace(place, recording="") for path, place in places.items()}


def _name_for_folder(folder: str, place: FilePlace) -> str:
    """`Left` alone would not tell one drop's pictures from another's."""
    chosen, *inner = folder.split("/")
    name = " ".join(inner) or chosen
    return (f"{place.deployment} {name}".strip() if is_side_folder(name) else name)[-255:]


def place_of(video: Video) -> FilePlace:
    """Where pictures go to join these stills."""
    return FilePlace(video.deployment.name, video.camera.name, video.camera.counted, name=video.name)


def _settle_place(project: Project, source: PictureSource, group: PictureGroup) -> FilePlace:
    """Pictures that were added before keep the name and the place that they have been given since.

    Many folders are called `images`, so outside a deployment a name alone does not make two of them one.
    """
    own = {(posixpath.basename(path), source.size_of(path)) for path in group.paths}
    if video := _added_from(project, source, group) if source.folder else _holding_exactly(project, own):
        return place_of(video)
    place, stem, numbers = group.place, group.place.name[:240], count(2)
    while True:
        try:
            namesake = find_namesake(project, place.name, place)
        except InputError:  # a video has the name
            name = f"{stem} pictures" if place == group.place else f"{stem} {next(numbers)}"
        else:
            if not namesake or not namesake.is_stills or place.deployment or own & _files_of(namesake):
                return place
            name = f"{stem} {next(numbers)}"
        place = replace(place, name=name)


def _files_of(video: Video) -> set[tuple[str, int]]:
    return {(posixpath.basename(name), size) for name, size in video.pictures.values_list("name", "size")}


def _holding_exactly(project: Project, own: set[tuple[str, int]]) -> Video | None:
    """The stills that have files of just these names and sizes."""
    alike = project.videos.filter(frame_count=len(own), size=sum(size for _, size in own))
    return next((video for video in alike if _files_of(video) == own), None)


def _added_from(project: Project, source: PictureSource, group: PictureGroup) -> Video | None:
    """The stills whose pictures lie where this group's do."""
    own = {str(file.absolute()) for path in group.paths if isinstance(file := source.files[path], Path)}
    home = _shared_folder(own)
    firsts = Picture.objects.filter(video__project=project, frame=0, source_path__startswith=home)
    for first in firsts.select_related("video"):
        if first.source_path in own:
            theirs = first.video.pictures.exclude(source_path="").values_list("source_path", flat=True)
            if _shared_folder(theirs) == home:
                return first.video
    return None


def _shared_folder(paths: Iterable[str]) -> str:
    found = posixpath.commonpath(list({posixpath.dirname(path) for path in paths}))
    return found.encode(errors="replace").decode()


def propose_group_kind(group: PictureGroup, pictures: Sequence[NewPicture]) -> KindProposal:
    """Two cameras' time-lapses would pass for one sequence, in which each had every other frame."""
    if group.is_mixed:
        return KindProposal(FootageKind.SET, "The pictures come from several folders.")
    return propose_kind(pictures)


class StillsChoice(NamedTuple):
    """What is not stated is told from the pictures."""

    kind: FootageKind | None = None
    rate: float | None = None


class AddedStills(NamedTuple):
    video: Video
    new: int

    @property
    def summary(self) -> str:
        whole = f"an {self.video.footage_kind.label} of {format_count(self.video.frame_count, 'picture')}"
        if self.new == self.video.frame_count:
            return whole
        return f"{self.new:,} more, which makes {whole}" if self.new else "already here"


def add_group(
    project: Project,
    source: PictureSource,
    group: PictureGroup,
    choice: StillsChoice,
    *,
    user: User | None = None,
    copy: bool = False,
    progress: Progress = no_progress,
) -> AddedStills:
    if copy or not source.folder:
        source.check_room(group.paths)
    pictures, place, kind = source.new_pictures(group.paths, copy=copy), group.place, choice.kind
    before = find_namesake(project, place.name, place)
    if before and before.is_stills:
        pictures = _under_known_names(before, pictures)
    elif group.is_mixed and not (kind or choice.rate):
        kind = propose_group_kind(group, pictures).kind
    video = add_stills(
        project, place.name, pictures, kind=kind, rate=choice.rate, user=user, place=place, progress=progress
    )
    return AddedStills(video, video.frame_count - (before.frame_count if before and before.is_stills else 0))


def _under_known_names(video: Video, pictures: Sequence[NewPicture]) -> list[NewPicture]:
    """A name has folders in it only if the file's own repeats, so it may differ from the last time."""
    rows = list(video.pictures.values_list("name", "size", "fingerprint"))
    names = {name for name, _, _ in rows}
    file_names = set(map(posixpath.basename, names))
    known = {(posixpath.basename(name), size, fingerprint): name for name, size, fingerprint in rows}
    renamed = {}
    for picture in pictures:
        name, file_name = picture.name, posixpath.basename(picture.name)
        if name not in names and file_name in file_names:
            with suppress(InputError, OSError), picture.open() as stream:  # adding will name the fault
                name = known.get((file_name, *picture_fingerprint(stream)), name)
        renamed[name] = replace(picture, name=name)
    return list(renamed.values())


@dataclass(frozen=True)
class PictureRequest:
    """Which pictures someone is adding in the browser: those of an upload, or of a folder on the server."""

    upload: int | None = None
    path: str = ""
    snapshots: bool = False

    @contextmanager
    def open(self, project: Project) -> Iterator[PictureSource]:
        if self.upload is None:
            folder = folders.resolve_video_folder(self.path)
            yield PictureSource.from_server_folder(folder, keep_snapshots=self.snapshots)
            return
        if not (upload := project.uploads.filter(pk=self.upload).first()):
            raise InputError(UPLOAD_IS_GONE)
        path = uploads.arrived_zip_path(upload)
        with open_picture_zip(upload.name, path, keep_snapshots=self.snapshots) as source:
            yield source


def uploads_being_added(project: Project) -> set[int]:
    jobs = project.jobs.filter(kind=ADD_PICTURES_JOB, state__in=UNFINISHED)
    return {job.input["request"]["upload"] for job in jobs} - {None}


def queue_add_pictures(
    project: Project,
    user: User,
    request: PictureRequest,
    choices: Mapping[str, tuple[FilePlace, StillsChoice] | None],
    *,
    title: str,
    by_subfolder: bool,
    deployment: str,
    again: str,
) -> Job:
    """`choices` are by the groups' folders. None leaves one out, and any other is added as proposed.

    `again` is the address at which to choose again, should the job fail.
    """
    given = {
        "request": asdict(request),
        "grouping": {"by_subfolder": by_subfolder, "deployment": deployment},
        "choices": {folder: each and [asdict(each[0]), *each[1]] for folder, each in choices.items()},
        "again": again,
    }
    return enqueue_job(
        ADD_PICTURES_JOB, project, title=title, input=given, user=user, key=f"pictures:{project.pk}"
    )


def _chosen_groups(job: Job, source: PictureSource) -> Iterator[tuple[PictureGroup, StillsChoice]]:
    choices = job.input["choices"]
    for group in group_pictures(job.project, source, **job.input["grouping"]):
        if group.folder not in choices:
            yield group, StillsChoice()
        elif choices[group.folder]:
            place, kind, rate = choices[group.folder]
            yield replace(group, place=FilePlace(**place)), StillsChoice(kind and FootageKind(kind), rate)


def add_chosen_pictures(job: Job, progress: Progress) -> dict[str, Any]:
    """It goes on past a group that is refused, and then keeps the upload for another try."""
    request = PictureRequest(**job.input["request"])
    done, refusals = [], []
    with request.open(job.project) as source:
        chosen = list(_chosen_groups(job, source))
        for n, (group, choice) in enumerate(chosen):
            step = sub_progress(progress, n / len(chosen), (n + 1) / len(chosen))
            try:
                done.append(add_group(job.project, source, group, choice, user=job.created_by, progress=step))
                ingest_finished.send(done[-1].video, job.created_by)
            except InputError as error:
                refusals.append(str(error))
    summary = f"{format_count(sum(each.new for each in done), 'picture')} added"
    if refusals:
        raise InputError(f"{summary}, {folders.summarize_refusals(refusals)}" if done else refusals[0])
    for upload in Upload.objects.filter(pk=request.upload or 0):
        uploads.discard_upload(upload)
    if len(done) == 1:
        return {"summary": f"{summary}.", "url": reverse("videos:detail", args=[done[0].video.pk])}
    return {"summary": f"{summary}.", "url": reverse("videos:list", args=[job.project.pk])}
