"""The tracking scores of MOTChallenge, species aside: MOTA, IDF1 and HOTA.

Where the definitions leave a choice, this does what TrackEval does, and the tests compare the two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.geometry.boxes import match_one_to_one
from annotator.core.metrics.comparison import ObjectColumns, truth_overlaps

ROUNDING = float(np.finfo(float).eps)  # an IoU this far under a threshold still reaches it
MIN_IOU = 0.5  # of a true positive, for MOTA and IDF1
HOTA_MIN_IOUS = np.arange(0.05, 1, 0.05)  # HOTA is the mean of its value at each
CONTINUING_BONUS = 1000  # outweighs any sum of IoUs, so that MOTA keeps the last frame's pairs if it can
# Memory grows with the square of the number of tracks, so a long video is scored in stretches.
TRACKS_AT_ONCE = 300
MAX_TRACKS = 4000


@dataclass(frozen=True)
class TrackingScores:
    mota: float
    idf1: float
    hota: float
    switches: int


class TrackingCounts(NamedTuple):
    """The counts on frames that no track leads into or out of. They add up over stretches and videos."""

    true_boxes: int
    run_boxes: int
    matches: int
    switches: int
    identity_matches: int
    hota_matches: Ints  # at each of HOTA_MIN_IOUS
    hota_association: Floats  # likewise: the sum, over those matches, of how well their two tracks agree


class _SharedFrame(NamedTuple):
    """A frame on which both the truth and the run have boxes."""

    true_tracks: Ints
    run_tracks: Ints
    ious: Floats  # a row for each true track, and a column for each of the run's


def count_tracking(truth: ObjectColumns, run: ObjectColumns) -> list[TrackingCounts] | None:
    """None if more than MAX_TRACKS tracks pass without a moment in which none is under way."""
    stretches = []
    for start, stop in _split_stretches(truth, run):
        sides = [side.take(np.arange(*side.frames.searchsorted([start, stop]))) for side in (truth, run)]
        if sum(len(np.unique(side.tracks)) for side in sides) > MAX_TRACKS:
            return None
        stretches.append(_count_stretch(*sides))
    return stretches


def score_tracking(videos: Sequence[list[TrackingCounts] | None]) -> TrackingScores | None:
    """None if any video could not be followed, or the truth has no fish to follow."""
    stretches = [stretch for video in videos for stretch in video or ()]
    if None in videos or not any(stretch.true_boxes for stretch in stretches):
        return None
    total = TrackingCounts._make(map(sum, zip(*stretches, strict=True)))
    boxes = total.true_boxes + total.run_boxes
    misses_and_false_boxes = boxes - 2 * total.matches
    return TrackingScores(
        mota=1 - (misses_and_false_boxes + total.switches) / total.true_boxes,
        idf1=2 * total.identity_matches / boxes,
        hota=float(np.sqrt(total.hota_association / (boxes - total.hota_matches)).mean()),
        switches=total.switches,
    )


def _split_stretches(truth: ObjectColumns, run: ObjectColumns) -> Iterator[tuple[int, int]]:
    start = stop = tracks = 0
    for first, last in sorted([*_track_spans(truth), *_track_spans(run)]):
        if first >= stop and tracks >= TRACKS_AT_ONCE:
            yield start, stop
            start, tracks = stop, 0
        stop, tracks = max(stop, last + 1), tracks + 1
    if tracks:
        yield start, stop


def _track_spans(objects: ObjectColumns) -> Iterator[tuple[int, int]]:
    first, last = (
        objects.frames[::way][np.unique(objects.tracks[::way], return_index=True)[1]] for way in (1, -1)
    )
    return zip(first.tolist(), last.tolist(), strict=True)


def _count_stretch(truth: ObjectColumns, run: ObjectColumns) -> TrackingCounts:
    true_tracks, run_tracks = (np.unique(side.tracks, return_inverse=True)[1] for side in (truth, run))
    run_rows = run.by_frame()
    frames = [
        _SharedFrame(
            true_tracks[rows], run_tracks[columns], truth_overlaps(truth.boxes[rows], run.boxes[columns])
        )
        for frame, rows in truth.by_frame().items()
        if (columns := run_rows.get(frame)) is not None
    ]
    lengths = np.add.outer(np.bincount(true_tracks), np.bincount(run_tracks))
    return TrackingCounts(
        len(truth),
        len(run),
        *_count_matches_and_switches(frames, len(lengths)),
        _count_identity_matches(frames, lengths.shape),
        *_count_hota(frames, lengths),
    )


def _count_matches_and_switches(frames: list[_SharedFrame], true_track_count: int) -> tuple[int, int]:
    """For MOTA. A switch is a fish matched to another track than the last time that it was matched."""
    matches = switches = 0
    latest_partner, continuing_partner = np.full((2, true_track_count), -1)
    for true_tracks, run_tracks, ious in frames:
        bonus = CONTINUING_BONUS * (continuing_partner[true_tracks, None] == run_tracks)
        rows, columns = match_one_to_one((ious >= MIN_IOU - ROUNDING) * (ious + bonus), ROUNDING)
        fish, partners = true_tracks[rows], run_tracks[columns]
        matches += len(fish)
        switches += int(((latest_partner[fish] >= 0) & (latest_partner[fish] != partners)).sum())
        continuing_partner[:] = -1
        latest_partner[fish] = continuing_partner[fish] = partners
    return matches, switches


def _count_identity_matches(frames: list[_SharedFrame], track_counts: tuple[int, ...]) -> int:
    """For IDF1: the most boxes that can match, if each track has one partner for all of its life."""
    frames_together = np.zeros(track_counts)
    for true_tracks, run_tracks, ious in frames:
        frames_together[np.ix_(true_tracks, run_tracks)] += ious >= MIN_IOU
    return int(frames_together[match_one_to_one(frames_together, 1)].sum())


def _count_hota(frames: list[_SharedFrame], lengths: Ints) -> tuple[Ints, Floats]:
    """`lengths` holds the boxes of each true track and each of the run's, added together."""
    # A box that overlaps several is shared out among them, which estimates how well two tracks align.
    shared = np.zeros(lengths.shape)
    for true_tracks, run_tracks, ious in frames:
        rivalry = ious.sum(axis=0) + ious.sum(axis=1, keepdims=True) - ious
        shared[np.ix_(true_tracks, run_tracks)] += ious / np.maximum(rivalry, ROUNDING)
    alignment = shared / (lengths - shared)

    # Boxes are matched once, favouring tracks that align, and each threshold then keeps some of the matches.
    track_pairs: list[int] = []  # as places in `lengths.flat`
    matched_ious: list[float] = []
    for true_tracks, run_tracks, ious in frames:
        rows, columns = match_one_to_one(alignment[np.ix_(true_tracks, run_tracks)] * ious, ROUNDING)
        track_pairs.extend(true_tracks[rows] * lengths.shape[1] + run_tracks[columns])
        matched_ious.extend(ious[rows, columns])
    pairs, pair_of_match = np.unique(np.array(track_pairs, np.int64), return_inverse=True)
    kept = np.array(matched_ious) >= HOTA_MIN_IOUS[:, None] - ROUNDING
    together = np.array([np.bincount(pair_of_match[each], minlength=len(pairs)) for each in kept])
    return together.sum(axis=1), (together**2 / (lengths.flat[pairs] - together)).sum(axis=1)
