"""Scores a run against the ground truth: overall, for each species and for each video.

Each video is reduced to a small score sheet, so that a project can be scored a video at a time.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
import shapely

from annotator.core.annotation import Annotation, Bools, Floats
from annotator.core.geometry.boxes import iou
from annotator.core.metrics.comparison import NO_PARTNER, UNNAMED, RunComparison, Spelling, compare_run
from annotator.core.metrics.tracking import TrackingCounts, TrackingScores, count_tracking, score_tracking
from annotator.core.progress import Progress, no_progress
from annotator.core.species_names import NameMatch, SpeciesMatcher

CURVE_POINTS = 100


class RankedBoxes(NamedTuple):
    true: int  # boxes in the truth
    certainty: Floats  # of each box in the run
    hit: Bools


class CurvePoint(NamedTuple):
    certainty: float
    recall: float
    precision: float


@dataclass(frozen=True)
class DetectionScores:
    true: int
    given: int
    found: int
    precision: float
    recall: float
    f1: float
    average_precision: float


def pool_rankings(rankings: Sequence[RankedBoxes]) -> RankedBoxes:
    return RankedBoxes(
        sum(each.true for each in rankings),
        np.concatenate([np.empty(0), *(each.certainty for each in rankings)]),
        np.concatenate([np.empty(0, np.bool_), *(each.hit for each in rankings)]),
    )


def score_detection(ranking: RankedBoxes) -> DetectionScores:
    """Precision, recall, F1 and average precision.

    Average precision is the area under the curve's upper envelope, as in PASCAL VOC since 2010.
    """
    true, given, found = ranking.true, len(ranking.hit), int(ranking.hit.sum())
    _, recall, precision = _sweep_thresholds(ranking)
    area = np.diff(recall, prepend=0) @ np.maximum.accumulate(precision[::-1])[::-1]
    f1 = 2 * found / max(true + given, 1)
    return DetectionScores(true, given, found, found / max(given, 1), found / max(true, 1), f1, float(area))


def precision_recall_curve(ranking: RankedBoxes) -> list[CurvePoint]:
    """Precision and recall at up to `CURVE_POINTS` thresholds, from the highest threshold to the lowest."""
    points = np.column_stack(_sweep_thresholds(ranking))
    rows = np.linspace(0, len(points) - 1, min(len(points), CURVE_POINTS)).round().astype(np.int64)
    return [CurvePoint(*point) for point in points[rows].tolist()]


def _sweep_thresholds(ranking: RankedBoxes) -> tuple[Floats, Floats, Floats]:
    """Each distinct certainty, with the recall and precision at that threshold.

    Boxes of equal certainty are taken together, so the order of a file's rows makes no difference.
    """
    levels, level = np.unique(-ranking.certainty, return_inverse=True)
    found = np.bincount(level, weights=ranking.hit).cumsum()
    return -levels, found / max(ranking.true, 1), found / np.bincount(level).cumsum()


Confusion = Counter[tuple[str | None, str | None]]
"""Boxes by the truth's species and the run's. None is no box at all, and UNNAMED a fish without a name."""


class ScoreSheet(NamedTuple):
    boxes: RankedBoxes
    species: dict[str, RankedBoxes]
    box_overlaps: Floats
    contour_overlaps: Floats
    confusion: Confusion
    stretches: list[TrackingCounts] | None


def make_score_sheet(
    compared: RunComparison,
    species: Collection[str] | None = None,
    tracking: bool = False,
    linked: bool = True,
) -> ScoreSheet:
    """Frames that are not `linked` are an image set's. They add nothing to the tracking scores."""
    truth, run, listed, partner, hit, named_hit = compared
    names = {*truth.taxa, *run.taxa} - {UNNAMED}
    names = names.intersection(*(only for only in (species, listed) if only is not None))
    rankings = {}
    for name in names:
        given = run.taxa == name
        rankings[name] = RankedBoxes(int((truth.taxa == name).sum()), run.certainty[given], named_hit[given])
    paired = partner != NO_PARTNER
    true, found = truth.take(partner[paired]), run.take(paired)
    confusion: Confusion = Counter(zip(true.taxa, found.taxa, strict=True))
    confusion.update((taxon, None) for taxon in np.delete(truth.taxa, partner[paired]))
    confusion.update((None, taxon) for taxon in run.taxa[~paired])
    outlined = [
        (a, b) for a, b in zip(true.contours, found.contours, strict=True) if a is not None and b is not None
    ]
    return ScoreSheet(
        RankedBoxes(len(truth), run.certainty, hit),
        rankings,
        iou(true.boxes, found.boxes)[true.boxes[:, 2:].any(axis=1)],
        np.array([_contour_iou(a, b) for a, b in outlined]),
        confusion,
        (count_tracking(truth, run) if linked else []) if tracking else None,
    )


def _contour_iou(first: Floats, second: Floats) -> float:
    a, b = (shapely.make_valid(shapely.polygons(ring), method="structure") for ring in (first, second))
    shared = a.intersection(b).area
    return shared / max(a.area + b.area - shared, 1e-12)


class Pair(NamedTuple):
    name: str  # of the video, and unique
    truth: Annotation  # only the frames in its coverage count
    run: Annotation
    linked: bool = True  # an image set's frames are not


