"""Where a video's files are kept."""

import shutil
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.db.models.fields.files import FieldFile

from annotator.core.errors import InputError
from annotator.videos.models import Video


class _Movable(File):
    """Local storage moves a file that says it is temporary, instead of copying it."""

    def temporary_file_path(self) -> str:
        return str(self.name)


def store(field: FieldFile, path: Path, name: str, *, move: bool) -> None:
    """Put a local file into storage for one of a video's file fields. The row is not saved."""
    target = f"videos/{field.instance.pk}/{name}"
    field.storage.delete(target)
    with path.open("rb") as file:
        field.save(target, _Movable(file) if move else File(file), save=False)


def scratch(name: str) -> Path:
    """A path for unfinished work, on the same disk as local storage so that finishing is a rename."""
    folder = Path(settings.MEDIA_ROOT) / "unfinished"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def work_folder(video: Video) -> Path:
    return scratch(f"video-{video.pk}")


def free_bytes() -> int:
    return shutil.disk_usage(scratch("")).free


def original_path(video: Video) -> Path:
    if not video.has_original:
        raise InputError(f"{video.name}: this video has no file. Add a file of the same name.")
    path = Path(video.source_path or video.original.path)
    if not path.is_file():
        raise InputError(
            f"{video.name}: the original file has gone. Put it back, or add it from its new place."
        )
    return path


def delete_files(video: Video) -> None:
    """Everything that we made or were sent. An original in a server folder is not ours to delete."""
    for field in (video.original, video.index, video.playback, video.thumbnail):
        field.delete(save=False)
    shutil.rmtree(work_folder(video), ignore_errors=True)
