"""One video's objects as a file lists them, held in packed columns until they become tracks.

For formats that give only keyframes, `KeyframeFiller` adds the frames between them.
"""

import math
from array import array
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise, starmap
from typing import Any, NamedTuple, Self

import numpy as np

from annotator.core.annotation import MAX_COORDINATE, Bools, Contour, Floats, Ints, Origin, Track
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import bounding_box
from annotator.core.linker import link_by_overlap
from annotator.core.reframing import Reframing

MAX_FRAME = 10_000_000  # 46 hours at 60 frames a second
MAX_OBJECTS_PER_FRAME = 2000
MAX_LABELS = 2000
MAX_LABEL_LENGTH = 120
UNTRACKED = -1
MIN_HUMAN_SCORE = 0.99  # a lower score must be a detector's, since people give 1 or no score
DECIMALS = 10  # sums of coordinates are rounded to this, so that 0.1 + 0.2 is written as 0.3
SCORES_DROPPED_NOTE = "Scores outside 0 to 1 were left out"
ROTATION_DROPPED_NOTE = "Rotated boxes were read without their rotation"


def check_frame(frame: float) -> int:
    if not 0 <= frame <= MAX_FRAME or frame != int(frame):
        raise InputError(f"a frame number must be a whole number from 0 to {MAX_FRAME:,}, not {frame:g}")
    return int(frame)


def check_label(label: str) -> None:
    if len(label) > MAX_LABEL_LENGTH or "\x00" in label:
        raise InputError(f"a species name must be plain text of at most {MAX_LABEL_LENGTH} characters")


def check_box(box: Sequence[float]) -> None:
    x, y, w, h = box
    limit = MAX_COORDINATE
    if not (-limit <= x <= limit and -limit <= y <= limit and abs(w) <= limit and abs(h) <= limit):
        raise InputError(f"a box's numbers must lie within {limit:,} pixels of the frame's corner")
    if w < 0 or h < 0:
        raise InputError(f"a box's width and height cannot be negative, but are {w:g} and {h:g}")


def box_from_corners(corners: Sequence[float], notes: Notes, where: str) -> tuple[float, float, float, float]:
    """The box (x, y, w, h) for left, top, right and bottom. Swapped corners are put right, with a note."""
    left, top, right, bottom = corners
    if right < left or bottom < top:
        notes.add("Boxes with their corners the wrong way round were put right", 1, "object", where)
        (left, right), (top, bottom) = sorted((left, right)), sorted((top, bottom))
    return left, top, round(right - left, DECIMALS), round(bottom - top, DECIMALS)


