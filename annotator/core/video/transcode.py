"""One decoding pass that makes a video's index, playback copy and thumbnail."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

from annotator.core.video import playback
from annotator.core.video.index import Flag, FrameIndex
from annotator.core.video.journal import Journal
from annotator.core.video.picture import Numbered, Picture
from annotator.core.video.probe import Probe, probe
from annotator.core.video.seeking import decode_from
from annotator.core.video.source import Decoded, open_source

CHECKPOINT_SECONDS = 5.0
# Headers round their length, and often count a sound track that runs on a little.
_SHORTFALL_SECONDS, _SHORTFALL_SHARE = 0.5, 0.01

OnProgress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class Transcoded:
    picture: Picture
    codec: str
    index: FrameIndex
    playback: Path
    playback_rate: Fraction
    thumbnail: Path
    warnings: list[str]


def transcode(path: Path, folder: Path, on_progress: OnProgress = lambda done, expected: None) -> Transcoded:
    """Make a video's index, playback copy and thumbnail in `folder`, which the caller removes afterwards.

    Called again with the same folder, it carries on from the last checkpoint. `on_progress` gets the number
    of frames done and a guess at their total, and may raise to stop the work.
    """
    found, stat = probe(path), path.stat()
    signature = repr((stat.st_size, stat.st_mtime_ns, av.library_versions, playback.X264_OPTIONS))
    with Journal(folder, signature) as journal:
        ended_badly = _encode(path, found, journal, on_progress)
        index = FrameIndex(journal.rows(), found.tick, float(found.nominal_rate))
    rate = playback.playback_rate(index.rate)
    copy, thumbnail = folder / "playback.mp4", folder / "thumbnail.jpg"
    count = playback.wrap(journal.stream_path, copy, rate)
    if count != len(index):
        raise RuntimeError(f"The playback copy has {count} frames where the original has {len(index)}")
    playback.write_thumbnail(copy, thumbnail, found.picture.pixel_aspect)
    warnings = list(_warnings(found, index, ended_badly))
    return Transcoded(found.picture, found.codec, index, copy, rate, thumbnail, warnings)


def _encode(path: Path, found: Probe, journal: Journal, on_progress: OnProgress) -> bool:
    """Encode the remaining frames into the journal, and return whether the file's end was unreadable."""
    picture, done = found.picture, journal.frames
    known = FrameIndex(journal.rows(), found.tick, float(found.nominal_rate))
    # Decoding resumes on the last frame done, which the index can vouch for and deinterlacing needs.
    with open_source(path) as source, closing(decode_from(source, path, known, max(0, done - 1))) as decoded:
        pictures = picture.upright(_recorded(decoded, journal, picture))
        remaining = (each for each in pictures if each[0] >= done)
        saved_at = time.monotonic()
        for packet in playback.encode(remaining, picture, found.nominal_rate):
            journal.add_frame(packet)
            if journal.frames % playback.GOP == 0:
                if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                    journal.checkpoint()
                    saved_at = time.monotonic()
                on_progress(journal.frames, found.expected_frames)
        return source.ended_badly


def _recorded(
    frames: Iterator[tuple[int, Decoded]], journal: Journal, picture: Picture
) -> Iterator[Numbered]:
    already = journal.frames
    for number, each in frames:
        if number >= already:
            resized = (each.frame.width, each.frame.height) != picture.stored_size
            flags = each.flags | Flag.RESIZED if resized else each.flags
            journal.add_row(each.timestamp, each.position, each.checksum, flags)
        yield number, each.frame


def _warnings(found: Probe, index: FrameIndex, ended_badly: bool) -> Iterator[str]:
    seconds, claimed = len(index) / index.rate, found.seconds or 0
    fewer = found.declared_frames is None or len(index) < found.declared_frames
    if fewer and claimed - seconds > max(_SHORTFALL_SECONDS, claimed * _SHORTFALL_SHARE):
        yield (
            f"The file seems cut short: it claims {claimed:.1f} s, and {seconds:.1f} s "
            f"({len(index):,} frames) could be decoded and were kept."
        )
    elif ended_badly:
        yield f"The end of the file is cut short or damaged. The {len(index):,} frames before it were kept."
    if len(damaged := index.flagged(Flag.DAMAGED)):
        yield (
            f"The file is damaged at {len(damaged):,} of its frames, first at frame {damaged[0]}. "
            "Pictures there may be spoilt or missing."
        )
    if len(resized := index.flagged(Flag.RESIZED)):
        yield (
            f"The picture changes size at frame {resized[0]}. "
            f"All frames are scaled to {found.picture.width}x{found.picture.height}."
        )
