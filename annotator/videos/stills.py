"""Makes image sequences and image sets, for commands, uploads and imports alike."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from pathlib import PurePosixPath

from django.db import transaction

from annotator.common import storage
from annotator.common.locks import exclusive_lock
from annotator.core.campaign import FilePlace
from annotator.core.errors import InputError
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.stills import (
    UNREAD_SUFFIXES,
    FootageKind,
    FrameSizes,
    NewPicture,
    PictureHeader,
    picture_fingerprint,
    picture_order,
    propose_kind,
    read_header,
)
from annotator.core.stills.picture_file import CONVERT_FIRST
from annotator.core.stills.timing import ASSUMED_RATE, NO_TIMES, clock_from_times, sequence_order
from annotator.projects.models import Project, User
from annotator.videos import files, placement
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import (
    CLOCK_FIELDS,
    MAX_PICTURE_NAME,
    MAX_RATE,
    MIN_RATE,
    SPLITS,
    UNSORTED,
    Deployment,
    Picture,
    Video,
    VideoState,
)
from annotator.videos.signals import footage_arrived

__all__ = [
    "NewPicture",
    "add_stills",
    "discard_stills",
    "find_namesake",
    "frames_by_name",
    "take_back_pictures",
]

MAX_PICTURES = 1_000_000
PLAYED_RATES = (5.0, 60.0)  # pictures a second: nobody would watch a time-lapse at its true rate
_NAMED_FAULTS = 10
_BATCH = 2000
_ANYWHERE = FilePlace()


@dataclass(frozen=True, slots=True)
class _Inspected:
    picture: NewPicture
    header: PictureHeader
    size: int
    fingerprint: str


def add_stills(
    project: Project,
    name: str,
    pictures: Sequence[NewPicture],
    *,
    kind: FootageKind | None = None,
    rate: float | None = None,
    user: User | None = None,
    deployment: Deployment | None = None,
    place: FilePlace = _ANYWHERE,
    progress: Progress = no_progress,
) -> Video:
    """Make a ready sequence or set, or append to the one of this name the pictures that it lacks.

    The pictures are put in order here, and any that cannot be read is left out with a warning, so ask
    `frames_by_name` where each went. With no `kind`, the proposed one is taken. A `rate`, in pictures a
    second, overrules a sequence's EXIF times. `deployment` overrules that of `place`.
    """
    _check_request(name, pictures, kind, rate)
    inspected, faults = _inspect_all(pictures, sub_progress(progress, 0, 0.5))
    if not inspected:
        raise InputError(f"{name}: no picture can be read. {faults[0]}")
    place = replace(place, deployment=deployment.name if deployment else place.deployment.strip())
    with exclusive_lock(f"stills-{project.pk}"):
        video = find_namesake(project, name, place)
        kind = _settle_kind(name, video, kind, rate, inspected)
        known = list(video.pictures.all()) if video else []
        new, again = _sort_out(name, kind, known, inspected)
        is_new = video is None
        video = video or _create_row(project, name, place, user)
        try:
            storing = sub_progress(progress, 0.5, 1)
            rows = _store_all(video, len(known), new, storing)
            changed = _renew(again)
            _publish(video, kind, rate, known, rows, changed, faults)
        except BaseException:
            if is_new:
                discard_stills(video)
            raise
    return video


def frames_by_name(video: Video) -> dict[str, int]:
    return dict(video.pictures.values_list("name", "frame"))


def _check_request(
    name: str, pictures: Sequence[NewPicture], kind: FootageKind | None, rate: float | None
) -> None:
    if not 0 < len(name) <= 255 or not _is_plain_text(name):
        raise InputError("The name of an image sequence or set must be plain text of 1 to 255 characters.")
    if not 0 < len(pictures) <= MAX_PICTURES:
        raise InputError(f"{name}: it must have from 1 to {MAX_PICTURES:,} pictures, not {len(pictures):,}.")
    if kind == FootageKind.VIDEO:
        raise InputError(f"{name}: pictures make an image sequence or an image set, not a video.")
    if rate is not None and not (math.isfinite(rate) and MIN_RATE <= rate <= MAX_RATE):
        raise InputError(f"The rate must be from {MIN_RATE:f} to {MAX_RATE:,} pictures a second.")
    [(commonest, count)] = Counter(picture.name for picture in pictures).most_common(1)
    if count > 1:
        raise InputError(f'{name}: {count} pictures are called "{commonest}".')
    if unknown := {picture.split for picture in pictures} - {"", *SPLITS}:
        raise InputError(f'{name}: "{min(unknown)}" is not one of the splits {", ".join(SPLITS)}.')


def _is_plain_text(text: str) -> bool:
    """A name that was not UTF-8 on disk has surrogates in it."""
    return not any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in text)


def _inspect_all(pictures: Sequence[NewPicture], progress: Progress) -> tuple[list[_Inspected], list[str]]:
    """The pictures that can be read, and a sentence for each of the others."""
    inspected, faults = [], []
    for done, picture in enumerate(pictures):
        progress(done / len(pictures), f"Reading {done:,} of {len(pictures):,} pictures")
        try:
            inspected.append(_inspect(picture))
        except (InputError, OSError) as error:
            shown = picture.name.encode(errors="replace").decode().replace("\0", "")[-200:]
            faults.append(f"{shown} was left out: {getattr(error, 'strerror', None) or error}.")
    return inspected, faults


def _inspect(picture: NewPicture) -> _Inspected:
    # An export writes each picture under its name, so no name may lead out of a folder.
    parts = picture.name.replace("\\", "/").split("/")
    if {"", ".", ".."} & set(parts) or len(picture.name) > MAX_PICTURE_NAME:
        raise InputError("its name is too long, or is not a file's name within a folder")
    if not _is_plain_text(f"{picture.name}{picture.path}"):
        raise InputError("its name or its folder's is not plain UTF-8 text")
    # Many raw files are TIFFs, of which only a small preview would be read.
    if PurePosixPath(picture.name).suffix.lower() in UNREAD_SUFFIXES:
        raise InputError(CONVERT_FIRST)
    with picture.open() as stream:
        header = picture.header or read_header(stream, check_whole=True)
        return _Inspected(picture, header, *picture_fingerprint(stream))


def find_namesake(project: Project, name: str, place: FilePlace) -> Video | None:
    """Stills of this name, or a video of it that still waits for its footage."""
    videos = project.videos.filter(name=name).order_by("-recording__camera__counted", "pk")
    if place.deployment:
        videos = videos.filter(deployment__name=place.deployment)
    if place.deployment and place.camera:
        videos = videos.filter(recording__camera__name__iexact=place.camera.strip())
    video = videos.first()
    if video and not video.is_stills and video.state != VideoState.NO_FILE:
        raise InputError(
            f'A video in the deployment "{video.deployment.name}" is called "{name}". '
            "Give the pictures another name, or add them to another deployment."
        )
    return video


def _settle_kind(
    name: str, video: Video | None, asked: FootageKind | None, rate: float | None, found: list[_Inspected]
) -> FootageKind:
    if rate is not None:
        if asked == FootageKind.SET:
            raise InputError(f"{name}: an image set has no rate. Leave it out, or add a sequence.")
        asked = FootageKind.SEQUENCE
    if video and (video.is_stills or video.frame_count):
        # Annotations that were imported before the footage came are of linked frames.
        kind = video.footage_kind if video.is_stills else FootageKind.SEQUENCE
        if asked not in (None, kind):
            raise InputError(f'"{name}" is already an {kind.label}. Give these pictures another name.')
        return kind
    return asked or propose_kind([each.picture for each in found], [each.header for each in found]).kind


def _sort_out(
    name: str, kind: FootageKind, known: list[Picture], inspected: list[_Inspected]
) -> tuple[list[_Inspected], list[tuple[Picture, NewPicture]]]:
    """The pictures that are new, in order, and those that are there already with their rows."""
    rows = {row.name: row for row in known}
    new, again = [], []
    for each in inspected:
        if (row := rows.get(each.picture.name)) is None:
            new.append(each)
        elif row.fingerprint == each.fingerprint:
            again.append((row, each.picture))
        else:
            raise InputError(
                f'"{name}" already has a different picture called "{row.name}". '
                "Add these pictures under another name."
            )
    if kind == FootageKind.SET:
        return sorted(new, key=lambda each: picture_order(each.picture.name)), again
    return _continue_sequence(name, known, new), again


def _continue_sequence(name: str, known: list[Picture], new: list[_Inspected]) -> list[_Inspected]:
    """Put new pictures in order. They must be of the sequence's size, and come after its last."""
    names = [row.name for row in known[-1:]] + [each.picture.name for each in new]
    sizes = [(row.width, row.height) for row in known[-1:]] + [each.header.size for each in new]
    times = [row.camera_time for row in known[-1:]] + [each.header.taken_at for each in new]
    if odd := next((place for place, size in enumerate(sizes) if size != sizes[0]), None):
        first, other = ("x".join(map(str, sizes[place])) for place in (0, odd))
        raise InputError(
            f"{name}: a sequence's pictures are of one size, but {names[0]} is {first} and {names[odd]} "
            f"is {other}. Add them as an image set."
        )
    order = sequence_order(names, times)
    if not known:
        return [new[place] for place in order]
    if order[0] != 0:
        raise InputError(
            f'{names[order[0]]} belongs before the end of the sequence "{name}", whose frames cannot be '
            "renumbered. Add the pictures under another name, or delete the sequence first."
        )
    return [new[place - 1] for place in order[1:]]


