"""What every format reads from and writes to, and how the files of videos and frames are named."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple, TextIO

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Ints, Marking, Origin, Scope, Track
from annotator.core.clock import FrameClock
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import ObjectRows
from annotator.core.lengths import StatedLength
from annotator.core.same_fish import Anchor
from annotator.core.text import open_text

MAX_FILE_BYTES = 1024**3
MAX_DEPTH = 32
HEAD_BYTES = 256 * 1024  # a format is recognised from this much
MIN_RATE, MAX_RATE = 0.001, 10_000  # frames a second
EARLY_SECONDS = 0.001  # seconds by which a rounded time may fall short of its frame
NO_RATE_NOTE = "The file gives no fps, so its frames were assumed to be counted at the footage's own rate"
_ASSUMED_CLOCK = FrameClock.steady(0, 25)
_AFTER_VIDEO_NAME = re.compile(r"((^|[._-])(annotations|tracks|detections|viame|dive)){1,2}$", re.IGNORECASE)


@dataclass(frozen=True)
class SourceFile:
    """A file to read. `name` is what its owner calls it, and is used in messages."""

    name: str
    path: Path
    home: str = ""  # the name of the folder that it belongs to, where that is known
    beside: Mapping[str, "SourceFile"] = field(
        default_factory=dict
    )  # its companions, by their lower-case names
    # For a data set, the files in its folder.
    within: Mapping[PurePosixPath, "SourceFile"] = field(default_factory=dict)
    data_set: str = ""  # the path of the folder that it shares with the rest of its data set
    nearby: Callable[[], Mapping[str, "SourceFile"]] = dict  # lists the pictures there, by their paths
    frame_table: "SourceFile | None" = None  # the frames.csv of the export that it lies in

    @property
    def stem(self) -> str:
        return Path(self.name).stem

    def video_names(self) -> tuple[str, ...]:
        """The names that the video may have, going by the file's: `reef_tracks.csv` is about `reef`."""
        bare = _AFTER_VIDEO_NAME.sub("", self.stem)
        names = (self.stem, bare) if bare else (self.home, self.stem)
        return tuple(dict.fromkeys(filter(None, names)))

    def size(self) -> int:
        return self.path.stat().st_size

    def stream(self) -> BinaryIO:
        return self.path.open("rb")

    def open(self, *, limited: bool = True) -> BinaryIO:
        try:
            if limited and self.size() > MAX_FILE_BYTES:
                raise self.error(f"the file is larger than {MAX_FILE_BYTES // 1024**2} MB; split it by video")
            return self.stream()
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror}") from error

    def head(self) -> bytes:
        """The start of the file's text, in UTF-8 however it was saved."""
        return self.open_text(HEAD_BYTES).read().encode()

    def open_text(self, max_bytes: int = -1) -> TextIO:
        with self.open() as file:
            data = file.read(max_bytes)
        try:
            return open_text(data)
        except InputError as error:
            raise self.error(str(error)) from error

    def text(self) -> str:
        return self.open_text().read()

    def error(self, cause: str, where: str = "") -> InputError:
        """An InputError that names the file, and the place in it if `where` is given."""
        return InputError(" ".join(f"{self.name}{', ' if where else ''}{where}: {cause}".splitlines()))


@dataclass(frozen=True)
class TargetVideo:
    """What is known about the video that a reading is being imported onto."""

    size: tuple[int, int] | None = None
    clock: FrameClock = _ASSUMED_CLOCK  # the file's own
    has_footage: bool = False

    def frame_at(self, seconds: float) -> int:
        """The frame that a player shows when its clock reads this. Past the end, counting goes on."""
        return max(0, self.clock.frame_at(seconds - self.clock.delay + EARLY_SECONDS))


class PlannedPeriod(NamedTuple):
    name: str
    start: float
    end: float | None


@dataclass(frozen=True)
class DeploymentLayout:
    """What a file says of a whole deployment. Times are seconds on the deployment's clock."""

    name: str
    camera: str  # that was annotated; it has no name if it is the only one
    offsets: Mapping[str, float]  # where each of that camera's videos starts, by its name
    other_cameras: Mapping[str, str]  # the camera of each other video, by its name
    periods: tuple[PlannedPeriod, ...]
    reused_names: frozenset[str] = frozenset()  # of videos here, which some other deployment has too


@dataclass(frozen=True)
class VideoPlacement:
    """Which of a deployment's videos a reading is about."""

    deployment: DeploymentLayout
    video: str

    @property
    def offset(self) -> float:
        return self.deployment.offsets[self.video]


