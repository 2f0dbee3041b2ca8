"""Says what the files of a folder, a zip or a drop are for, from their paths alone.

Beside its footage a camera's card holds thumbnails and a few snapshots, and a data set holds labels. Paths
have `/` between their parts, and start with the name of the folder that was chosen, if one was.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from annotator.core.campaign import place_folders
from annotator.core.formats.datasets import is_layout_folder, split_from_name
from annotator.core.stills import PICTURE_SUFFIXES, UNREAD_SUFFIXES
from annotator.core.video import VIDEO_SUFFIXES

ZIP_SUFFIX = ".zip"
LABEL_SUFFIXES = frozenset({".csv", ".data", ".ini", ".json", ".names", ".txt", ".xml", ".yaml", ".yml"})
KNOWN_SUFFIXES = frozenset(
    {*VIDEO_SUFFIXES, *PICTURE_SUFFIXES, *LABEL_SUFFIXES, *UNREAD_SUFFIXES, ZIP_SUFFIX}
)
# Where there are videos, a folder with no more pictures than this holds snapshots, such as of the slate.
MOST_SNAPSHOTS = 20

_SIDECAR_SUFFIXES = frozenset({".thm", ".lrv", ".lrf", ".xmp", ".aae", ".srt"})
_SYSTEM_FOLDER = re.compile(r"\..*|__MACOSX|@eaDir|\$RECYCLE\.BIN|System Volume Information", re.IGNORECASE)
_THUMBNAIL_FOLDER = re.compile(r"THMBNL|THM|AVF_INFO|_?thumb(?:nail)?s?", re.IGNORECASE)
# What cameras and players add to a video's name for its thumbnail, and people for a folder of its frames.
_AFTER_VIDEO_NAME = re.compile(r"(?:t\d\d|[ _.-](?:thumb(?:nail)?|poster|frames))$")
_LABEL_FILE = re.compile(r"data(?:set)?\.ya?ml|gt\.txt|.*(?:annotation|coco|instances|labels).*")
_LABEL_FOLDERS = frozenset({"annotations", "labels"})
_PICTURE_FOLDER = re.compile(r"images?|img\d?|jpe?g(?:images|s)?|frames|photos|pictures", re.IGNORECASE)
_CARD_SUBFOLDER = re.compile(r"(?<=DCIM)/\d{3}\w{5}/", re.IGNORECASE)  # each maker has its own five letters


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].casefold()


@dataclass
class FolderContents:
    videos: list[str] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    beside_videos: list[str] = field(default_factory=list)  # snapshots, and frames that were cut from them
    raw: list[str] = field(default_factory=list)  # pictures that cannot be read, and have no JPEG beside them
    labels: list[str] = field(default_factory=list)  # empty unless the pictures seem to be a data set
    zips: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)


def sort_contents(paths: Iterable[str], *, keep_snapshots: bool = False) -> FolderContents:
    """Hidden files, thumbnails and cameras' sidecar files are in none of the lists."""
    found = FolderContents()
    text_files: list[str] = []
    lists = {
        **dict.fromkeys(VIDEO_SUFFIXES, found.videos),
        **dict.fromkeys(PICTURE_SUFFIXES, found.pictures),
        **dict.fromkeys(UNREAD_SUFFIXES, found.raw),
        **dict.fromkeys(LABEL_SUFFIXES, text_files),
        ZIP_SUFFIX: found.zips,
    }
    for path in paths:
        parts = path.split("/")
        is_hidden = any(map(_SYSTEM_FOLDER.fullmatch, parts[1:] or parts))
        if not is_hidden and suffix_of(path) not in _SIDECAR_SUFFIXES:
            lists.get(suffix_of(path), found.others).append(path)
    found.pictures = [path for path in found.pictures if not _is_in_thumbnail_folder(path)]
    stems = {_stem(path) for path in found.pictures}
    found.raw = [path for path in found.raw if _stem(path) not in stems]
    if found.videos and not keep_snapshots:
        found.pictures, found.beside_videos = _without_snapshots(found.pictures, found.videos)
    if found.pictures and _are_labels(text_files, stems):
        found.labels = text_files
    else:
        found.others += text_files
    return found


def _is_in_thumbnail_folder(path: str) -> bool:
    """The folder that was chosen is wanted, whatever it is called."""
    return any(map(_THUMBNAIL_FOLDER.fullmatch, path.split("/")[1:-1]))


def _without_snapshots(pictures: list[str], videos: list[str]) -> tuple[list[str], list[str]]:
    """The pictures that are footage of their own, and the others apart from the videos' thumbnails."""
    names = {name for path in videos for name in (_stem(path), posixpath.basename(path).casefold())}

    def names_a_video(name: str) -> bool:
        return name in names or _AFTER_VIDEO_NAME.sub("", name) in names

    by_folder = defaultdict(list)
    for path in pictures:
        if not names_a_video(_stem(path)):
            by_folder[posixpath.dirname(path)].append(path)
    # A time-lapse that fills one of a card's folders runs on into the next, perhaps by only a few pictures.
    time_lapses = {
        posixpath.dirname(folder)
        for folder, own in by_folder.items()
        if len(own) > MOST_SNAPSHOTS and posixpath.dirname(folder).upper().endswith("DCIM")
    }
    filmed = {posixpath.dirname(path) for path in videos}
    footage: list[str] = []
    others: list[str] = []
    for folder, own in by_folder.items():
        are_many = len(own) > MOST_SNAPSHOTS or posixpath.dirname(folder) in time_lapses
        are_frames = folder not in filmed and names_a_video(posixpath.basename(folder).casefold())
        (footage if are_many and not are_frames else others).extend(own)
    return footage, others


