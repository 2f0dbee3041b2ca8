"""Counts, occlusion and attributes."""

from itertools import permutations

import pytest

from annotator.core.consensus import disputes, fuse, rulings
from annotator.core.consensus.fields import vote_on_attributes
from tests.core.consensus.scenes import says, swim

A = "Chromis viridis"


def merged(*tracks):
    opinions = [says(f"p{n}", track) for n, track in enumerate(tracks)]
    consensus = fuse(opinions)
    [fish] = consensus.annotation.tracks
    found = disputes.find(consensus, opinions, rulings.apply(consensus))
    return fish, [each.question for each in found.disputes], found.unsettled, consensus.agreement


@pytest.mark.parametrize(
    ("counts", "winner", "unsettled"),
    [
        ((5, 5, 5), 5, {}),
        ((5, 5, 50), 5, {A: (5, 50)}),
        ((12, 40), 12, {A: (12, 40)}),
        ((12, 40, 40), 40, {}),
        ((10, 12, 90), 12, {A: (12, 90)}),
    ],
)
def test_a_shoals_count_is_voted_on_in_any_order(counts, winner, unsettled):
    differ = len(set(counts)) > 1
    for order in set(permutations(counts)):
        fish, asked, bounds, agreement = merged(*(swim(taxon=A, counts=count) for count in order))
        assert (set(fish.counts), asked, bounds) == ({winner}, ["count"] * differ, unsettled)
        assert (agreement < 0.99) == differ


@pytest.mark.parametrize(("said", "winner"), [((True, False, False), False), ((False, True, True), True)])
def test_occlusion_is_voted_on(said, winner):
    fish, asked, unsettled, _ = merged(*(swim(occluded=each) for each in said))
    assert (set(fish.occluded), asked, unsettled) == ({winner}, ["occlusion"], {})


@pytest.mark.parametrize(
    ("said", "winner", "contested"),
    [
        (["adult", "adult", "juvenile"], "adult", True),
        (["adult", "Adult ", "adult"], "adult", False),
        (["adult", "juvenile"], None, True),
        (["adult", "", None], "adult", False),
        ([110, 120, 900], 120, True),
        ([True, False, False], False, True),
    ],
)
def test_an_attribute_takes_the_clear_winner_or_the_median(said, winner, contested):
    for order in permutations(said):
        winners, differ = vote_on_attributes([({"a": value}, 1.0) for value in order])
        assert (winners.get("a"), differ) == (winner, contested)


def test_attributes_of_the_fish_and_of_its_objects_are_both_disputed():
    stages = ("juvenile", "adult", "adult")
    fish, asked, *_ = merged(*(swim(attributes={"stage": each}) for each in stages))
    assert (fish.attributes, asked) == ({"stage": "adult"}, ["attributes"])
    fish, asked, *_ = merged(*(swim(object_attributes=[{"stage": each}] * 20) for each in stages))
    assert (fish.object_attributes[0], asked) == ({"stage": "adult"}, ["attributes"])


def test_a_counted_shoal_and_its_single_fish_are_not_added_up():
    shoal = swim(taxon=A, size=(200, 200), counts=4)
    singles = [swim(x=20, y=10 + 40 * n, taxon=A, key=str(n)) for n in range(4)]
    tracks = fuse([says("ana", shoal), says("ben", *singles)]).annotation.tracks
    assert sum(track.counts[0] for track in tracks) == 4
