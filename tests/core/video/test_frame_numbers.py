from fractions import Fraction

import av
import numpy as np
import pytest

from annotator.core.errors import InputError
from annotator.core.video import FrameReader, decoder, write_video
from tests.core.video.clips import decoded, make_clip, mux_silence, number_on, numbered

NTSC = Fraction(30000, 1001)
X265 = {"codec": "libx265", "options": {"x265-params": "log-level=none:keyint=10", "preset": "ultrafast"}}
KINDS = {
    "b-frames.mp4": {"options": {"bf": "3"}},
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1:scenecut=0:b-adapt=0"}},
    "ten-bit-hevc.mp4": X265 | {"pix_fmt": "yuv420p10le"},
    "no-frame-count.flv": {"codec": "flv"},
    "h264.mkv": {},
    "h264.ts": {},
    "no-timestamps.avi": {"options": {"bf": "2"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "full-range.avi": {"codec": "mjpeg", "pix_fmt": "yuvj422p"},
    "uncompressed.avi": {"codec": "rawvideo", "pix_fmt": "bgr24"},
    "bare-stream.h264": {},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}, "muxing": {"packetsize": "128"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"deadline": "realtime"}},
    "wmv2.wmv": {"codec": "wmv2"},
}


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_file_gives_the_same_frame_in_order_at_random_and_in_the_copy(name, tmp_path, ingested):
    result = ingested(make_clip(tmp_path / name, 45, **KINDS[name]), range(45))
    assert result.warnings == []
    assert result.playback_rate == 25
    assert result.index.times == pytest.approx(np.arange(45) / 25)


@pytest.mark.parametrize("name", KINDS)
def test_a_late_frame_is_read_without_decoding_the_whole_file(name, tmp_path, ingested, monkeypatch):
    path = make_clip(tmp_path / name, 120, **KINDS[name])
    index = ingested(path).index
    seen, describe = [], decoder._describe_frame
    monkeypatch.setattr(decoder, "_describe_frame", lambda *args: seen.append(1) or describe(*args))
    with FrameReader(path, index) as reader:
        assert number_on(reader.frame(115)) == 115
    assert len(seen) < 60


@pytest.mark.parametrize("name", ["ntsc.mp4", "milliseconds.mkv"])
def test_frame_100_of_ntsc_footage_is_one_picture_by_playing_stepping_and_seeking(name, tmp_path, ingested):
    result = ingested(make_clip(tmp_path / name, 130, rate=NTSC), range(130))
    assert result.playback_rate == NTSC
    with av.open(result.playback) as copy:
        middle = Fraction(201, 2) / NTSC
        copy.seek(int(middle * av.time_base))
        on_show = [frame for frame in copy.decode(video=0) if frame.time <= middle][-1]
    assert number_on(on_show.to_ndarray(format="rgb24")) == 100


def test_a_change_of_rate_keeps_every_frame_with_its_true_time(tmp_path, ingested):
    times = [n / 30 for n in range(10)] + [1 / 3 + n / 10 for n in range(10)]
    result = ingested(make_clip(tmp_path / "vfr.mp4", 20, rate=30, times=times), range(20))
    assert result.index.times == pytest.approx(times, abs=1e-3)
    assert result.warnings == []


def test_an_mp4_trimmed_in_mid_gop_starts_at_the_cut(tmp_path, ingested):
    whole = make_clip(tmp_path / "whole.mp4", 40, options={"sc_threshold": "0"})
    with av.open(whole) as source_file, av.open(tmp_path / "cut.mp4", "w") as out:
        stream = out.add_stream_from_template(source_file.streams.video[0])
        for packet in [each for each in source_file.demux(video=0) if each.size][10:]:
            shift = round(Fraction(14, 25) / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
            out.mux(packet)
    with av.open(tmp_path / "cut.mp4") as cut:
        assert cut.streams.video[0].frames == 30
    assert ingested(tmp_path / "cut.mp4", range(14, 40)).warnings == []


def test_camera_files_joined_end_to_end_are_numbered_straight_through(tmp_path, ingested):
    part = make_clip(tmp_path / "part.ts", 30).read_bytes()
    other = make_clip(tmp_path / "other.ts", [numbered(n) for n in range(100, 130)]).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part + other + part)
    result = ingested(tmp_path / "joined.ts", [*range(30), *range(100, 130), *range(30)])
    assert result.index.times == pytest.approx(np.arange(90) / 25)


def test_sound_and_data_tracks_are_passed_over(tmp_path, ingested):
    def prepare(out, stream):
        out.add_stream("aac", rate=8000)
        stream.metadata["timecode"] = "01:00:00:00"  # which the muxer stores as a data track

    path = make_clip(
        tmp_path / "gopro.mov",
        prepare=prepare,
        finish=lambda out, _: mux_silence(out, out.streams.audio[0], 3),
    )
    with av.open(path) as container:
        assert [stream.type for stream in container.streams] == ["video", "audio", "data"]
    assert ingested(path, range(30)).warnings == []


def test_a_seek_that_lands_in_the_wrong_place_still_gives_the_right_frame(tmp_path, ingested, monkeypatch):
    path = make_clip(tmp_path / "clip.mp4", 60)
    index = ingested(path).index
    monkeypatch.setattr(decoder.VideoDecoder, "seek", lambda self, *_: self.container.seek(10**9))
    with FrameReader(path, index) as reader:
        assert [number_on(picture) for _, picture in reader.frames([35, 12, 59])] == [35, 12, 59]


def test_a_single_frame_is_a_video(tmp_path, ingested):
    assert ingested(make_clip(tmp_path / "one.mp4", [numbered(7)]), [7]).index.rate == 25


def test_the_copy_has_short_groups_no_b_frames_and_its_index_first(tmp_path, ingested):
    copy = ingested(make_clip(tmp_path / "clip.mp4", 40, options={"g": "7", "bf": "2"})).playback
    with av.open(copy) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        kinds = "".join(" IPB"[frame.pict_type] for frame in container.decode(video=0))
    assert kinds == (("I" + "P" * 11) * 4)[:40]
    assert copy.read_bytes().index(b"moov") < copy.read_bytes().index(b"mdat")


def test_frames_can_be_read_scaled_and_only_within_the_video(tmp_path, ingested):
    path = make_clip(tmp_path / "clip.mp4")
    with FrameReader(path, ingested(path).index, size=(80, 48)) as reader:
        assert reader.frame(21).shape == (48, 80, 3)
        assert number_on(reader.frame(21)) == 21
        for outside in (-1, 30):
            with pytest.raises(InputError, match="frames 0 to 29"):
                reader.frame(outside)


@pytest.mark.parametrize("size", [(160, 96), (65, 49)])
def test_written_video_keeps_its_size_order_and_colour(size, tmp_path):
    pictures = [numbered(number, *size) for number in range(15)]
    for picture in pictures:
        picture[-16:] = (200, 90, 30)
    write_video(tmp_path / "out.mp4", iter(pictures), 12.5)
    back = decoded(tmp_path / "out.mp4")
    assert [number_on(picture) for picture in back] == list(range(15))
    assert back[0].shape == pictures[0].shape
    assert back[0][-4, 20].tolist() == pytest.approx([200, 90, 30], abs=4)


def test_real_clips_with_corrupt_pictures_read_as_plain_decoding_does(samples, ingested):
    for path in (samples / "lifeclef/train/videos").glob("e5ba61*"):
        expected = decoded(path)
        with FrameReader(path, ingested(path).index) as reader:
            assert all(np.array_equal(reader.frame(n), expected[n]) for n in range(len(expected) - 1, 0, -7))
        return
    pytest.fail("the sample clip is missing")
