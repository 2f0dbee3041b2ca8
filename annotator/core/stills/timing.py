"""A sequence's order and clock, from the times at which its pictures were taken."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from annotator.core.clock import FrameClock
from annotator.core.stills.names import picture_order

Times = Sequence[datetime | None]

ASSUMED_RATE = 25.0  # pictures with no times were most often cut from a video
NO_TIMES = (
    f"The pictures do not say when they were taken, so {ASSUMED_RATE:g} a second is assumed. "
    "Set the true rate under Details."
)


def sequence_order(names: Sequence[str], times: Times) -> list[int]:
    """The pictures' places in these lists, first to last.

    Times decide if all have one, since a camera's numbers start again after 9999. Names settle the rest.
    """
    order = sorted(range(len(names)), key=lambda place: picture_order(names[place]))
    return sorted(order, key=lambda place: times[place] or datetime.min) if all(times) else order


def clock_from_times(times: Times) -> FrameClock | None:
    """None if under half of the pictures have a time, if all have the same, or if time runs backwards.

    Pictures that share a time, or have none, are spread evenly between their neighbours.
    """
    known = {frame: time for frame, time in enumerate(times) if time}
    if 2 * len(known) < len(times):
        return None
    origin = min(known.values())
    seconds = np.array([(time - origin).total_seconds() for time in known.values()])
    if seconds[-1] == 0 or (np.diff(seconds) < 0).any():
        return None
    stamps, firsts, counts = np.unique(seconds, return_index=True, return_counts=True)
    # Most cameras write whole seconds, so a burst shares one. It does not last into the pause after it.
    room = np.minimum(np.diff(stamps, append=np.inf), min(1.0, float(np.diff(stamps).min())))
    seconds += (np.arange(len(seconds)) - firsts.repeat(counts)) * (room / counts).repeat(counts)
    frames, dated = np.arange(len(times)), np.array(list(known))
    step = float(np.median(np.diff(seconds) / np.diff(dated)))
    filled = np.interp(frames, dated, seconds) + step * (frames - frames.clip(dated[0], dated[-1]))
    filled -= filled[0]
    return FrameClock.from_times(filled, (len(times) - 1) / float(filled[-1]))
