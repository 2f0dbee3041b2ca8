from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.splits import (
    NAMED_FISH_AND_EMPTY_VIDEO,
    SplitGroup,
    choose_test_groups,
    group_by_shared_keys,
    recording_from_name,
    split_observations,
)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("sub_0a38e6#201108200950_2", "0A38E6#201108200950_s3_7", True),
        ("0a38e6#201108200950", "0a38e6#201108200950_0", True),
        ("0a38e6#201108200950", "0a38e6#201108201000", False),
        ("GOPR0123", "GP010123", True),
        ("GH010123", "GH010124", False),
        ("north dive_part1", "North dive - Part 12", True),
        ("north_part1", "south_part1", False),
        ("site_1", "site_2", False),
    ],
)
def test_names_tell_which_clips_are_one_recording(one, other, same):
    assert (
        recording_from_name(one) is not None and recording_from_name(one) == recording_from_name(other)
    ) == same


def test_items_are_together_by_way_of_others():
    assert group_by_shared_keys([["a"], ["b"], [], ["a", "b"], ["c"], []]) == [0, 0, 1, 0, 2, 3]


def split_videos(groups, share, random):
    return choose_test_groups(groups, share, random, needs=NAMED_FISH_AND_EMPTY_VIDEO)


groups = st.lists(
    st.builds(SplitGroup, st.integers(1, 4), st.frozensets(st.sampled_from("abc")), st.just(False)),
    min_size=2,
)


@given(groups, st.floats(0.05, 0.95), st.integers(0, 9))
def test_both_sides_have_something_and_the_test_has_fish(groups, share, seed):
    test = split_videos(groups, share, Random(seed))
    assert len(test) < len(groups)
    assert any(groups[n].labels for n in test) == any(group.labels for group in groups)


@pytest.mark.parametrize("seed", range(10))
def test_the_test_gets_its_share_and_an_empty_video_but_no_species_that_training_lacks(seed):
    common, rare, empty = (
        SplitGroup(1, frozenset("a"), False),
        SplitGroup(1, frozenset("b"), False),
        SplitGroup(1, frozenset(), True),
    )
    test = split_videos([rare, empty, *[common] * 10], 1 / 3, Random(seed))
    assert (len(test), 0 in test, 1 in test) == (4, False, True)


def test_a_settled_group_stays_on_its_side():
    groups = [SplitGroup(1, frozenset("a"), False, side) for side in (True, False, False, None)]
    assert split_videos(groups, 0.95, Random(0)) == {0, 3}


@pytest.mark.parametrize(("count", "tested"), [(1, 0), (2, 1), (3, 1), (9, 3)])
def test_a_third_of_each_species_is_tested(count, tested):
    species = {f"{name}{n}": name for name in "ab" for n in range(count)}
    test = split_observations(species, 1 / 3, Random(0))
    assert sorted(map(species.get, test)) == ["a"] * tested + ["b"] * tested
