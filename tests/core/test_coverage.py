import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.annotation import Coverage

ranges = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=5)


def frames_in(pairs):
    return {frame for start, stop in pairs for frame in range(start, stop)}


@pytest.mark.parametrize(
    ("given_ranges", "expected"),
    [([], ()), ([(3, 3)], ()), ([(5, 9), (0, 5)], ((0, 9),)), ([(0, 4), (5, 6), (1, 2)], ((0, 4), (5, 6)))],
)
def test_ranges_are_merged_and_sorted(given_ranges, expected):
    assert Coverage.of(given_ranges).ranges == expected


@given(ranges, ranges)
def test_behaves_as_a_set_of_frames(a, b):
    left, right = Coverage.of(a), Coverage.of(b)
    assert set((left | right).frames()) == frames_in(a) | frames_in(b)
    assert set((left & right).frames()) == frames_in(a) & frames_in(b)
    assert set((left - right).frames()) == frames_in(a) - frames_in(b)
    assert len(left) == len(frames_in(a))
    assert list(left.contains(range(32))) == [frame in frames_in(a) for frame in range(32)]
    assert Coverage.of_frames(list(frames_in(a))) == left
