"""The default for clicks on unrelated pictures: group the clicks and judge the people, then do both again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.clicks.still_groups import first_clicks, fringes, gather, settle
from annotator.core.clicks.still_presence import judge
from annotator.core.clicks.still_scale import scales
from annotator.core.consensus.arrays import weighted_medians

PASSES = 2
# Coordinates are rounded, as shares of the pictures' extent, so that ties fall the same way in any unit.
DIGITS = 9


class Picture(NamedTuple):
    points: Floats
    person: Ints  # by point
    looked: Ints  # everybody who answered, in rising order


class _Candidates(NamedTuple):
    """One picture's candidates, in units of its scale and without the repeated clicks."""

    scale: float
    points: Floats
    person: Ints
    centres: Floats
    marked: Bools  # by candidate, and by person who looked


def vote(pictures: Sequence[Picture]) -> list[list[tuple[Floats, float]]]:
    """Each picture's objects, as the point and the chance of each."""
    if not pictures:
        return []
    extent = max(float(np.abs(picture.points).max()) for picture in pictures) or 1.0
    pictures = [each._replace(points=(each.points / extent).round(DIGITS)) for each in pictures]
    trust = np.ones(1 + max(picture.looked[-1] for picture in pictures))
    for _ in range(PASSES):
        found = scales([(each.points, each.person, trust[each.person]) for each in pictures])
        groups = [_candidates(picture, scale, trust) for picture, scale in zip(pictures, found, strict=True)]
        chances, trust = _judge(pictures, groups, len(trust))
    objects = []
    for group, chance in zip(groups, chances, strict=True):
        kept = np.flatnonzero(chance >= 0.5)
        kept = kept[~fringes(group.centres[kept], group.marked[kept])]
        centres = settle(group.centres[kept], group.points, group.person, trust[group.person])
        objects.append(list(zip(centres * group.scale * extent, chance[kept].tolist(), strict=True)))
    return objects


def _candidates(picture: Picture, scale: float, trust: Floats) -> _Candidates:
    first = first_clicks(picture.points / scale, picture.person)
    points, person = picture.points[first] / scale, picture.person[first]
    label = gather(points, person, trust[person])
    centres = np.column_stack([weighted_medians(label, axis, trust[person]) for axis in points.T])
    marked = np.zeros((len(centres), len(picture.looked)), np.bool_)
    marked[label, np.searchsorted(picture.looked, person)] = True
    return _Candidates(scale, points, person, centres, marked)


def _judge(
    pictures: Sequence[Picture], groups: Sequence[_Candidates], people: int
) -> tuple[list[Floats], Floats]:
    """The chances of each picture's candidates, and each person's trust over all the pictures."""
    counts, voters = np.array([group.marked.shape for group in groups]).T
    chance, rates = judge(
        np.repeat(np.arange(counts.sum()), np.repeat(voters, counts)),
        np.concatenate([np.tile(each.looked, count) for each, count in zip(pictures, counts, strict=True)]),
        np.concatenate([group.marked.ravel() for group in groups]),
        people,
    )
    return np.split(chance, np.cumsum(counts)[:-1]), rates.trust()
