import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from annotator.core.errors import InputError
from annotator.core.video import Footage, FrameReader, open_readers
from annotator.core.video.decoder import VideoDecoder
from annotator.core.video.open_readers import PooledFootage, reader_pool
from tests.core.video.clips import make_clip, number_on

FRAMES = 200


@pytest.fixture
def footage(tmp_path):
    path = make_clip(tmp_path / "long.mp4", FRAMES, options={"g": "100", "sc_threshold": "0"})
    yield PooledFootage.of(path)
    reader_pool.close_idle()


@pytest.fixture
def decodes(monkeypatch):
    """A list that grows by one for each frame decoded."""
    decode, frames = VideoDecoder.decode, []

    def counting(self, *args, **kwargs):
        for frame in decode(self, *args, **kwargs):
            frames.append(None)
            yield frame

    monkeypatch.setattr(VideoDecoder, "decode", counting)
    return frames


def shown(footage, number):
    [(_, picture)] = footage.read([number])
    return number_on(picture)


def test_the_frames_next_to_the_last_one_need_no_run_from_the_keyframe(footage, decodes):
    assert [shown(footage, 80), shown(footage, 180)] == [80, 180]
    decodes.clear()
    numbers = [81, 181, 82, 79, 70, 182, 83]  # two people, each at their own place
    assert [shown(footage, number) for number in numbers] == numbers
    assert len(decodes) == 5


def test_a_reader_that_was_left_part_way_is_used_again(footage, decodes):
    frames = footage.read(range(80, 99))
    next(frames)
    frames.close()
    decodes.clear()
    assert (shown(footage, 81), len(decodes)) == (81, 1)


def test_threads_that_jump_about_each_get_their_frame(footage):
    numbers = random.Random(0).choices(range(FRAMES), k=80)
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(lambda number: shown(footage, number), numbers)) == numbers


def test_a_refusal_spoils_no_later_read(footage):
    shown(footage, 50)
    with pytest.raises(InputError, match="no frame 200"):
        shown(footage, FRAMES)
    assert shown(footage, 51) == 51


def test_kept_frames_of_interlaced_footage_are_those_of_a_whole_decode(tmp_path):
    options = {"flags": "+ildct+ilme", "x264-params": "tff=1"}
    footage = Footage.of(make_clip(tmp_path / "fields.ts", 40, options=options))
    expected = dict(footage.read())
    with FrameReader(footage.path, footage.index, kept_frames=6) as reader:
        assert reader.picture.interlaced
        for number in [*range(39, -1, -1), 20, 21, 30]:
            assert np.array_equal(reader.frame(number), expected[number]), number


def test_few_readers_stay_open_and_none_for_long(footage, monkeypatch):
    opened, closed, close = [], [], FrameReader.close
    monkeypatch.setattr(FrameReader, "close", lambda self: (closed.append(self), close(self)))
    for side in range(10, 16):
        with reader_pool.borrow(footage, 0, (side, side)) as reader:
            opened.append(reader)
    assert closed == opened[: -open_readers.MAX_IDLE_READERS]
    monkeypatch.setattr(open_readers, "IDLE_SECONDS", 0)
    with reader_pool.borrow(footage, 0) as reader:
        opened.append(reader)
    deadline = time.monotonic() + 30
    while len(closed) < len(opened) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert set(closed) == set(opened)
