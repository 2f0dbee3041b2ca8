from dataclasses import replace

import numpy as np
import pytest

from annotator.core.annotation import Annotation, Track
from annotator.core.clicks import CONSOLIDATION_METHODS, ClickPlay, ClickVerdict, consolidate_clicks
from annotator.core.clicks.paths import ClickPath
from annotator.core.clicks.plays import ClickPool
from annotator.core.clicks.tracker import USUAL_LAG, PlayerBeliefs
from annotator.core.demo.annotators import PLAYER_PROFILES, simulate_play
from annotator.core.errors import InputError
from benchmarks.clicks import points_in_boxes

SIZE, FRAMES = (320, 240), np.arange(80)


def fish(x, y, speed=2.0, frames=FRAMES, sides=(30, 20)):
    return Track.of(frames, [(x + speed * (n - frames[0]), y, *sides) for n in frames])


def crowd(tracks, count=12, profile="average", first=0, shown=FRAMES):
    truth = Annotation(tuple(tracks))
    seeds = range(first, first + count)
    return [simulate_play(truth, shown, 5 + n % 8, SIZE, PLAYER_PROFILES[profile], n) for n in seeds]


def score(tracks, plays, method="default"):
    return points_in_boxes(Annotation(tuple(tracks)), consolidate_clicks(plays, SIZE, method).annotation)


def steady(player, point, key=None, every=2, **more):
    frames = FRAMES[2::every]
    return ClickPlay(key or player, player, FRAMES, 6, frames, np.tile(point, (len(frames), 1)) * 1.0, **more)


def test_five_fish_in_a_frame_are_kept_where_the_paper_loses_most():
    shoal = [fish(10 + 90 * (n % 2), 10 + 48 * n) for n in range(5)]
    plays = crowd(shoal, 20)
    assert score(shoal, plays).f1 > 0.9
    assert score(shoal, plays, "paper").recall < 0.4


@pytest.mark.parametrize("sides", [(14, 10), (40, 25), (130, 80)])
def test_one_fish_of_any_size_is_one_track(sides):
    alone = [fish(10, 80, sides=sides)]
    found = consolidate_clicks(crowd(alone, 20), SIZE).annotation
    assert len(found.tracks) == 1
    assert points_in_boxes(Annotation(tuple(alone)), found).f1 > 0.9


def test_a_fast_fish_is_placed_where_it_was_and_not_where_the_late_clicks_fell():
    dart = [fish(0, 100, speed=12, frames=FRAMES[20:44], sides=(24, 16))]
    plays = crowd(dart, 20)
    assert score(dart, plays).f1 > 0.85
    assert score(dart, plays, "dbscan").f1 < 0.5


def test_each_player_gets_their_own_lag():
    def at(moments):
        return np.column_stack([160 + 120 * np.sin(moments / 8), 0 * moments + 100])

    lags, frames = np.array([0.15, 0.25, 0.35]), FRAMES[5::4]
    plays = [ClickPlay(f"{lag}", f"{lag}", FRAMES, 10, frames, at(frames - 10 * lag)) for lag in lags]
    players = PlayerBeliefs(pool := ClickPool.from_plays(plays, SIZE))
    paths = [ClickPath.through(FRAMES, at(FRAMES) / pool.scale)]
    players.update_lags(paths, players.share_clicks(paths))
    assert USUAL_LAG + players.lag_offsets == pytest.approx(lags, abs=0.03)


def test_as_many_spammers_as_players_add_no_fish_and_are_contradicted():
    alone = [fish(10, 30)]
    honest, spam = crowd(alone, 8), crowd(alone, 4, "spammer", 50) + crowd(alone, 4, "drummer", 60)
    clicked = consolidate_clicks(honest + spam, SIZE)
    assert points_in_boxes(Annotation(tuple(alone)), clicked.annotation).f1 > 0.9
    for plays, verdict in ((honest, ClickVerdict.CONFIRMED), (spam, ClickVerdict.CONTRADICTED)):
        assert np.mean(np.concatenate([clicked.verdicts[play.key] for play in plays]) == verdict) > 0.8


