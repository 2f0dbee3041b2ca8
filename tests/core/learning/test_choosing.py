"""Which videos are learned from, held out, and suggested."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.annotation import Coverage
from annotator.core.learning.selection import (
    AnnotatedRecording,
    choose_held_out,
    choose_stretches,
    group_recordings,
    recording_mark,
)
from annotator.core.learning.suggestions import AnnotatedSoFar, CandidateVideo, suggest_videos
from annotator.core.splits import VideoIdentity

NOON = datetime(2024, 6, 8, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("a", "b", "together"),
    [
        (("0b21f0#201205251240_1", "x", "A", None), ("sub_0B21F0#201205251240_s3_2", "y", "B", None), True),
        (("0b21f0#201205251240", "x", "A", NOON), ("9c3338#201205251240", "y", "A", NOON), False),
        (("dive", "x", "A", None), ("copy of dive", "x", "B", None), True),
        (("GOPR0042", "x", "A", None), ("GP010042", "y", "A", None), True),
        (("GX010042", "x", "A", None), ("GX020042", "y", "B", None), False),
        (("left", "x", "A", NOON), ("right", "y", "A", NOON), True),
        (("clip_1", "", "A", None), ("clip_2", "", "A", None), False),
    ],
)
def test_videos_of_one_recording_are_grouped(a, b, together):
    clips = [VideoIdentity(n, (name,), *rest) for n, (name, *rest) in enumerate((a, b))]
    assert [each.videos for each in group_recordings(clips, {})] == ([(0, 1)] if together else [(0,), (1,)])


def recordings(*boxes):
    return [
        AnnotatedRecording((n,), frozenset({recording_mark(str(n))}), count) for n, count in enumerate(boxes)
    ]


def marks(some):
    return frozenset().union(*(each.marks for each in some))


@given(st.lists(st.integers(0, 500), max_size=30), st.sets(st.integers(0, 29)))
def test_both_sides_have_fish_and_what_the_current_model_saw_is_held_out_last(boxes, saw):
    every = recordings(*boxes)
    seen = marks(each for n, each in enumerate(every) if n in saw)
    held, with_fish = choose_held_out(every, seen), [each for each in every if each.boxes]
    assert bool(held) == (len(with_fish) > 1)
    assert set(held) < set(with_fish) or not with_fish
    if any(not each.is_among(seen) for each in with_fish):
        assert not any(each.is_among(seen) for each in held)


def test_the_same_recordings_stay_held_out_from_one_model_to_the_next():
    every = recordings(*[100] * 20)
    held = choose_held_out(every)
    assert len(held) == 3
    assert choose_held_out(every[::-1], marks(set(every) - set(held))) == held


@pytest.mark.parametrize(
    ("ranges", "budget", "expected"),
    [
        ([], 500, []),
        ([(10, 11), (60, 61), (400, 450)], 500, [(10, 61), (400, 450)]),
        ([(0, 10_000)], 2000, [(2000, 3000), (7000, 8000)]),
        ([(0, 300)], 100, [(100, 200)]),
    ],
)
def test_stretches_keep_to_their_budget(ranges, budget, expected):
    assert choose_stretches(Coverage.of(ranges), budget) == expected


def test_suggestions_favour_doubt_and_rare_species_and_spread_over_recordings():
    def candidate(video, recording, unknown=0, **species):
        return CandidateVideo(video, recording, 1, 300, unknown, 0, species)

    candidates = [candidate(1, 1, 8), candidate(2, 1, 7), candidate(3, 2, Rare=3), candidate(4, 3, Common=50)]
    known = AnnotatedSoFar({"Common": 40, "Rare": 1}, frozenset(), frozenset({1}))
    assert suggest_videos(candidates, known, 5) == [
        (1, ["8 tracks of unknown species"]),
        (3, ["may hold Rare, with few examples so far"]),
        (2, ["7 tracks of unknown species"]),
    ]
