"""What the formats that list pictures share: a data set's files, its split, and its list of pictures."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from pathlib import PurePosixPath
from typing import NamedTuple

from annotator.core.annotation import Coverage, Marking
from annotator.core.formats.export import ExportObject, iter_objects
from annotator.core.formats.interface import ExportClip, ListedPicture, SourceFile, VideoReading
from annotator.core.formats.rows import ObjectRows, check_frame
from annotator.core.stills import PICTURE_SUFFIXES, FootageKind

SourceTree = Mapping[PurePosixPath, SourceFile]  # by the path within a folder

TRAIN, VAL, TEST = SPLITS = ("train", "val", "test")
GAP = "gap"  # the frames that keep one recording's sides apart. They are exported, and in no split.
SIDES = (*SPLITS, GAP)
OWN_EXPORT = "Exported from Shoalmark"
_SPLIT_WORDS = {TRAIN: TRAIN, "training": TRAIN, VAL: VAL, "valid": VAL, "validation": VAL}
_SPLIT_WORDS |= {TEST: TEST, "testing": TEST}
# Words that go with a split's in the name of a file or folder: instances_val2017.json, obj_train_data.
_NEUTRAL_WORDS = {"instances", "annotations", "coco", "json", "xml", "txt", "obj", "data", "set", "dev"}
_NEUTRAL_WORDS |= {"images", "labels"}
# Folders that say what kind of file they hold, and nothing about which picture it is.
_KIND_FOLDERS = {"images", "imgs", "img", "jpegimages", "labels", "annotations", "xml", "xmls"}


@lru_cache(maxsize=1024)
def split_from_name(name: str) -> str:
    """The split that a folder, file or subset is named for, or "". `test_reef` is only a name."""
    words = set(re.findall(r"[^\W\d_]+", name.lower())) - _NEUTRAL_WORDS
    return _SPLIT_WORDS.get(words.pop(), "") if len(words) == 1 else ""


def split_from_path(path: str) -> str:
    """The split that the innermost such part of a path is named for, or ""."""
    return next(filter(None, map(split_from_name, reversed(path.split("/")))), "")


def is_layout_folder(name: str) -> bool:
    """Whether a folder is part of a data set's layout, as `labels` and `train` are, and not a data set."""
    return name.lower() in _KIND_FOLDERS or name == GAP or bool(split_from_name(name))


def data_set_root(folder: str) -> str:
    """The folder less those at its end that are only a data set's layout, as `labels/train` is."""
    parts = folder.split("/")
    if "Annotations" in parts:  # VOC's own name, below which a data set may have folders of any name
        parts = parts[: parts.index("Annotations")]
    while parts and is_layout_folder(parts[-1]):
        parts.pop()
    return "/".join(parts)


class FileKey(NamedTuple):
    """What a picture's path has in common with its label file's."""

    folder: str
    stem: str

    @classmethod
    def from_path(cls, path: str) -> "FileKey":
        folder, _, name = path.rpartition("/")
        return cls(_without_kind_folders(folder), without_suffix(name))


@lru_cache(maxsize=1024)
def _without_kind_folders(folder: str) -> str:
    return "/".join(part for part in folder.split("/") if part.lower() not in _KIND_FOLDERS)


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def index_files(tree: SourceTree) -> dict[str, SourceFile]:
    """The files by their paths as text, which is many times quicker to take apart."""
    return {str(path): source for path, source in tree.items()}


def index_pictures(paths: Iterable[str]) -> dict[FileKey, list[str]]:
    """The paths that are pictures', by the key that their label files have too."""
    found = defaultdict(list)
    for path in paths:
        if path[path.rfind(".") :].lower() in PICTURE_SUFFIXES:
            found[FileKey.from_path(path)].append(path)
    return dict(found)


class OwnStills(NamedTuple):
    """The image set or sequence that one of our exports says a picture is from."""

    name: str
    kind: FootageKind


class Place(NamedTuple):
    """Where a picture's objects go."""

    rows: ObjectRows
    frame: int


class PictureLister:
    """Builds a data set's readings: one for its pictures, and one for each video or stills that it names."""

    def __init__(self, name: str, *, in_fractions: bool = False) -> None:
        self._name, self._in_fractions = name, in_fractions
        self._readings: dict[OwnStills | str | None, VideoReading] = {}
        self._pictures: dict[OwnStills | str | None, list[ListedPicture]] = defaultdict(list)
        self._labelled: dict[OwnStills | str | None, list[int]] = defaultdict(list)

    def add_picture(
        self, picture: ListedPicture, stills: OwnStills | None = None, *, labelled: bool = True
    ) -> Place:
        """List a picture. One that is not `labelled` comes with the data set, but nobody looked at it."""
        if stills not in self._readings:
            self._readings[stills] = VideoReading(
                (stills.name if stills else self._name,),
                pictures=self._pictures[stills],
                kind=stills.kind if stills else None,
                is_own_export=stills is not None,
            )
        frame = len(self._pictures[stills])
        self._pictures[stills].append(picture)
        if labelled:
            self._labelled[stills].append(frame)
        return Place(self._readings[stills].rows, frame)

    def add_frame(self, video: VideoReading, frame: int) -> Place:
        """List a picture that the file says is a frame of this video. The first of a name stands for it."""
        name = video.names[0]
        self._labelled[name].append(check_frame(frame))
        return Place(self._readings.setdefault(name, video).rows, frame)

    def readings(self) -> list[VideoReading]:
        for key, reading in self._readings.items():
            reading.coverage, reading.marking = Coverage.of_frames(self._labelled[key]), Marking.PICTURES
            reading.in_fractions = self._in_fractions
        return list(self._readings.values())


def objects_by_picture(clip: ExportClip, tracks_before: int = 0) -> Iterator[tuple[int, list[ExportObject]]]:
    """Every surveyed frame in order, with its objects, which may be none."""
    groups = groupby(iter_objects(clip, tracks_before, by_frame=True), attrgetter("frame"))
    marked, objects = next(groups, (-1, iter(())))
    for frame in clip.frames().tolist():
        yield frame, list(objects) if frame == marked else []
        if frame == marked:
            marked, objects = next(groups, (-1, iter(())))


def flat_prefix(clip: ExportClip) -> str:
    """What the names of a video's frames start with, where all videos share a folder."""
    return clip.path.replace("/", "--").lstrip(".") or "_"  # a hidden file would be passed over


def flat_picture_name(clip: ExportClip, frame: int) -> str:
    return clip.picture_name(frame) if clip.pictures else f"{flat_prefix(clip)}_{frame:06d}.jpg"


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] or name
