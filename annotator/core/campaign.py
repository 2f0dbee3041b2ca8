"""Sorts a campaign's files into deployments, cameras and recordings, from their paths alone.

A folder is one of three things. `DCIM` or `Card 2` only holds files, `Left` or `cam2` is a camera, and any
other names a place. Two cameras' files in one folder are told apart by their names, as in `DROP02_L.mp4`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

from annotator.core.camera_files import (
    CameraFile,
    is_named_by_camera,
    label_in_name,
    lifeclef_time,
    natural_key,
    order_files,
    recording_name,
    time_in_name,
)

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class FilePlace:
    """Where a file is to go. What is blank is left to the usual rule."""

    deployment: str = ""  # blank leaves it unsorted
    camera: str = ""  # blank is the counted one
    counted: bool = True  # whether a new camera is to be the counted one
    recording: str = ""
    name: str = ""  # the video's, if that is not the file's stem


_CARD_FOLDER = re.compile(
    r"DCIM|\d{3}(?:GOPRO|MEDIA|MSDCF|CANON|NIKON|OLYMP|APPLE|_PANA|_FUJI|ANV\d\d)|DJI_\d{3}"
    r"|PRIVATE|AVCHD|BDMV|STREAM|M4ROOT|XDROOT|MP_ROOT|CLIP|videos?|footage|raw|originals?|converted"
    r"|(?:sd|card|sd[ _-]?card)[ _-]?(?:\d+|[a-z])?",
    re.IGNORECASE,
)
# In the order in which they are preferred as the counted camera.
_VIEWS = {
    "Left": "left|l|lhs|port",
    "Front": "front|forward|fwd",
    "Right": "right|r|rhs|starboard|stbd",
    "Rear": "rear|back|backward",
}
_GAP, _CAMERA = "[ _.-]", "(?:camera|cam|gopro)"
_VIEW = "|".join(f"(?P<{name}>{words})" for name, words in _VIEWS.items())
_CAMERA_FOLDER = re.compile(
    rf"(?P<place>.*?)(?:^|{_GAP}+)(?:{_CAMERA}{_GAP}?)?(?:{_VIEW})(?:{_GAP}?{_CAMERA})?(?:{_GAP}?\d+)?"
    rf"|(?P<site>.*?)(?:^|{_GAP}+)(?P<numbered>{_CAMERA}{_GAP}?(?:\d+|[a-z]))",
    re.IGNORECASE,
)
_CAMERA_IN_NAME = re.compile(
    rf"(?P<place>.*?)(?:^|{_GAP}+)(?:(?:{_CAMERA}{_GAP}?)?(?:{_VIEW})(?:{_GAP}?{_CAMERA})?"
    rf"|(?P<numbered>{_CAMERA}{_GAP}?\d{{1,2}}))(?:$|{_GAP})",
    re.IGNORECASE,
)


class _CameraName(NamedTuple):
    place: str  # what comes before it, such as DROP02 in DROP02_L
    camera: str


def _camera_name(match: re.Match[str] | None) -> _CameraName | None:
    if match is None:
        return None
    view = next((name for name in _VIEWS if match[name]), None)
    return _CameraName(match["place"] or match.groupdict().get("site") or "", view or match["numbered"])


def are_different_views(first: str, second: str) -> bool:
    """Whether two names cannot mean one camera, as Left and Right cannot."""
    return first != second and first in _VIEWS and second in _VIEWS


def is_side_folder(name: str) -> bool:
    """Whether a folder's name means a camera wherever it lies."""
    return name.casefold() in ("left", "right")


def _group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


@dataclass
class _File:
    path: PurePosixPath
    folders: tuple[str, ...]  # those that name places, from the one that was chosen
    camera: str = ""
    deployment: str = ""


