"""Puts an export's frames on the sides of a data set: training, validation and test.

Frames that look alike must not be on two sides, or a model is rewarded for remembering them. So whole
recordings go to one side where there are enough of them, and so do all copies of a picture. Otherwise a
recording is cut by time, and the frames just before each cut are set aside as a gap.
"""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Self

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Coverage, Floats, Ints
from annotator.core.clock import FrameClock
from annotator.core.errors import InputError
from annotator.core.formats import datasets
from annotator.core.formats.export import UNIDENTIFIED
from annotator.core.formats.interface import ExportClip, SplitPart
from annotator.core.formats.notes import Notes
from annotator.core.splits import (
    NAMED_FISH_AND_EMPTY_VIDEO,
    SplitGroup,
    choose_test_groups,
    group_by_shared_keys,
)
from annotator.core.stills import FootageKind, original_name

Sides = NDArray[np.uint8]  # positions in SIDE_NAMES
SIDE_NAMES = ("", datasets.TRAIN, datasets.VAL, datasets.TEST, datasets.GAP)
NO_SIDE, TRAIN, VAL, TEST, GAP = range(len(SIDE_NAMES))
SIDE_TITLES = {TRAIN: "training", VAL: "validation", TEST: "test"}

GAP_SECONDS = 10
MAX_GAP_SHARE = 0.1  # of a recording's frames, so that a short one is not all gap
# Whole recordings are held out only if they come to this much of what was asked for, and leave enough.
MIN_SHARE_OF_WANTED, MAX_HELD_OUT = 1 / 4, 2 / 3

KEEP, NEW, NONE = "keep", "new", "none"
SPLIT_CHOICES = {
    KEEP: "Keep a data set's own",
    NEW: "New: 80% training, 20% validation",
    "70/20/10": "New: 70% training, 20% validation, 10% test",
    NONE: "None",
    **{SIDE_NAMES[side]: f"Only the {title} part" for side, title in SIDE_TITLES.items()},
}
_PERCENTAGES = re.compile(r"([1-9][0-9]?)[/:, ]+([0-9]{1,2})(?:[/:, ]+([0-9]{1,2}))?")


@dataclass(frozen=True)
class SplitChoice:
    keeps: bool = True  # whether pictures stay on the side that their data set gave them
    makes: bool = False  # whether a validation side is made if there is none
    val_share: float = 0.2
    test_share: float = 0
    only: int = NO_SIDE  # the one side to export

    @classmethod
    def from_text(cls, text: str, *, format_needs_split: bool = False) -> Self:
        """Read one of SPLIT_CHOICES, or any percentages such as `70/20/10`."""
        word = text.strip().lower() or KEEP
        if word == KEEP:
            return cls(makes=format_needs_split)
        if word in (NEW, NONE):
            return cls(keeps=False, makes=word == NEW)
        if word in SPLIT_CHOICES and word in SIDE_NAMES:
            return cls(makes=True, only=SIDE_NAMES.index(word))
        found = _PERCENTAGES.fullmatch(word)
        train, val, test = map(int, found.groups("0")) if found else (0, 0, 0)
        if train + val + test != 100:
            raise InputError(
                f"'{text[:40]}' is not a split. Give keep, new, none, train, val, test, "
                "or percentages that add up to 100, such as 70/20/10."
            )
        return cls(keeps=False, makes=True, val_share=val / 100, test_share=test / 100)


@dataclass(frozen=True)
class SplitSource:
    """What a split needs to know of one clip. It is small, so that all clips' can be held at once.

    A piece is what could go to a side by itself: a whole video or sequence, or one picture of a set.
    """

    frames: Ints  # those surveyed
    sides: Sides  # that they have already
    seconds: Floats  # on their recording's clock; NaN in a set
    pieces: Ints  # which piece each frame is of
    keys: list[Sequence[Hashable]]  # pieces that share a key go to the same side
    species: list[set[str]]  # of each piece

    @classmethod
    def from_clip(
        cls, clip: ExportClip, recording: Hashable, start: float = 0, fingerprints: Sequence[str] = ()
    ) -> Self:
        """`start` is the clip's place on its recording's clock, and `fingerprints` are a set's pictures'."""
        frames, tracks = clip.frames(), clip.tracks_in_order()
        sides = np.zeros(len(frames), np.uint8)
        if clip.pictures:
            sides[:] = [SIDE_NAMES.index(clip.pictures[frame].split) for frame in frames.tolist()]
        if clip.kind != FootageKind.SET:
            seconds = start + (clip.clock or FrameClock.steady(0, 25)).seconds(frames)
            present = {track.taxon or UNIDENTIFIED for track in tracks}
            return cls(frames, sides, seconds, np.zeros_like(frames), [[("recording", recording)]], [present])
        species: dict[int, set[str]] = {frame: set() for frame in frames.tolist()}
        for track in tracks:
            species[track.frames.item(0)].add(track.taxon or UNIDENTIFIED)
        # Roboflow's augmented copies of a picture differ in their bytes, and share its original name.
        keys: list[Sequence[Hashable]] = [
            [(clip.path, original_name(clip.pictures[frame].name)), *fingerprints[frame : frame + 1]]
            for frame in species
        ]
        pieces = np.arange(len(frames))
        return cls(frames, sides, np.full(len(frames), np.nan), pieces, keys, list(species.values()))


