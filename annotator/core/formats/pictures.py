"""The pictures that a data set lists: what their names say, where their files are, and how the objects on
some of them become the reading of one video. This needs no project.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from io import BytesIO
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from annotator.core.annotation import Coverage, Ints, Marking
from annotator.core.errors import InputError
from annotator.core.formats.datasets import data_set_root, split_from_path
from annotator.core.formats.interface import ListedPicture, SourceFile, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import ObjectRows
from annotator.core.reframing import Reframing, Size
from annotator.core.stills import (
    PICTURE_SUFFIXES,
    FootageKind,
    PictureHeader,
    original_name,
    picture_order,
    read_header,
)
from annotator.core.zips import DAMAGED_ZIP_ERRORS

T = TypeVar("T")

FRACTIONS = (1, 1)  # the size of a frame in which coordinates are fractions
_NUMBERED = re.compile(r"(.*?)[-_. ]*(?:frame|image|img)?[-_. ]*(?<!\d)(\d{1,8})", re.IGNORECASE)
# Roboflow calls its samples of reef.mp4 reef_mp4-0000, reef_mp4-0001 and so on.
_SAMPLED = re.compile(r"(.+_(?:mp4|mov|avi|mkv|webm|m4v|mts|mpe?g|wmv|flv))-(\d{1,8})", re.IGNORECASE)
_PLAIN_FOLDERS = {"frames", "img1", "data", "default", "", ".", ".."}
_LONGEST_NAME = 255


class PictureName(NamedTuple):
    """What a picture's name says. `reef_000012.jpg` and `images/reef/frame_12.png` are number 12 of reef."""

    folder: str  # unless it is only part of the data set's layout
    stem: str
    clip: str
    number: int | None
    is_sample: bool  # whether the number counts somebody's samples of the clip, and not its frames

    @classmethod
    def parse(cls, name: str) -> "PictureName":
        folder, stem = folder_and_stem(name[-_LONGEST_NAME:])
        original = original_name(stem)
        if found := _SAMPLED.fullmatch(original):
            return cls(folder, stem, found[1], int(found[2]), True)
        found = _NUMBERED.fullmatch(original)
        return cls(folder, stem, (found and found[1]) or folder, int(found[2]) if found else None, False)

    @property
    def is_bare(self) -> bool:
        """Whether it is only a number, as the frames of any video may be called."""
        return bool(re.fullmatch(r"(?i)(frame[-_]?)?\d+", self.stem))


@lru_cache(maxsize=1024)
def is_layout_folder(name: str) -> bool:
    """Whether it is a folder such as `images` or `train`, which every data set has."""
    return not data_set_root(name)


def folder_and_stem(name: str) -> tuple[str, str]:
    """A picture's nearest folder, unless it is one such as `images` or `train`, and its name less suffix."""
    path, _, file = name.replace("\\", "/").rpartition("/")
    folder = path.rpartition("/")[2]
    stem, dot, suffix = file.rpartition(".")
    is_plain = folder.lower() in _PLAIN_FOLDERS or is_layout_folder(folder)
    return "" if is_plain else folder, stem if dot + suffix.lower() in PICTURE_SUFFIXES else file


def name_key(*parts: str) -> str:
    """Names that macOS or Windows would take for the same have the same key."""
    return unicodedata.normalize("NFC", "/".join(parts)).casefold()


def is_picture(name: str) -> bool:
    return name[name.rfind(".") :].lower() in PICTURE_SUFFIXES


def narrow(candidates: list[T], *tests: Callable[[T], bool]) -> list[T]:
    """Keep the candidates that pass each test in turn, passing over a test that none does."""
    for test in tests if len(candidates) > 1 else ():
        candidates = list(filter(test, candidates)) or candidates
    return candidates


def ends_alike(one: str, other: str) -> bool:
    """Whether one path is the end of the other."""
    short, long = sorted((f"/{name_key(path)}".replace("\\", "/") for path in (one, other)), key=len)
    return long.endswith(short)


