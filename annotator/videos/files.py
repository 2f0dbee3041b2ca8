"""Where a video's files are kept, and how its original frames are read for crops, models and exports."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Model
from django.db.models.fields.files import FieldFile
from PIL import Image

from annotator.common import storage
from annotator.core.errors import InputError, prefix_errors
from annotator.core.progress import Progress, no_progress
from annotator.core.renumbering import Renumbering
from annotator.core.stills import FrameSizes, NewPicture, decode_picture, read_header
from annotator.core.stills.footage import StillsFootage
from annotator.core.video import RGB, Footage, FrameIndex, VideoFootage
from annotator.core.video.open_readers import PooledFootage
from annotator.core.video.reader import THUMBNAIL_WIDTH, Size, thumbnail_size
from annotator.videos.models import Picture, Video


def store_video_file(field: FieldFile, path: Path, name: str, *, move: bool) -> None:
    """Put a local file into storage for one of a video's file fields. The row is not saved."""
    field.name = storage.store_file(_stored_name(field.instance, name), path, move=move)


def stored_folder(video_id: int) -> str:
    return f"videos/{video_id}"


def _stored_name(video: Model, name: str) -> str:
    return f"{stored_folder(video.pk)}/{name}"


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
    if video.is_stills:
        raise InputError(f"{video.name}: an {video.footage_kind.label} has pictures, and no video file.")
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
STRIP_SIDE = 240  # pixels, of a thumbnail in a strip of frames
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


def stored_picture_name(video_id: int, frame: int) -> str:
    return f"{stored_folder(video_id)}/pictures/{frame // 1000}/{frame}"


def store_picture(row: Picture, picture: NewPicture) -> None:
    """Copy a picture into storage, unless it is to stay where it lies. The row is not saved."""
    if picture.path:
        row.source_path, row.file.name = str(picture.path.absolute()), ""
        return
    name = stored_picture_name(row.video_id, row.frame)
    default_storage.delete(name)  # an attempt that was stopped may have left one
    with picture.open() as stream:
        row.source_path, row.file.name = "", default_storage.save(name, File(stream))


def picture_is_intact(picture: Picture) -> bool:
    try:
        size = Path(picture.source_path).stat().st_size if picture.source_path else picture.file.size
    except OSError:
        return False
    return size == picture.size


def open_picture(picture: Picture) -> IO[bytes]:
    """The file as it was added, for the caller to close."""
    try:
        if picture.source_path:
            stream: IO[bytes] = Path(picture.source_path).open("rb")  # noqa: SIM115
        else:
            stream = default_storage.open(str(picture.file.name))
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        advice = "Put it back, or add the pictures again under the same name."
        raise InputError(f"{picture.name}: the picture's file has gone. {advice}") from error
    if stream.seek(0, SEEK_END) != picture.size:
        stream.close()
        raise InputError(f"{picture.name}: the picture's file has changed since it was added.")
    stream.seek(0)
    return stream


def read_picture(picture: Picture, size: Size | None = None) -> RGB:
    with open_picture(picture) as stream, prefix_errors(picture.name):
        return decode_picture(stream, size)


def picture_thumbnail(picture: Picture, longest: int = THUMBNAIL_WIDTH) -> RGB:
    return read_picture(picture, thumbnail_size((picture.width, picture.height), longest=longest))


def picture_for_browsers(picture: Picture) -> tuple[bytes, str]:
    """Its own bytes if browsers show them rightly, or else a JPEG, and their media type."""
    with open_picture(picture) as stream, prefix_errors(picture.name):
        if media_type := read_header(stream).media_type:
            stream.seek(0)
            return stream.read(), media_type
        return encode_jpeg(decode_picture(stream)), "image/jpeg"


def frame_thumbnail(video: Video, frame: int) -> bytes:
    """A small JPEG of any frame."""
    if video.is_stills:
        pixels = picture_thumbnail(video.pictures.get(frame=frame), STRIP_SIDE)
    else:
        size = thumbnail_size((video.width, video.height), video.pixel_aspect, STRIP_SIDE)
        pixels = read_frame(video, frame, size)
    return encode_jpeg(pixels, THUMBNAIL_QUALITY)


def frame_sizes(video: Video) -> FrameSizes:
    if video.frames_are_linked:
        return FrameSizes.same(video.width, video.height)
    return FrameSizes(list(Picture.with_deleted.filter(video=video).values_list("width", "height")))


def open_footage(video: Video) -> Footage:
    """Footage of any kind, for work on many frames. Reading it asks nothing more of the database."""
    if not video.is_stills:
        return open_video_footage(video)
    pictures = list(Picture.with_deleted.filter(video=video).only("name", "size", "source_path", "file"))
    return _stills_footage(video, lambda frame, size: read_picture(pictures[frame], size))


def pooled_footage(video: Video) -> Footage:
    """Footage of any kind that this process keeps, for requests that each want a few frames."""
    return (
        _pooled_stills(video, video.fingerprint, video.frame_rate)
        if video.is_stills
        else pooled_video_footage(video)
    )


@lru_cache(maxsize=8)
def _pooled_stills(video: Video, fingerprint: str, rate: float) -> StillsFootage:
    """Each picture's row is read when it is wanted, since its file may be added again from another place."""
    pictures = Picture.with_deleted.filter(video=video)
    return _stills_footage(video, lambda frame, size: read_picture(pictures.get(frame=frame), size))


def _stills_footage(video: Video, decode: Callable[[int, Size | None], RGB]) -> StillsFootage:
    sizes, rate = frame_sizes(video), video.clock.usual_rate
    return StillsFootage(video.footage_kind, video.frame_count, sizes, rate, video.fingerprint, decode)


def open_video_footage(video: Video) -> VideoFootage:
    index = read_frame_index(video)
    return VideoFootage(_unchanged_original(video), index, (video.width, video.height))


def pooled_video_footage(video: Video) -> PooledFootage:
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


def read_frame(video: Video, frame: int, size: Size | None = None) -> RGB:
    """One upright frame for someone who is waiting. The frames next to it are then quick to read."""
    footage = pooled_footage(video)
    with prefix_errors(video.name):
        [(_, pixels)] = footage.read([frame], size)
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