def propose_places(
    paths: Iterable[str], *, deployment: str = "", by_top_folder: bool = False
) -> dict[str, FilePlace]:
    """A place for each path, in the order in which to add them: counted cameras first, drop by drop.

    Each path starts with the name of the folder that was chosen, and has `/` between its parts. A deployment
    is the folder that holds the cameras. With no cameras it is the innermost place, or `by_top_folder` the
    outermost below the chosen one. A given `deployment` takes every file.
    """
    files = {text: _File(path := PurePosixPath(text), place_folders(path)) for text in paths}
    _take_cameras_from_folders(list(files.values()), by_top_folder and not deployment)
    for neighbours in _group(files.values(), lambda file: file.folders).values():
        _take_cameras_from_names([file for file in neighbours if not file.camera])
    if deployment:
        for file in files.values():
            file.deployment = deployment
    else:
        _name_deployments(list(files.values()), by_top_folder)
    places: dict[str, FilePlace] = {}
    drops = _group(files.items(), lambda entry: entry[1].deployment)
    for name in sorted(drops, key=lambda name: (not name, natural_key(name))):
        places |= _place_deployment(name, dict(drops[name]))
    return in_adding_order(places)


def in_adding_order(places: dict[str, FilePlace]) -> dict[str, FilePlace]:
    """Counted cameras first, since people are waiting to annotate those."""
    return dict(sorted(places.items(), key=lambda entry: not entry[1].counted))


def place_folders(path: PurePosixPath) -> tuple[str, ...]:
    """The folder that was chosen, and those between it and the file that do more than hold files."""
    chosen, *inner = path.parts[:-1] or ("",)
    return chosen, *(name.strip() for name in inner if name.strip() and not _CARD_FOLDER.fullmatch(name))


def _take_cameras_from_folders(files: Sequence[_File], by_top_folder: bool) -> None:
    """Take the innermost folder that is a camera out of each file's folders."""
    children = defaultdict(set)
    for folders in {file.folders for file in files}:
        for depth, name in enumerate(folders):
            children[folders[:depth]].add(name)
    cameras = {parent: _camera_folders(names) for parent, names in children.items()}
    for file in files:
        for depth, name in reversed(list(enumerate(file.folders))):
            found = cameras[file.folders[:depth]].get(name)
            # Numbered cameras side by side in a campaign's folder usually stand in different places.
            if found and not (by_top_folder and depth == 1 and found.camera not in _VIEWS):
                place = (found.place or name,) if found.place or not depth else ()
                file.folders = (*file.folders[:depth], *place, *file.folders[depth + 1 :])
                file.camera = found.camera
                break


def _camera_folders(names: set[str]) -> dict[str, _CameraName]:
    """Which of one folder's subfolders are cameras.

    Left and Right always are. L, Back or Reef_R may as well be places, so those need others like them.
    """
    read = {name: found for name in names if (found := _camera_name(_CAMERA_FOLDER.fullmatch(name)))}
    cameras = {name: found for name, found in read.items() if is_side_folder(name)}
    for place, own in _group(read, lambda name: read[name].place.casefold()).items():
        views = {read[name].camera.casefold() for name in own}
        # A back reef and a front reef are places, and so are transects L1, L2, R1 and R2.
        is_rig = len(views) == len(own) and views != {"front", "rear"}
        if place:
            is_rig &= len(own) > 1
        elif not {"left", "right"} <= views or len(names) > 2 * len(own):
            is_rig &= len(own) == len(names) and (len(own) > 1 or _is_plainly_a_camera(own[0]))
        if is_rig:
            cameras |= {name: read[name] for name in own}
    return cameras


def _is_plainly_a_camera(name: str) -> bool:
    return bool(re.fullmatch("[LR]", name, re.IGNORECASE) or re.search(_CAMERA, name, re.IGNORECASE))


def _take_cameras_from_names(files: Sequence[_File]) -> None:
    """Find the cameras among the files of one place, and the drops if they all lie in the chosen folder."""
    read = [_camera_name(_CAMERA_IN_NAME.match(file.path.stem)) for file in files]
    views = {found.camera.casefold() for found in read if found}
    has_cameras = len(views) > 1 and ({"left", "right"} <= views or all(read))
    for file, found in zip(files, read, strict=True):
        label = label_in_name(file.path.name)
        if found and has_cameras:
            file.camera = found.camera
            if not is_named_by_camera(found.place) and not time_in_name(found.place):
                label = found.place
        chosen = file.folders[0].casefold()
        if label and len(file.folders) == 1 and not _starts_with_word(label.casefold(), chosen):
            file.folders += (label,)


