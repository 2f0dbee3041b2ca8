"""Where a video's files are kept, and how its original frames are read for crops, models and exports."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path

from django.core.files.storage import default_storage
from django.db.models import Model
from django.db.models.fields.files import FieldFile
from PIL import Image

from annotator.common import storage
from annotator.core.errors import InputError, prefix_errors
from annotator.core.progress import Progress, no_progress
from annotator.core.renumbering import Renumbering
from annotator.core.video import RGB, Footage, FrameIndex
from annotator.core.video.open_readers import PooledFootage
from annotator.videos.models import Video


def store_video_file(field: FieldFile, path: Path, name: str, *, move: bool) -> None:
    """Put a local file into storage for one of a video's file fields. The row is not saved."""
    field.name = storage.store_file(_stored_name(field.instance, name), path, move=move)


def _stored_name(video: Model, name: str) -> str:
    return f"videos/{video.pk}/{name}"


def _store_bytes(video: Video, name: str, content: bytes) -> str:
    with storage.scratch_folder() as folder:
        Path(folder, name).write_bytes(content)
        return storage.store_file(_stored_name(video, name), Path(folder, name))


def work_folder(video: Video) -> Path:
    return storage.scratch_path(f"video-{video.pk}")


def free_bytes() -> int:
    return shutil.disk_usage(storage.scratch_path("")).free


def original_path(video: Video) -> Path:
    """A local path to the original file. With an S3 store, the first call on a machine waits for a copy."""
    if not video.has_original:
        raise InputError(f"{video.name}: this video has no file. Add a file of the same name.")
    with suppress(FileNotFoundError):
        path = Path(video.source_path or storage.local_path(str(video.original.name)))
        if path.is_file():
            return path
    raise InputError(f"{video.name}: the original file has gone. Put it back, or add it from its new place.")


def original_is_intact(video: Video) -> bool:
    """Whether the original file exists and still has the size that it had when it was added."""
    try:
        if video.original and not video.source_path:
            return video.original.size == video.size
        return original_path(video).stat().st_size == video.size
    except (InputError, FileNotFoundError):
        return False


JPEG_QUALITY = 92
THUMBNAIL_QUALITY = 82
_CHECKED_INDEX, _UNCHECKED_INDEX = "index.bin", "unchecked-index.bin"


def read_frame_index(video: Video) -> FrameIndex:
    if not video.index:
        raise InputError(f"{video.name}: its frames cannot be read until it has a file and is ready.")
    try:
        return _read_index(str(video.index.name))
    except FileNotFoundError:
        if not awaits_check(video):
            raise
        # The check has ended since this row was read, and found the same frames.
        return _read_index(_stored_name(video, _CHECKED_INDEX))


def _read_index(name: str) -> FrameIndex:
    with default_storage.open(name) as file:
        return FrameIndex.unpack(file.read())


def store_frame_index(video: Video, index: FrameIndex) -> str:
    """Returns its name in storage. The row is not changed."""
    return _store_bytes(video, _CHECKED_INDEX if index.checked else _UNCHECKED_INDEX, index.pack())


def awaits_check(video: Video) -> bool:
    """Whether its frames are known only from the container's tables, and have yet to be decoded."""
    return video.index.name == _stored_name(video, _UNCHECKED_INDEX)


def discard_unchecked_index(video: Video) -> None:
    default_storage.delete(_stored_name(video, _UNCHECKED_INDEX))


def past_renumbering(video: Video) -> Renumbering | None:
    """How the check moved the video's frames, if it did. The unchecked index is then kept, to tell."""
    name = _stored_name(video, _UNCHECKED_INDEX)
    if awaits_check(video) or not default_storage.exists(name):
        return None
    return Renumbering.between(_read_index(name).rows["timestamp"], read_frame_index(video).rows["timestamp"])


def store_thumbnail(video: Video, pixels: RGB) -> str:
    """Returns its name in storage. The row is not changed."""
    return _store_bytes(video, "thumbnail.jpg", encode_jpeg(pixels, THUMBNAIL_QUALITY))


def open_footage(video: Video) -> Footage:
    index = read_frame_index(video)
    return Footage(_unchanged_original(video), index, (video.width, video.height))


def pooled_footage(video: Video) -> PooledFootage:
    """Footage whose index and readers this process keeps, for requests that each want a few frames."""
    return _pooled_footage(video, _unchanged_original(video), video.fingerprint, video.index.name)


@lru_cache(maxsize=8)
def _pooled_footage(video: Video, path: Path, fingerprint: str, index_name: str) -> PooledFootage:
    """A video's file or its index may be replaced, so both are in the cache's key."""
    return PooledFootage(path, read_frame_index(video), (video.width, video.height))


def _unchanged_original(video: Video) -> Path:
    path = original_path(video)
    if path.stat().st_size != video.size:
        raise InputError(f"{video.name}: the original file has changed since it was added.")
    return path


def read_frame(video: Video, frame: int) -> RGB:
    """One upright frame for someone who is waiting. The frames next to it are then quick to read."""
    footage = pooled_footage(video)
    with prefix_errors(video.name):
        [(_, pixels)] = footage.read([frame])
    return pixels


def read_frames(
    video: Video, frames: Iterable[int] | None = None, *, size: tuple[int, int] | None = None
) -> Iterator[tuple[int, RGB]]:
    """Upright RGB frames in the order asked, or all of them. `size` is a (width, height) to scale them to."""
    footage = open_footage(video)
    with prefix_errors(video.name):
        yield from footage.read(frames, size)


def encode_jpeg(pixels: RGB, quality: int = JPEG_QUALITY) -> bytes:
    out = BytesIO()
    Image.fromarray(pixels).save(out, "JPEG", quality=quality)
    return out.getvalue()


def write_jpegs(
    video: Video, frames: Iterable[int], path_of: Callable[[int], Path], progress: Progress = no_progress
) -> None:
    """Write each frame to `path_of(frame)`, at the size that its coordinates refer to."""
    wanted = sorted(set(frames))
    for done, (number, pixels) in enumerate(read_frames(video, wanted), 1):
        path = path_of(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_jpeg(pixels))
        progress(done / len(wanted), f"{done:,} of {len(wanted):,} frames")
