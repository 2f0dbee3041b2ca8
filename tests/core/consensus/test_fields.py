"""Counts, occlusion and attributes."""

from dataclasses import replace
from itertools import permutations

import pytest

from annotator.core.annotation import Track
from annotator.core.consensus import disputes, fuse, rulings, verdicts
from annotator.core.consensus.fields import vote_on_attributes
from tests.core.consensus.scenes import says, swim

A = "Chromis viridis"


def merged(*tracks):
    opinions = [says(f"p{n}", track) for n, track in enumerate(tracks)]
    consensus = fuse(opinions)
    [fish] = consensus.annotation.tracks
    found = disputes.find_disputes(consensus, opinions, rulings.apply_rulings(consensus))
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


def dot(x, y, count=1):
    return Track.of([10], [[x, y, 0, 0]], taxon=A, counts=count)


def boxed(count):
    return [swim(10, 11, dx=0, size=(400, 300), taxon=A, counts=count)]


def singly(count, size=(30, 20)):
    return [swim(10, 11, x=20 + 45 * n, y=30 + 30 * n, dx=0, size=size, taxon=A) for n in range(count)]


def counted(works, *given):
    opinions = [
        says(f"p{n}", *(replace(track, key=str(i)) for i, track in enumerate(tracks)))
        for n, tracks in enumerate(works)
    ]
    consensus = fuse(opinions)
    reviewed = rulings.apply_rulings(consensus, given)
    found = disputes.find_disputes(consensus, opinions, reviewed)
    return sum(each.track.counts[0] for each in reviewed.kept()), found, consensus.records


@pytest.mark.parametrize(
    "works",
    [
        [boxed(8), singly(8)],
        [boxed(8), singly(8), singly(8)],
        [boxed(8), boxed(8), singly(8)],
        [boxed(8), singly(8, (0, 0)), singly(8, (0, 0))],
        [[dot(20, 30, 8)], singly(8, (0, 0))],
        [[dot(20, 30, 3), dot(300, 200, 5)], singly(8)],
        [[dot(20, 30, 8)], [dot(900, 600, 8)]],
        [[dot(5, 5, 8)], boxed(8)],
    ],
)
def test_people_who_count_eight_in_different_ways_agree(works):
    total, found, records = counted(works)
    assert (total, found.disputes, found.unsettled) == (8, [], {})
    assert all(record.overall.missed < 0.5 for record in records.values())


def test_a_shoal_counted_higher_than_its_single_fish_takes_their_place_if_accepted():
    works = [boxed(11), singly(8), singly(8)]
    total, found, _ = counted(works)
    (dispute,) = found.disputes
    assert (total, found.unsettled) == (8, {A: (8, 11)})
    matter = verdicts.RulingSubject(dispute.question, dispute.fish, dispute.bystanders, dispute.frames)
    for verdict, expected in ((verdicts.accept_subject, 11), (verdicts.reject_subject, 8)):
        total, found, _ = counted(works, replace(verdict(matter), number=1))
        assert (total, found.unsettled) == (expected, {})


def test_more_single_fish_than_a_shoal_that_outvotes_them_unsettle_its_count():
    total, found, _ = counted([boxed(5), boxed(5), singly(8)])
    assert (total, [each.question for each in found.disputes], found.unsettled) == (5, ["count"], {A: (5, 8)})
