from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.annotation import Coverage
from annotator.core.sampler import SampleRecording, cut_into_stretches, draw_stratified_sample


@pytest.mark.parametrize(
    ("stop", "pieces"),
    [
        (5, []),
        (7, [(5, 7)]),
        (25, [(5, 15), (15, 25)]),
        (29, [(5, 15), (15, 29)]),
        (30, [(5, 15), (15, 25), (25, 30)]),
    ],
)
def test_a_short_remainder_joins_the_last_piece(stop, pieces):
    assert cut_into_stretches(5, stop, 10) == pieces


@given(st.lists(st.integers(0, 300), max_size=6), st.integers(1, 40), st.integers(0, 99), st.booleans())
def test_a_sample_is_repeatable_and_never_overlaps(sizes, each, seed, systematic):
    recordings = [SampleRecording(at, "ab"[at % 2], size, 20) for at, size in enumerate(sizes)]
    sample = draw_stratified_sample(recordings, each, seed, systematic=systematic)
    assert sample == draw_stratified_sample(recordings, each, seed, systematic=systematic)
    for one in recordings:
        spans = [(drawn.start, drawn.stop) for drawn in sample if drawn.key == one.key]
        assert len(Coverage.of(spans) & Coverage.whole(one.frame_count)) == sum(b - a for a, b in spans)
    for stratum in "ab":
        there = sum(
            len(cut_into_stretches(0, one.frame_count, 20)) for one in recordings if one.stratum == stratum
        )
        assert sum(drawn.stratum == stratum for drawn in sample) == min(each, there)


@pytest.mark.parametrize("systematic", [False, True])
def test_every_stretch_has_the_stated_chance(systematic):
    recordings = [SampleRecording(0, "a", 20, 10), SampleRecording(1, "a", 50, 10)]
    drawn = [
        each
        for seed in range(2000)
        for each in draw_stratified_sample(recordings, 3, seed, systematic=systematic)
    ]
    counts = Counter((each.key, each.start) for each in drawn)
    assert {each.chance for each in drawn} == {3 / 7}
    assert np.array(list(counts.values())) / 2000 == pytest.approx([3 / 7] * 7, abs=0.04)


def test_a_systematic_sample_is_evenly_spaced():
    starts = sorted(
        each.start
        for each in draw_stratified_sample([SampleRecording(0, "a", 1000, 10)], 5, 1, systematic=True)
    )
    assert set(np.diff(starts)) == {200}


def test_another_stratum_changes_nothing_and_takes_turns():
    a, b = SampleRecording(0, "a", 1000, 10), SampleRecording(1, "b", 1000, 10)
    assert (
        draw_stratified_sample([b, a], 4, 1)[::2]
        == draw_stratified_sample([a], 4, 1)
        != draw_stratified_sample([a], 4, 2)
    )
