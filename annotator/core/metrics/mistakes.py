"""Where a run went wrong, as a person would count it: one fish lost for fifty frames is one mistake."""

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from annotator.core.metrics.comparison import NOBODY, UNNAMED, Comparison, Objects

LONGEST_PAUSE = 5  # frames on which the run may be right without ending a mistake


class Fault(StrEnum):
    MISSED = "missed"
    FALSE = "false"
    MISNAMED = "misnamed"
    SWITCHED = "switched"  # the run carries on with the same fish under another track


class Mistake(NamedTuple):
    fault: Fault
    track: int  # the run's for a false box, and otherwise the truth's
    true_taxon: str
    given_taxon: str
    first: int
    last: int
    frame: int  # a wrong one from the middle
    boxes: int


def mistakes(compared: Comparison) -> list[Mistake]:
    """The run's mistakes. Wrong boxes of one kind on one track, on nearby frames, are one mistake."""
    frames = defaultdict(list)
    for frame, what in _faults(compared):
        frames[what].append(frame)
    return [
        Mistake(*what, int(spell[0]), int(spell[-1]), int(spell[len(spell) // 2]), len(spell))
        for what, every in frames.items()
        for spell in np.split(every, np.flatnonzero(np.diff(every) > LONGEST_PAUSE + 1) + 1)
    ]


def _faults(compared: Comparison) -> Iterator[tuple[int, tuple[Fault, int, str, str]]]:
    """Each wrong box's frame, and what is wrong with it. Each track's boxes come in frame order."""
    truth, run = _rows(compared.truth), _rows(compared.run)
    partners = compared.partner.tolist()
    followers: dict[int, int] = {}
    for (frame, track, given), partner in zip(run, partners, strict=True):
        if partner == NOBODY:
            yield frame, (Fault.FALSE, track, UNNAMED, given)
            continue
        _, fish, true = truth[partner]
        if true != given and UNNAMED not in (true, given):
            yield frame, (Fault.MISNAMED, fish, true, given)
        if followers.get(fish, track) != track:
            yield frame, (Fault.SWITCHED, fish, true, UNNAMED)
        followers[fish] = track
    found = set(partners)
    for row, (frame, fish, true) in enumerate(truth):
        if row not in found:
            yield frame, (Fault.MISSED, fish, true, UNNAMED)


def _rows(objects: Objects) -> list[tuple[int, int, str]]:
    return list(zip(objects.frames.tolist(), objects.tracks.tolist(), objects.taxa, strict=True))
