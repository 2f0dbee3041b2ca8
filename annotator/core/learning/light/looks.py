"""What the light model is shown of a track: how the fish looks and moves, on a few of its frames."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import logit

from annotator.core.annotation import Floats, Ints, Track
from annotator.core.appearance import classical
from annotator.core.appearance.values import Rows
from annotator.core.crops.views import cut
from annotator.core.geometry.boxes import centres
from annotator.core.progress import Progress
from annotator.core.video.footage import Footage
from annotator.core.video.reader import RGB

EVERY = 4  # frames
MOST_LOOKS = 40  # at one track
BEARING = (
    *("odds", "track_odds", "size", "size_squared", "growth", "aspect", "aspect_squared"),
    *("speed", "length", "from_end", "at_edge", "travel"),
)


@dataclass(frozen=True, eq=False)
class Looks:
    """How a track's fish looks on a few of its frames."""

    rows: Ints  # of the track
    appearance: Rows


def appearance(picture: RGB) -> Rows:
    """Describe a picture of a fish, averaged with its mirror image so that its direction does not matter."""
    small = np.asarray(cv2.resize(picture, (classical.SIDE,) * 2, interpolation=cv2.INTER_AREA), np.uint8)
    return np.mean([classical.describe(each) for each in (small, small[:, ::-1])], axis=0, dtype=np.float32)


def looks_at(footage: Footage, tracks: Sequence[Track], progress: Progress) -> list[Looks]:
    """Describe each track's fish on a few frames. Boxes that cover no pixels, such as clicks, are skipped."""
    rows = [_rows(track, footage.size) for track in tracks]
    wanted = defaultdict(list)
    for number, track in enumerate(tracks):
        for row in rows[number]:
            wanted[int(track.frames[row])].append((number, track.boxes[row]))
    seen: list[list[Rows]] = [[] for _ in tracks]
    for done, (frame, pixels) in enumerate(footage.read(sorted(wanted))):
        progress(done / len(wanted))
        for number, box in wanted[frame]:
            seen[number].append(appearance(cut(pixels, box)))
    return [
        Looks(own, np.array(each, np.float32).reshape(-1, classical.WIDTH))
        for own, each in zip(rows, seen, strict=True)
    ]


def _rows(track: Track, size: tuple[int, int]) -> Ints:
    low, high = (
        np.clip(each, 0, size) for each in (track.boxes[:, :2], track.boxes[:, :2] + track.boxes[:, 2:])
    )
    usable = np.flatnonzero((high - low).min(axis=1) >= 2)
    step = max(EVERY, -(-len(usable) // MOST_LOOKS))
    return usable[min(step, len(usable)) // 2 :: step]


def bearing(track: Track, size: tuple[int, int]) -> Floats:
    """A row of `BEARING` for each box of a proposal: its odds, its shape and its path."""
    boxes, count, middles = track.boxes, len(track), centres(track.boxes)
    sides = np.maximum(boxes[:, 2:], 1)
    side = np.sqrt(sides.prod(axis=1))
    odds = logit(track.certainty.clip(1e-4, 1 - 1e-4))
    scale, aspect = np.log(8 * side / min(size)), np.log(sides[:, 1] / sides[:, 0])
    steps = np.hypot(*np.gradient(middles, axis=0).T) if count > 1 else np.zeros(1)
    columns = {
        "odds": odds - odds.mean(),
        "track_odds": odds.mean(),
        "size": scale,
        "size_squared": scale**2,
        "growth": scale - scale.mean(),
        "aspect": aspect,
        "aspect_squared": aspect**2,
        "speed": np.log(steps / side + 0.02),
        "length": np.log(min(count, 60)),
        "from_end": np.log1p(np.minimum(np.arange(count), np.arange(count)[::-1]).clip(max=8)),
        "at_edge": ((boxes[:, :2] < 1) | (boxes[:, :2] + boxes[:, 2:] > np.array(size) - 1)).any(axis=1),
        "travel": np.log(np.hypot(*np.ptp(middles, axis=0)) / side.mean() + 0.2),
    }
    return np.column_stack([np.broadcast_to(columns[name], count) for name in BEARING])


def proposal_rows(track: Track, looks: Looks, size: tuple[int, int]) -> Rows:
    """The filter's input for each look at a proposal: `BEARING`, and then its appearance."""
    return np.hstack([bearing(track, size)[looks.rows], looks.appearance], dtype=np.float32)
