import os
import time
from io import BytesIO

import numpy as np
import pytest
from django.core.cache import cache
from PIL import Image

from annotator.clicks.selectors import load_plays
from annotator.common.rate_limits import LocalRateLimit
from annotator.groundtruth.models import GroundTruth
from games import guests
from games.flash import attempts, results, services
from games.flash.models import Attempt, Click
from games.flash.rules.scoring import QualityMeasure
from tests.core.video.clips import number_on
from tests.games.diving import SIZE, Diver, add_video, clock, fish_at

__all__ = ["add_video", "clock"]


@pytest.fixture
def reef(add_video):
    return add_video(gold=True)


@pytest.fixture
def diver(project, clock, reef):
    return Diver(project, clock)


def test_eight_levels_are_each_opened_by_a_score(diver):
    assert "not open" in diver.post("attempts", diver.session.pk, 400, level=2)["detail"]
    assert not diver.begin().finish()["attempt"]["passed"]
    hard = diver.deal["target"]
    assert diver.state()["level"] == 1 and diver.begin().deal["target"] < hard
    diver.post("end")
    scores = [diver.play(level, every=15)["attempt"]["score"] for level in range(1, 9)]
    diver.play(1, every=40)
    assert diver.state()["completed"] and diver.state()["score"] == sum(scores)


def test_the_pictures_are_the_frames_that_clicks_are_tied_to_and_nothing_else_is_sent(diver):
    numbers = []
    for segment in diver.begin().deal["segments"]:
        assert set(segment) == {"first", "url", "sizes", "width", "height", "generated"}
        pack = BytesIO(diver.client.get(segment["url"]).content)
        numbers += [number_on(np.array(Image.open(BytesIO(pack.read(size))))) for size in segment["sizes"]]
    assert numbers == [diver.frame(index) for index in range(175)]
    assert set(diver.click(3)) == {"number", "index", "x", "y", "outcome", "points"}


def test_a_player_in_mid_level_is_told_to_slow_down_as_a_crowd_arrives(
    project, clock, diver, monkeypatch, settings
):
    def gap(cost):
        monkeypatch.setattr(attempts, "_costs", [cost] * 9)
        cache.clear()
        return diver.post("clicks", clicks=[diver.sent])["click_gap"]

    settings.WEB_WORKERS = 2
    monkeypatch.setattr(os, "cpu_count", lambda: 16)  # more than the two web processes
    diver.begin().click(10)
    assert gap(0.02) == 0
    for number in range(4):
        Diver(project, clock, f"diver-{number}").begin()
    assert [gap(cost) for cost in (0.002, 0.02, 0.04)] == pytest.approx([0, 1, 2])


@pytest.mark.parametrize(("waited", "outcome"), [(0, "timing"), (4, "hit")])
def test_a_wait_inside_the_server_does_not_make_a_click_late(diver, clock, waited, outcome):
    diver.begin().wait_for(10)
    clock.advance(7)
    diver.client.defaults["HTTP_X_REQUEST_START"] = str(time.time() - waited)
    assert diver.click(10, wait=False)["outcome"] == outcome


def test_a_retried_request_is_harmless_and_a_replayed_click_earns_nothing(diver):
    first = diver.begin().click(10)
    assert first["points"] == 100
    again = diver.post("clicks", clicks=[diver.sent] * 2)
    assert (again["photos"], again["score"]) == ([first] * 2, 100)
    assert diver.click(10)["outcome"] == "repeat"
    diver.post("start")
    assert diver.click(100)["points"] == 100
    assert diver.finish() == diver.post("end", shown=175)
    assert (diver.state()["score"], Click.objects.count()) == (200, 3)
    assert diver.post("clicks", clicks=[diver.sent])["score"] == 200
    assert "over" in diver.post("clicks", status=400, clicks=[diver.sent | {"number": 99}])["detail"]


def test_impossible_timing_earns_nothing_and_finishes_nothing(diver, run_jobs, reef):
    assert diver.begin().click(100, wait=False)["outcome"] == "timing"
    diver.wait_for(50)
    assert diver.click(2, wait=False)["outcome"] == "timing"
    ended = diver.post("end", shown=175)["attempt"]
    assert (ended["state"], ended["shown"], ended["score"]) == ("abandoned", 53, 0)
    run_jobs()
    assert [(len(play.shown), len(play.frames)) for play in load_plays(reef)] == [(53, 0)]


