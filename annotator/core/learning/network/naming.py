"""Names each track from a few views of its fish."""

from collections.abc import Sequence

import numpy as np
import torch

from annotator.core.annotation import Floats, Track
from annotator.core.learning.network import layers
from annotator.core.learning.network.pictures import close_view
from annotator.core.progress import Progress
from annotator.core.video.footage import Footage
from annotator.core.video.reader import RGB
from annotator.core.vision.models import to_doubles, to_tensor

VIEWS = 8  # of each track
BATCH = 16
SURE = 0.46  # of the way from chance to certainty, for a name to be given


def beliefs(
    namer: layers.Namer, footage: Footage, tracks: Sequence[Track], progress: Progress
) -> list[Floats]:
    """Each track's probability of being each species."""
    wanted = sorted((int(t.frames[row]), n, row) for n, t in enumerate(tracks) for row in _best_rows(t))
    views: list[RGB] = []
    rows: list[Floats] = []
    for (_, number, row), (_, frame) in zip(wanted, footage.read(each[0] for each in wanted), strict=True):
        views.append(close_view(frame, tracks[number].boxes[row]))
        if len(views) == BATCH or len(rows) + len(views) == len(wanted):
            rows += list(probabilities(namer, views))
            views = []
            progress(len(rows) / len(wanted))
    by_track: list[list[Floats]] = [[] for _ in tracks]
    for (_, number, _), each in zip(wanted, rows, strict=True):
        by_track[number].append(each)
    return [np.mean(each, axis=0) for each in by_track]


def probabilities(namer: layers.Namer, views: Sequence[RGB]) -> Floats:
    pictures = np.stack(views)
    pictures[1::2] = pictures[1::2, :, ::-1]
    with torch.inference_mode(), layers.autocast():
        return to_doubles(namer(to_tensor(pictures)).softmax(dim=1))


def name(belief: Floats, species: Sequence[str]) -> str | None:
    """The likeliest species, or None if the belief in it is too weak."""
    chance = 1 / len(species)
    return species[int(belief.argmax())] if belief.max() - chance >= SURE * (1 - chance) else None


def _best_rows(track: Track) -> list[int]:
    """The most certain row of each part of the track."""
    parts = np.array_split(np.arange(len(track)), min(VIEWS, len(track)))
    return [int(rows[track.certainty[rows].argmax()]) for rows in parts]
