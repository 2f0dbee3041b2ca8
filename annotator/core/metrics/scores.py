"""Scores a run against the truth: overall, for each species and for each video."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from annotator.core.annotation import Annotation
from annotator.core.metrics import ranking
from annotator.core.metrics.comparison import Spelling, compare
from annotator.core.metrics.ranking import Detection, Point, Ranking, detection, pooled
from annotator.core.metrics.sheets import Confusion, Sheet, sheet
from annotator.core.metrics.tracking import Tracking, combine
from annotator.core.names import Match, SpeciesMatcher
from annotator.core.progress import Progress, silent


class Pair(NamedTuple):
    name: str  # of the video, and unique
    truth: Annotation  # only the frames in its coverage count
    run: Annotation


@dataclass(frozen=True)
class Counting(Detection):
    """Detection scores, and LifeCLEF's counting scores.

    LifeCLEF's are means over the (video, species) pairs in the truth, and are None if it has none.
    """

    cs: float | None
    ncs: float | None
    pair_precision: float | None


@dataclass(frozen=True)
class Summary(Counting):
    """Precision, recall, F1 and average precision leave species aside. Those in `with_species` do not."""

    with_species: Detection
    mean_average_precision: float | None  # over the species in the truth
    box_overlap: float | None  # mean IoU of the fish found
    contour_overlap: float | None  # the same, of those that both sides outlined
    false_species: dict[str, int]  # boxes named as a species that is not in their video
    tracking: Tracking | None


@dataclass(frozen=True)
class Scores(Summary):
    species: dict[str, Counting]
    videos: dict[str, Summary]
    curve: list[Point]
    confusion: list[tuple[str | None, str | None, int]]  # the cells of a `Confusion`


def score(
    pairs: Iterable[Pair],
    *,
    species: Collection[str] | None = None,
    tracking: bool = False,
    progress: Progress = silent,
) -> Scores:
    """Score each video's run against its truth.

    `species` limits the scores that depend on a name to those species. The other scores count every fish.
    """
    pairs = list(pairs)
    spelling, sheets = _spelling(pairs, species or ()), {}
    for done, (name, truth, run) in enumerate(pairs):
        progress(done / len(pairs), f"Scoring {name}")
        sheets[name] = sheet(compare(truth, run, spelling), species, tracking)
    return total(sheets)


def total(sheets: Mapping[str, Sheet]) -> Scores:
    every = list(sheets.values())
    confusion: Confusion = Counter()
    for each in every:
        confusion.update(each.confusion)
    return Scores(
        **vars(_summary(every)),
        species={name: _counting(videos, videos) for name, videos in _by_species(every).items()},
        videos={name: _summary([each]) for name, each in sheets.items()},
        curve=ranking.curve(pooled([each.boxes for each in every])),
        confusion=[(true, given, count) for (true, given), count in confusion.items()],
    )


def counting_score(true: int, given: int) -> float:
    """CS, from section 4.3 of the LifeCLEF 2015 overview."""
    return math.exp(-abs(given - true) / true)


def _counting(boxes: Sequence[Ranking], pairs: Sequence[Ranking]) -> Counting:
    present = [pair for pair in pairs if pair.true]
    cs = [counting_score(pair.true, len(pair.hit)) for pair in present]
    precision = [int(pair.hit.sum()) / max(len(pair.hit), 1) for pair in present]
    ncs = [a * b for a, b in zip(cs, precision, strict=True)]
    return Counting(
        **vars(detection(pooled(boxes))), cs=_mean(cs), ncs=_mean(ncs), pair_precision=_mean(precision)
    )


def _summary(sheets: Sequence[Sheet]) -> Summary:
    species = _by_species(sheets)
    pairs = [pair for videos in species.values() for pair in videos]
    each_species = [detection(pooled(videos)) for videos in species.values()]
    false = {name: sum(len(v.hit) for v in videos if not v.true) for name, videos in species.items()}
    return Summary(
        **vars(_counting([each.boxes for each in sheets], pairs)),
        with_species=detection(pooled(pairs)),
        mean_average_precision=_mean([each.average_precision for each in each_species if each.true]),
        box_overlap=_mean([overlap for each in sheets for overlap in each.box_overlaps.tolist()]),
        contour_overlap=_mean([overlap for each in sheets for overlap in each.contour_overlaps.tolist()]),
        false_species={name: count for name, count in false.items() if count},
        tracking=combine([each.stretches for each in sheets]),
    )


def _by_species(sheets: Sequence[Sheet]) -> dict[str, list[Ranking]]:
    found = defaultdict(list)
    for each in sheets:
        for name, boxes in each.species.items():
            found[name].append(boxes)
    return dict(sorted(found.items()))


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _spelling(pairs: Sequence[Pair], species: Collection[str]) -> Spelling:
    """Choose one name for each species: the listed one, or else the truth's most frequent spelling."""

    def labels(annotations: Iterable[Annotation]) -> list[str]:
        counts: Counter[str] = Counter()
        for annotation in annotations:
            counts.update(annotation.scope_taxa)
            for track in annotation.tracks:
                counts[track.taxon or ""] += len(track)
        return sorted(counts, key=lambda label: (-counts[label], label))

    known: dict[str, Iterable[str]] = dict.fromkeys(species, ())
    matcher = SpeciesMatcher(known)
    spelling = {}
    for label in labels(pair.truth for pair in pairs):
        found = matcher.resolve(label)
        spelling[label] = found.name
        if found.name and found.match == Match.NEW:
            known[found.name] = ()
            matcher = SpeciesMatcher(known)
    return {label: matcher.resolve(label).name for label in labels(pair.run for pair in pairs)} | spelling
