import numpy as np
import pytest

from annotator.core.video import FrameReader, probe_video
from annotator.core.video.scan import check_video, feed_consumers
from annotator.core.video.tables import index_from_tables
from tests.core.video.clips import Collector, make_clip, number_on, numbered
from tests.core.video.test_pictures import make_interlaced


class Stop(Exception):
    pass


def stop_at(path, folder, frame, **options):
    def on_progress(done, _):
        if done >= frame:
            raise Stop

    with pytest.raises(Stop):
        check_video(path, folder, on_progress, **options)


def numbers_read(path, index):
    with FrameReader(path, index) as reader:
        return [number_on(picture) for _, picture in reader.frames()]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("b-frames.mp4", make_clip),
        ("interlaced.mts", make_interlaced),
        ("clip.flv", lambda path, count: make_clip(path, count, codec="flv")),
        ("bare.h264", make_clip),
    ],
)
def test_a_stopped_check_carries_on_where_it_was_with_the_same_result(name, make, tmp_path):
    path = make(tmp_path / name, 100)
    unbroken = check_video(path, tmp_path / "unbroken")
    stop_at(path, tmp_path / "work", 36)
    stop_at(path, tmp_path / "work", 72)
    reports = []
    resumed = check_video(path, tmp_path / "work", lambda done, _: reports.append(done))
    assert reports == list(range(72, 101))
    assert np.array_equal(resumed.index.rows["checksum"], unbroken.index.rows["checksum"])
    assert resumed.index.times == pytest.approx(unbroken.index.times)
    assert resumed.warnings == []
    with FrameReader(path, resumed.index) as reader:
        assert [number_on(picture) for _, picture in reader.frames([99, 72, 36])] == [99, 72, 36]


@pytest.mark.parametrize(("name", "make"), [("b-frames.mp4", make_clip), ("interlaced.mts", make_interlaced)])
def test_each_consumer_carries_on_from_its_own_frame(name, make, tmp_path):
    path = make(tmp_path / name, 100)
    unchecked = index_from_tables(path, probe_video(path))
    stop_at(path, tmp_path / "work", 50, unchecked=unchecked)
    behind, ahead, later = Collector(24), Collector(81), Collector(63)
    result = check_video(path, tmp_path / "work", unchecked=unchecked, consumers=[behind, ahead])
    feed_consumers(path, result.index, [later])
    assert result.renumbering is None
    with FrameReader(path, result.index) as reader:
        for each in (behind, ahead, later):
            assert each.numbers == list(range(each.start, 100))
            first = reader.decoded(each.start)
            assert np.array_equal(each.pictures[each.start].to_ndarray(), first.to_ndarray())


def test_half_written_work_after_the_checkpoint_is_dropped(tmp_path):
    path = make_clip(tmp_path / "clip.mp4", 60)
    stop_at(path, tmp_path / "work", 24)
    with (tmp_path / "work" / "rows.bin").open("ab") as file:
        file.write(b"a row and a half, torn by a kill")
    assert numbers_read(path, check_video(path, tmp_path / "work").index) == list(range(60))


def test_work_on_a_file_that_has_since_changed_is_not_reused(tmp_path):
    path = make_clip(tmp_path / "clip.mp4", 60)
    stop_at(path, tmp_path / "work", 55)
    make_clip(path, [numbered(number) for number in range(200, 250)])
    assert numbers_read(path, check_video(path, tmp_path / "work").index) == list(range(200, 250))


def test_running_again_after_the_last_frame_changes_nothing(tmp_path):
    path = make_clip(tmp_path / "clip.mp4", 48)
    stop_at(path, tmp_path / "work", 48)
    assert numbers_read(path, check_video(path, tmp_path / "work").index) == list(range(48))
