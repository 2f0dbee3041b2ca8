"""What can be told of a video file without decoding it."""

import hashlib
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import av

from annotator.core.camera_files import StatedTimes
from annotator.core.video.decoder import VideoDecoder, open_video

_BLOCKS, _BLOCK_BYTES = 256, 64 * 1024


def file_fingerprint(path: Path) -> str:
    """SHA-256 of the size and of 16 MB spread over the file: all of a small one, and quick for any."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        if size <= _BLOCKS * _BLOCK_BYTES:
            digest.update(file.read())
        else:
            for block in range(_BLOCKS):
                file.seek((size - _BLOCK_BYTES) * block // (_BLOCKS - 1))
                digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()


def read_stated_times(path: Path) -> StatedTimes:
    """The times in a file's header. Whatever is not a time is passed over."""
    with open_video(path) as source:
        sections = [source.container.metadata, *(stream.metadata for stream in source.container.streams)]
        tags = {key.lower(): text for section in reversed(sections) for key, text in section.items()}
        created = _parse_time(tags.get("creation_time", ""))
        return StatedTimes(
            local=_parse_time(tags.get("com.apple.quicktime.creationdate", "")) or _avchd_time(source),
            created=created and created.replace(tzinfo=None),
            timecode=_parse_timecode(tags.get("timecode", ""), float(source.nominal_rate)),
            is_gopro=any("GoPro" in section.get("handler_name", "") for section in sections),
        )


def _parse_time(text: str) -> datetime | None:
    with suppress(ValueError):
        time = datetime.fromisoformat(text.strip())
        return time if 1900 < time.year < 2200 else None
    return None


def _parse_timecode(text: str, rate: float) -> float | None:
    """The seconds that hh:mm:ss:ff stands for."""
    match = re.fullmatch(r"([01]\d|2[0-3]):([0-5]\d):([0-5]\d)[:;.](\d{1,3})", text.strip(), re.ASCII)
    if not match:
        return None
    per_second = max(1, round(rate))
    seconds = 3600 * int(match[1]) + 60 * int(match[2]) + int(match[3])
    return seconds + min(int(match[4]), per_second - 1) / per_second


# An AVCHD camera writes its clock into the picture stream. After "MDPM" and a count come entries of a tag and
# four bytes: tag 0x18 has the zone, century, year and month, and 0x19 the day, hour, minute and second.
_AVCHD_TIME = re.compile(rb"MDPM.(?:.{5}){0,30}?\x18.(.{3})\x19(.{4})", re.DOTALL)


def _avchd_time(source: VideoDecoder) -> datetime | None:
    if source.container.format.name != "mpegts":
        return None
    with suppress(av.FFmpegError, StopIteration, ValueError):
        start = bytes(next(source.container.demux(source.stream)))[:4096]
        # H.264 puts a 3 after any two zero bytes. The digits are binary-coded decimal.
        if match := _AVCHD_TIME.search(start.replace(b"\0\0\3", b"\0\0")):
            return datetime.strptime((match[1] + match[2]).hex(), "%Y%m%d%H%M%S")
    return None
