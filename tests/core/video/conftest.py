import random
from types import SimpleNamespace

import av
import numpy as np
import pytest

from annotator.core.video import FrameIndex, FrameReader, VideoFootage, playback, probe_video
from annotator.core.video.scan import check_video, feed_consumers
from annotator.core.video.tables import index_from_tables
from tests.core.video.clips import Collector, decoded, number_on


def read_every_way(path, index):
    with FrameReader(path, index) as reader:
        in_order = [picture for _, picture in reader.frames()]
        for number in random.Random(0).sample(range(len(index)), min(len(index), 40)):
            assert np.array_equal(reader.frame(number), in_order[number]), number
    return in_order


def make_copy(path, probe, index, folder):
    feed_consumers(path, index, [fed := Collector()])
    raw, copy, rate = folder / "copy.h264", folder / "copy.mp4", playback.playback_rate(index.rate)
    raw.write_bytes(b"".join(playback.encode_h264(fed.pictures.items(), probe.picture, rate)))
    playback.wrap_in_mp4(raw, copy, rate)
    with av.open(copy) as container:
        shown_at = [frame.pts * frame.time_base for frame in container.decode(video=0)]
    assert shown_at == [number / rate for number in range(len(index))]
    return copy, rate


@pytest.fixture
def ingested(tmp_path):
    """Index and copy a clip, and check that every way of reaching a frame shows the numbers expected."""

    def run(path, numbers=None):
        folder = tmp_path / f"work-{path.name}"
        result, probe = check_video(path, folder), probe_video(path)
        index = FrameIndex.unpack(result.index.pack())
        in_order = read_every_way(path, index)
        copy, rate = make_copy(path, probe, index, folder)
        unchecked = index_from_tables(path, probe)
        if numbers is not None:
            assert [number_on(picture) for picture in in_order] == list(numbers)
            assert [number_on(picture) for picture in decoded(copy)] == list(numbers)
            if unchecked:
                assert np.array_equal(read_every_way(path, FrameIndex.unpack(unchecked.pack())), in_order)
                assert np.array_equal(unchecked.rows["timestamp"], index.rows["timestamp"])
        return SimpleNamespace(
            picture=probe.picture,
            index=index,
            unchecked=unchecked,
            warnings=result.warnings,
            playback=copy,
            playback_rate=rate,
            thumbnail=VideoFootage(path, index, probe.picture.size).thumbnail(probe.picture.pixel_aspect),
        )

    return run
