import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.core.annotation import Annotation, Coverage, Scope, Track
from annotator.core.geometry.contours import box_to_contour
from annotator.core.metrics import tracking
from annotator.core.metrics.comparison import compare_run, find_mistakes
from annotator.core.metrics.scores import Pair, score
from tests.box_matches import count_box_matches

TANG, CLOWN = "Zebrasoma scopas", "Amphiprion clarkii"


def fish(start=0, stop=10, x=0, taxon=None, w=30, h=10, **columns):
    return Track.of(range(start, stop), [[x, 0, w, h]] * (stop - start), taxon=taxon, **columns)


def pair(truth, run, name="clip", looked=100, **scope):
    return Pair(name, Annotation(tuple(truth), Coverage.whole(looked), **scope), Annotation(tuple(run)))


@pytest.mark.parametrize(
    ("truth", "run", "precision", "recall"),
    [
        ([], [], 0, 0),
        ([fish()], [], 0, 0),
        ([], [fish()], 0, 0),
        ([fish()], [fish()], 1, 1),
        ([fish()], [fish(0, 4)], 1, 0.4),
        ([fish()], [fish(), fish()], 0.5, 1),
        ([fish()], [fish(x=10)], 0, 0),  # an IoU of exactly 0.5
        ([fish()], [fish(x=9)], 1, 1),
        ([fish(), fish(x=9)], [fish(x=2), fish(x=-8)], 1, 1),  # the closest pair first would find only one
        ([fish(taxon=TANG)], [fish(taxon=CLOWN)], 1, 1),
        ([fish()], [fish(), fish(100, 150)], 1, 1),  # nobody looked there
        ([fish(x=5, w=0, h=0)], [fish()], 1, 1),
        ([fish()], [fish(x=5, w=0, h=0)], 0, 0),
    ],
)
def test_boxes_are_matched_one_to_one(truth, run, precision, recall):
    scores = score([pair(truth, run)])
    assert (scores.precision, scores.recall) == (precision, recall)
    assert scores.f1 == pytest.approx(2 * precision * recall / (precision + recall or 1))


def test_counting_scores_are_means_over_the_pairs_in_the_truth():
    tang, clown = fish(taxon=TANG), fish(0, 4, x=100, taxon=CLOWN)
    run = [tang, fish(0, 5, x=200, taxon=TANG), fish(0, 4, x=100, taxon="Scaridae"), fish(x=300)]
    scores = score([pair([tang, clown], run, "a"), pair([tang], [tang], "b"), pair([], [clown], "c")])
    assert scores.cs == pytest.approx((math.exp(-0.5) + math.exp(-1) + 1) / 3)
    assert scores.ncs == pytest.approx((math.exp(-0.5) * 10 / 15 + 0 + 1) / 3)
    assert scores.pair_precision == pytest.approx((10 / 15 + 0 + 1) / 3)
    assert scores.false_species == {"Scaridae": 4, CLOWN: 4}
    assert scores.species[TANG].ncs == pytest.approx((math.exp(-0.5) * 10 / 15 + 1) / 2)
    assert [video.ncs for video in scores.videos.values()][1:] == [1, None]
    assert (scores.with_species.true, scores.with_species.given, scores.with_species.found) == (24, 33, 20)
    assert {(true, given): n for true, given, n in scores.confusion} == {
        (TANG, TANG): 20,
        (CLOWN, "Scaridae"): 4,
        (None, TANG): 5,
        (None, ""): 10,
        (None, CLOWN): 4,
    }


@pytest.mark.parametrize("label", ["zebrasoma SCOPAS", "Zebrasoma_scopas", "Zebrasoma scopus"])
def test_case_and_misspellings_do_not_matter(label):
    scores = score([pair([fish(taxon=TANG)], [fish(taxon=label)])])
    assert (scores.ncs, list(scores.species)) == (1, [TANG])


def test_a_fish_with_no_species_counts_only_species_aside():
    scores = score([pair([fish(taxon="NULL")], [fish(taxon="NULL")])])
    assert (scores.f1, scores.cs, scores.species) == (1, None, {})


def test_a_species_list_limits_only_the_scores_that_need_a_name():
    scores = score([pair([fish(taxon=TANG), fish(x=100, taxon=CLOWN)], [fish(taxon=TANG)])], species=[TANG])
    assert (scores.ncs, scores.with_species.recall, scores.recall) == (1, 1, 0.5)


