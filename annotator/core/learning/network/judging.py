"""The second pass over footage: a close look at each box of the rough tracks.

It moves the box onto the fish, which also carries a track over the frames that the finder skipped. It keeps
the frames on which the fish is clear, and names the species.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit

from annotator.core.annotation import Floats, Ints, Track
from annotator.core.geometry.boxes import box_centres
from annotator.core.learning.network import layers
from annotator.core.learning.network.finding import score_to_odds
from annotator.core.learning.network.samples import VIEW, read_close_views, view_square
from annotator.core.progress import Progress
from annotator.core.video.reader import Footage
from annotator.core.vision.detection.detector import TIME_LAPSE_RATE, USUAL_RATE
from annotator.core.vision.detection.tracks import MIN_CERTAINTY
from annotator.core.vision.pretrained import to_doubles, to_tensor

BATCH = 32


@dataclass(frozen=True, eq=False)
class CloseLooks:
    """What was seen on some rows of a rough track."""

    rows: Ints
    odds: Floats  # that the fish is clear
    boxes: Floats
    beliefs: Floats  # a column for each species


def judge_tracks(
    judge: layers.FishJudge,
    species: Sequence[str],
    footage: Footage,
    tracks: Sequence[Track],
    progress: Progress,
) -> tuple[Track, ...]:
    """The finished tracks, in the order of their first frames."""
    if not tracks:
        return ()
    linked = footage.kind.frames_are_linked
    pace = max(1, round(footage.rate / USUAL_RATE)) if linked else 1
    alone = not linked or footage.rate <= TIME_LAPSE_RATE
    shown = [track.take(slice(None, None, pace)) for track in tracks]
    outputs = describe_views(judge, footage, shown, progress)
    finished = (
        finish_track(track, _read_judge(own, pace, out), species, footage.sizes.at(int(own.frames[0])), alone)
        for track, own, out in zip(tracks, shown, outputs, strict=True)
    )
    return tuple(sorted(filter(None, finished), key=lambda track: track.frames[0]))


def describe_views(
    network: layers.FishJudge | layers.SpeciesNamer,
    footage: Footage,
    tracks: Sequence[Track],
    progress: Progress,
    mirroring: bool = False,
) -> list[Floats]:
    """For each track, a row of the network's outputs for each box. `mirroring` flips every second view."""
    frames = np.concatenate([track.frames for track in tracks])
    boxes = np.concatenate([track.boxes for track in tracks])
    order = frames.argsort(kind="stable")
    plain = read_close_views(footage, zip(frames[order].tolist(), boxes[order], strict=True))
    views = (np.fliplr(view) if mirroring and place % 2 else view for place, view in enumerate(plain))
    outputs: list[Floats] = []
    while batch := list(islice(views, BATCH)):
        # Every new size of batch has to be compiled, which takes longer than filling it up.
        pictures = np.resize(np.stack(batch), (BATCH, VIEW, VIEW, 3))
        with torch.inference_mode(), layers.fast_autocast():
            outputs += list(to_doubles(network.describe(to_tensor(pictures)))[: len(batch)])
        progress(len(outputs) / len(order))
    return np.split(np.array(outputs)[order.argsort()], np.cumsum([len(track) for track in tracks])[:-1])


JUDGE_SHARE = 0.6  # of the odds and the box; the rest is the finder's
LENIENCE = 0.4  # log odds added to the judge's, since a missed fish costs a person more than a false one


def _read_judge(shown: Track, pace: int, outputs: Floats) -> CloseLooks:
    """Weigh the judge's outputs with the finder's boxes and odds, which are `shown`."""
    scores, low, high, beliefs = np.split(outputs, [1, 3, 5], axis=1)
    squares = np.array([view_square(box) for box in shown.boxes])
    boxes = np.hstack([low, high - low]) * squares[:, 2:3] / VIEW
    boxes[:, :2] += squares[:, :2]
    return CloseLooks(
        np.arange(len(shown)) * pace,
        JUDGE_SHARE * (score_to_odds(scores[:, 0]) + LENIENCE) + (1 - JUDGE_SHARE) * logit(shown.certainty),
        JUDGE_SHARE * boxes + (1 - JUDGE_SHARE) * shown.boxes,
        beliefs,
    )


BRIEF = 1.5  # log odds against a track of one look, and a tenth of that against one of ten
ALONE = 0.8  # log odds for a fish that gets no second chance on the next frame
FADING = 0.7  # log odds under its best, at which a track that is never likely is cut off
SMOOTHING, PATH_SMOOTHING = 1.0, 0.4  # looks
MAX_DIP = 2  # looks for which a fish may be unclear and leave no gap
SURE = 0.25  # of the way from chance to certainty, for a name to be given


def finish_track(
    rough: Track, looks: CloseLooks, species: Sequence[str], size: tuple[int, int], alone: bool = False
) -> Track | None:
    """The named track on the frames where its fish is clear, or None if it is unlikely to be a fish.

    `alone` says that the pictures are so far apart that a fish may well be on only one.
    """
    odds = _smooth(looks.odds, SMOOTHING) + (ALONE if alone and len(rough) == 1 else -BRIEF / len(looks.rows))
    clear = _clear_looks(odds)
    runs = np.split(clear, np.flatnonzero(np.diff(clear) > MAX_DIP + 1) + 1)
    edges = np.append(looks.rows, len(rough))
    rows = np.concatenate([np.arange(edges[run[0]], edges[run[-1] + 1]) for run in runs])

    def along(columns: Floats, smoothing: float) -> Floats:
        return np.column_stack([np.interp(rows, looks.rows, _smooth(each, smoothing)) for each in columns.T])

    middles, sides = (
        along(box_centres(looks.boxes), PATH_SMOOTHING),
        along(looks.boxes[:, 2:], SMOOTHING),
    )
    low, high = np.clip([middles - sides / 2, middles + sides / 2], 0, size)
    inside = (high - low >= 1).all(axis=1)
    certainty = expit(np.interp(rows, looks.rows, odds))
    if not inside.any() or certainty.mean() < MIN_CERTAINTY:
        return None
    belief = np.average(looks.beliefs[clear], axis=0, weights=expit(odds[clear])) if species else None
    taxon = None if belief is None else likeliest_species(belief, species)
    finished = replace(rough.take(rows), boxes=np.hstack([low, high - low]), certainty=certainty, taxon=taxon)
    return finished.take(inside)


def likeliest_species(belief: Floats, species: Sequence[str], sure: float = SURE) -> str | None:
    """The likeliest species, or None if the belief in it is too weak."""
    chance = 1 / len(species)
    return species[int(belief.argmax())] if belief.max() - chance >= sure * (1 - chance) else None


def _clear_looks(odds: Floats) -> Ints:
    return np.flatnonzero(odds >= (0 if odds.max() >= 0 else odds.max() - FADING))


def _smooth(values: Floats, looks: float) -> Floats:
    return gaussian_filter1d(values, looks, mode="nearest")
