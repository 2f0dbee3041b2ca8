from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.annotation import Annotation, Coverage, Track
from games.flash.rules import clips, levels, scoring
from games.flash.rules.clips import ClipReference, ReferenceSource, limit_to_evidence
from games.flash.rules.levels import CandidateClip
from games.flash.rules.scoring import ClickOutcome, PlayerClick, QualityMeasure, Shot, classify_shot, find_hit


def fish(frames, box=(40, 40, 20, 20), covers=(0, 100)):
    return Annotation((Track.of(frames, [box] * len(frames)),), Coverage.of([covers]))


def reference(*layers, count=10):
    return ClipReference.from_layers(layers, np.arange(count), (100, 100))


def test_levels_follow_the_paper():
    assert [(each.rate, each.seconds) for each in map(levels.make_level, (1, 2, 8))] == [
        (5, 35),
        (6, 33),
        (12, 21),
    ]


def test_a_target_follows_the_time_with_fish_and_eases_after_failures():
    assert (
        levels.target_score(1, 0)
        == 0
        < levels.target_score(1, 0.2)
        < levels.target_score(1, 30)
        < levels.target_score(8, 30)
    )
    assert (
        levels.target_score(1, 30)
        > levels.target_score(1, 30, 1)
        > levels.target_score(1, 30, 9)
        == levels.target_score(1, 15)
    )


def test_each_frame_takes_the_first_layer_that_covers_it():
    drawn, detected = fish([0], covers=(0, 2)), fish(range(6))
    clicked = limit_to_evidence(fish([1, 2], covers=(0, 6)), settled=Coverage.of([(3, 4)]))
    key = reference(
        (ReferenceSource.DRAWN, drawn),
        (ReferenceSource.CLICKS, clicked),
        (ReferenceSource.DETECTOR, detected),
    )
    assert dict(zip(key.positions, key.sources, strict=True)) == {0: 0, 2: 1, 4: 2, 5: 2}
    assert np.allclose(ClipReference.unpack(key.pack()).rows, key.rows)


@pytest.mark.parametrize(
    ("position", "x", "y", "points"),
    [
        (3, 0.5, 0.5, 100),
        (3, 0.55, 0.5, 61),  # one standard deviation
        (3, 0.5, 0.45, 61),
        (3, 0.599, 0.5, 14),
        (3, 0.61, 0.5, 0),
        (5, 0.5, 0.5, 90),  # late
        (6, 0.5, 0.5, 0),
        (2, 0.5, 0.5, 0),  # early
    ],
)
def test_points_follow_the_gaussian(position, x, y, points):
    assert find_hit(reference((ReferenceSource.DRAWN, fish([3]))), position, x, y, rate=5)[1] == points


@pytest.mark.parametrize(
    ("earlier", "outcome"),
    [
        ([], ClickOutcome.HIT),
        ([Shot(9.5, 0.52, 0.5, 1)], ClickOutcome.HIT),
        ([Shot(9.9, 0.52, 0.5, 1)], ClickOutcome.REPEAT),
        ([Shot(9.9, 0.2, 0.5, 2)], ClickOutcome.HIT),
        ([Shot(9, 0.5, 0.5, 1)], ClickOutcome.REPEAT),
        ([Shot(5, 0.5, 0.5, 1)], ClickOutcome.HIT),
        ([Shot(1, 0.5, 0.5, 1), Shot(5, 0.5, 0.5, 1)], ClickOutcome.REPEAT),
        ([Shot(9.2 + n / 10, n / 20, 0.1, n + 2) for n in range(5)], ClickOutcome.SPRAY),
        ([Shot(6 + n / 2, n / 20, 0.1, None) for n in range(7)], ClickOutcome.SPRAY),
        ([Shot(n * 1.4, n / 20, 0.1, None) for n in range(7)], ClickOutcome.HIT),  # slow, so aimed
    ],
)
def test_a_click_on_a_fish_is_judged_by_those_before_it(earlier, outcome):
    assert classify_shot(Shot(10, 0.5, 0.5, 1), earlier) == outcome


@pytest.mark.parametrize(
    ("index", "paused_for", "possible"),
    [
        (50, None, True),
        (53, None, False),
        (25, None, True),
        (20, None, False),
        (50, 0.5, True),
        (50, 2, False),
    ],
)
def test_the_clock_bounds_the_frame_on_screen(index, paused_for, possible):
    assert levels.is_click_possible(index, 5, 10, paused_for) == possible