def _are_labels(text_files: list[str], picture_stems: Collection[str]) -> bool:
    return any(
        _stem(path) in picture_stems
        or _LABEL_FILE.fullmatch(posixpath.basename(path).casefold())
        or posixpath.basename(posixpath.dirname(path)).casefold() in _LABEL_FOLDERS
        or (suffix_of(path) == ".json" and _split_of_folder(_stem(path)))
        for path in text_files
    )


def paths_in_zip(name: str, inner: Collection[str]) -> list[str]:
    """The paths of a zip's files, as if it were a folder. Most zips have one folder that only wraps them."""
    tops = {path.partition("/")[0] if "/" in path else "" for path in inner}
    is_wrapped = len(tops) == 1 and "" not in tops and not _split_of_folder(*tops) and tops != {"DCIM"}
    return [f"{name}/{path.partition('/')[2] if is_wrapped else path}" for path in inner]


def name_pictures(paths: Collection[str]) -> dict[str, str]:
    """Each picture's name, by its path: its file's, or if some repeat, with the folders that differ."""
    names = {path: posixpath.basename(path) for path in paths}
    if len(set(names.values())) == len(names):
        return names
    shared = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    return {path: path.removeprefix(shared).lstrip("/") for path in paths}


def split_in_path(path: str) -> str:
    """The part of a data set that the picture's folders put it in, if any."""
    return next(filter(None, map(_split_of_folder, path.split("/")[1:-1])), "")


def _split_of_folder(name: str) -> str:
    """`val2017` is a split, but `Test 1` is an experiment."""
    return "" if re.search(r"\d", re.sub(r"20\d\d$", "", name)) else split_from_name(name)


def group_by_place(paths: Iterable[str]) -> dict[str, list[str]]:
    """The pictures by the path of the folder that they belong to, such as `trip/DROP02/Left`.

    Folders that only hold files are left out of it: `DCIM/100GOPRO`, `images`, and a data set's `train`.
    """
    groups: defaultdict[str, list[str]] = defaultdict(list)
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[posixpath.dirname(path)].append(path)
    for own in by_folder.values():
        chosen, *inner = place_folders(PurePosixPath(_CARD_SUBFOLDER.sub("/", own[0])))
        named = (name for name in inner if not (_split_of_folder(name) or _PICTURE_FOLDER.fullmatch(name)))
        groups["/".join([chosen, *named])] += own
    return dict(groups)


def describe_left_out(contents: FolderContents) -> list[str]:
    """A sentence for each sort of picture that someone may have expected to be added."""
    notes = []
    if count := len(contents.beside_videos):
        notes.append(
            f"Left out as snapshots or frames of the videos: {count:,} picture{'s' * (count > 1)}, "
            f"such as {contents.beside_videos[0]}."
        )
    for suffix, count in Counter(map(suffix_of, contents.raw)).items():
        notes.append(
            f"Left out: {count:,} {suffix[1:].upper()} picture{'s' * (count > 1)}. "
            "That format cannot be read, so save them as JPEG or PNG."
        )
    return notes


@dataclass
class SortedDrop:
    """What a browser is to send of a drop."""

    videos: list[str]
    zips: list[str]
    packs: dict[
        str, list[str]
    ]  # each folder's pictures and labels, by its name, which is blank for no folder
    snapshots: dict[str, list[str]]  # likewise, to send only if someone asks
    notes: list[str]


def sort_drop(paths: Iterable[str]) -> SortedDrop:
    """Each folder that was dropped is sorted by itself, and so are the files that came in none."""
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[path.partition("/")[0] if "/" in path else ""].append(path)
    found = {name: sort_contents(own) for name, own in by_folder.items()}
    drop = SortedDrop([], [], {}, {}, [])
    # The inside of a data set's folder, such as train, valid and data.yaml, belongs together.
    whole = sort_contents(f"drop/{path}" for own in by_folder.values() for path in own)
    if len(found) > 1 and whole.labels and not whole.videos and any(map(is_layout_folder, found)):
        drop.packs[""] = [path.removeprefix("drop/") for path in whole.pictures + whole.labels]
        return drop
    for name, contents in found.items():
        drop.videos += contents.videos
        if not name and not contents.pictures:  # a file that was picked out is tried, whatever its suffix
            drop.videos += contents.others
        if not name or not (contents.videos or contents.pictures):
            drop.zips += contents.zips
        if contents.pictures:
            drop.packs[name] = contents.pictures + contents.labels
        if contents.beside_videos:
            drop.snapshots[name] = contents.beside_videos
        drop.notes += describe_left_out(contents)
    return drop
