"""This machine's memos of the long videos that it last consolidated. Losing one costs only time."""

import hashlib
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import BadZipFile

import numpy as np

from annotator.core.consensus import METHOD
from annotator.core.consensus.memo import Memo
from annotator.projects.storage import scratch
from annotator.videos.models import Video

FEWEST_MARKS = 10_000  # a shorter video is fused as quickly as its memo is read
KEPT = 10


def _path(video: Video) -> Path:
    return scratch(f"memo-{video.pk}-{hashlib.sha256(METHOD.encode()).hexdigest()[:8]}.npz")


def load(video: Video) -> Memo | None:
    with suppress(FileNotFoundError, BadZipFile), _path(video).open("rb") as file:
        return Memo.load(file)
    return None


def save(video: Video, memo: Memo | None, earlier: Memo | None) -> None:
    if memo is None or len(memo.candidate) < FEWEST_MARKS:
        return
    if (
        earlier
        and earlier.hands == memo.hands
        and np.array_equal(earlier.fingerprints.tracks, memo.fingerprints.tracks)
    ):
        return
    path = _path(video)
    with NamedTemporaryFile(dir=path.parent, prefix="memo-", delete=False) as file:
        memo.save(file)
    Path(file.name).replace(path)
    with suppress(FileNotFoundError):  # another worker is tidying too
        for old in sorted(path.parent.glob("memo-*"), key=lambda each: -each.stat().st_mtime)[KEPT:]:
            old.unlink()


def forget(video_id: int) -> None:
    for path in scratch("").glob(f"memo-{video_id}-*"):
        path.unlink(missing_ok=True)
