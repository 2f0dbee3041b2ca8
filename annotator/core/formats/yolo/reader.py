"""Reads a YOLO data set: pairs its label files with its pictures, and lists those."""

import re
from collections.abc import Mapping

from annotator.core.errors import InputError
from annotator.core.formats import datasets
from annotator.core.formats.datasets import FileKey, OwnStills, PictureLister, Place, folder_of
from annotator.core.formats.interface import ListedPicture, SourceFile, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.yolo.labels import LabelFile, LabelReader
from annotator.core.formats.yolo.settings import (
    IMAGES,
    LABELS,
    SETTINGS_FILE,
    SplitFinder,
    YoloSettings,
    YoloVideo,
    is_class_list,
    load_settings,
    names_classes,
)

_LABEL_ROW = re.compile(rb"\s*\d+ +0?\.\d+( +[01](\.\d+)?(e-\d+)?){3,}\s")
_LABEL_FOLDER = re.compile(rf"(^|/)({LABELS}|obj_\w+_data)/", re.IGNORECASE)  # the second is CVAT's
_PICTURE_FOLDER = re.compile(rf"(^|/){IMAGES}/", re.IGNORECASE)
_FRAME_NUMBER = re.compile("[0-9]{1,8}")


def is_yolo(source: SourceFile, head: bytes) -> bool:
    """Whether this describes a YOLO data set, or is a label file.

    A label file on its own is recognised only so that it can be refused. It would otherwise be read as MOT.
    """
    is_gathered_list = bool(source.within) and is_class_list(source.name)
    return is_gathered_list or names_classes(head) or bool(_LABEL_ROW.match(head + b"\n"))


def own_files(files: Mapping[str, SourceFile]) -> list[str]:
    """A data set's label files: the text files in a folder of labels, or beside a picture of their name."""
    pictures = datasets.index_pictures(files)
    return [
        path
        for path in files
        if path.endswith((".txt", ".TXT"))
        and (_LABEL_FOLDER.search(path) or FileKey.from_path(path) in pictures)
        and not is_class_list(path)
    ]


def read_yolo(source: SourceFile, notes: Notes) -> list[VideoReading]:
    files = datasets.index_files(source.within)
    labels = {FileKey.from_path(path): path for path in own_files(files)}
    if not labels:
        raise source.error(
            f"YOLO needs {SETTINGS_FILE} with its {LABELS} folder; import the whole folder, or its zip"
        )
    settings = load_settings(source)
    splits = SplitFinder(settings, files)
    videos = {prefix: _start_video(video) for prefix, video in settings.videos.items()}
    # Ultralytics takes a picture with no label file as empty. LabelImg leaves one so until it is looked at.
    omits_empty_files = not is_class_list(source.name)
    stills = _own_stills(settings, files)
    lister, label_files = PictureLister(source.home or source.stem, in_fractions=True), []
    for key, path in sorted(_picture_paths(files, labels)):
        prefix, _, number = key.stem.rpartition("_")
        own, name = stills.get(key.stem, (None, ""))
        if not own and prefix in videos and _FRAME_NUMBER.fullmatch(number):
            place = _place_frame(lister, videos[prefix], int(number), source)
        else:
            picture = ListedPicture(name or path, None, splits.split_of(key), files.get(path))
            place = lister.add_picture(picture, own, labelled=key in labels or omits_empty_files)
        if key in labels:
            label_files.append(LabelFile(files[labels[key]], files[labels[key]].text(), place))
    LabelReader(settings, notes).read(label_files)
    return lister.readings()


def _own_stills(settings: YoloSettings, files: Mapping[str, SourceFile]) -> dict[str, tuple[OwnStills, str]]:
    """By its stem, where each picture of one of our exports is from, and its name there."""
    return {
        datasets.without_suffix(name): (OwnStills(stills.name, stills.kind), name)
        for listing, stills in settings.stills.items()
        if listing in files
        for name in files[listing].text().splitlines()
    }


def _picture_paths(
    files: Mapping[str, SourceFile], labels: Mapping[FileKey, str]
) -> list[tuple[FileKey, str]]:
    """Every picture, with a likely name for each that is missing.

    A picture with no label file counts, unless it lies apart from the rest as a chart of the training does.
    """
    pictures = datasets.index_pictures(files)
    folders = {folder_of(path) for key in labels for path in pictures.get(key, ())}
    present = [
        (key, path)
        for key, paths in pictures.items()
        for path in paths
        if folder_of(path) in folders or _PICTURE_FOLDER.search(path)
    ]
    return present + [(key, f"{path[:-4]}.jpg") for key, path in labels.items() if key not in pictures]


def _start_video(video: YoloVideo) -> VideoReading:
    size = (video.width, video.height) if video.width and video.height else None
    return VideoReading(
        (video.name,), size=size, is_own_export=True, frame_count=video.frame_count, video_rate=video.fps
    )


def _place_frame(lister: PictureLister, video: VideoReading, frame: int, source: SourceFile) -> Place:
    try:
        return lister.add_frame(video, frame)
    except InputError as error:
        raise source.error(str(error), video.names[0]) from error
