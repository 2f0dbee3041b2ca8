"""Which frames an export lists and what their pictures are called, and the table that says so beside a
format that has no place for it, which an import reads back.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path, PurePosixPath

from annotator.core.annotation import Annotation, Coverage
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import (
    Cell,
    header_with,
    open_table,
    starts_table,
    unescape_formula,
    write_table,
)
from annotator.core.formats.datasets import folder_of, split_from_name, without_suffix
from annotator.core.formats.interface import ExportClip, FileFormat, ListedPicture, SourceFile, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.pictures import ends_alike, name_key, narrow
from annotator.core.stills import FootageKind

# Without footage, a video's length is only what some file claimed. One mistyped frame number would otherwise
# list millions of pictures that nobody has.
EMPTY_FRAMES_ALLOWED, EMPTY_FRAMES_PER_MARKED = 10_000, 100
FRAMES_FILE_NAME = "frames.csv"
FRAMES_HEADER = ("video", "first_frame", "last_frame", "picture", "split", "kind")
_HAS_FRAMES_HEADER = header_with(*FRAMES_HEADER)


def without_excess_empty_frames(clip: ExportClip, notes: Notes) -> ExportClip:
    """A clip that has no footage, with only its marked frames if nearly all the others are empty."""
    marked = clip.marked()
    empty = len(clip.listed) - len(marked)
    if empty <= EMPTY_FRAMES_ALLOWED + EMPTY_FRAMES_PER_MARKED * len(marked):
        return clip
    notes.add("Empty frames of long videos without footage were not listed", empty, "frame")
    return replace(clip, annotation=replace(clip.annotation, coverage=marked))


class FlatPictureNames:
    """Names stills for a format that puts all pictures in the same folders, and labels under their stems."""

    def __init__(self, chosen: FileFormat, notes: Notes) -> None:
        self._format, self._notes = chosen, notes
        self._stems: set[str] = set()  # of earlier clips' pictures

    def apply(self, clip: ExportClip) -> ExportClip:
        """The clip with no folders in its pictures' names. A name changes only if it is taken.

        One clip's pictures may share a name where the format has a folder for each side of the split.
        """
        pictures = [each._replace(name=each.name.rpartition("/")[2].lstrip(".")) for each in clip.pictures]
        flat, places = replace(clip, pictures=pictures), set()
        for frame in clip.frames().tolist() if pictures else ():
            for attempt, name in enumerate(chain([pictures[frame].name], _other_names(clip, frame))):
                if attempt:
                    pictures[frame] = pictures[frame]._replace(name=name)
                folder, _, stem = (
                    without_suffix(self._format.image_path(flat, frame)).casefold().rpartition("/")
                )
                if stem not in self._stems and (folder, stem) not in places:
                    places.add((folder, stem))
                    self._notes.add("Pictures that share a name got a longer one", attempt > 0, "picture")
                    break
        self._stems.update(stem for _, stem in places)
        return flat


def _other_names(clip: ExportClip, frame: int) -> Iterator[str]:
    own = PurePosixPath(clip.picture_name(frame).replace("/", "_").lstrip("."))
    home = clip.path.replace("/", "_").lstrip(".")
    yield from chain([own.name, f"{home}_{own}"], (f"{home}_{own.stem}_{n}{own.suffix}" for n in count(2)))


class FrameTable:
    """Builds frames.csv: each still's name, and the side of the split that frames are on."""

    def __init__(self) -> None:
        self._rows: list[tuple[Cell, ...]] = []

    def add(self, clip: ExportClip) -> None:
        name = clip.full_name
        self._rows += [(name, n, n, each.name, each.split, clip.kind) for n, each in enumerate(clip.pictures)]
        for part, following in zip(clip.parts, [*clip.parts[1:], None], strict=False):
            frames = clip.listed - Coverage.whole(part.start)
            frames &= Coverage.whole(following.start) if following else frames
            if part.name:
                self._rows += [
                    (name, start, stop - 1, None, part.name, clip.kind) for start, stop in frames.ranges
                ]

    def write(self, folder: Path) -> None:
        if self._rows:
            write_table(folder / FRAMES_FILE_NAME, FRAMES_HEADER, self._rows)


def is_frame_table(source: SourceFile) -> bool:
    is_named = Path(source.name).name.lower() == FRAMES_FILE_NAME
    return is_named and starts_table(source.head(), _HAS_FRAMES_HEADER)


class ExportedStills:
    """The image sets and sequences in a frames.csv, whose pictures the files beside it only number."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._clips: dict[str, list[ExportClip]] = defaultdict(list)  # by the name that their files have
        listed: dict[tuple[str, str], dict[float, ListedPicture]] = defaultdict(dict)
        with open_table(source, _HAS_FRAMES_HEADER, f"a header with {', '.join(FRAMES_HEADER)}") as table:
            for video, first, _, picture, split, kind in table.records(*FRAMES_HEADER):
                if kind.lower() not in set(FootageKind):
                    raise InputError(f"kind is '{kind[:40]}'; write {' or '.join(FootageKind)}")
                if kind.lower() != FootageKind.VIDEO:
                    [frame] = table.numbers([first], ["first_frame"])
                    named = ListedPicture(unescape_formula(picture), split=split_from_name(split))
                    listed[unescape_formula(video), kind.lower()][frame] = named
        for (video, kind), pictures in listed.items():
            if pictures.keys() != set(range(len(pictures))):
                raise source.error(f"some of the rows for '{video[:255]}' are missing")
            folder, _, name = video.rpartition("/")
            in_order = [pictures[frame] for frame in range(len(pictures))]
            clip = ExportClip(name, Annotation(), folder=folder, kind=kind, pictures=in_order)
            self._clips[name_key(clip.path.rpartition("/")[2])].append(clip)

    def list_pictures(self, reading: VideoReading, source: SourceFile, written_as: FileFormat) -> None:
        """If it is about some of these stills, give it their pictures, with the files that came too."""
        keys = (name_key(name.rpartition("/")[2]) for name in reading.names)
        found = narrow(
            next(filter(None, map(self._clips.get, keys)), []),
            lambda clip: clip.full_name in reading.names,
            lambda clip: ends_alike(clip.path, without_suffix(source.name)),
        )
        if len(found) != 1 or reading.pictures:
            return
        clip, files = found[0], self._source.nearby()
        names = dict(enumerate(picture.name for picture in clip.pictures))
        # Another program may have numbered the pictures anew, and then the file's own names count.
        if not reading.frame_names.items() <= names.items():
            return
        if (last := int(reading.rows.frames.max(initial=0))) not in names:
            raise source.error(f"it marks frame {last}, and {FRAMES_FILE_NAME} has no picture for that")
        reading.pictures = [
            picture._replace(source=_under_own_name(files.get(written_as.image_path(clip, frame)), picture))
            for frame, picture in enumerate(clip.pictures)
        ]
        reading.names, reading.kind, reading.is_own_export = (clip.full_name, clip.name), clip.kind, True
        reading.frame_names, reading.place = {}, None
        if clip.kind == FootageKind.SET:  # the file can give only its largest picture's
            reading.size = None


def _under_own_name(file: SourceFile | None, picture: ListedPicture) -> SourceFile | None:
    """MOT calls a picture's file by its number."""
    if file is None or ends_alike(file.name, picture.name):
        return file
    return replace(file, name=f"{folder_of(file.name)}/{picture.name}")