def test_playing_again_and_again_neither_makes_a_fish_nor_confirms_a_click():
    again = [steady("keen", (250, 200), key=f"again-{n}") for n in range(10)]
    assert not len(consolidate_clicks(again, SIZE).annotation.coverage)
    clicked = consolidate_clicks([*again, steady("other", (40, 40))], SIZE)
    assert not clicked.annotation.tracks
    assert (clicked.verdicts["again-0"] == ClickVerdict.UNKNOWN).all()


@pytest.mark.parametrize(("stayed", "fish"), [(True, 0), (False, 1)])
def test_twenty_who_saw_nothing_outvote_two_players_only_if_they_were_there(stayed, fish):
    pair = [steady("a", (100, 100)), steady("b", (103, 98))]
    nothing = {"frames": FRAMES[:0], "points": np.empty((0, 2)), "stayed": stayed}
    silent = [replace(steady(f"silent-{n}", (0, 0)), **nothing) for n in range(20)]
    assert len(consolidate_clicks(pair, SIZE).annotation.tracks) == 1
    assert len(consolidate_clicks(pair + silent, SIZE).annotation.tracks) == fish


def test_the_better_player_pulls_the_point_their_way():
    def x(left, right):
        plays = [steady("a", (96, 100), quality=left), steady("b", (104, 100), quality=right)]
        return consolidate_clicks(plays, SIZE).annotation.tracks[0].boxes[:, 0].mean()

    assert x(1, 0.1) < x(None, None) - 0.5 < x(0.1, 1) - 1


def test_a_trail_is_a_second_voice_but_surveys_nothing():
    trail = steady("follower", (100, 100), every=1, trail=True)
    plays = [steady("a", (100, 100)), steady("b", (250, 40))]
    assert not consolidate_clicks(plays, SIZE).annotation.tracks
    (track,) = consolidate_clicks([*plays, trail], SIZE).annotation.tracks
    assert track.boxes[40] == pytest.approx([100, 100, 0, 0], abs=1)
    assert not len(consolidate_clicks([plays[0], trail], SIZE).annotation.coverage)


def test_subsampled_plays_give_every_frame_that_two_players_watched():
    slow = [fish(10, 100, speed=0.5, frames=np.arange(400))]
    plays = crowd(slow, 8, shown=np.arange(100, 300, 5)) + crowd(slow, 1, first=9, shown=np.arange(0, 400, 5))
    found = consolidate_clicks(plays, SIZE).annotation
    (track,) = found.tracks
    assert found.coverage.ranges == ((100, 296),)
    assert len(track) > 175
    assert (np.diff(track.frames) == 1).all()
    assert found.coverage.contains(track.frames).all()


@pytest.mark.parametrize("method", CONSOLIDATION_METHODS)
@pytest.mark.parametrize("seed", range(6))
def test_any_few_plays_get_a_verdict_for_each_click_whatever_their_order(method, seed):
    random = np.random.default_rng(seed)
    shown = [np.arange(random.integers(5), random.integers(40), random.integers(1, 4)) for _ in range(seed)]
    plays = [crowd([fish(50, 50)] * (seed % 2), 1, first=n, shown=each)[0] for n, each in enumerate(shown)]
    one, other = (consolidate_clicks(each, SIZE, method) for each in (plays, plays[::-1]))
    assert {key: len(each) for key, each in one.verdicts.items()} == {p.key: len(p.frames) for p in plays}
    assert [t.boxes.tolist() for t in one.annotation.tracks] == [
        t.boxes.tolist() for t in other.annotation.tracks
    ]


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="choose from default, paper, dbscan"):
        consolidate_clicks([], SIZE, "best")


def test_simulated_players_keep_to_three_clicks_a_second():
    for profile in PLAYER_PROFILES:
        (play,) = crowd([fish(10, 30)], 1, profile)
        assert 10 < len(play.frames) <= 3 * len(FRAMES) / play.rate
