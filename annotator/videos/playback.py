"""What a browser is given to play: the stored copy, the original if that will do, or else pieces of a copy.

Pieces are unfinished work on one machine. Any that is missing can be made again from the original.
"""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.core.cache import cache
from django.db import models

from annotator.common import storage
from annotator.core.errors import prefix_errors
from annotator.core.video import VideoFootage, probe_video
from annotator.core.video.open_readers import reader_pool
from annotator.core.video.pieces import Pieces, PieceWriter, without_header
from annotator.core.video.playback import COPY_SETTINGS, browsers_play_exactly, playback_rate
from annotator.videos import files
from annotator.videos.models import Video

PIECES_KEPT_FOR = timedelta(days=7)


class PlaybackSource(models.TextChoices):
    COPY = "copy"
    ORIGINAL = "original"
    PIECES = "pieces"


def playback_source(video: Video) -> PlaybackSource:
    if video.playback:
        return PlaybackSource.COPY
    key = f"plays-original:{video.fingerprint}:{video.index.name}"
    plays = cache.get_or_set(key, lambda: _plays_original(video, files.pooled_video_footage(video)))
    return PlaybackSource.ORIGINAL if plays else PlaybackSource.PIECES


def _plays_original(video: Video, footage: VideoFootage) -> bool:
    with prefix_errors(video.name):
        return browsers_play_exactly(footage.path, footage.index)


def pieces_of(video: Video) -> Pieces:
    """The folder is named after all that the pieces depend on, so that no stale one is ever played."""
    rate = playback_rate(video.playback_rate)
    mark = hashlib.sha256(repr((video.fingerprint, video.frame_count, rate, COPY_SETTINGS)).encode())
    return Pieces(_pieces_root() / f"{video.pk}-{mark.hexdigest()[:12]}", video.frame_count, rate)


def _pieces_root() -> Path:
    return storage.scratch_path("pieces")


def make_piece(video: Video, piece: int) -> None:
    pieces = pieces_of(video)
    if pieces.has(piece):
        return
    if not pieces.folder.exists():
        _discard_old_pieces()
    footage = files.pooled_video_footage(video)
    with prefix_errors(video.name), reader_pool.borrow(footage, pieces.frames(piece).start) as reader:
        pieces.make(piece, reader.picture, reader.decoded)


def stream_pieces(video: Video) -> Iterator[bytes]:
    """The whole copy as one fragmented MP4, made as it is read."""
    pieces = pieces_of(video)
    for piece in range(len(pieces)):
        make_piece(video, piece)
        yield without_header(pieces.as_mp4(piece)) if piece else pieces.as_mp4(piece)


def copy_writer(video: Video, footage: VideoFootage) -> PieceWriter | None:
    """What makes and stores the video's copy from a decode of all its frames, if it needs one."""
    if video.playback or _plays_original(video, footage):
        return None
    return PieceWriter(pieces_of(video), probe_video(footage.path).picture, lambda: _store_copy(video))


def _store_copy(video: Video) -> None:
    pieces = pieces_of(video)
    for piece in pieces.missing():  # if they were cleared away meanwhile
        make_piece(video, piece)
    copy = pieces.folder / "playback.mp4"
    pieces.join(copy)
    files.store_video_file(video.playback, copy, copy.name, move=True)
    Video.with_deleted.filter(pk=video.pk).update(playback=video.playback.name)
    discard_pieces(video)


def discard_pieces(video: Video) -> None:
    for folder in _pieces_root().glob(f"{video.pk}-*"):
        shutil.rmtree(folder, ignore_errors=True)


def _discard_old_pieces() -> None:
    """Some are never joined: those made on another machine than the copy, or for a browser that failed on
    an original.
    """
    for folder in _pieces_root().glob("*"):
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - PIECES_KEPT_FOR.total_seconds():
                shutil.rmtree(folder, ignore_errors=True)