class ObjectRows:
    """The objects that a file gives for one video, in the order in which they were read."""

    def __init__(self) -> None:
        self._frames, self._labels, self._tracks, self._counts = (array("q") for _ in range(4))
        self._boxes, self._certainty, self._occluded = array("d"), array("d"), array("b")
        self._lengths: dict[int, float] = {}
        self._contours: list[Contour | None] = []
        self._attributes: list[Mapping[str, Any] | None] = []
        self._label_codes: dict[str, int] = {}
        self._track_codes: dict[Hashable, int] = {}
        self._track_attributes: dict[int, dict[str, Any]] = {}
        self._per_frame: Counter[int] = Counter()

    def __len__(self) -> int:
        return len(self._frames)

    def add(
        self,
        frame: int,
        box: Sequence[float],
        label: str,
        *,
        track: Hashable | None = None,
        contour: Contour | None = None,
        occluded: bool = False,
        certainty: float = math.nan,
        count: int = 1,
        attributes: Mapping[str, Any] | None = None,
        length: float | None = None,
    ) -> None:
        """Add one object. An InputError gives only the cause, and the reader adds the file and the line."""
        check_box(box)
        self._per_frame[frame] += 1
        if self._per_frame[frame] > MAX_OBJECTS_PER_FRAME:
            raise InputError(f"frame {frame} has more than {MAX_OBJECTS_PER_FRAME:,} objects")
        self._labels.append(
            self._label_codes[label] if label in self._label_codes else self._register_label(label)
        )
        if length:
            self._lengths[len(self)] = length
        self._frames.append(frame)
        self._boxes.extend(box)
        codes = self._track_codes
        self._tracks.append(UNTRACKED if track is None else codes.setdefault(track, len(codes)))
        self._contours.append(contour)
        self._occluded.append(occluded)
        self._certainty.append(certainty)
        self._counts.append(count)
        self._attributes.append(attributes or None)

    def add_track_attributes(self, track: Hashable, attributes: Mapping[str, Any]) -> None:
        """Add to the attributes of a whole track."""
        if attributes:
            code = self._track_codes.setdefault(track, len(self._track_codes))
            self._track_attributes.setdefault(code, {}).update(attributes)

    def relabel_tracks_by_last_frame(self) -> int:
        """Give each track the label on its last frame, and return how many objects changed label."""
        ids, labels = np.asarray(self._tracks), np.asarray(self._labels)
        order = np.lexsort((self.frames, ids))
        ends = order[np.searchsorted(ids[order], ids, side="right") - 1]
        settled = np.where(ids == UNTRACKED, labels, labels[ends])
        used, codes = np.unique(settled, return_inverse=True)
        names = list(self._label_codes)
        self._label_codes = {names[old]: new for new, old in enumerate(used.tolist())}
        self._labels = array("q", codes.astype(np.int64).tobytes())
        return int((settled != labels).sum())

    def reframe(self, reframing: Reframing, places: Ints | None = None) -> None:
        """Move every object by the map for its frame, or else by the one at its place in `places`."""
        frames = self.frames if places is None else places
        self._boxes = array("d", reframing.boxes(frames, self._boxes).tobytes())
        self._contours = reframing.contours(frames, self._contours)

    def add_rows(self, other: Self, rows: Ints, frames: Ints, *, same_tracks: bool = False) -> None:
        """Add some of another's objects, on these frames. `same_tracks` says that their ids are ours too."""
        names, listed = list(other._label_codes), rows.tolist()
        if given_lengths := other._lengths:
            moved = enumerate(listed, len(self))
            self._lengths |= {new: given_lengths[old] for new, old in moved if old in given_lengths}
        used, labels = np.unique(np.asarray(other._labels)[rows], return_inverse=True)
        codes = np.array([self._register_label(names[code]) for code in used.tolist()], np.int64)
        given, tracks = np.unique(np.asarray(other._tracks)[rows], return_inverse=True)
        renumbered, ids = np.full(len(given), UNTRACKED), list(other._track_codes) if same_tracks else []
        for place in np.flatnonzero(given != UNTRACKED).tolist():
            key = ids[given[place]] if same_tracks else object()
            code = renumbered[place] = self._track_codes.setdefault(key, len(self._track_codes))
            if attributes := other._track_attributes.get(given[place]):
                self._track_attributes[code] = attributes
        for column, values in (
            (self._frames, frames),
            (self._labels, codes[labels]),
            (self._tracks, renumbered[tracks]),
            (self._counts, np.asarray(other._counts)[rows]),
            (self._boxes, np.asarray(other._boxes).reshape(-1, 4)[rows]),
            (self._certainty, np.asarray(other._certainty)[rows]),
            (self._occluded, np.asarray(other._occluded)[rows]),
        ):
            column.frombytes(values.astype(column.typecode).tobytes())
        self._contours += map(other._contours.__getitem__, listed)
        self._attributes += map(other._attributes.__getitem__, listed)

    def _register_label(self, label: str) -> int:
        check_label(label)
        if len(self._label_codes) == MAX_LABELS and label not in self._label_codes:
            raise InputError(f"there are more than {MAX_LABELS:,} different species names")
        return self._label_codes.setdefault(label, len(self._label_codes))

    @property
    def frames(self) -> Ints:
        return np.array(self._frames, dtype=np.int64)

    @property
    def uncertain(self) -> int:
        """How many objects have a detector's score. Those with `support` are merged work, and left out."""
        doubted = np.flatnonzero(np.asarray(self._certainty) < MIN_HUMAN_SCORE).tolist()
        return sum("support" not in (self._attributes[row] or ()) for row in doubted)

    @property
    def is_predicted(self) -> bool:
        """Whether there are objects, and each has a score or a track id, as a program's do."""
        marked = np.isfinite(self._certainty) | (np.asarray(self._tracks) != UNTRACKED)
        return bool(len(self) and marked.all())

    @property
    def has_long_tracks(self) -> bool:
        """Whether the file follows any fish over several frames."""
        ids = np.asarray(self._tracks)
        pairs = np.unique(np.column_stack([ids, self.frames])[ids != UNTRACKED], axis=0)
        return len(pairs) > len(np.unique(pairs[:, 0]))

    def describe(self, rows: Ints) -> list[tuple[str, list[float]]]:
        """The label and the box of some objects, sorted, for comparing with another file's."""
        names, boxes = list(self._label_codes), np.asarray(self._boxes).reshape(-1, 4)
        return sorted((names[self._labels[row]], boxes[row].tolist()) for row in rows.tolist())

    def objects(self) -> tuple[Ints, Floats, list[Hashable | None]]:
        """The frame, the box and the track id of every object."""
        ids = [*self._track_codes, None]
        return self.frames, np.asarray(self._boxes).reshape(-1, 4), [ids[code] for code in self._tracks]

    def lengths(self) -> Mapping[int, float]:
        """The length of each fish that was measured, in the file's own unit, by its object's place."""
        return self._lengths

    @property
    def untracked(self) -> int:
        return self._tracks.count(UNTRACKED)

    def labels(self) -> dict[str, int]:
        """Each label as written, with its number of objects."""
        return dict(zip(self._label_codes, np.bincount(self._labels).tolist(), strict=True))

    def tracks(
        self,
        notes: Notes,
        names: Mapping[str, str | None] | None = None,
        frames: Ints | None = None,
        kept: Bools | None = None,
        *,
        linked: bool = True,
    ) -> tuple[Track, ...]:
        """Build the tracks. Every object is in exactly one: the track that the file gave it, or a linked one.

        `names` gives each label's species, `frames` replaces the frame numbers, and objects that are not
        `kept` are left out. Unless the frames are `linked`, each object is a track of its own.
        """
        frames = self.frames if frames is None else frames
        boxes = np.asarray(self._boxes).reshape(-1, 4)
        species = [label if names is None else names[label] for label in self._label_codes]
        taxa = np.array([species.index(name) for name in species], dtype=np.int64)[np.asarray(self._labels)]
        wanted = np.arange(len(self)) if kept is None else np.flatnonzero(kept)
        firsts = np.arange(len(self))  # of each object, the first in its track
        if linked:
            loose = self._join_given_tracks(firsts, wanted, frames, taxa, notes)
            for chain in link_by_overlap(frames[loose], boxes[loose], taxa[loose]):
                if len(chain) > 1:
                    firsts[loose[chain]] = loose[chain[0]]
        order = wanted[np.lexsort((frames[wanted], firsts[wanted], frames[firsts[wanted]]))]
        starts = np.flatnonzero(order == firsts[order])
        return self._cut_into_tracks(
            order, starts, frames, [species[n] for n in taxa[order[starts]].tolist()]
        )

    def _join_given_tracks(self, firsts: Ints, wanted: Ints, frames: Ints, taxa: Ints, notes: Notes) -> Ints:
        """Set `firsts` for the tracks that the file gives, and return the objects that are in none."""
        ids = np.asarray(self._tracks)
        rows = wanted[ids[wanted] != UNTRACKED]
        rows = rows[np.lexsort((frames[rows], taxa[rows], ids[rows]))]
        begins = (np.diff(ids[rows], prepend=-1) != 0) | (np.diff(taxa[rows], prepend=-1) != 0)
        changing = int((np.bincount(ids[rows[begins]]) > 1).sum())
        notes.add("Tracks that change species were split, one for each species", changing, "track")
        once = begins | (np.diff(frames[rows], prepend=-1) != 0)
        twice = len(rows) - int(once.sum())
        notes.add("A track's second object on one frame was put in another track", twice, "object")
        firsts[rows[once]] = rows[begins][np.cumsum(begins) - 1][once]
        return np.sort(np.concatenate([wanted[ids[wanted] == UNTRACKED], rows[~once]]))

    def _cut_into_tracks(
        self, order: Ints, starts: Ints, frames: Ints, species: list[str | None]
    ) -> tuple[Track, ...]:
        """The rows were checked as they were added, and a file may hold a million tracks of one object."""
        listed, frames = order.tolist(), frames[order]
        boxes = np.asarray(self._boxes).reshape(-1, 4)[order]
        contours = tuple(map(self._contours.__getitem__, listed))
        origins = np.full(len(order), Origin.DRAWN, np.uint8)
        occluded = np.asarray(self._occluded)[order].astype(np.bool_)
        certainty, counts = np.asarray(self._certainty)[order], np.asarray(self._counts)[order]
        attributes = tuple(map(self._attributes.__getitem__, listed))
        spans = starmap(slice, pairwise([*starts.tolist(), len(order)]))
        return tuple(
            Track(
                frames[span],
                boxes[span],
                contours[span],
                origins[span],
                occluded[span],
                certainty[span],
                counts[span],
                attributes[span],
                taxon,
                attributes=self._track_attributes.get(self._tracks[listed[span.start]]) or {},
            )
            for span, taxon in zip(spans, species, strict=True)
        )