class PictureFiles:
    """The pictures' files in a data set's folder. A listed name is only looked up, and never opened."""

    def __init__(self, files: Mapping[str, SourceFile]) -> None:
        self._files = files  # by the path within the folder
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for path in files:
            folder, stem = folder_and_stem(path)
            for key in {name_key(stem), name_key(folder, stem)}:
                self._by_key[key].append(path)

    def attach(self, pictures: Sequence[ListedPicture], lister: SourceFile) -> list[ListedPicture]:
        """The pictures, each with its file if that is here."""
        names = [folder_and_stem(picture.name) for picture in pictures]
        uses = Counter(stem for _, stem in names)
        attached = []
        for picture, (folder, stem) in zip(pictures, names, strict=True):
            keys = [name_key(each, stem) for each in ([folder] if folder else [lister.stem, lister.home])]
            if not folder or uses[stem] == 1:  # its folder may have been renamed since
                keys.append(name_key(stem))
            found = None if picture.source else next(filter(None, map(self._by_key.get, keys)), None)
            attached.append(self._attach_best(picture, found, lister) if found else picture)
        return attached

    def _attach_best(self, picture: ListedPicture, paths: list[str], lister: SourceFile) -> ListedPicture:
        path, *others = narrow(
            paths,
            lambda path: ends_alike(path, picture.name),
            lambda path: split_from_path(path.rpartition("/")[0]) == picture.split,
            lambda path: "images" in path.lower(),  # and not the masks or thumbnails that are named like them
            lambda path: path == picture.name,
        )
        if others:
            raise lister.error(f"'{picture.name}' may be {path} or {others[0]}; remove or rename one of them")
        split = picture.split or split_from_path(path.rpartition("/")[0])
        return picture._replace(source=self._files[path], split=split)


def open_picture_file(source: SourceFile) -> BytesIO:
    """The whole file in memory, since a zip's member is slow to seek in."""
    try:
        with source.open() as file:
            return BytesIO(file.read())
    except DAMAGED_ZIP_ERRORS as error:
        raise source.error("the archive is damaged or cut short; zip or download it again") from error


def read_picture_header(source: SourceFile) -> PictureHeader:
    stream = open_picture_file(source)
    try:
        return read_header(stream, check_whole=True)
    except InputError as error:
        raise source.error(str(error)) from error


class Listing:
    """A reading that lists pictures, with each one's objects at hand."""

    def __init__(self, source: SourceFile, reading: VideoReading, notes: Notes) -> None:
        self.source, self.reading, self.notes = source, reading, notes
        frames, places = reading.rows.frames, np.arange(len(reading.pictures) + 1)
        self._order = np.argsort(frames, kind="stable")
        self._starts = np.searchsorted(frames[self._order], places)
        self.counts = np.diff(self._starts)
        looked = Coverage.whole(len(places)) if reading.coverage is None else reading.coverage
        self.is_labelled = looked.contains(places[:-1]) | (self.counts > 0)

    def entries(self) -> list["Entry"]:
        pictures = enumerate(self.reading.pictures)
        return [Entry(self, place, each, PictureName.parse(each.name)) for place, each in pictures]

    def rows_on(self, places: Ints) -> Ints:
        counts = self.counts[places]
        firsts = np.repeat(self._starts[places] - (counts.cumsum() - counts), counts)
        return np.asarray(self._order[firsts + np.arange(len(firsts))])

    @cached_property
    def is_predicted(self) -> bool:
        return self.reading.rows.is_predicted


@dataclass(eq=False)
class Entry:
    """One picture of a listing."""

    listing: Listing
    place: int
    picture: ListedPicture
    name: PictureName

    @cached_property
    def header(self) -> PictureHeader | None:
        return read_picture_header(self.picture.source) if self.picture.source else None

    @property
    def size(self) -> Size | None:
        """The size at which it was marked, if that is known."""
        return self.picture.size or (self.header.size if self.header else self.listing.reading.size)

    @property
    def object_count(self) -> int:
        return int(self.listing.counts[self.place])

    def describe_objects(self) -> list[tuple[str, list[float]]]:
        return self.listing.reading.rows.describe(self.listing.rows_on(np.array([self.place])))

    def error(self, cause: str) -> InputError:
        return self.listing.source.error(cause)