def _starts_with_word(text: str, word: str) -> bool:
    return bool(word and re.match(rf"{re.escape(word)}(?:$|{_GAP})", text))


def _name_deployments(files: Sequence[_File], by_top_folder: bool) -> None:
    rigs = {file.folders for file in files if file.camera}
    homes = _group(files, lambda file: _home(file, rigs, by_top_folder))
    namesakes = _group(homes, lambda home: home[-1].casefold())
    for home, own in homes.items():
        if not by_top_folder and _are_loose_clips(home, own):
            continue
        # North/Drop 1 and South/Drop 1 are two deployments.
        is_ambiguous = len(namesakes[home[-1].casefold()]) > 1
        for file in own:
            file.deployment = " ".join(home[1:] or home) if is_ambiguous else home[-1]
        if by_top_folder and not any(file.camera for file in own):
            _take_cameras_from_equal_names(own, len(home))


def _home(file: _File, rigs: set[tuple[str, ...]], by_top_folder: bool) -> tuple[str, ...]:
    """The folders down to the file's deployment."""
    return file.folders[:2] if by_top_folder and file.folders not in rigs else file.folders


def _are_loose_clips(home: tuple[str, ...], files: Sequence[_File]) -> bool:
    """Whether files only share a folder, and no clock."""
    if any(file.camera for file in files):
        return False
    if any(lifeclef_time(file.path.name) for file in files):
        return True
    from_a_camera = all(is_named_by_camera(file.path.name) or time_in_name(file.path.name) for file in files)
    return len(home) == 1 and not from_a_camera


def _take_cameras_from_equal_names(files: Sequence[_File], depth: int) -> None:
    """Subfolders of a deployment whose files have the same names hold different cameras."""
    if all(len(file.folders) > depth for file in files):
        namesakes = _group(files, lambda file: file.path.stem)
        if any(len({file.folders[depth] for file in own}) > 1 for own in namesakes.values()):
            for file in files:
                file.camera = file.folders[depth]


def _place_deployment(deployment: str, files: dict[str, _File]) -> dict[str, FilePlace]:
    """The places of one deployment's files, camera by camera and in the order filmed."""
    cameras = _group(files, lambda path: files[path].camera if deployment else "")
    order = sorted(cameras, key=_camera_preference)
    if "" in cameras and len(cameras) > 1:
        order = [*order[1:], ""]
    places = {}
    for camera in order:
        paths = cameras[camera]
        names = _video_names([files[path].path for path in paths])
        # Beside named cameras, a stray file must not join the counted one's footage.
        label = camera or ("Other" if len(cameras) > 1 else "")
        place = FilePlace(deployment, label, counted=camera == order[0])
        for n in order_files([CameraFile(name, _wall_clock_in_name(name)) for name in names]):
            places[paths[n]] = replace(place, recording=recording_name(names[n]) or "", name=names[n])
    return places


def _wall_clock_in_name(name: str) -> datetime | None:
    time = time_in_name(name)
    return time and time.replace(tzinfo=UTC)


def _camera_preference(camera: str) -> tuple[object, ...]:
    rank = list(_VIEWS).index(camera) if camera in _VIEWS else len(_VIEWS)
    return bool(camera), rank, natural_key(camera)


def _video_names(paths: Sequence[PurePosixPath]) -> list[str]:
    """The files' stems. If a second card repeats the first one's, each gets its card's name in front."""
    stems = [path.stem for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    shared = set.intersection(*(set(enumerate(path.parts[:-1])) for path in paths))
    return [
        " ".join([*(part for n, part in enumerate(path.parts[:-1]) if (n, part) not in shared), path.stem])
        for path in paths
    ]
