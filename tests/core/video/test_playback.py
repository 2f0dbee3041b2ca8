"""Which originals are played as they are, and the copy of the others, made in pieces."""

import random
from fractions import Fraction
from io import BytesIO

import av
import numpy as np
import pytest

from annotator.core.video import Footage, FrameIndex, FrameReader
from annotator.core.video.index import FrameFlag
from annotator.core.video.pieces import PIECE_FRAMES, Pieces, PieceWriter, without_header
from annotator.core.video.playback import browsers_play_exactly
from tests.core.video.clips import make_clip, make_hd_clip, number_on, numbered

NTSC = Fraction(30000, 1001)


def tagged(**values):
    def prepare(_, stream):
        for name, value in values.items():
            setattr(stream.codec_context, name, value)

    return {"prepare": prepare}


def trimmed(path):
    """Cut by stream copy in the middle of a group of pictures, which an edit list then hides."""
    whole = make_hd_clip(path.with_name("whole.mp4"), 14)
    with av.open(whole) as source, av.open(path, "w") as out:
        stream = out.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size:
                shift = 3 * packet.duration
                packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
                out.mux(packet)
    return path


ORIGINALS = {
    "B-frames": (True, "a.mp4", {"options": {"bf": "2"}}),
    "29.97 in QuickTime": (True, "a.mov", {"rate": NTSC}),
    "full range, as a GoPro's": (True, "a.mp4", {"pix_fmt": "yuvj420p"} | tagged(colorspace=1)),
    "small": (False, "a.mp4", {"size": (640, 360)}),
    "Matroska": (False, "a.mkv", {}),
    "MPEG-4 part 2": (False, "a.mp4", {"codec": "mpeg4"}),
    "10-bit": (False, "a.mp4", {"pix_fmt": "yuv420p10le"}),
    "4:2:2": (False, "a.mp4", {"pix_fmt": "yuv422p"}),
    "BT.601": (False, "a.mp4", tagged(colorspace=6)),
    "HLG": (False, "a.mp4", tagged(color_trc=18)),
    "wide pixels": (False, "a.mp4", tagged(sample_aspect_ratio=Fraction(4, 3))),
    "interlaced": (False, "a.mp4", {"options": {"x264-params": "tff=1"}}),
    "a dropped frame": (False, "a.mp4", {"times": [n / 25 for n in range(15) if n != 7]}),
    "a late start": (False, "a.mp4", {"times": [(n + 5) / 25 for n in range(14)]}),
    "open groups": (False, "a.mp4", {"options": {"x264-params": "open-gop=1:bframes=3:b-adapt=0"}}),
    "no edit list": (False, "a.mp4", {"options": {"bf": "2"}, "muxing": {"use_editlist": "0"}}),
}


@pytest.mark.parametrize(("expected", "name", "options"), ORIGINALS.values(), ids=ORIGINALS)
def test_only_an_original_that_is_surely_exact_is_played(tmp_path, expected, name, options):
    path = make_hd_clip(tmp_path / name, 14, **options)
    assert browsers_play_exactly(path, Footage.of(path).index) is expected


def test_a_trimmed_original_is_not_played(tmp_path):
    path = trimmed(tmp_path / "trimmed.mp4")
    index = Footage.of(path).index
    assert len(index) == 11
    assert not browsers_play_exactly(path, index)


def test_damage_or_far_keyframes_anywhere_rule_an_original_out(tmp_path):
    path = make_hd_clip(tmp_path / "a.mp4", 2)
    first = Footage.of(path).index

    def plays(gop, last_flags=0):
        rows = np.resize(first.rows, 1000)
        rows["timestamp"], rows["flags"] = np.arange(1000) * first.rows["timestamp"][1], 0
        rows["flags"][::gop], rows["flags"][-1] = FrameFlag.KEY, last_flags
        return browsers_play_exactly(path, FrameIndex(rows, first.tick, first.nominal_rate))

    assert [plays(60), plays(250), plays(60, FrameFlag.DAMAGED)] == [True, False, False]


def shown(mp4, rate):
    """Each frame's number by its time, and the number in its picture."""
    with av.open(mp4) as copy:
        return [
            (frame.pts * frame.time_base * rate, number_on(frame.to_ndarray(format="rgb24")))
            for frame in copy.decode(video=0)
        ]


@pytest.mark.parametrize("count", [1, PIECE_FRAMES, 4 * PIECE_FRAMES + 1])
def test_pieces_made_in_any_order_hold_their_own_frames_and_join(tmp_path, count):
    footage = Footage.of(make_clip(tmp_path / "a.mp4", count, options={"g": "17", "bf": "3"}))
    pieces = Pieces(tmp_path / "pieces", count, NTSC)
    with FrameReader(footage.path, footage.index) as reader:
        for piece in random.Random(0).sample(range(len(pieces)), len(pieces)):
            pieces.make(piece, reader.picture, reader.decoded)
            assert shown(BytesIO(pieces.as_mp4(piece)), NTSC) == [(n, n) for n in pieces.frames(piece)]
    pieces.join(tmp_path / "copy.mp4")
    streamed = pieces.as_mp4(0) + b"".join(without_header(pieces.as_mp4(n)) for n in range(1, len(pieces)))
    every = [(n, n) for n in range(count)]
    assert shown(tmp_path / "copy.mp4", NTSC) == shown(BytesIO(streamed), NTSC) == every


def test_the_decode_makes_only_the_missing_pieces_and_carries_on_after_a_stop(tmp_path):
    footage = Footage.of(make_clip(tmp_path / "a.mp4", 100))
    pieces, finished = Pieces(tmp_path / "pieces", 100, Fraction(25)), []
    with FrameReader(footage.path, footage.index) as reader:
        pieces.make(2, reader.picture, reader.decoded)
        made = (pieces.folder / "2.h264").stat().st_ino
        # Another consumer may need the decode to resume earlier, in the middle of a piece.
        for expected_start, fed in [(0, range(30)), (24, range(10, 100))]:
            writer = PieceWriter(pieces, reader.picture, lambda: finished.append(True))
            assert writer.start == expected_start
            for number in fed:
                writer.feed(number, reader.decoded(number), False)
            writer.close()
    assert writer.start == 100
    assert (pieces.folder / "2.h264").stat().st_ino == made
    pieces.join(tmp_path / "copy.mp4")
    assert shown(tmp_path / "copy.mp4", 25) == [(n, n) for n in range(100)]


@pytest.mark.parametrize(
    ("size", "rate", "expected"),
    [
        ((65, 49), 60, (66, 50)),
        ((1280, 720), 30, (1280, 720)),
        ((1920, 1080), 30, (1280, 720)),
        ((1920, 1080), 60, (960, 540)),
        ((1080, 1920), 30, (720, 1280)),
        ((3840, 2160), 60, (1920, 1080)),
    ],
)
def test_the_copy_of_large_footage_is_smaller(tmp_path, size, rate, expected):
    path = make_clip(tmp_path / "a.mp4", [numbered(5, *size)], pix_fmt="yuv444p")
    pieces = Pieces(tmp_path / "pieces", 1, Fraction(rate))
    with FrameReader(path, Footage.of(path).index) as reader:
        pieces.make(0, reader.picture, reader.decoded)
    with av.open(BytesIO(pieces.as_mp4(0))) as copy:
        [frame] = copy.decode(video=0)
    assert ((frame.width, frame.height), number_on(frame.to_ndarray(format="rgb24"))) == (expected, 5)
