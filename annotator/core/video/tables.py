"""Indexes a video without decoding it, from what its container says of each packet.

That takes seconds where decoding takes hours. It is done only for the codecs that cameras write, in which a
packet is one frame, and only if a few frames decoded here and there bear it out. Even then some packet may
prove undecodable, so the index is unchecked until `scan.check_video` has decoded them all.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from annotator.core.video.decoder import VideoDecoder, VideoProbe, open_video
from annotator.core.video.index import INDEX_ROW, NO_POSITION, FrameFlag, FrameIndex
from annotator.core.video.reader import decode_at_keyframe

_CONTAINERS = ("mov", "matroska", "mpegts")
_CODECS = ("h264", "hevc", "prores", "mjpeg")
_MAX_REORDERING = 32  # frames; H.264 and HEVC hold back 16 at most
_TRIED_FRAMES = 4  # at each place: enough to meet B-frames, or fields that have a packet each

# In the order of decoding. A hidden packet lies outside the edit list, and is there for others to refer to.
_PACKET = np.dtype([("timestamp", "i8"), ("position", "i8"), ("size", "i8"), ("key", "?"), ("hidden", "?")])


class _Doubt(Exception):
    """Something about the file says that only decoding it will tell its frames."""


def index_from_tables(path: Path, probe: VideoProbe) -> FrameIndex | None:
    """An unchecked index, or None if the file is of a kind, or in a state, that has to be decoded first."""
    if probe.codec not in _CODECS:
        return None
    try:
        rows = _rows_in_shown_order(_list_packets(path))
        with open_video(path) as source:
            opening = [each.frame.pts for each in islice(source.decode(), _TRIED_FRAMES)]
            # A file cut from an open group of pictures starts with frames that refer to what was cut off.
            rows = rows[_shown_before_first_keyframe(rows, opening[0]) :]
            if opening != rows["timestamp"][:_TRIED_FRAMES].tolist():
                raise _Doubt
            index = FrameIndex(rows, probe.tick, float(probe.nominal_rate))
            for key in {index.keyframes[len(index.keyframes) // 2], index.keyframes[-1]}:
                _try_keyframe(source, index, int(key))
    except (_Doubt, av.FFmpegError):
        return None
    return index


def _shown_before_first_keyframe(rows: NDArray[np.void], first_decoded: int | None) -> int:
    keys = np.flatnonzero(rows["flags"] & FrameFlag.KEY.value)
    if not len(keys):
        raise _Doubt
    return int(keys[0]) if rows["timestamp"][keys[0]] == first_decoded else 0


def _try_keyframe(source: VideoDecoder, index: FrameIndex, key: int) -> None:
    expected = index.rows["timestamp"][key : key + _TRIED_FRAMES].tolist()
    run = (each for number, each in decode_at_keyframe(source, index, key, key) if number >= key)
    found = list(islice(run, len(expected)))
    if [each.frame.pts for each in found] != expected or any(FrameFlag.DAMAGED in e.flags for e in found):
        raise _Doubt


def _rows_in_shown_order(packets: NDArray[np.void]) -> NDArray[np.void]:
    packets = packets[~packets["hidden"]]
    order = np.argsort(packets["timestamp"], kind="stable")
    shown = packets[order]
    # Timestamps name the frames until they are checked, so they must not repeat or start again.
    repeats = (np.diff(shown["timestamp"]) == 0).any()
    if not len(shown) or repeats or np.abs(order - np.arange(len(order))).max() > _MAX_REORDERING:
        raise _Doubt
    rows = np.zeros(len(shown), INDEX_ROW)
    rows["timestamp"] = shown["timestamp"]
    rows["position"] = np.where(shown["key"], shown["position"], NO_POSITION)
    rows["flags"] = shown["key"] * FrameFlag.KEY.value | FrameFlag.UNCHECKED.value
    return rows


def _list_packets(path: Path) -> NDArray[np.void]:
    with open_video(path) as source:
        container = source.container.format.name.partition(",")[0]
        if container not in _CONTAINERS:
            raise _Doubt
        packets = _packets_in_sample_table(path, source) if container == "mov" else None
        return _packets_by_reading(source) if packets is None else packets


def _packets_by_reading(source: VideoDecoder) -> NDArray[np.void]:
    """This reads the whole file, which is still some fifty times quicker than decoding it."""

    def describe() -> Iterator[tuple[int, int, int, bool, bool]]:
        for packet in source.container.demux(source.stream):
            if not packet.size:
                continue
            if packet.pts is None or packet.is_corrupt:
                raise _Doubt
            key = packet.is_keyframe and packet.pos is not None
            yield packet.pts, packet.pos or 0, packet.size, key, packet.is_discard

    return np.fromiter(describe(), _PACKET)


def _packets_in_sample_table(path: Path, source: VideoDecoder) -> NDArray[np.void] | None:
    """An MP4's or MOV's packets as FFmpeg lists them, with its reading of the edit list.

    None if that list is not the whole sample table, once each, or if PyAV is too old to show it.
    """
    entries = getattr(source.stream, "index_entries", ())
    if not entries or len(entries) != source.stream.frames:
        return None
    packets = np.fromiter(
        ((each.timestamp, each.pos, each.size, each.is_keyframe, each.is_discard) for each in entries),
        _PACKET,
    )
    if (packets["position"] + packets["size"]).max() > path.stat().st_size:
        raise _Doubt
    # The entries have the times of decoding. How much later each frame is shown is in the file alone.
    with path.open("rb") as file:
        delays = _composition_offsets(file, source.stream.id, len(packets))
    if delays is None or not packets["size"].all() or (np.diff(packets["position"]) <= 0).any():
        return None
    first = next(source.container.demux(source.stream))
    if first.pts is None or first.pos != packets["position"][0]:
        raise _Doubt
    packets["timestamp"] += delays
    packets["timestamp"] += first.pts - packets["timestamp"][0]
    return packets


@dataclass(frozen=True)
class _Box:
    """The contents of one box of an ISO base media file (ISO/IEC 14496-12), as offsets in the file."""

    file: BinaryIO
    start: int
    stop: int

    def read(self, limit: int) -> bytes:
        self.file.seek(self.start)
        return self.file.read(min(limit, self.stop - self.start))

    def find(self, kind: bytes, *deeper: bytes) -> Iterator["_Box"]:
        """The boxes at this path below it."""
        at = self.start
        while len(head := _Box(self.file, at, max(at, self.stop)).read(16)) >= 8:
            size, header = int.from_bytes(head[:4]) or self.stop - at, 8
            if size == 1:
                size, header = int.from_bytes(head[8:]), 16
            if size < header:
                return
            if head[4:8] == kind:
                box = _Box(self.file, at + header, min(at + size, self.stop))
                yield from box.find(*deeper) if deeper else [box]
            at += size


def _composition_offsets(file: BinaryIO, track_id: int, count: int) -> NDArray[np.int64] | None:
    """For each of a track's `count` samples, the ticks from its decoding to its showing.

    None if the file is fragmented, or its tables do not have that many samples.
    """
    movie = next(_Box(file, 0, file.seek(0, 2)).find(b"moov"), None)
    if movie is None or any(movie.find(b"mvex")):
        return None
    track = next((each for each in movie.find(b"trak") if _track_id(each) == track_id), None)
    if track is None:
        return None
    table = next(track.find(b"mdia", b"minf", b"stbl", b"ctts"), None)
    if table is None:
        return np.zeros(count, np.int64)
    # After the version, flags and a count come pairs of a number of samples and their offset.
    packed = table.read(8 + 8 * count)[8:]
    runs = np.frombuffer(packed, ">i4", len(packed) // 8 * 2).astype(np.int64).reshape(-1, 2)
    if runs[:, 0].sum() != count or (runs[:, 0] < 0).any():
        return None
    return np.repeat(runs[:, 1], runs[:, 0])


def _track_id(track: _Box) -> int | None:
    for box in track.find(b"tkhd"):
        if len(header := box.read(24)) == 24:
            # The two dates before it have 64 bits in version 1.
            return int(struct.unpack_from(">I", header, 20 if header[0] == 1 else 12)[0])
    return None