class ListedPicture(NamedTuple):
    """A picture that a data set lists. What a reader leaves out, the import looks for near the file."""

    name: str  # with any folders, as the data set writes it
    size: tuple[int, int] | None = None  # that its objects' coordinates are in
    split: str = ""  # "train", "val" or "test"
    source: SourceFile | None = None


@dataclass
class VideoReading:
    """What a file says about one video. Labels are as written, and None means that the file does not say.

    A data set's reader lists `pictures` and leaves it to the import to tell what they are pictures of. Frame
    `i` of the rows and the coverage then means `pictures[i]`, and no coverage means all of them.
    """

    names: tuple[str, ...]  # what the video may be called, likeliest first
    folders: tuple[str, ...] = ()  # that the video lay in, which may name its deployment or its camera
    rows: ObjectRows = field(default_factory=ObjectRows)
    coverage: Coverage | None = None
    scope: Scope = Scope.ALL
    scope_taxa: frozenset[str] = frozenset()
    marking: Marking = Marking.UNSTATED  # where the format itself says how its author worked
    size: tuple[int, int] | None = None
    frame_count: int | None = None
    video_rate: float | None = None
    annotation_rate: float | None = None  # set when frames are counted at this rate, not the video's
    is_own_export: bool = False  # whether the file says that Shoalmark wrote it
    metadata: dict[str, str] = field(default_factory=dict)  # site, camera
    placement: VideoPlacement | None = None
    families: Mapping[str, str] = field(default_factory=dict)  # by label
    lengths: Sequence[StatedLength] = ()  # those that belong to no object, with labels as their taxa
    author: str = ""  # a username, where the file says whose work it is
    pictures: Sequence[ListedPicture] = ()
    kind: str | None = None  # what the pictures are, where the file says so
    # Where a file numbers its frames and names their pictures too. Among stills, the name counts.
    frame_names: dict[int, str] = field(default_factory=dict)
    frame_splits: dict[int, str] = field(default_factory=dict)  # of those pictures
    # How its frames were counted, where there was no footage to go by. The import sets it.
    assumed_frames: dict[str, float | None] | None = None
    is_sampled: bool = False  # whether its frames are samples of a video, and not that video's own
    in_fractions: bool = False  # whether the rows are in fractions of the frame, which the import scales
    # For a file in seconds: `rows` is ready only once this has been called.
    place: Callable[[TargetVideo], None] | None = None


@dataclass(frozen=True)
class ClipEvent:
    """A behaviour on frames [start, stop)."""

    start: int
    stop: int
    seconds: tuple[float, float]  # the true times of `start` and `stop`
    label: str
    origin: str
    author: str
    score: float | None
    fish: tuple[Anchor, ...]


class SplitPart(NamedTuple):
    """From this frame until the next part, a video is on one side of a split."""

    start: int
    name: str  # "train", "val", "test", or "gap" between two of those


