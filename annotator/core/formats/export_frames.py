"""Which frames an export lists and what their pictures are called, and the table that says so beside a
format that has no place for it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path, PurePosixPath

from annotator.core.annotation import Coverage
from annotator.core.formats.csvfile import Cell, write_table
from annotator.core.formats.datasets import without_suffix
from annotator.core.formats.interface import ExportClip, FileFormat
from annotator.core.formats.notes import Notes

# Without footage, a video's length is only what some file claimed. One mistyped frame number would otherwise
# list millions of pictures that nobody has.
EMPTY_FRAMES_ALLOWED, EMPTY_FRAMES_PER_MARKED = 10_000, 100
FRAMES_FILE_NAME = "frames.csv"
FRAMES_HEADER = ("video", "first_frame", "last_frame", "picture", "split")


def without_excess_empty_frames(clip: ExportClip, notes: Notes) -> ExportClip:
    """A clip that has no footage, with only its marked frames if nearly all the others are empty."""
    marked = clip.marked()
    empty = len(clip.surveyed()) - len(marked)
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
        self._rows += [(name, n, n, each.name, each.split) for n, each in enumerate(clip.pictures)]
        for part, following in zip(clip.parts, [*clip.parts[1:], None], strict=False):
            frames = clip.surveyed() - Coverage.whole(part.start)
            frames &= Coverage.whole(following.start) if following else frames
            if part.name:
                self._rows += [(name, start, stop - 1, None, part.name) for start, stop in frames.ranges]

    def write(self, folder: Path) -> None:
        if self._rows:
            write_table(folder / FRAMES_FILE_NAME, FRAMES_HEADER, self._rows)
