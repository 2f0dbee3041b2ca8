"""Simulated people: annotators who copy a truth with the mistakes that people make, and players of Flash the
Fish who click on its fish.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.random import Generator

from annotator.core.annotation import Annotation, Contour, Coverage, Floats, Ints, Origin, Track
from annotator.core.clicks.plays import ClickPlay
from annotator.core.geometry.boxes import box_centres, iou

CROSSING_IOU = 0.2
_WANDER = 12  # frames over which the drawing error changes


@dataclass(frozen=True)
class AnnotatorProfile:
    """The mistakes that a simulated annotator makes. The default makes none.

    Errors of position are shares of the fish's size.
    """

    jitter: float = 0  # spread of the error that wanders over time
    bias: float = 0  # spread of the shift and looseness that the person applies to every fish
    miss: float = 0  # chance of missing a whole fish
    false: float = 0  # invented tracks for each true one
    trim: float = 0  # mean frames by which a track starts late, and ends early
    split: float = 0  # chance that a track is drawn in pieces
    swap: float = 0  # chance of following the wrong fish out of a crossing
    confusion: float = 0  # chance of naming another species
    contours: bool = True  # False for someone who draws only boxes
    coverage: float = 1  # share of the frames looked at, in one stretch


# fmt: off
ANNOTATOR_PROFILES = {
    "careful": AnnotatorProfile(jitter=0.015, bias=0.008, miss=0.03, false=0.01, trim=1, split=0.03,
                       swap=0.01, confusion=0.02),
    "typical": AnnotatorProfile(jitter=0.035, bias=0.02, miss=0.1, false=0.05, trim=4, split=0.15, swap=0.06,
                       confusion=0.08),
    "boxes": AnnotatorProfile(jitter=0.035, bias=0.03, miss=0.1, false=0.05, trim=4, split=0.1, swap=0.06,
                     confusion=0.08, contours=False),
    "hasty": AnnotatorProfile(jitter=0.055, bias=0.035, miss=0.2, false=0.08, trim=7, split=0.25, swap=0.12,
                     confusion=0.15, coverage=0.6),
    "careless": AnnotatorProfile(jitter=0.1, bias=0.06, miss=0.35, false=0.25, trim=12, split=0.4, swap=0.3,
                        confusion=0.3),
    "spammer": AnnotatorProfile(jitter=0.2, miss=1, false=1, confusion=1, contours=False),
}
# fmt: on


def simulate_annotator(
    truth: Annotation, profile: AnnotatorProfile, seed: int, size: tuple[int, int]
) -> Annotation:
    """One simulated person's annotation of a video of `size` (width, height).

    Give each person a different seed.
    """
    rng = np.random.default_rng(seed)
    habit = rng.normal(0, profile.bias, 4) + np.array([0, 0, 1, 1]) * profile.bias  # people draw loosely
    real = [track for track in truth.tracks if len(track)]
    taxa = sorted({track.taxon for track in real if track.taxon})
    coverage = _random_stretch(rng, truth.coverage, profile.coverage)

    tracks = _swap_at_crossings(rng, [track for track in real if rng.random() >= profile.miss], profile.swap)
    for _ in range(rng.poisson(profile.false * len(real))):
        tracks.append(_invent_track(rng, real[rng.integers(len(real))], size))
    drawn: list[Track] = []
    for track in tracks:
        # People are slow to notice a fish come or go, but not one that is there when the clip starts or ends.
        comes_and_goes = truth.coverage.contains([track.frames[0] - 1, track.frames[-1] + 1])
        late, early = (rng.exponential(profile.trim, 2) * comes_and_goes).astype(int).clip(0, len(track) // 3)
        seen = track.take(slice(late, len(track) - early))
        if profile.coverage < 1:
            seen = seen.clip(coverage)
        taxon = _wrong_taxon(rng, track.taxon, taxa) if rng.random() < profile.confusion else track.taxon
        for piece in _split_track(rng, seen, profile.split):
            drawn.append(
                replace(_redraw_track(rng, piece, profile, habit), taxon=taxon, key=f"t{len(drawn) + 1}")
            )
    return replace(truth, tracks=tuple(drawn), coverage=coverage)


def _random_stretch(rng: Generator, whole: Coverage, share: float) -> Coverage:
    frames = whole.frames()
    count = round(len(frames) * share)
    start = rng.integers(len(frames) - count + 1)
    return Coverage.of_frames(frames[start : start + count])


def _splice_tracks(head: Track, tail: Track, frame: int) -> Track:
    """A track that follows `head` before the frame, and `tail` from that frame on."""
    first, second = head.take(head.frames < frame), tail.take(tail.frames >= frame)
    return Track.of(
        np.concatenate([first.frames, second.frames]),
        np.concatenate([first.boxes, second.boxes]),
        first.contours + second.contours,
        occluded=np.concatenate([first.occluded, second.occluded]),
        counts=np.concatenate([first.counts, second.counts]),
        taxon=head.taxon,
    )


def _swap_at_crossings(rng: Generator, tracks: Sequence[Track], chance: float) -> list[Track]:
    """Exchange the ends of tracks where they overlap most."""
    spans = [(int(track.frames[0]), int(track.frames[-1])) for track in tracks]
    crossings = []
    for a, b in combinations(range(len(tracks)), 2):
        first, last = max(spans[a][0], spans[b][0]), min(spans[a][1], spans[b][1])
        if first >= last or rng.random() >= chance:
            continue
        frames, ours, theirs = np.intersect1d(tracks[a].frames, tracks[b].frames, return_indices=True)
        overlap = iou(tracks[a].boxes[ours], tracks[b].boxes[theirs]) * (frames > first)
        if overlap.max(initial=0) >= CROSSING_IOU:
            crossings.append((int(frames[overlap.argmax()]), a, b))
    result = list(tracks)
    # Latest first, so that each track is still on its own fish at the crossing being handled.
    for frame, a, b in sorted(crossings, reverse=True):
        result[a], result[b] = (
            _splice_tracks(result[a], result[b], frame),
            _splice_tracks(result[b], result[a], frame),
        )
    return result


def _invent_track(rng: Generator, model: Track, size: tuple[int, int]) -> Track:
    """A false track: part of a real one, moved to a random place in the frame."""
    length = int(np.ceil(len(model) * rng.uniform(0.15, 0.6)))
    start = rng.integers(len(model) - length + 1)
    part = model.take(slice(start, start + length))
    middles = box_centres(part.boxes)
    path = rng.uniform(0.1, 0.9, 2) * size + 0.3 * (middles - middles.mean(axis=0))
    boxes = np.hstack([np.clip(path, 0, size) - part.boxes[:, 2:] / 2, part.boxes[:, 2:]])
    return Track.of(part.frames, boxes, _fit_contours(part, boxes), taxon=model.taxon)


def _wrong_taxon(rng: Generator, taxon: str | None, taxa: Sequence[str]) -> str | None:
    """Another of the clip's species, most likely one of the same genus. None if there is no other."""
    others = [name for name in taxa if name != taxon]
    if taxon is None or not others:
        return None
    odds = np.array([6.0 if name.split()[0] == taxon.split()[0] else 1.0 for name in others])
    return others[rng.choice(len(others), p=odds / odds.sum())]


