from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.annotation import Annotation, Track
from annotator.core.coverage import Coverage
from games.flash.rules import clock, cutting, dealing, levels, quality
from games.flash.rules.dealing import Candidate
from games.flash.rules.quality import Mark, Measure
from games.flash.rules.reference import Reference, Source, where_it_speaks
from games.flash.rules.scoring import Outcome, Shot, aim, judge


def fish(frames, box=(40, 40, 20, 20), covers=(0, 100)):
    return Annotation((Track.of(frames, [box] * len(frames)),), Coverage.of([covers]))


def reference(*layers, count=10):
    return Reference.from_layers(layers, np.arange(count), (100, 100))


def test_levels_follow_the_paper():
    assert [(each.rate, each.seconds) for each in map(levels.level, (1, 2, 8))] == [
        (5, 35),
        (6, 33),
        (12, 21),
    ]


def test_a_target_follows_the_time_with_fish_and_eases_after_failures():
    assert levels.target(1, 0) == 0 < levels.target(1, 0.2) < levels.target(1, 30) < levels.target(8, 30)
    assert levels.target(1, 30) > levels.target(1, 30, 1) > levels.target(1, 30, 9) == levels.target(1, 15)


def test_each_frame_takes_the_first_layer_that_covers_it():
    drawn, detected = fish([0], covers=(0, 2)), fish(range(6))
    clicked = where_it_speaks(fish([1, 2], covers=(0, 6)), settled=Coverage.of([(3, 4)]))
    key = reference((Source.DRAWN, drawn), (Source.CLICKS, clicked), (Source.DETECTOR, detected))
    assert dict(zip(key.positions, key.sources, strict=True)) == {0: 0, 2: 1, 4: 2, 5: 2}
    assert np.allclose(Reference.unpack(key.pack()).rows, key.rows)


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
    assert aim(reference((Source.DRAWN, fish([3]))), position, x, y, rate=5)[1] == points


@pytest.mark.parametrize(
    ("earlier", "outcome"),
    [
        ([], Outcome.HIT),
        ([Shot(9.5, 0.52, 0.5, 1)], Outcome.HIT),
        ([Shot(9.9, 0.52, 0.5, 1)], Outcome.REPEAT),
        ([Shot(9.9, 0.2, 0.5, 2)], Outcome.HIT),
        ([Shot(9, 0.5, 0.5, 1)], Outcome.REPEAT),
        ([Shot(5, 0.5, 0.5, 1)], Outcome.HIT),
        ([Shot(1, 0.5, 0.5, 1), Shot(5, 0.5, 0.5, 1)], Outcome.REPEAT),
        ([Shot(9.2 + n / 10, n / 20, 0.1, n + 2) for n in range(5)], Outcome.SPRAY),
        ([Shot(6 + n / 2, n / 20, 0.1, None) for n in range(7)], Outcome.SPRAY),
        ([Shot(n * 1.4, n / 20, 0.1, None) for n in range(7)], Outcome.HIT),  # slow, so aimed
    ],
)
def test_a_click_on_a_fish_is_judged_by_those_before_it(earlier, outcome):
    assert judge(Shot(10, 0.5, 0.5, 1), earlier) == outcome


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
    assert clock.is_possible(index, 5, 10, paused_for) == possible


@pytest.mark.parametrize(
    ("all_fish", "confirmed", "false"),
    [(True, None, 1), (False, None, 0), (False, True, 0), (False, False, 1)],
)
def test_s_gt_by_the_text_and_by_equation_1(all_fish, confirmed, false):
    two = Annotation(fish(range(5)).tracks + fish(range(5), (0, 0, 9, 9)).tracks, Coverage.whole(5))
    marks = [Mark(n, 0.5, 0.5) for n in range(3)] + [Mark(4, 0.9, 0.9, confirmed)]
    scores = quality.measure(reference((Source.DRAWN, two)), marks, 5, all_fish=all_fish)
    assert scores[Measure.EQUATION_1] == pytest.approx(0.6)  # two frames of two fish have no hit
    assert scores[Measure.PAPER] == pytest.approx(0.6 - false / 10)


def test_the_pooled_measure_spares_a_careful_player_and_not_a_lucky_one():
    gold = reference((Source.DRAWN, fish(range(100))), count=100)
    careful = quality.measure(gold, [Mark(n, 0.5, 0.5) for n in range(0, 100, 5)], 5, all_fish=False)
    sprayed = [Mark(n, 0.5 if n % 25 == 0 else 0.1, 0.5) for n in range(100)]
    assert careful[Measure.PAPER] < 0.25 and careful[Measure.POOLED] > 0.95
    assert quality.measure(gold, sprayed, 5, all_fish=False)[Measure.POOLED] < 0.15
    assert quality.measure(reference(), sprayed, 5, all_fish=True) is None


def test_s_u_is_weighted_by_objects():
    assert quality.overall([(1.0, 30), (0.2, 10)]) == pytest.approx(0.8)
    assert quality.overall([]) is None


@given(st.integers(1, 3000), st.sampled_from([1, 5, 8, 25, 29.97]), st.integers(0, 500), st.integers(0, 500))
def test_clips_are_short_disjoint_and_gold_in_full_or_not_at_all(frame_count, rate, start, length):
    gold = Coverage.of([(start, start + length)])
    cuts = cutting.cuts(frame_count, rate, gold)
    frames = np.concatenate([[-1], *(cut.frames for cut in cuts), [frame_count]])
    assert (np.diff(frames) > 0).all()
    for cut in cuts:
        assert cut.count <= cutting.LONGEST and len(set(gold.contains(cut.frames))) == 1
        assert rate < 4 or 4 <= rate / cut.step <= 6


@pytest.mark.parametrize(
    ("given", "size"),
    [((1920, 1080, 1), (640, 360)), ((320, 240, 1), (320, 240)), ((1440, 1080, 4 / 3), (640, 360))],
)
def test_pictures_are_small_with_square_pixels(given, size):
    assert cutting.picture_size(*given) == size


@given(st.lists(st.integers(5, 125), min_size=1, max_size=5), st.integers(1, 260))
def test_a_deal_fills_its_level_exactly(counts, frame_count):
    clips = [Candidate(key, count, 1, 0) for key, count in enumerate(counts)]
    dealt = dealing.deal(clips, frame_count, seeded=False, event=False, random=Random(0))
    assert sum(count for _, count in dealt) == frame_count
    assert all(0 < count <= counts[key] for key, count in dealt)


@pytest.mark.parametrize(("seeded", "order"), [(True, [4, 2, 1, 3, 0]), (False, [2, 1, 3, 4, 0])])
def test_an_event_deals_unseen_clips_nearest_to_a_consensus(seeded, order):
    clips = [
        Candidate(0, 20, 1, 9, seen=1),
        Candidate(1, 20, 1, 0),
        Candidate(2, 20, 1, 6),
        Candidate(3, 20, 1, 10),
        Candidate(4, 20, 1, 0, gold=True),
    ]
    assert [key for key, _ in dealing.deal(clips, 100, seeded=seeded, event=True, random=Random(0))] == order


def test_part_of_a_clip_is_where_fish_need_eyes():
    assert dealing.best_window(np.array([0, 0, 1, 1, 1, 1], bool), np.array([0, 0, 3, 3, 1, 1]), 2) == 4


@pytest.mark.parametrize(("playing", "gap"), [(1, 0), (17, 0), (30, 0.5), (120, 2), (1000, clock.LATE / 2)])
def test_only_a_crowd_is_asked_to_space_its_clicks(playing, gap):
    assert clock.click_gap(playing, cost=0.002, cores=0.12) == pytest.approx(gap)
