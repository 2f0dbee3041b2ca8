"""Indexing from the container. The `ingested` fixture compares such an index with a full decode's."""

import random
from fractions import Fraction

import av
import numpy as np
import pytest

from annotator.core.video import FrameReader, decoder, probe_video, tables
from annotator.core.video.scan import check_video
from annotator.core.video.tables import index_from_tables
from tests.core.video.clips import Collector, decoded, make_clip, number_on, spoil_frames
from tests.core.video.test_bad_files import cut
from tests.core.video.test_frame_numbers import KINDS, NTSC

UNEVEN = np.cumsum(random.Random(0).choices([1 / 30, 1 / 15, 1 / 10], k=90)).round(3).tolist()
OPEN_GOP = KINDS["open-gop.mp4"]
SAMPLE_TABLES = {
    "b-frames.mp4": KINDS["b-frames.mp4"],
    "no-b-frames.mp4": {"options": {"bf": "0"}},
    "open-gop.mp4": OPEN_GOP,
    "ten-bit-hevc.mp4": KINDS["ten-bit-hevc.mp4"],
    "ntsc.mov": {"rate": NTSC},
    "uneven-and-late.mp4": {"rate": 30, "times": UNEVEN},
    "negative-offsets.mp4": {"muxing": {"movflags": "negative_cts_offsets"}},
    "no-edit-list.mp4": {"muxing": {"use_editlist": "0"}},
    "sound-first.mp4": {"sound_first": True},
    "prores.mov": {"codec": "prores", "pix_fmt": "yuv422p10le"},
}
PACKETS = {
    "fragments.mp4": {"muxing": {"movflags": "frag_keyframe"}},
    "h264.mkv": {"rate": NTSC},
    "h264.ts": {},
}


def unchecked_index(path):
    return index_from_tables(path, probe_video(path))


@pytest.mark.parametrize("name", SAMPLE_TABLES | PACKETS)
def test_the_tables_give_the_frames_and_times_of_a_full_decode(name, tmp_path, ingested):
    result = ingested(make_clip(tmp_path / name, 90, **(SAMPLE_TABLES | PACKETS)[name]), range(90))
    assert result.index.checked
    assert not result.unchecked.checked
    assert np.array_equal(result.unchecked.keyframes, result.index.keyframes)


@pytest.mark.skipif(not hasattr(av.stream.Stream, "index_entries"), reason="this PyAV reads every packet")
@pytest.mark.parametrize("name", SAMPLE_TABLES)
def test_an_mp4_is_indexed_and_entered_without_reading_it_all(name, tmp_path, monkeypatch):
    path = make_clip(tmp_path / name, 90, **SAMPLE_TABLES[name])
    seen, describe = [], decoder._describe_frame
    monkeypatch.setattr(decoder, "_describe_frame", lambda *args: seen.append(1) or describe(*args))
    monkeypatch.delattr(tables, "_packets_by_reading")
    with FrameReader(path, unchecked_index(path)) as reader:
        assert number_on(reader.frame(85)) == 85
    assert len(seen) < 70


def copy_packets(source, target, first, shift):
    """A stream copy from the packet `first` on. The frames before frame `shift` get times below zero."""
    with av.open(source) as whole, av.open(target, "w") as out:
        stream = out.add_stream_from_template(whole.streams.video[0])
        packets = [each for each in whole.demux(video=0) if each.size]
        first = next(n for n, each in enumerate(packets) if n >= first and each.is_keyframe)
        for packet in packets[first:]:
            ticks = round(Fraction(shift, 25) / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - ticks, packet.dts - ticks, stream
            out.mux(packet)
    return target


@pytest.mark.parametrize("shift", [0, 20, 24])
@pytest.mark.parametrize("kind", ["b-frames.mp4", "open-gop.mp4", "ten-bit-hevc.mp4"])
def test_a_trimmed_file_starts_at_the_first_frame_that_decodes(kind, shift, tmp_path, ingested):
    path = copy_packets(make_clip(tmp_path / kind, 70, **KINDS[kind]), tmp_path / "cut.mp4", 15, shift)
    expected = [number_on(picture) for picture in decoded(path)]
    assert expected[0] >= 15
    assert ingested(path, expected).unchecked


def test_an_edit_list_that_ends_early_hides_the_rest(tmp_path, ingested):
    path = make_clip(tmp_path / "clip.mp4", 70)
    data = bytearray(path.read_bytes())
    duration = data.rindex(b"elst") + 12
    data[duration : duration + 4] = (45 * 1000 // 25).to_bytes(4)
    path.write_bytes(data)
    assert ingested(path, range(45)).unchecked


def joined(path):
    path.write_bytes(make_clip(path, 60).read_bytes() * 2)
    return path


def all_called_keyframes(path):
    path.write_bytes(make_clip(path, 60, options={"g": "100"}).read_bytes().replace(b"stss", b"free"))
    return path


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("no-times.avi", make_clip),
        ("other-codec.mp4", lambda path: make_clip(path, codec="mpeg4")),
        ("truncated.mp4", lambda path: cut(make_clip(path, 90, muxing={"movflags": "+faststart"}), 0.7)),
        ("end-never-written.mp4", lambda path: spoil_frames(make_clip(path, 90), range(70, 90))),
        ("bad-start.mp4", lambda path: spoil_frames(make_clip(path, 90), [1])),
        ("clock-starts-again.ts", joined),
    ],
)
def test_a_doubtful_file_is_left_to_be_decoded(name, make, tmp_path):
    assert unchecked_index(make(tmp_path / name)) is None


def test_false_keyframes_in_the_tables_spoil_no_picture(tmp_path, ingested):
    ingested(all_called_keyframes(tmp_path / "clip.mp4"), range(60))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["no-b-frames.mp4", "b-frames.mp4", "open-gop.mp4", "ten-bit-hevc.mp4"])
def test_after_hidden_damage_each_old_number_leads_to_the_picture_that_it_showed(kind, seed, tmp_path):
    chance = random.Random(seed)
    path = make_clip(tmp_path / kind, 120, **SAMPLE_TABLES[kind])
    unchecked = unchecked_index(path)
    spoil_frames(path, chance.sample(range(12, 45), 3) + chance.sample(range(80, 100), 2))
    with FrameReader(path, unchecked) as reader:
        shown = [picture for _, picture in reader.frames()]
        # Far from the damage, a seek shows the same.
        assert [number_on(picture) for _, picture in reader.frames([118, 72, 3])] == [118, 72, 3]

    result = check_video(path, tmp_path / "work", unchecked=unchecked, consumers=[fed := Collector()])
    assert np.array_equal(
        result.index.rows["checksum"], check_video(path, tmp_path / "b").index.rows["checksum"]
    )
    assert len(result.index) <= 115
    assert "cannot be decoded" in result.warnings[-1]
    with FrameReader(path, result.index) as reader:
        for old, picture in enumerate(shown):
            assert np.array_equal(reader.frame(result.renumbering.frame(old)), picture), old
    assert len(fed.pictures) == np.argmax(result.renumbering.numbers != np.arange(120))