def _split_track(rng: Generator, track: Track, chance: float) -> list[Track]:
    if len(track) < 6 or rng.random() >= chance:
        return [track] if len(track) else []
    cut = rng.integers(len(track) // 3, 2 * len(track) // 3)
    gap = rng.integers(min(5, len(track) // 3))
    return [track.take(slice(cut)), *_split_track(rng, track.take(slice(cut + gap, None)), chance / 2)]


def _smooth_noise(rng: Generator, frames: Ints, columns: int) -> Floats:
    """Noise of unit spread that changes smoothly from frame to frame."""
    knot, part = np.divmod((frames - frames[0]) / _WANDER + rng.random(), 1)
    values = rng.normal(size=(int(knot[-1]) + 2, columns))
    turn = part[:, None] * np.pi / 2
    return values[knot.astype(int)] * np.cos(turn) + values[knot.astype(int) + 1] * np.sin(turn)


def _fit_contours(track: Track, boxes: Floats, wobble: Floats | None = None) -> list[Contour | None]:
    """The track's contours, bent by `wobble` and then stretched to fill other boxes."""
    fitted: list[Contour | None] = []
    for row, contour in enumerate(track.contours):
        if contour is not None:
            shape = (contour - track.boxes[row, :2]) / np.maximum(track.boxes[row, 2:], 1e-9)
            if wobble is not None:
                shape = shape + wobble[row, :2] * np.sin(6 * shape[:, ::-1] + 20 * wobble[row, 2:])
            shape -= shape.min(axis=0)
            contour = boxes[row, :2] + shape * (boxes[row, 2:] / np.maximum(shape.max(axis=0), 1e-9))
        fitted.append(contour)
    return fitted


def _redraw_track(rng: Generator, track: Track, profile: AnnotatorProfile, habit: Floats) -> Track:
    error = habit + profile.jitter * _smooth_noise(rng, track.frames, 4)
    sides = track.boxes[:, 2:] * np.exp(error[:, 2:])
    boxes = np.hstack([box_centres(track.boxes) + error[:, :2] * track.boxes[:, 2:] - sides / 2, sides])
    wobble = 0.6 * profile.jitter * _smooth_noise(rng, track.frames, 4)
    contours = _fit_contours(track, boxes, wobble) if profile.contours else None
    return Track.of(
        track.frames, boxes, contours, origins=Origin.DRAWN, occluded=track.occluded, counts=track.counts
    )


FASTEST = 1 / 3  # seconds between clicks
LAGS = (0.15, 0.30)  # seconds: each player's own lies in this range, and so does every click's
LAG_JITTER = 0.03
MISS = 4.0  # how many times wider a miss is scattered
IDLE = 0.1  # seconds until a player with nothing to click on looks again


@dataclass(frozen=True)
class PlayerProfile:
    pause: float = 0.1  # mean seconds between clicks, beyond the fastest
    scatter: float = 0.15  # standard deviation, as a share of the fish's width and height
    tremor: float = 0.008  # and as a share of the picture's width, however small the fish
    misses: float = 0.1  # the share of clicks that go wide
    switches: float = 0.4  # the chance of choosing afresh among the visible fish, after each click
    strays: float = 0.05  # clicks a second on nothing
    spam: float | None = None  # ignores the fish, and sprays this share of the picture's width and height


PLAYER_PROFILES = {
    "careful": PlayerProfile(pause=0.15, scatter=0.12, misses=0.05, strays=0.02),
    "average": PlayerProfile(),
    "sloppy": PlayerProfile(pause=0.3, scatter=0.22, tremor=0.014, misses=0.2, switches=0.25, strays=0.2),
    "spammer": PlayerProfile(pause=0.02, spam=1.0),
    "drummer": PlayerProfile(pause=0.02, spam=0.06),
}


def simulate_play(
    truth: Annotation, shown: Ints, rate: float, size: tuple[int, int], profile: PlayerProfile, seed: int
) -> ClickPlay:
    """One simulated player's clicks on the frames `shown`.

    A click aims at where its fish was one reaction time ago, and is recorded on the frame that is on screen
    when it lands. Larger fish are chosen more often. The play's quality is left unknown.
    """
    random, picture = np.random.default_rng(seed), np.array(size, np.float64)
    visible: dict[int, dict[int, Floats]] = defaultdict(dict)
    for number, track in enumerate(truth.tracks):
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            visible[frame][number] = box
    lag, haunt = random.uniform(*LAGS), random.uniform(0.2, 0.8, 2)
    time, chosen, frames, points = LAGS[1] + random.uniform(0, FASTEST), -1, [], []
    while time * rate < len(shown):
        late = min(max(random.normal(lag, LAG_JITTER), LAGS[0]), LAGS[1])
        fish = visible[int(shown[int((time - late) * rate)])]
        if profile.spam is not None:
            point = picture * (haunt + profile.spam * (random.random(2) - haunt))
        elif random.random() < profile.strays * (FASTEST + profile.pause if fish else IDLE):
            point = picture * random.random(2)
        elif fish:
            if chosen not in fish or random.random() < profile.switches:
                appeal = np.sqrt([box[2] * box[3] + 1 for box in fish.values()])
                chosen = int(random.choice(list(fish), p=appeal / appeal.sum()))
            corner, sides = fish[chosen].reshape(2, 2)
            spread = np.hypot(profile.scatter * sides, profile.tremor * size[0])
            point = random.normal(
                corner + sides / 2, spread * (MISS if random.random() < profile.misses else 1)
            )
        else:
            time += IDLE
            continue
        frames.append(shown[int(time * rate)])
        points.append(point.clip(0, picture))
        time += FASTEST + random.exponential(profile.pause)
    name = f"simulated-{seed}"
    return ClickPlay(
        name, name, np.asarray(shown), rate, np.array(frames, np.int64), np.reshape(points, (-1, 2))
    )
