"""The pictures of an export: a video's frames as JPEG, and stills as the bytes that were added."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from annotator.core.errors import InputError
from annotator.core.formats.export_split import SIDE_NAMES
from annotator.core.formats.interface import ExportClip, FileFormat, ListedPicture, SplitPart
from annotator.core.progress import Progress
from annotator.videos import files
from annotator.videos.models import Picture, Video


def with_pictures(video: Video, clip: ExportClip, *, with_split: bool) -> ExportClip:
    """The clip of some stills, with its pictures listed. A release has those of its day, and their split."""
    frozen = replace(clip, parts=list(map(SplitPart._make, clip.parts)))
    rows = Picture.with_deleted.filter(video=video, frame__lt=clip.frame_count)
    pictures = []
    for frame, name, width, height, split in rows.values_list("frame", "name", "width", "height", "split"):
        side = frozen.split_at(frame) if frozen.parts else split
        pictures.append(ListedPicture(name, (width, height), side if with_split else ""))
    return replace(clip, kind=video.kind, pictures=pictures, parts=())


def write_pictures(
    video: Video, frames: Sequence[int], path_of: Callable[[int], Path], progress: Progress
) -> None:
    if not video.is_stills:
        files.write_jpegs(video, frames, path_of, progress)
        return
    make_folder = cache(lambda folder: folder.mkdir(parents=True, exist_ok=True))
    wanted, done = set(frames), 0
    # No cursor stays open, since reporting progress writes to the database.
    for picture in Picture.with_deleted.filter(video=video).only(
        "frame", "name", "size", "source_path", "file"
    ):
        if picture.frame in wanted:
            path = path_of(picture.frame)
            make_folder(path.parent)
            with files.open_picture(picture) as original, path.open("wb") as copy:
                shutil.copyfileobj(original, copy)
            done += 1
            progress(done / len(wanted), f"{done:,} of {len(wanted):,} pictures")


def refuse_folder_of_originals(folder: Path) -> None:
    """Pictures that were added in place are the only copies, and an export could overwrite or move them."""
    within = (f"{path}{os.sep}" for path in {folder.absolute(), folder.resolve()})
    if any(Picture.with_deleted.filter(source_path__startswith=start).exists() for start in within):
        raise InputError(f"{folder}: a project's own pictures lie in this folder. Export into another.")


def move_stale_pictures(clip: ExportClip, chosen: FileFormat, folder: Path) -> None:
    """Move the pictures that an earlier export into this folder put on another side of its split."""
    places = {frame: chosen.image_path(clip, frame) for frame in clip.frames().tolist()}
    own = set(places.values())
    for side in SIDE_NAMES[1:]:
        pictures = [each._replace(split=side) for each in clip.pictures]
        earlier = replace(clip, pictures=pictures, parts=[SplitPart(0, side)])
        for frame, place in places.items():
            if (old := chosen.image_path(earlier, frame)) not in own and (folder / old).exists():
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                (folder / old).replace(folder / place)
