import inspect

import numpy as np
import pytest

from annotator.core.video import FrameReader, transcode_video
from tests.core.video.clips import decoded, make_clip, number_on, numbered
from tests.core.video.test_pictures import make_interlaced


class Stop(Exception):
    pass


@pytest.fixture(autouse=True)
def checkpoint_at_every_group(monkeypatch):
    monkeypatch.setattr(inspect.getmodule(transcode_video), "CHECKPOINT_SECONDS", 0)


def stop_at(path, folder, frame):
    def on_progress(done, _):
        if done >= frame:
            raise Stop

    with pytest.raises(Stop):
        transcode_video(path, folder, on_progress)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("b-frames.mp4", make_clip),
        ("interlaced.mts", make_interlaced),
        ("clip.flv", lambda path, count: make_clip(path, count, codec="flv")),
        ("bare.h264", make_clip),
    ],
)
def test_a_stopped_transcode_carries_on_where_it_was_with_the_same_result(name, make, tmp_path):
    path = make(tmp_path / name, 100)
    unbroken = transcode_video(path, tmp_path / "unbroken")
    stop_at(path, tmp_path / "work", 36)
    stop_at(path, tmp_path / "work", 72)
    reports = []
    resumed = transcode_video(path, tmp_path / "work", lambda done, _: reports.append(done))
    assert reports == [84, 96]
    assert [number_on(picture) for picture in decoded(resumed.playback)] == list(range(100))
    assert np.array_equal(resumed.index.rows["checksum"], unbroken.index.rows["checksum"])
    assert resumed.index.times == pytest.approx(unbroken.index.times)
    assert resumed.warnings == []
    with FrameReader(path, resumed.index) as reader:
        assert [number_on(picture) for _, picture in reader.frames([99, 72, 36])] == [99, 72, 36]


def test_half_written_work_after_the_checkpoint_is_dropped(tmp_path):
    path = make_clip(tmp_path / "clip.mp4", 60)
    stop_at(path, tmp_path / "work", 24)
    for name in ("stream.h264", "rows.bin"):
        with (tmp_path / "work" / name).open("ab") as file:
            file.write(b"\x00\x00\x01\x65 torn by a kill")
    result = transcode_video(path, tmp_path / "work")
    assert [number_on(picture) for picture in decoded(result.playback)] == list(range(60))


def test_work_on_a_file_that_has_since_changed_is_not_reused(tmp_path):
    path = make_clip(tmp_path / "clip.mp4", 60)
    stop_at(path, tmp_path / "work", 24)
    make_clip(path, [numbered(number) for number in range(200, 250)])
    result = transcode_video(path, tmp_path / "work")
    assert [number_on(picture) for picture in decoded(result.playback)] == list(range(200, 250))


def test_running_again_after_the_last_frame_changes_nothing(tmp_path):
    path = make_clip(tmp_path / "clip.mp4", 48)
    transcode_video(path, tmp_path / "work")
    result = transcode_video(path, tmp_path / "work")
    assert [number_on(picture) for picture in decoded(result.playback)] == list(range(48))