def test_a_species_that_nobody_looked_for_is_not_false():
    run = [fish(0, 5, taxon=TANG), fish(5, 10, taxon=CLOWN), fish(x=100, taxon=CLOWN), fish(x=200)]
    scores = score([pair([fish(taxon=TANG)], run, scope=Scope.LISTED, scope_taxa=frozenset([TANG]))])
    assert (scores.given, scores.found, list(scores.species)) == (20, 10, [TANG])


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ([(0, 0.9), (100, 0.8), (500, 0.1)], 1),
        ([(0, 0.9), (500, 0.8), (100, 0.7)], (1 + 2 / 3) / 2),
        ([(500, 0.9), (0, 0.8), (100, 0.7)], 2 / 3),
        ([(0, 0.5), (500, 0.5)], 0.25),
        ([(500, np.nan), (0, np.nan)], 0.25),
        ([(0, 0.1), (5, 0.9)], 0.5),  # the more certain box takes the fish, though it fits less well
    ],
)
def test_average_precision(run, expected):
    boxes = [fish(x=x, certainty=certainty) for x, certainty in run]
    assert score([pair([fish(), fish(x=100)], boxes)]).average_precision == pytest.approx(expected)


def test_contours_are_compared_where_both_sides_have_one():
    whole, half = box_to_contour(np.array([0.0, 0, 30, 10])), np.array([[0.0, 0], [30, 0], [30, 10]])
    truth, run = [fish(contours=[whole] * 10)], [fish(contours=[half] * 3 + [half[[0, 0, 1]]] + [None] * 6)]
    assert score([pair(truth, run)]).contour_overlap == pytest.approx(1.5 / 4)
    assert score([pair(truth, [fish()])]).contour_overlap is None


def test_a_broken_track_costs_identity_and_not_detection():
    scores = score([pair([fish()], [fish(0, 5), fish(5, 10)])], tracking=True)
    assert (scores.f1, *vars(scores.tracking).values()) == pytest.approx((1, 0.9, 0.5, 0.5**0.5, 1))


def test_too_many_tracks_at_once_lose_only_the_tracking_scores(monkeypatch):
    monkeypatch.setattr(tracking, "MAX_TRACKS", 2)
    scores = score([pair([fish()], [fish(), fish()], "a"), pair([fish()], [fish()], "b")], tracking=True)
    assert (scores.recall, scores.tracking, scores.videos["b"].tracking.hota) == (1, None, 1)


tracks = st.lists(
    st.builds(
        lambda start, length, x, taxon: fish(start, start + length, x, taxon),
        st.integers(0, 20),
        st.integers(1, 5),
        st.integers(0, 25),
        st.sampled_from([None, TANG, CLOWN]),
    ),
    min_size=1,
    max_size=5,
)


@settings(max_examples=30)
@given(tracks, tracks)
def test_the_scores_agree_with_each_other(truth, run):
    both = pair(truth, run)
    scores = score([both], tracking=True)
    assert scores.found == count_box_matches(both.truth, both.run).found >= scores.with_species.found
    errors = find_mistakes(compare_run(both.truth, both.run, {}))
    assert sum(each.boxes for each in errors if each.fault == "missed") == scores.true - scores.found
    assert sum(each.boxes for each in errors if each.fault == "false") == scores.given - scores.found
    assert score([both._replace(run=replace(both.run, tracks=both.run.tracks[::-1]))]).ncs == scores.ncs
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tracking, "TRACKS_AT_ONCE", 1)
        assert vars(score([both], tracking=True).tracking) == pytest.approx(vars(scores.tracking))


def test_a_fish_that_is_wrong_frame_after_frame_is_one_mistake():
    run = [fish(10, 12, taxon=TANG), fish(20, 30, taxon=CLOWN), fish(0, 3, x=100)]
    _, truth, run, _ = pair([fish(0, 40, taxon=TANG)], run)
    assert sorted(
        (m.fault, m.first, m.last, m.boxes) for m in find_mistakes(compare_run(truth, run, {}))
    ) == [
        ("false", 0, 2, 3),
        ("misnamed", 20, 29, 10),
        ("missed", 0, 19, 18),
        ("missed", 30, 39, 10),
        ("switched", 20, 20, 1),
    ]
