"""Chooses the stills that a model does not learn from, so that it can be scored on them."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from annotator.core.annotation import Coverage
from annotator.core.learning.selection import HELD_SHARE, recording_mark
from annotator.core.stills import original_name

UNLEARNED_SPLITS = ("val", "test")


class StillPicture(NamedTuple):
    frame: int
    name: str
    fingerprint: str
    split: str

    @property
    def mark(self) -> str:
        return picture_mark(self.fingerprint)


def picture_mark(fingerprint: str) -> str:
    """Identifies a picture in any installation, under any name. Model files store these."""
    return recording_mark(f"picture {fingerprint}")


class PictureRule(Enum):
    SPLIT = auto()  # hold out the validation and test pictures of a data set
    BY_NAME = auto()  # hold out a share, whatever the split
    SPLIT_OR_NAME = auto()  # the former where there is a split, and else the latter
    NONE = auto()


def held_frames(pictures: Sequence[StillPicture], rule: PictureRule, *, linked: bool) -> Coverage:
    """The frames to hold out. None of a sequence goes by name, as its neighbours show the same fish."""
    if rule == PictureRule.SPLIT_OR_NAME:
        has_split = any(picture.split in UNLEARNED_SPLITS for picture in pictures)
        rule = PictureRule.SPLIT if has_split else PictureRule.BY_NAME
    if rule == PictureRule.SPLIT:
        return Coverage.of_frames([each.frame for each in pictures if each.split in UNLEARNED_SPLITS])
    if rule == PictureRule.BY_NAME and not linked:
        return Coverage.of_frames([each.frame for each in pictures if _lot(each.name) < HELD_SHARE])
    return Coverage()


def _lot(name: str) -> float:
    """A number from 0 to 1. It stays as pictures are added, and Roboflow's altered copies share theirs."""
    mark = recording_mark(original_name(name).rpartition("/")[2])
    return int(mark, 16) / 16 ** len(mark)