@transaction.atomic
def _create_row(project: Project, name: str, place: FilePlace, user: User | None) -> Video:
    """It has no footage until `_publish`, so after a crash the same pictures can be added to it again."""
    deployment = get_or_create_deployment(project, place.deployment or UNSORTED)
    is_new_camera = placement.find_camera(deployment, place.camera) is None
    camera = placement.get_or_create_camera(deployment, place.camera)
    if is_new_camera and place.counted:
        placement.set_counted_camera(camera)
    video = Video(
        project=project,
        deployment=deployment,
        deployment_chosen=bool(place.deployment),
        name=name,
        added_by=user,
        state=VideoState.NO_FILE,
    )
    return placement.add_video(video, camera=camera.name, recording=place.recording or name, place=False)


def discard_stills(video: Video) -> None:
    """Take back stills that were only just added, with the copies of their pictures."""
    storage.delete_folder(files.stored_folder(video.pk))
    video.delete()
    placement.drop_empty_recordings([video.deployment_id])


def take_back_pictures(video: Video, frames: range) -> None:
    """Take back pictures that were only just added to the end, unless others have come after them."""
    with exclusive_lock(f"stills-{video.project_id}"):
        rows = list(video.pictures.all())
        if len(rows) != frames.stop:
            return
        with transaction.atomic():
            video.pictures.filter(frame__gte=frames.start).delete()
            _publish(video, video.footage_kind, None, rows[: frames.start], [], [], [])
        for row in rows[frames.start :]:
            row.file.delete(save=False)