def test_a_pause_stops_the_clock_and_a_reload_resumes(diver, clock):
    diver.begin().wait_for(20)
    diver.post("pause", shown=21)
    clock.advance(60)
    assert diver.click(20, wait=False)["outcome"] == "timing"
    assert diver.post("start")["shown"] == 21
    assert diver.click(25)["points"] == 100
    clock.advance(60)
    attempt = diver.state()["attempt"]["id"]
    assert (diver.begin().deal["id"], diver.index, len(diver.deal["photos"])) == (attempt, 26, 2)
    assert diver.click(40)["points"] == 100


def test_playing_frame_by_frame_ends_the_try(diver):
    diver.begin()
    states = [(diver.post("pause")["state"], diver.post("start")["state"]) for _ in range(21)]
    assert states[-2:] == [("paused", "playing"), ("abandoned", "abandoned")]


@pytest.mark.parametrize("wrong", [{"x": 1.5}, {"y": "NaN"}, {"index": 175}, {"index": -1}, {"number": None}])
def test_a_bad_click_is_refused_with_its_batch(diver, wrong):
    good = {"number": 1, "index": 0, "x": 0.5, "y": 0.5}
    diver.begin().post("clicks", status=400, clicks=[good, good | {"number": 2} | wrong])
    assert not Click.objects.exists()


def test_a_batch_of_clicks_takes_no_more_queries_than_one(diver, django_assert_max_num_queries):
    diver.begin().wait_for(20)
    with django_assert_max_num_queries(12):
        diver.post("clicks", clicks=[{"number": n, "index": n, "x": n / 20, "y": 0.9} for n in range(20)])


def test_a_level_that_was_left_becomes_a_play_of_the_frames_shown(diver, clock, run_jobs, reef):
    diver.begin().click(12)
    run_jobs()
    assert not GroundTruth.plays.exists()
    clock.advance(16 * 60)
    run_jobs()
    [play] = load_plays(reef)
    assert (play.shown.tolist(), play.frames.tolist(), play.rate) == (list(range(13)), [12], 5)
    assert play.points[0] == pytest.approx(np.multiply(fish_at(12), SIZE))
    assert diver.state()["score"] == 100 and reef.flash_clips.get().watched[12:14] == [1, 0]


def test_level_1_is_gold_which_gives_the_weight_once(diver, add_video, project, run_jobs, reef):
    other = add_video("other")
    assert "Sharp eye" in diver.play(every=5)["game"]["quality"]["words"]
    assert [each.clip.video for each in diver.segments[:2]] == [reef, other]
    diver.begin().finish()
    run_jobs()
    [measured] = results.player_qualities(project).values()
    assert (measured.plays, measured.objects) == (1, 60)
    assert load_plays(other)[0].quality == measured.by_measure["pooled"] > 0.9
    services.set_measure(project, QualityMeasure.EQUATION_1)
    assert load_plays(other)[0].quality == pytest.approx(0.2)


def test_closing_a_video_takes_effect_at_once(diver, reef):
    diver.begin().click(5)
    services.close_videos([reef])
    assert diver.client.get(diver.deal["segments"][0]["url"]).status_code == 404
    assert Attempt.objects.get().state == diver.post("tick")["state"] == "abandoned"
    assert "no footage" in diver.post("attempts", diver.session.pk, 400, level=1)["detail"]


def test_a_fish_that_the_reference_missed_earns_a_bonus_once_others_confirm_it(
    project, clock, reef, run_jobs
):
    divers = [Diver(project, clock, f"diver-{n}") for n in range(6)]
    for n, each in enumerate(divers):
        each.begin()
        for index in range(2, 58, 4):
            each.click(index)
            unboxed = each.click(index + 2, lambda frame, n=n: (fish_at(frame)[0] + n / 400, 0.75))
            assert (unboxed["outcome"], unboxed["points"]) == ("miss", 0)
        each.post("end")
    first, before = divers[0], divers[0].state()["score"]
    assert first.post("news", first.session.pk)["points"] == 0
    run_jobs()
    clock.advance(600)
    run_jobs()
    news = first.post("news", first.session.pk)
    assert news["photos"] >= 10 and first.state()["score"] == before + news["points"]
    assert first.post("news", first.session.pk)["points"] == 0


def test_clicks_past_the_rate_limit_are_refused_and_not_stored(diver, monkeypatch):
    diver.begin()
    monkeypatch.setattr(guests, "IN_GAME", LocalRateLimit("in game", 1, 60))
    diver.click(5)
    diver.post("clicks", status=429, clicks=[{**diver.sent, "number": 99}])
    assert Click.objects.count() == 1