MAX_FILLED = 2_000_000
MAX_FILLED_VERTICES = 30_000_000


class FileKeyframe(NamedTuple):
    frame: int
    box: Sequence[float]
    contour: Contour | None
    fields: dict[str, Any]  # further arguments for adding it to the rows
    length: float | None = None  # that was measured on this frame, and not on those that are filled in


class KeyframeFiller:
    """Adds the objects between keyframes.

    Use one for each file, because it limits how many objects the whole file may expand to.
    """

    def __init__(self) -> None:
        self._objects = self._vertices = 0

    def add(
        self,
        rows: ObjectRows,
        label: str,
        track: Hashable,
        key: FileKeyframe,
        frames: range,
        towards: FileKeyframe | None,
    ) -> None:
        """Add the keyframe, and its shape on each of `frames`.

        The shape moves towards the keyframe `towards`, or is held still if that is None.
        """
        rows.add(key.frame, key.box, label, track=track, contour=key.contour, length=key.length, **key.fields)
        if not frames:
            return
        self._count_against_limits(len(frames), [key, towards] if towards else [])
        boxes = np.tile(np.array(key.box, dtype=np.float64), (len(frames), 1))
        outlines: Sequence[Contour | None] = [key.contour] * len(frames)
        if towards:
            check_box(towards.box)
            first, last = np.array(key.box), np.array(towards.box)
            fractions = (np.array(frames) - key.frame) / (towards.frame - key.frame)
            boxes += fractions[:, None] * (last - first)
            if (
                shapes := contours.contours_between(first, key.contour, last, towards.contour, fractions)
            ) is not None:
                boxes, outlines = np.array([bounding_box(shape) for shape in shapes]), list(shapes)
        for frame, box, contour in zip(frames, boxes, outlines, strict=True):
            rows.add(frame, box.tolist(), label, track=track, contour=contour, **key.fields)

    def _count_against_limits(self, objects: int, ends: list[FileKeyframe]) -> None:
        self._objects += objects
        self._vertices += objects * sum(len(end.contour) for end in ends if end.contour is not None)
        if self._objects > MAX_FILLED or self._vertices > MAX_FILLED_VERTICES:
            raise InputError(
                f"the frames between keyframes come to more than {MAX_FILLED:,} objects "
                f"or {MAX_FILLED_VERTICES:,} vertices; split the file"
            )
