import random

import av
import numpy as np
import pytest

from annotator.core.video import FrameIndex, FrameReader, transcode_video
from tests.core.video.clips import decoded, number_on


@pytest.fixture
def ingested(tmp_path):
    """Transcode a clip, and check that every way of reaching a frame shows the numbers expected."""

    def run(path, numbers=None):
        result = transcode_video(path, tmp_path / f"work-{path.name}")
        index = FrameIndex.unpack(result.index.pack())
        with FrameReader(path, index) as reader:
            in_order = dict(reader.frames())
            for number in random.Random(0).sample(range(len(index)), min(len(index), 40)):
                assert np.array_equal(reader.frame(number), in_order[number]), number
        with av.open(result.playback) as copy:
            shown_at = [frame.pts * frame.time_base for frame in copy.decode(video=0)]
        assert shown_at == [number / result.playback_rate for number in range(len(index))]
        if numbers is not None:
            assert [number_on(picture) for picture in in_order.values()] == list(numbers)
            assert [number_on(picture) for picture in decoded(result.playback)] == list(numbers)
        return result

    return run
