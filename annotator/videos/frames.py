"""A video's original frames and their true times, for crops, models and exports."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from annotator.core.errors import InputError
from annotator.core.progress import Progress, silent
from annotator.core.video import RGB, Footage, FrameIndex
from annotator.videos.files import original_path
from annotator.videos.models import Video
from annotator.videos.registering import naming

JPEG_QUALITY = 92


def frame_index(video: Video) -> FrameIndex:
    if not video.index:
        raise InputError(f"{video.name}: its frames cannot be read until it has a file and is ready.")
    with video.index.storage.open(str(video.index.name)) as file:
        return FrameIndex.unpack(file.read())


def frame_times(video: Video) -> NDArray[np.float64]:
    """The seconds from frame 0 to each frame, scaled to the true frame rate if an admin has set one."""
    if not video.index or not video.file_rate:
        return np.arange(video.frame_count) / video.frame_rate
    return frame_index(video).times * (video.file_rate / video.frame_rate)


def footage_of(video: Video) -> Footage:
    index, path = frame_index(video), original_path(video)
    if path.stat().st_size != video.size:
        raise InputError(f"{video.name}: the original file has changed since it was added.")
    return Footage(path, index, (video.width, video.height))


def read_frames(
    video: Video, frames: Iterable[int] | None = None, *, size: tuple[int, int] | None = None
) -> Iterator[tuple[int, RGB]]:
    """Upright RGB frames in the order asked, or all of them. `size` is a (width, height) to scale them to."""
    footage = footage_of(video)
    with naming(video.name):
        yield from footage.read(frames, size)


def jpeg(pixels: RGB) -> bytes:
    out = BytesIO()
    Image.fromarray(pixels).save(out, "JPEG", quality=JPEG_QUALITY)
    return out.getvalue()


def write_jpegs(
    video: Video, frames: Iterable[int], path_of: Callable[[int], Path], progress: Progress = silent
) -> None:
    """Write each frame to `path_of(frame)`, at the size that its coordinates refer to."""
    wanted = sorted(set(frames))
    for done, (number, pixels) in enumerate(read_frames(video, wanted), 1):
        path = path_of(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg(pixels))
        progress(done / len(wanted), f"{done:,} of {len(wanted):,} frames")