@dataclass(frozen=True)
class CountingScores(DetectionScores):
    """Detection scores, and LifeCLEF's counting scores.

    LifeCLEF's are means over the (video, species) pairs in the truth, and are None if it has none.
    """

    cs: float | None
    ncs: float | None
    pair_precision: float | None


@dataclass(frozen=True)
class SummaryScores(CountingScores):
    """Precision, recall, F1 and average precision leave species aside. Those in `with_species` do not."""

    with_species: DetectionScores
    mean_average_precision: float | None  # over the species in the truth
    box_overlap: float | None  # mean IoU of the fish found
    contour_overlap: float | None  # the same, of those that both sides outlined
    false_species: dict[str, int]  # boxes named as a species that is not in their video
    tracking: TrackingScores | None


@dataclass(frozen=True)
class RunScores(SummaryScores):
    species: dict[str, CountingScores]
    videos: dict[str, SummaryScores]
    curve: list[CurvePoint]
    confusion: list[tuple[str | None, str | None, int]]  # the cells of a `Confusion`
    untracked: list[str]  # the videos whose tracks were not scored


def score(
    pairs: Iterable[Pair],
    *,
    species: Collection[str] | None = None,
    tracking: bool = False,
    progress: Progress = no_progress,
) -> RunScores:
    """Score each video's run against its truth.

    `species` limits the scores that depend on a name to those species. The other scores count every fish.
    """
    pairs = list(pairs)
    spelling, sheets = _choose_spellings(pairs, species or ()), {}
    for done, (name, truth, run, linked) in enumerate(pairs):
        progress(done / len(pairs), f"Scoring {name}")
        sheets[name] = make_score_sheet(compare_run(truth, run, spelling), species, tracking, linked)
    return total_scores(sheets)


def total_scores(sheets: Mapping[str, ScoreSheet]) -> RunScores:
    every = list(sheets.values())
    confusion: Confusion = Counter()
    for each in every:
        confusion.update(each.confusion)
    return RunScores(
        **vars(_summarise_sheets(every)),
        species={
            name: _score_counting(videos, videos) for name, videos in _rankings_by_species(every).items()
        },
        videos={name: _summarise_sheets([each]) for name, each in sheets.items()},
        curve=precision_recall_curve(pool_rankings([each.boxes for each in every])),
        confusion=[(true, given, count) for (true, given), count in confusion.items()],
        untracked=[name for name, each in sheets.items() if each.stretches is None],
    )


def counting_score(true: int, given: int) -> float:
    """CS, from section 4.3 of the LifeCLEF 2015 overview."""
    return math.exp(-abs(given - true) / true)


def _score_counting(boxes: Sequence[RankedBoxes], pairs: Sequence[RankedBoxes]) -> CountingScores:
    present = [pair for pair in pairs if pair.true]
    cs = [counting_score(pair.true, len(pair.hit)) for pair in present]
    precision = [int(pair.hit.sum()) / max(len(pair.hit), 1) for pair in present]
    ncs = [a * b for a, b in zip(cs, precision, strict=True)]
    return CountingScores(
        **vars(score_detection(pool_rankings(boxes))),
        cs=_mean(cs),
        ncs=_mean(ncs),
        pair_precision=_mean(precision),
    )


def _summarise_sheets(sheets: Sequence[ScoreSheet]) -> SummaryScores:
    species = _rankings_by_species(sheets)
    pairs = [pair for videos in species.values() for pair in videos]
    each_species = [score_detection(pool_rankings(videos)) for videos in species.values()]
    false = {name: sum(len(v.hit) for v in videos if not v.true) for name, videos in species.items()}
    return SummaryScores(
        **vars(_score_counting([each.boxes for each in sheets], pairs)),
        with_species=score_detection(pool_rankings(pairs)),
        mean_average_precision=_mean([each.average_precision for each in each_species if each.true]),
        box_overlap=_mean([overlap for each in sheets for overlap in each.box_overlaps.tolist()]),
        contour_overlap=_mean([overlap for each in sheets for overlap in each.contour_overlaps.tolist()]),
        false_species={name: count for name, count in false.items() if count},
        tracking=score_tracking([each.stretches for each in sheets]),
    )


def _rankings_by_species(sheets: Sequence[ScoreSheet]) -> dict[str, list[RankedBoxes]]:
    found = defaultdict(list)
    for each in sheets:
        for name, boxes in each.species.items():
            found[name].append(boxes)
    return dict(sorted(found.items()))


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _choose_spellings(pairs: Sequence[Pair], species: Collection[str]) -> Spelling:
    """Choose one name for each species: the listed one, or else the truth's most frequent spelling."""

    def labels(annotations: Iterable[Annotation]) -> list[str]:
        counts: Counter[str] = Counter()
        for annotation in annotations:
            counts.update(annotation.scope_taxa)
            for track in annotation.tracks:
                counts[track.taxon or ""] += len(track)
        return sorted(counts, key=lambda label: (-counts[label], label))

    matcher = SpeciesMatcher(dict.fromkeys(species, ()))
    spelling = {}
    for label in labels(pair.truth for pair in pairs):
        found = matcher.resolve(label)
        spelling[label] = found.name
        if found.name and found.match == NameMatch.NEW:
            matcher.add(found.name)
    return {label: matcher.resolve(label).name for label in labels(pair.run for pair in pairs)} | spelling
