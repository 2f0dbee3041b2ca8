"""Aggregates a crowd's clicks on unrelated pictures, by each method.

The default groups the clicks and judges the people, and then does both again. It allows for objects that are
much fainter than others.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.clicks.baselines import cluster_by_dbscan, cluster_by_paper
from annotator.core.clicks.still_candidates import (
    estimate_click_scales,
    find_fringe_candidates,
    group_clicks,
    refine_centres,
    unrepeated_clicks,
)
from annotator.core.consensus import reliability
from annotator.core.consensus.arrays import group_sums, weighted_medians
from annotator.core.consensus.ballots import Ballots
from annotator.core.consensus.types import USUAL_FISH, SkillRecord
from annotator.core.errors import InputError

# Consensus expects everybody to see every fish about as well. Among a hundred spots, some are seen by all
# and some by a few. So its rates are only a start, and are fitted again with objects of several visibilities.


# The factors by which an object lowers everybody's chance of finding it.
VISIBILITIES = np.array([1, 0.5, 0.25])
USUAL_OBJECTS = np.array([5, 0.5, 0.5])  # the objects of each visibility that are expected before any is seen
VISIBILITY_ROUNDS = 15


def judge_candidates(
    candidate: Ints, person: Ints, marked: Bools, people: int
) -> tuple[Floats, reliability.ErrorRates]:
    """Each candidate's chance of being real, and each person's rates.

    The arrays have a row for each person who looked at each candidate.
    """
    count, ones, never = int(candidate.max()) + 1, np.ones(len(person)), np.zeros(len(person), np.bool_)
    ballots = Ballots(candidate, person, person, marked, never, ones, ones, ones, marked, np.arange(count))
    decisive = ballots.count_voters()[1] >= 3  # when only two differ, either may be the one at fault
    mass, length, unruled = np.ones(count), np.ones(count, np.int64), np.full(count, np.nan)
    first, _ = reliability.estimate_error_rates(
        ballots, mass, length, [SkillRecord()] * people, unruled, decisive
    )
    rates, objects = first, USUAL_OBJECTS
    for _ in range(VISIBILITY_ROUNDS):
        kind, unseen = _visibility_chances(ballots, rates, objects / objects.sum())
        real = kind.sum(axis=1)
        # As in capture-recapture, each object stands also for those like it that nobody marked.
        like = decisive[:, None] * kind / (1 - unseen)
        objects = USUAL_OBJECTS + like.sum(axis=0)
        found, invented, visible, offered = (
            group_sums(person, column, people)
            for column in (
                marked * (decisive * real)[candidate],
                marked * (decisive * (1 - real))[candidate],
                (like @ VISIBILITIES)[candidate],
                like.sum(axis=1)[candidate],
            )
        )
        finds = (found + USUAL_FISH * (1 - first.miss)) / (visible + USUAL_FISH)
        false = (invented + USUAL_FISH * first.false) / (offered + USUAL_FISH)
        rates = reliability.ErrorRates(np.maximum(1 - finds, reliability.MIN_MISS_RATE), false, first.decoys)
    return reliability.temper_probability(real, ballots.count_voters()[1]), rates


def _visibility_chances(
    ballots: Ballots, rates: reliability.ErrorRates, shares: Floats
) -> tuple[Floats, Floats]:
    """By candidate and visibility, the chance that it is such an object, and that all would miss one."""
    finds = 1 - rates.miss
    lure = np.minimum(rates.false / rates.decoys, finds)  # at worst, a person's marks mean nothing
    say = np.clip(np.log(finds / lure), 0, 1)[ballots.person]  # nor then does their silence
    fits, unseen = [np.full(len(ballots.fish), np.log(rates.decoys))], []
    for visibility, share in zip(VISIBILITIES, shares, strict=True):
        chance = np.maximum(finds * visibility, lure)
        mark, silence = np.log(chance / lure), np.log((1 - chance) / (1 - lure))
        said = np.where(ballots.marked, mark[ballots.person], silence[ballots.person])
        fits.append(np.log(share) + ballots.sum_by_segment(say * said))
        unseen.append(np.exp(ballots.sum_by_segment(np.log1p(-chance)[ballots.person])))
    return softmax(fits, axis=0)[1:].T, np.minimum(unseen, reliability.MAX_UNSEEN_SHARE).T


PASSES = 2
# Coordinates are rounded, as shares of the pictures' extent, so that ties fall the same way in any unit.
DIGITS = 9


class PictureClicks(NamedTuple):
    points: Floats
    person: Ints  # by point
    looked: Ints  # everybody who answered, in rising order


class _PictureCandidates(NamedTuple):
    """One picture's candidates, in units of its scale and without the repeated clicks."""

    scale: float
    points: Floats
    person: Ints
    centres: Floats
    marked: Bools  # by candidate, and by person who looked


