import json

import numpy as np
import pytest

from annotator.core.clock import MAX_RUNS, ROUNDING_SECONDS, FrameClock
from annotator.core.formats.annotation_rate import FrameNumbering, once_per_picture
from annotator.core.timestamps import mend_timestamps, player_delay

NTSC = 30000 / 1001


def clock_of(times):
    times = np.asarray(times, float)
    return FrameClock.from_times(times, (len(times) - 1) / times[-1])


DROPPED = clock_of(np.r_[0:30, 90:120] / 30)


def uneven_times(seed):
    """Stretches at several rates, with dropped frames, rounded to milliseconds."""
    rng = np.random.default_rng(seed)
    steps = np.repeat(1 / rng.choice([10, NTSC, 60], 4), rng.integers(1, 200, 4))
    steps *= rng.choice([1, 2, 50], len(steps), p=[0.97, 0.02, 0.01])
    return np.r_[0, steps.cumsum()].round(3)


def test_the_frame_before_dropped_ones_lasts_until_the_next():
    assert DROPPED.seconds(np.array([0, 29, 30, 60])) == pytest.approx([0, 29 / 30, 3, 4])
    assert (DROPPED.duration, DROPPED.usual_rate) == pytest.approx((4, 30))
    assert DROPPED.seconds_in([(0, 15), (29, 32)]) == pytest.approx(2.6)
    assert DROPPED.seconds_in([]) == 0
    assert [DROPPED.frame_at(seconds) for seconds in (-1, 0.99, 2.99, 3, 5)] == [-30, 29, 29, 30, 90]
    assert DROPPED.frame_after(15, 2.6) == 33


@pytest.mark.parametrize(
    ("seconds", "frame"), [(-2, 0), (0.967, 29), (0.99, 30), (1.5, 30), (3.01, 30), (4, 60)]
)
def test_a_period_is_cut_at_the_first_frame_that_does_not_begin_before_it(seconds, frame):
    assert DROPPED.first_frame_from(seconds) == frame


def test_rounded_timestamps_of_steady_footage_make_a_steady_clock():
    times = (np.arange(100_000) / NTSC).round(3)
    assert FrameClock.from_times(times, NTSC) == FrameClock.steady(100_000, NTSC)


@pytest.mark.parametrize("seed", range(20))
def test_a_clock_keeps_every_time_through_storage_and_finds_every_frame(seed):
    times = uneven_times(seed)
    clock, frames = (
        FrameClock.from_json(json.loads(json.dumps(clock_of(times).to_json()))),
        np.arange(len(times)),
    )
    assert clock == clock_of(times) and len(clock.runs) < 80
    assert np.abs(clock.seconds(frames) - times).max() <= ROUNDING_SECONDS
    assert (clock.frame_at(clock.seconds(frames)) == frames).all()
    assert clock.sped_up(0.2).seconds(frames) == pytest.approx(5 * clock.seconds(frames))


def test_an_hour_that_jitters_all_the_way_stays_small_and_within_a_frame():
    times = np.arange(108_000) / 30 + np.r_[0, np.random.default_rng(0).uniform(-0.01, 0.01, 107_999)]
    clock = clock_of(times)
    assert len(clock.runs) <= MAX_RUNS
    assert np.abs(clock.seconds(np.arange(len(times))) - times).max() < 1 / 30


STEADY = np.arange(20) / 10


@pytest.mark.parametrize(
    ("stamps", "times", "jumps"),
    [
        ([7.0], [0], []),
        (STEADY + 100, STEADY, []),
        (np.r_[STEADY[:10], STEADY[10:] + 3600], STEADY, [(10, 3600)]),
        (np.r_[STEADY[:10], STEADY[:10]], STEADY, [(10, -1)]),
        (np.r_[STEADY[:19], 3601.9], STEADY, [(19, 3600)]),
        (np.r_[STEADY[:10], 6, STEADY[11:]], STEADY, []),
        (np.r_[STEADY[:10], np.nan, STEADY[11:]], STEADY, []),
        (np.r_[STEADY[:10], STEADY[10:] + 5], None, []),
        (STEADY * 600, None, []),
        (np.r_[STEADY[:10] * 600, STEADY[10:] * 600 + 40_000], None, []),
        (np.r_[STEADY, 1.9 + np.arange(1, 11) * 30], None, []),
    ],
    ids=[
        *("one frame", "a late start", "a jump ahead", "a jump back", "a jump at the end", "one wrong stamp"),
        *("one missing", "dropped frames", "time-lapse", "time-lapse with a night", "video, then time-lapse"),
    ],
)
def test_jumps_are_left_out_and_real_gaps_are_kept(stamps, times, jumps):
    found, leaps = mend_timestamps(np.array(stamps, float), 25)
    assert found == pytest.approx(stamps if times is None else times)
    assert [(frame, round(seconds, 3)) for frame, seconds in leaps] == jumps


@pytest.mark.parametrize(
    ("stamp", "name", "delay"),
    [(0.5, "a.MP4", 0.5), (1.4, "a.mts", 0), (-1, "a.mp4", 0), (np.nan, "a.mp4", 0)],
)
def test_only_containers_that_browsers_play_start_late(stamp, name, delay):
    assert player_delay(stamp, name) == delay


@pytest.mark.parametrize("seed", range(20))
def test_numbers_for_dive_tell_the_time_and_lead_back_to_their_frames(seed):
    clock = clock_of(times := uneven_times(seed))
    numbering = FrameNumbering(clock)
    numbers = np.array([numbering.number(frame) for frame in range(len(times))])
    assert numbering.frames(numbers, numbering.rate).tolist() == list(range(len(times)))
    assert np.abs(numbers - times * numbering.rate).max() < 1.7


def test_numbers_at_a_slower_rate_show_the_frame_before_a_gap_throughout_it():
    numbering = FrameNumbering(DROPPED)
    assert numbering.frames(np.array([1, 5, 14, 15, 16]), 5).tolist() == [6, 29, 29, 30, 36]
    assert set(numbering.frames_shown(5, 59)) == {0, 6, 12, 18, 24, 29, 30, 36, 42, 48, 54}


def test_of_numbers_that_show_one_picture_the_fullest_is_kept():
    numbers, frames = np.array([4, 5, 5, 6, 9]), np.array([1, 1, 1, 1, 2])
    assert once_per_picture(numbers, frames).tolist() == [False, True, True, False, True]
