from dataclasses import replace

import numpy as np
import pytest

from annotator.core.consensus import disputes, fuse, rulings, verdicts
from annotator.core.keyframes import Keyframes
from tests.core.consensus.scenes import says, spans, spliced, swim

A, B = "Chromis viridis", "Dascyllus aruanus"
RIGHT, LEFT = swim(0, 60), swim(0, 60, x=120, dx=-2)  # they cross on frame 30
SWAPPED = spliced(swim(0, 30), swim(30, 60, x=120, dx=-2)), spliced(swim(0, 30, x=120, dx=-2), swim(30, 60))


def review(people, *given):
    """`people` holds each person's tracks. Gives the fish and the disputes."""
    opinions = [
        says(f"p{n}", *(replace(track, key=str(i)) for i, track in enumerate(tracks)))
        for n, tracks in enumerate(people)
    ]
    consensus = fuse(opinions)
    reviewed = rulings.apply_rulings(consensus, [replace(each, number=n) for n, each in enumerate(given, 1)])
    return [fused.track for fused in reviewed.kept()], disputes.find_disputes(
        consensus, opinions, reviewed
    ).disputes


def worst(people):
    dispute = review(people)[1][0]
    return verdicts.RulingSubject(
        dispute.question, dispute.fish, dispute.bystanders, dispute.frames
    ), dispute.versions


@pytest.mark.parametrize(
    ("people", "expected"),
    [
        ([[], []], []),
        ([[RIGHT, LEFT], [RIGHT, LEFT]], []),
        ([[RIGHT], [swim(3, 56)]], []),
        ([[RIGHT], [swim(0, 30), swim(30, 60)]], []),
        ([[RIGHT], []], [("presence", [[0, 60]], True)]),
        ([[RIGHT, swim(y=99)], [RIGHT], [RIGHT]], [("presence", [[0, 20]], False)]),
        ([[RIGHT], [swim(0, 40)]], [("presence", [[40, 60]], True)]),
        ([[swim(taxon=A)], [swim(taxon=B)]], [("species", [[0, 20]], True)]),
        ([[swim(taxon=A)], [swim()]], []),
        ([[swim()], [swim(size=(40, 50))]], [("shape", [[0, 20]], True)]),
        ([[RIGHT, swim(y=99)], []], [("presence", [[0, 60]], True), ("presence", [[0, 20]], True)]),
    ],
)
def test_one_dispute_for_each_fish_and_question(people, expected):
    assert [(d.question, d.frames.as_lists(), d.kept) for d in review(people)[1]] == expected


@pytest.mark.parametrize(
    "later",
    [
        [[RIGHT, LEFT], [LEFT]],
        [[RIGHT, LEFT], [LEFT], [swim(0, 63, x=3), LEFT]],
        [[swim(0, 20), swim(20, 60), LEFT]],
        [[LEFT], [LEFT]],
    ],
)
def test_a_rejection_holds_and_spares_a_crossing_neighbour(later):
    fish, found = review(later, verdicts.reject_subject(worst([[RIGHT, LEFT], [LEFT]])[0]))
    (left,) = fish
    assert np.array_equal(left.boxes, LEFT.boxes)
    assert all(dispute.ruling == 1 for dispute in found)


def test_a_rejected_double_does_not_take_the_fish_with_it_once_it_is_deleted():
    ruling = verdicts.reject_subject(worst([[RIGHT, swim(0, 60, x=5)], [RIGHT]])[0])
    assert spans(review([[RIGHT], [RIGHT]], ruling)[0]) == [[[0, 60]]]


@pytest.mark.parametrize("later", [[[LEFT]], [[RIGHT, LEFT], [LEFT], [LEFT], [LEFT]], [[swim(0, 20), LEFT]]])
def test_an_accepted_fish_outlives_the_vote_and_its_marks(later):
    fish, _ = review(later, verdicts.accept_subject(worst([[RIGHT, LEFT], [LEFT]])[0]))
    assert sorted(each.boxes.tolist() for each in fish) == [RIGHT.boxes.tolist(), LEFT.boxes.tolist()]


def test_the_later_ruling_stands():
    people = [[RIGHT], []]
    accept, reject = verdicts.accept_subject(worst(people)[0]), verdicts.reject_subject(worst(people)[0])
    assert [len(review(people, *order)[0]) for order in ((accept, reject), (reject, accept))] == [0, 1]


def test_names_survive_a_split_and_a_merge():
    first, second = (verdicts.accept_subject(worst([[part], []])[0]) for part in (swim(0, 30), swim(30, 60)))
    merged, _ = review([[RIGHT]], verdicts.with_taxon(first, A), verdicts.with_taxon(second, B))
    assert ([each.taxon for each in merged], spans(merged)) == ([A, B], [[[0, 30]], [[30, 60]]])
    whole = verdicts.with_taxon(verdicts.accept_subject(worst([[RIGHT], []])[0]), A)
    split, _ = review([[swim(0, 30, taxon=B), swim(30, 60), LEFT]], whole)
    assert {(each.taxon, each.boxes[0, 0], len(each)) for each in split} == {(A, 0, 60), (None, 120, 60)}


@pytest.mark.parametrize("side", [0, 1])
def test_a_swap_is_one_dispute_and_either_version_can_be_taken(side):
    people = [[RIGHT, LEFT], SWAPPED]
    matter, versions = worst(people)
    fish, (dispute,) = review(people, verdicts.take_side(matter, versions[side]))
    assert (dispute.question, dispute.ruling) == ("identity", 1)
    assert {(t.boxes[0, 0], t.boxes[-1, 0]) for t in fish} == {
        (t.boxes[0, 0], t.boxes[-1, 0]) for t in people[side]
    }


def test_an_edit_is_interpolated_and_leaves_other_frames():
    people = [[RIGHT], []]
    keyframes = Keyframes(swim(10, 21, y=8).take(np.array([0, 10])), np.zeros(2, bool))
    (fish,), (dispute,) = review(people, verdicts.redraw_subject(worst(people)[0], keyframes))
    assert (fish.boxes[[9, 10, 15, 20, 21], 1].tolist(), dispute.ruling) == ([0, 8, 8, 8, 0], 1)


def test_a_rejected_fish_stays_rejected_when_somebody_draws_it_longer():
    people = [[RIGHT, swim(10, 41, y=100)], [RIGHT]]
    rejection = verdicts.reject_subject(worst(people)[0])
    longer = [RIGHT, swim(3, 56, y=101)]
    fish, found = review([*people, longer], rejection)
    assert (spans(fish), [each for each in found if each.ruling is None]) == ([[[0, 60]]], [])


def test_a_rejected_stretch_in_the_middle_leaves_the_rest_of_the_fish():
    people = [[RIGHT], [swim(0, 20), swim(40, 60)]]
    fish, _ = review([*people, [RIGHT]], verdicts.reject_subject(worst(people)[0]))
    assert spans(fish) == [[[0, 20], [40, 60]]]


def test_a_corrected_count_outlives_more_peoples_counts():
    people = [[swim(counts=5)], [swim(counts=50)]]
    matter, _ = worst(people)
    correction = verdicts.with_corrections(matter.blank_ruling(), matter.frames, count=17)
    [fish], [dispute] = review([*people, [swim(counts=50)]], correction)
    assert (set(fish.counts), dispute.question, dispute.ruling) == ({17}, "count", 1)