def choose_sides(sources: Sequence[SplitSource], choice: SplitChoice, notes: Notes) -> list[Sides]:
    """The side of each source's frames. The same sources always give the same sides."""
    sides = np.concatenate([source.sides for source in sources])
    if not choice.keeps:
        sides[:] = NO_SIDE
    if choice.makes:
        sides[sides == NO_SIDE] = TRAIN
        if VAL not in sides:
            _FrameGroups(sources).hold_out(sides, choice, notes)
        elif TRAIN not in sides and not choice.only:
            notes.add("The data set's own split has no training pictures. To train, choose a new split")
    if choice.only and choice.only not in sides:
        raise InputError(f"There is no {SIDE_TITLES[choice.only]} part to export. Choose another split.")
    return np.split(sides, np.cumsum([len(source.frames) for source in sources])[:-1])


class _FrameGroups:
    """All the frames of an export, in the groups that should stay together."""

    def __init__(self, sources: Sequence[SplitSource]) -> None:
        numbers = np.array(group_by_shared_keys([keys for source in sources for keys in source.keys]), int)
        firsts = np.cumsum([0, *(len(source.keys) for source in sources)])
        self.groups = numbers[np.concatenate([each.pieces + firsts[n] for n, each in enumerate(sources)])]
        self.seconds = np.concatenate([source.seconds for source in sources])
        self.species: defaultdict[int, set[str]] = defaultdict(set)
        pieces = (names for source in sources for names in source.species)
        for group, names in zip(numbers.tolist(), pieces, strict=True):
            self.species[group] |= names

    def hold_out(self, sides: Sides, choice: SplitChoice, notes: Notes) -> None:
        """Move some of the training frames to test and validation."""
        total = np.count_nonzero(sides == TRAIN)
        for side, share in ((TEST, choice.test_share), (VAL, choice.val_share)):
            if share:
                self._take(sides, side, share * total)
                if side not in sides:
                    notes.add(f"There are too few frames for a {SIDE_TITLES[side]} part")
        trained, held_out = (self._species_on(frames) for frames in (sides == TRAIN, sides != TRAIN))
        if unseen := sorted(held_out - trained):
            notes.add(f"Some species are not in the training part: {', '.join(unseen[:10])}")

    def _species_on(self, frames: NDArray[np.bool_]) -> set[str]:
        return set().union(*(self.species[group] for group in np.unique(self.groups[frames]).tolist()))

    def _take(self, sides: Sides, side: int, wanted: float) -> None:
        pool = np.flatnonzero(sides == TRAIN)
        if len(pool) < 2:
            return
        share = wanted / len(pool)
        whole = self._whole_groups(pool, share)
        is_fair = MIN_SHARE_OF_WANTED * wanted <= len(whole) <= MAX_HELD_OUT * len(pool)
        cuts = [] if is_fair else list(self._cuts_by_time(pool, share))
        for gap, tail in cuts:
            sides[gap], sides[tail] = GAP, side
        sides[whole[np.isnan(self.seconds[whole])] if cuts else whole] = side

    def _whole_groups(self, pool: Ints, share: float) -> Ints:
        numbers, sizes = np.unique(self.groups[pool], return_counts=True)
        groups = [
            SplitGroup(size, frozenset(self.species[number]))
            for number, size in zip(numbers.tolist(), sizes.tolist(), strict=True)
        ]
        chosen = choose_test_groups(groups, share, Random(0), needs=NAMED_FISH_AND_EMPTY_VIDEO)
        return pool[np.isin(self.groups[pool], numbers[list(chosen)])]

    def _cuts_by_time(self, pool: Ints, share: float) -> Iterator[tuple[Ints, Ints]]:
        """For each recording, the frames of its gap and the last ones, which come after that."""
        timed = pool[~np.isnan(self.seconds[pool])]
        timed = timed[np.lexsort((self.seconds[timed], self.groups[timed]))]
        for own in np.split(timed, np.flatnonzero(np.diff(self.groups[timed])) + 1):
            if len(own) > 1:
                seconds = self.seconds[own]
                # Two cameras' frames of one moment stay together.
                cut = max(1, int(np.searchsorted(seconds, seconds[-max(1, round(share * len(own)))])))
                near = int(np.searchsorted(seconds, seconds[cut] - GAP_SECONDS, side="right"))
                yield own[max(1, near, cut - math.ceil(MAX_GAP_SHARE * len(own))) : cut], own[cut:]


def with_sides(clip: ExportClip, frames: Ints, sides: Sides, only: int = NO_SIDE) -> ExportClip:
    """The clip with its surveyed `frames` on these sides. With `only`, what is on another is left out."""
    if only:
        clip = replace(clip, annotation=clip.annotation.clip(Coverage.of_frames(frames[sides == only])))
        frames, sides = frames[sides == only], sides[sides == only]
    if clip.pictures:
        names = dict(zip(frames.tolist(), map(SIDE_NAMES.__getitem__, sides.tolist()), strict=True))
        pictures = [each._replace(split=names.get(frame, "")) for frame, each in enumerate(clip.pictures)]
        return replace(clip, pictures=pictures)
    starts = np.flatnonzero(np.diff(sides.astype(np.int8), prepend=-1)).tolist()
    return replace(clip, parts=[SplitPart(int(frames[n]), SIDE_NAMES[sides[n]]) for n in starts])