@dataclass(frozen=True)
class ExportClip:
    """One video's annotation, ready to be written."""

    name: str
    annotation: Annotation
    width: int = 0
    height: int = 0
    frame_count: int = 0
    rate: float | None = None  # the true mean rate
    metadata: Mapping[str, str] = field(default_factory=dict)
    folder: str = ""  # tells apart videos that have the same name
    events: tuple[ClipEvent, ...] = ()
    # The video's true clock and its file's own, as JSON. Where one is not given, it is steady at `rate`.
    timing: Mapping[str, Any] | None = None
    file_timing: Mapping[str, Any] | None = None
    kind: str = "video"
    pictures: Sequence[ListedPicture] = ()  # of stills, one for each frame
    parts: Sequence[SplitPart] = ()  # of a video that is split, in order of frame
    renamed_attributes: Mapping[str, Any] = field(default_factory=dict)  # see `renamed_in_files`
    attribute_kinds: Mapping[str, Any] = field(default_factory=dict)  # see `attribute_clip_fields`
    # The measured tracks' lengths in millimetres, by position in `tracks_in_order` and then by frame.
    lengths: Mapping[int, Mapping[int, float]] = field(default_factory=dict)

    def length_at(self, position: int, frame: int, attributes: Mapping[str, Any] | None) -> float | None:
        """An object's length. On a track that nobody has measured, it is the attribute of that name."""
        return self.lengths[position].get(frame) if position in self.lengths else length_attribute(attributes)

    def size_at(self, frame: int) -> tuple[int, int]:
        """The frame's upright width and height. In a set, each picture has its own."""
        return (self.pictures[frame].size if self.pictures else None) or (self.width, self.height)

    def split_at(self, frame: int) -> str:
        """The frame's side of the data set's split, or "" if it has none."""
        if self.pictures:
            return self.pictures[frame].split
        begun = bisect_right(self.parts, frame, key=attrgetter("start"))
        return self.parts[begun - 1].name if begun else ""

    @property
    def clock(self) -> FrameClock | None:
        return self._clock_from(self.timing)

    @property
    def file_clock(self) -> FrameClock | None:
        return self._clock_from(self.file_timing)

    def _clock_from(self, timing: Mapping[str, Any] | None) -> FrameClock | None:
        if timing:
            return FrameClock.from_json(timing)
        return FrameClock.steady(self.frame_count, self.rate) if self.rate else None

    @property
    def full_name(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @cached_property
    def path(self) -> str:
        """Where the video's files go within an export, with no suffix."""
        return "/".join(safe_name(part) for part in (self.folder, self.name) if part)

    def marked(self) -> Coverage:
        """The frames that have an object."""
        frames = (track.frames for track in self.annotation.tracks)
        return Coverage.of_frames(np.concatenate([np.empty(0, np.int64), *frames]))

    def surveyed(self) -> Coverage:
        """The frames on which no mark means no fish."""
        return self.listed - self.partly_marked

    @cached_property
    def listed(self) -> Coverage:
        """The frames that were looked at or hold a fish. Any other would look like empty water."""
        return self.annotation.coverage | self.marked()

    @cached_property
    def partly_marked(self) -> Coverage:
        """The frames on which somebody confirmed a proposal, and nobody looked for the other fish."""
        accepted = (track for track in self.annotation.tracks if Origin.ACCEPTED in track.origins)
        frames = np.concatenate([np.empty(0, np.int64), *(track.frames for track in accepted)])
        return Coverage.of_frames(frames) - self.annotation.coverage

    def frames(self) -> Ints:
        return self.listed.frames()

    def tracks_in_order(self) -> list[Track]:
        """The tracks that have objects, in the order in which an export numbers them."""
        return self._tracks_in_order

    @cached_property
    def _tracks_in_order(self) -> list[Track]:
        tracks = filter(len, self.annotation.tracks)
        return sorted(tracks, key=lambda track: (track.frames.item(0), track.boxes[0].tolist()))

    def image_folder(self) -> str:
        return f"images/{self.path}"

    def image_path(self, frame: int) -> str:
        return f"{self.image_folder()}/{self.picture_name(frame)}"

    def picture_name(self, frame: int) -> str:
        """A still's own name, with its folders, or else the frame's number."""
        if not self.pictures:
            return image_name(frame)
        return "/".join(safe_name(part) for part in self.pictures[frame].name.split("/") if part)


@dataclass(frozen=True)
class FileFormat:
    """One file format: how to recognise it, read it and, if it can be exported, write it."""

    name: str
    title: str
    summary: str  # what it holds, for someone choosing a format
    suffixes: tuple[str, ...]
    recognises: Callable[[SourceFile, bytes], bool]  # given the file's first bytes
    read: Callable[[SourceFile, Notes], Iterable[VideoReading]]
    # Given clips one at a time with stills first, the species list and a folder, it yields each file written.
    write: Callable[[Iterable[ExportClip], Sequence[str], Path, Notes], Iterator[Path]] | None = None
    # Called with all of a file's readings of one video, once they have been placed on frames.
    settle: Callable[[Sequence[VideoReading]], None] | None = None
    companions: tuple[str, ...] = ()  # files that describe an annotation file and are not one
    folders: tuple[str, ...] = ()  # where a video's own folder keeps annotation files, the best first
    image_path: Callable[[ExportClip, int], str] = (
        ExportClip.image_path
    )  # where an export puts a frame's picture
    unit: str = "file"  # what `write` yields
    # Whether it is of no use without the pictures, and cannot be written without their size.
    needs_frames: bool = False
    # Whether it has a record for each surveyed frame, with its side of the split, and not only for each fish.
    lists_pictures: bool = False
    # Whether all videos' pictures share folders, so that stills are handed over with names that do not clash.
    flat_pictures: bool = False
    needs_split: bool = False  # whether it is of no use without a validation set
    holds_lengths: bool = False


def length_attribute(attributes: Mapping[str, Any] | None) -> float | None:
    length = attributes.get("length") if attributes else None
    return length if length and type(length) in (int, float) and length > 0 else None


def image_name(frame: int) -> str:
    return f"{frame:06d}.jpg"


def safe_name(name: str) -> str:
    """Make a name safe to use as one part of a path, so that it cannot lead out of its folder."""
    return re.sub(r"[/\\\x00-\x1f]|^\.(?=\.*$)", "_", name)


def plain_number(value: float) -> int | float:
    """A whole number as an int, so that it is written as 12 and not 12.0. Nothing is rounded."""
    return int(value) if value.is_integer() else value
