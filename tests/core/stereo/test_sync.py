import numpy as np
import pytest

from annotator.core.clock import FrameClock
from annotator.core.stereo import sound
from annotator.core.stereo.sync import CameraSync, FrameOf, Moment, SyncedFile
from tests.core.stereo.scenes import as_heard, film, reef_sound

RATE = sound.SAMPLE_RATE


def video(id, offset, frames=100, rate=25, **fields):
    return SyncedFile(id, offset, FrameClock.steady(frames, rate), **fields)


def stills(id, numbers):
    return video(id, 0, len(numbers), names=[f"cam{id}_{n:04}.jpg" for n in numbers], is_timed=False)


def point(*numbers):
    return Moment(FrameOf(*numbers[:2]), FrameOf(*numbers[2:]))


CHAPTERS = [video(1, 0), video(2, 4)], [video(8, 50, 60), video(9, 52.4, 120)], [point(1, 10, 8, 0)]
TWICE_AS_FAST = [video(1, 0)], [video(8, 0, 300, 50)], [point(1, 0, 8, 7)]
PAUSED = [video(1, 0), video(2, 9)], [video(8, 0, 900)], [point(1, 0, 8, 0)]
UNDATED = [video(1, 0), video(2, 4, recording=1)], [video(8, 0, 900)], [point(1, 0, 8, 0)]
DRIFTING = [video(1, 0)], [video(8, 0, 200)], [point(1, 0, 8, 5), point(1, 90, 8, 96)]


@pytest.mark.parametrize(
    ("cameras", "left", "right"),
    [
        (CHAPTERS, (1, 9), None),
        (CHAPTERS, (1, 69), (8, 59)),
        (CHAPTERS, (1, 70), (9, 0)),
        (CHAPTERS, (2, 0), (9, 30)),
        (CHAPTERS, (2, 90), None),
        (TWICE_AS_FAST, (1, 20), (8, 47)),
        (PAUSED, (2, 0), None),
        (UNDATED, (2, 0), None),
        (DRIFTING, (1, 40), (8, 45)),
        (DRIFTING, (1, 50), (8, 56)),
        (([video(1, 0)], [video(8, 0)], []), (1, 0), None),
        (([stills(1, [2, 4, 9])], [stills(8, [2, 9])], []), (1, 2), (8, 1)),
        (([stills(1, [2, 4, 9])], [stills(8, [2, 9])], []), (1, 1), None),
        (([stills(1, [1, 2, 3, 4])], [stills(8, [2, 3, 4, 5])], []), (1, 1), None),
        (([stills(1, [1, 2, 4])], [stills(8, [71, 73, 74])], [point(1, 0, 8, 0)]), (1, 2), (8, 2)),
    ],
)
def test_which_right_frame_goes_with_a_left_one(cameras, left, right):
    sync = CameraSync(*cameras)
    moment = sync.moment(*left)
    assert (moment and moment.right) == right
    if right:
        assert sync.reversed().moment(*right).right == left


def test_a_frame_of_a_slower_camera_says_how_far_off_it_is():
    moment = CameraSync([video(1, 0, rate=30)], [video(8, 0)], [point(1, 0, 8, 0)]).moment(1, 2)
    assert moment == (FrameOf(1, 2), FrameOf(8, 2), pytest.approx(2 / 25 - 2 / 30))


def test_runs_tell_a_player_where_the_other_camera_changes_file():
    assert CameraSync(*CHAPTERS).runs(1) == [(10, 70, 8, -0.4), (70, 100, 9, -2.8)]


def loudness(samples, seed):
    return sound.loudness_changes(sound.step_energies(as_heard(samples, seed)))


def knocks(*seconds):
    samples = np.zeros(30 * RATE)
    for second in seconds:
        samples[int(second * RATE) :][:800] = np.random.default_rng(0).normal(size=800)
    return samples


@pytest.mark.parametrize(
    ("left", "right", "ahead"),
    [
        (reef_sound(40)[7 * RATE :], reef_sound(40), 7),
        (reef_sound(40), reef_sound(40)[25 * RATE :], -25),
        (knocks(5, 6, 7.5), knocks(8, 9, 10.5), 3),
        (reef_sound(40), reef_sound(40, seed=1), None),
        (knocks(5), knocks(20), None),
        (knocks(*range(2, 28)), knocks(*np.arange(2.5, 28)), None),
        (knocks(), knocks(), None),
    ],
    ids=["later", "earlier", "claps", "another dive", "one knock each", "a regular beat", "hiss"],
)
def test_sound_gives_the_offset_only_when_it_is_sure(left, right, ahead):
    match = sound.match_piece(loudness(left, 1), 0, loudness(right, 2))
    assert (match and match.right - match.left) == (ahead and pytest.approx(ahead, abs=0.005))


def test_sound_that_starts_after_the_picture_is_timed_from_the_picture(tmp_path):
    heard = as_heard(reef_sound(8), 1)
    left = sound.read_loudness(film(tmp_path / "left.mp4", heard))
    right = sound.read_loudness(film(tmp_path / "right.mp4", heard, sound_starts=0.5))
    match = sound.match_piece(left, 0, right)
    assert match.right - match.left == pytest.approx(0.5, abs=0.005)