def _store_all(video: Video, first: int, new: list[_Inspected], progress: Progress) -> list[Picture]:
    """Rows that are not yet saved, for pictures whose files are in place."""
    rows = []
    for done, each in enumerate(new):
        progress(done / len(new), f"Storing {done:,} of {len(new):,} pictures")
        header = each.header
        row = Picture(
            video_id=video.pk,
            frame=first + done,
            name=each.picture.name,
            width=header.width,
            height=header.height,
            orientation=header.orientation,
            taken_at=header.taken_at and header.taken_at.replace(tzinfo=UTC),
            size=each.size,
            fingerprint=each.fingerprint,
            split=each.picture.split,
        )
        files.store_picture(row, each.picture)
        rows.append(row)
    return rows


def _renew(again: list[tuple[Picture, NewPicture]]) -> list[Picture]:
    """A picture that is added again replaces a file that has gone, and gives a split to one with none."""
    changed = []
    for row, picture in again:
        is_lost, gains_split = not files.picture_is_intact(row), bool(picture.split and not row.split)
        if is_lost:
            files.store_picture(row, picture)
        if is_lost or gains_split:
            row.split = row.split or picture.split
            changed.append(row)
    return changed


def _publish(
    video: Video,
    kind: FootageKind,
    rate: float | None,
    known: list[Picture],
    new: list[Picture],
    changed: list[Picture],
    faults: list[str],
) -> None:
    """Save the pictures and the video's new length together."""
    rows = known + new
    sizes = FrameSizes([(row.width, row.height) for row in rows])
    thumbnail = video.thumbnail.name or ""
    with suppress(InputError):  # damage in the middle of a file shows only when it is decoded
        thumbnail = thumbnail or files.store_thumbnail(video, files.picture_thumbnail(rows[len(rows) // 2]))
    with transaction.atomic():
        video.refresh_from_db(from_queryset=Video.with_deleted.select_for_update())
        imported_length = 0 if known else video.frame_count
        if not known and video.width and (video.width, video.height) != sizes.largest:
            raise _made_for_other_frames(video, sizes.largest, len(rows))
        Picture.objects.bulk_create(new, _BATCH)
        Picture.objects.bulk_update(changed, ["source_path", "file", "split"], 200)
        video.kind, video.state, video.error = kind, VideoState.READY, ""
        video.width, video.height = sizes.largest
        video.size, video.thumbnail.name = sum(row.size for row in rows), thumbnail
        video.fingerprint = hashlib.sha256("".join(row.fingerprint for row in rows).encode()).hexdigest()
        is_newly_dated = kind == FootageKind.SEQUENCE and not video.recorded_at and bool(rows[0].taken_at)
        if is_newly_dated:
            video.recorded_at = rows[0].taken_at
        video.warnings = [*_take_clock(video, rows, rate, is_appending=bool(known)), *_fault_warnings(faults)]
        fields = ["kind", "state", "error", "width", "height", "size", "thumbnail", "fingerprint"]
        video.save(update_fields=[*fields, "recorded_at", "warnings", "playback_rate", *CLOCK_FIELDS])
        if imported_length and not any(footage_arrived.send(video)) and imported_length > len(rows):
            raise _made_for_other_frames(video, sizes.largest, len(rows))
        placement.length_changed(video)
        if is_newly_dated:
            placement.dates_changed([video])


def _made_for_other_frames(video: Video, size: tuple[int, int], count: int) -> InputError:
    return InputError(
        f'"{video.name}" has annotations that were made for other frames than these {count:,} of '
        f"{size[0]}x{size[1]}. Give the pictures another name, and import the annotations on to them."
    )


def _take_clock(video: Video, rows: list[Picture], rate: float | None, *, is_appending: bool) -> list[str]:
    """Set the CLOCK_FIELDS, keeping a true rate that somebody has stated. Returns warnings."""
    was_stated = is_appending and video.file_rate is None and NO_TIMES not in video.warnings
    if rate is None and (was_stated or video.frame_rate != (video.file_rate or ASSUMED_RATE)):
        rate = video.frame_rate
    video.frame_count = len(rows)
    if not video.frames_are_linked:
        video.frame_rate, video.file_rate, video.timing, video.playback_rate = 1, 1, {}, 1
        return []
    is_stated_steady = rate is not None and not video.timing
    clock = None if is_stated_steady else clock_from_times([row.camera_time for row in rows])
    video.timing = clock.to_json() if clock and not clock.is_steady else {}
    if clock:
        video.file_rate = (len(rows) - 1) / clock.seconds(len(rows) - 1)
    else:
        video.file_rate = None
    video.frame_rate = rate or video.file_rate or ASSUMED_RATE
    video.playback_rate = min(max(video.clock.usual_rate, PLAYED_RATES[0]), PLAYED_RATES[1])
    return [] if rate or clock else [NO_TIMES]


def _fault_warnings(faults: list[str]) -> list[str]:
    more = len(faults) - _NAMED_FAULTS
    return faults[:_NAMED_FAULTS] + ([f"{more:,} more pictures were left out."] if more > 0 else [])