@pytest.mark.parametrize(
    ("all_fish", "confirmed", "false"),
    [(True, None, 1), (False, None, 0), (False, True, 0), (False, False, 1)],
)
def test_s_gt_by_the_text_and_by_equation_1(all_fish, confirmed, false):
    two = Annotation(fish(range(5)).tracks + fish(range(5), (0, 0, 9, 9)).tracks, Coverage.whole(5))
    marks = [PlayerClick(n, 0.5, 0.5) for n in range(3)] + [PlayerClick(4, 0.9, 0.9, confirmed)]
    scores = scoring.play_quality(reference((ReferenceSource.DRAWN, two)), marks, 5, all_fish=all_fish)
    assert scores[QualityMeasure.EQUATION_1] == pytest.approx(0.6)  # two frames of two fish have no hit
    assert scores[QualityMeasure.PAPER] == pytest.approx(0.6 - false / 10)


def test_the_pooled_measure_spares_a_careful_player_and_not_a_lucky_one():
    gold = reference((ReferenceSource.DRAWN, fish(range(100))), count=100)
    careful = scoring.play_quality(
        gold, [PlayerClick(n, 0.5, 0.5) for n in range(0, 100, 5)], 5, all_fish=False
    )
    sprayed = [PlayerClick(n, 0.5 if n % 25 == 0 else 0.1, 0.5) for n in range(100)]
    assert careful[QualityMeasure.PAPER] < 0.25 and careful[QualityMeasure.POOLED] > 0.95
    assert scoring.play_quality(gold, sprayed, 5, all_fish=False)[QualityMeasure.POOLED] < 0.15
    assert scoring.play_quality(reference(), sprayed, 5, all_fish=True) is None


def test_s_u_is_weighted_by_objects():
    assert scoring.overall_quality([(1.0, 30), (0.2, 10)]) == pytest.approx(0.8)
    assert scoring.overall_quality([]) is None


@given(st.integers(1, 3000), st.sampled_from([1, 5, 8, 25, 29.97]), st.integers(0, 500), st.integers(0, 500))
def test_clips_are_short_disjoint_and_gold_in_full_or_not_at_all(frame_count, rate, start, length):
    gold = Coverage.of([(start, start + length)])
    cuts = clips.plan_cuts(frame_count, rate, gold)
    frames = np.concatenate([[-1], *(cut.frames for cut in cuts), [frame_count]])
    assert (np.diff(frames) > 0).all()
    for cut in cuts:
        assert cut.count <= clips.LONGEST_CLIP and len(set(gold.contains(cut.frames))) == 1
        assert rate < 4 or 4 <= rate / cut.step <= 6


@pytest.mark.parametrize(
    ("given", "size"),
    [((1920, 1080, 1), (640, 360)), ((320, 240, 1), (320, 240)), ((1440, 1080, 4 / 3), (640, 360))],
)
def test_pictures_are_small_with_square_pixels(given, size):
    assert clips.picture_size(*given) == size


@given(st.lists(st.integers(5, 125), min_size=1, max_size=5), st.integers(1, 260))
def test_a_deal_fills_its_level_exactly(counts, frame_count):
    clips = [CandidateClip(key, count, 1, 0) for key, count in enumerate(counts)]
    dealt = levels.choose_clips(clips, frame_count, seeded=False, event=False, random=Random(0))
    assert sum(count for _, count in dealt) == frame_count
    assert all(0 < count <= counts[key] for key, count in dealt)


@pytest.mark.parametrize(("seeded", "order"), [(True, [4, 2, 1, 3, 0]), (False, [2, 1, 3, 4, 0])])
def test_an_event_deals_unseen_clips_nearest_to_a_consensus(seeded, order):
    clips = [
        CandidateClip(0, 20, 1, 9, seen=1),
        CandidateClip(1, 20, 1, 0),
        CandidateClip(2, 20, 1, 6),
        CandidateClip(3, 20, 1, 10),
        CandidateClip(4, 20, 1, 0, gold=True),
    ]
    assert [
        key for key, _ in levels.choose_clips(clips, 100, seeded=seeded, event=True, random=Random(0))
    ] == order


def test_part_of_a_clip_is_where_fish_need_eyes():
    assert levels.best_window(np.array([0, 0, 1, 1, 1, 1], bool), np.array([0, 0, 3, 3, 1, 1]), 2) == 4


@pytest.mark.parametrize(
    ("playing", "gap"), [(1, 0), (17, 0), (30, 0.5), (120, 2), (1000, levels.LATE_SECONDS / 2)]
)
def test_only_a_crowd_is_asked_to_space_its_clicks(playing, gap):
    assert levels.click_gap(playing, cost=0.002, cores=0.12) == pytest.approx(gap)