def group_by_clip(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    clips = defaultdict(list)
    for entry in entries:
        clips[entry.name.clip].append(entry)
    return dict(clips)


def clip_names(entries: Sequence[Entry], *, is_only_clip: bool) -> tuple[str, ...]:
    """What the video that these pictures were cut from may be called, likeliest first."""
    clip, reading = entries[0].name.clip, entries[0].listing.reading
    if entries[0].name.is_sample:
        return (clip,)
    own = (clip, clip.rpartition(".")[0])
    return tuple(dict.fromkeys(filter(None, (*own, *(reading.names if is_only_clip or not clip else ())))))


def frame_numbers(entries: Sequence[Entry]) -> Ints | None:
    """The number in each one's name, if all have one and no two pictures share it."""
    numbers = [entry.name.number for entry in entries]
    pictures = {(entry.picture.name, entry.picture.split) for entry in entries}
    return None if None in numbers or len(set(numbers)) < len(pictures) else np.array(numbers, np.int64)


def places_by_name(entries: Sequence[Entry]) -> Ints:
    """Each one's place among them, in the order of their names."""
    keys = [(picture_order(entry.picture.name), entry.picture.split) for entry in entries]
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return np.array([places[key] for key in keys], np.int64)


def join_entries(
    entries: Sequence[Entry], frames: Ints, reframing: Reframing | None, names: tuple[str, ...]
) -> VideoReading:
    """One reading with each entry's objects on its frame. `reframing` has a map for each entry."""
    rows, looked, sources = ObjectRows(), [], []
    kept = np.flatnonzero(_once_per_frame(entries, frames))
    listings = [entries[n].listing for n in kept.tolist()]
    done = 0
    for listing, run in groupby(listings):
        own = kept[done : (done := done + len(list(run)))]
        places = np.array([entries[n].place for n in own.tolist()])
        sources.append(np.repeat(own, listing.counts[places]))
        rows.add_rows(listing.reading.rows, listing.rows_on(places), frames[sources[-1]])
        looked.append(frames[own[listing.is_labelled[places]]])
    if reframing:
        rows.reframe(reframing, np.concatenate(sources))
    first = entries[0].listing.reading
    return replace(
        first,
        names=names,
        rows=rows,
        coverage=Coverage.of_frames(np.concatenate(looked)),
        marking=Marking.PICTURES if first.marking == Marking.UNSTATED else first.marking,
        pictures=(),
        size=None,
        in_fractions=first.in_fractions and not reframing,
    )


def _once_per_frame(entries: Sequence[Entry], frames: Ints) -> list[bool]:
    """Which entries to keep. Two files may list one picture if they agree, or if only one labels it."""
    taken: dict[int, Entry] = {}
    kept = []
    for entry, frame in zip(entries, frames.tolist(), strict=True):
        other = taken.setdefault(frame, entry) if entry.listing.is_labelled[entry.place] else entry
        is_copy = other is not entry and other.describe_objects() == entry.describe_objects()
        if other.listing is not entry.listing and not is_copy:
            raise entry.error(
                f"{other.listing.source.name} also annotates '{entry.picture.name}'. "
                "If two people made them, import each under that person's name"
            )
        kept.append(not is_copy)
    return kept


def marked_sizes(entries: Iterable[Entry], sizes: Iterable[Size]) -> list[Size]:
    """What each entry's coordinates are in. Where the file does not say, it is the frame's own size."""
    return [
        FRACTIONS if entry.listing.reading.in_fractions else entry.size or size
        for entry, size in zip(entries, sizes, strict=True)
    ]


def split_into_clips(
    listings: Iterable[Listing], *, are_photographs: bool | None = None
) -> Iterator[tuple[Listing, VideoReading]]:
    """Readings that go by names alone: one for each video's frames, or else one for each photograph.

    Unless told, they are photographs if any cannot be a frame. With no size, fractions stay so.
    """
    clips: dict[str, list[Entry]] = defaultdict(list)
    for listing in listings:
        own = group_by_clip(listing.entries())
        for entries in own.values():
            clips[clip_names(entries, is_only_clip=len(own) == 1)[0]] += entries
    if are_photographs is None:
        are_photographs = not all(map(_may_be_frames, clips.values()))
    for name, entries in clips.items():
        if are_photographs or (numbers := frame_numbers(entries)) is None:
            for entry in entries:
                reading = _at_own_size([entry], np.zeros(1, np.int64), (entry.name.stem,))
                yield entry.listing, replace(reading, kind=FootageKind.SET)
        else:
            names = (name, *clip_names(entries, is_only_clip=len(clips) == 1))
            yield entries[0].listing, _at_own_size(entries, numbers, tuple(dict.fromkeys(names)))


def _may_be_frames(entries: Sequence[Entry]) -> bool:
    first = entries[0]
    if first.listing.reading.kind == FootageKind.SET or not (first.name.clip or first.name.is_bare):
        return False
    return frame_numbers(entries) is not None and len({entry.size for entry in entries}) == 1


def _at_own_size(entries: Sequence[Entry], frames: Ints, names: tuple[str, ...]) -> VideoReading:
    size = entries[0].size
    reframing = size and Reframing.between(marked_sizes(entries, [size] * len(entries)), size)
    return replace(join_entries(entries, frames, reframing, names), size=size)