def vote_on_clicks(pictures: Sequence[PictureClicks]) -> list[list[tuple[Floats, float]]]:
    """Each picture's objects, as the point and the chance of each."""
    if not pictures:
        return []
    extent = max(float(np.abs(picture.points).max()) for picture in pictures) or 1.0
    pictures = [each._replace(points=(each.points / extent).round(DIGITS)) for each in pictures]
    trust = np.ones(1 + max(picture.looked[-1] for picture in pictures))
    for _ in range(PASSES):
        found = estimate_click_scales([(each.points, each.person, trust[each.person]) for each in pictures])
        groups = [
            _find_candidates(picture, scale, trust) for picture, scale in zip(pictures, found, strict=True)
        ]
        chances, trust = _judge_pictures(pictures, groups, len(trust))
    objects = []
    for group, chance in zip(groups, chances, strict=True):
        kept = np.flatnonzero(chance >= 0.5)
        kept = kept[~find_fringe_candidates(group.centres[kept], group.marked[kept])]
        centres = refine_centres(group.centres[kept], group.points, group.person, trust[group.person])
        objects.append(list(zip(centres * group.scale * extent, chance[kept].tolist(), strict=True)))
    return objects


def _find_candidates(picture: PictureClicks, scale: float, trust: Floats) -> _PictureCandidates:
    first = unrepeated_clicks(picture.points / scale, picture.person)
    points, person = picture.points[first] / scale, picture.person[first]
    label = group_clicks(points, person, trust[person])
    centres = np.column_stack([weighted_medians(label, axis, trust[person]) for axis in points.T])
    marked = np.zeros((len(centres), len(picture.looked)), np.bool_)
    marked[label, np.searchsorted(picture.looked, person)] = True
    return _PictureCandidates(scale, points, person, centres, marked)


def _judge_pictures(
    pictures: Sequence[PictureClicks], groups: Sequence[_PictureCandidates], people: int
) -> tuple[list[Floats], Floats]:
    """The chances of each picture's candidates, and each person's trust over all the pictures."""
    counts, voters = np.array([group.marked.shape for group in groups]).T
    chance, rates = judge_candidates(
        np.repeat(np.arange(counts.sum()), np.repeat(voters, counts)),
        np.concatenate([np.tile(each.looked, count) for each, count in zip(pictures, counts, strict=True)]),
        np.concatenate([group.marked.ravel() for group in groups]),
        people,
    )
    return np.split(chance, np.cumsum(counts)[:-1]), rates.trust()


STILL_CLICK_METHODS = ("default", "paper", "dbscan")
MAX_CLICKS, MAX_WORKERS = 20_000, 1000  # on one picture


class WorkerClick(NamedTuple):
    """With no point: looked, and found nothing."""

    item: str
    worker: str
    point: tuple[float, float] | None = None


class AggregatedPoint(NamedTuple):
    item: str
    point: Floats
    confidence: float


def aggregate_clicks(clicks: Iterable[WorkerClick], method: str = "default") -> list[AggregatedPoint]:
    """By item, the surest first. The baselines' confidence is r_c, with everybody's quality at 1."""
    if method not in STILL_CLICK_METHODS:
        raise InputError(
            f"There is no method “{method}” for clicks. Use one of: {', '.join(STILL_CLICK_METHODS)}."
        )
    pictures = _clicks_by_picture(clicks)
    if method == "default":
        found = zip(pictures, vote_on_clicks(list(pictures.values())), strict=True)
        spots = [AggregatedPoint(item, *each) for item, objects in found for each in objects]
    else:
        group = cluster_by_paper if method == "paper" else cluster_by_dbscan
        spots = [
            AggregatedPoint(item, each.centre, each.r)
            for item, picture in pictures.items()
            for each in group(picture.points, np.ones(len(picture.points)))
        ]
    return sorted(spots, key=lambda spot: (spot.item, -round(spot.confidence, 9)))


def _clicks_by_picture(clicks: Iterable[WorkerClick]) -> dict[str, PictureClicks]:
    """The items with any click, in an order that owes nothing to the rows'. A repeated row counts once."""
    given = set(clicks)
    numbers = {worker: number for number, worker in enumerate(sorted({click.worker for click in given}))}
    looked: dict[str, set[int]] = defaultdict(set)
    marks: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
    for item, worker, point in given:
        looked[item].add(numbers[worker])
        if point is not None:
            marks[item].append((*point, numbers[worker]))
    pictures = {}
    for item in sorted(marks):
        if len(marks[item]) > MAX_CLICKS or len(looked[item]) > MAX_WORKERS:
            raise InputError(
                f"item '{item[:40]}' has {len(marks[item]):,} clicks from {len(looked[item]):,} workers, "
                f"and the most for one item is {MAX_CLICKS:,} from {MAX_WORKERS:,}"
            )
        rows = np.array(sorted(marks[item]), dtype=np.float64)
        pictures[item] = PictureClicks(
            rows[:, :2], rows[:, 2].astype(np.int64), np.array(sorted(looked[item]))
        )
    return pictures
