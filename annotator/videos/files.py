"""Where a video's files are kept."""

import shutil
from contextlib import suppress
from pathlib import Path

from django.db.models.fields.files import FieldFile

from annotator.core.errors import InputError
from annotator.projects import storage
from annotator.videos.models import Video


def store(field: FieldFile, path: Path, name: str, *, move: bool) -> None:
    """Put a local file into storage for one of a video's file fields. The row is not saved."""
    field.name = storage.keep(f"videos/{field.instance.pk}/{name}", path, move=move)


def work_folder(video: Video) -> Path:
    return storage.scratch(f"video-{video.pk}")


def free_bytes() -> int:
    return shutil.disk_usage(storage.scratch("")).free


def original_path(video: Video) -> Path:
    """A local path to the original file. With an S3 store, the first call on a machine waits for a copy."""
    if not video.has_original:
        raise InputError(f"{video.name}: this video has no file. Add a file of the same name.")
    with suppress(FileNotFoundError):
        path = Path(video.source_path or storage.local_path(str(video.original.name)))
        if path.is_file():
            return path
    raise InputError(f"{video.name}: the original file has gone. Put it back, or add it from its new place.")


def original_is_there(video: Video) -> bool:
    """Whether the original file exists and still has the size that it had when it was added."""
    try:
        if video.original and not video.source_path:
            return video.original.size == video.size
        return original_path(video).stat().st_size == video.size
    except (InputError, FileNotFoundError):
        return False
