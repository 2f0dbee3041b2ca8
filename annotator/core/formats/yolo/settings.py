"""What describes a YOLO data set: Ultralytics' data.yaml, or Darknet's plain list of classes.

The paths in it are never followed. They are only compared with those of the data set's own files.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import yaml

from annotator.core.formats import jsonfile
from annotator.core.formats.datasets import SPLITS, FileKey, folder_of, split_from_path
from annotator.core.formats.interface import MAX_RATE, MIN_RATE, SourceFile
from annotator.core.formats.segmentation import FrameNumber, SideLength
from annotator.core.stills import FootageKind

SETTINGS_FILE = "data.yaml"
SUFFIXES = (".yaml", ".yml")
CLASS_LIST_FILE, CLASS_LIST_SUFFIX = "classes.txt", ".names"
LABELS, IMAGES = "labels", "images"
MAX_SETTINGS_BYTES = 2 * 1024**2
_NAMES = re.compile(rb"""(^|[\r\n])[ \t]*["']?names["']?[ \t]*:""")


class YoloVideo(msgspec.Struct, omit_defaults=True):
    """Our addition to data.yaml, keyed by the start of the files' names.

    It lets labels be read without their pictures.
    """

    name: str
    width: SideLength
    height: SideLength
    frame_count: FrameNumber
    fps: Annotated[float, msgspec.Meta(ge=MIN_RATE, le=MAX_RATE)] | None = None


class YoloStills(msgspec.Struct):
    """Our addition to data.yaml, keyed by the file that lists the pictures of this image set or sequence."""

    name: str
    kind: FootageKind


class YoloSettings(msgspec.Struct):
    names: dict[int, str] | list[str]
    videos: dict[str, YoloVideo] = {}
    stills: dict[str, YoloStills] = {}
    kpt_shape: tuple[SideLength, SideLength] | None = None  # keypoints, and the numbers that each has
    train: Any = None
    val: Any = None
    test: Any = None

    def classes(self) -> dict[str, str]:
        """Each class's name, keyed by its number as a label file writes it."""
        pairs = self.names.items() if isinstance(self.names, dict) else enumerate(self.names)
        return {str(number): name for number, name in pairs}


def is_class_list(path: str) -> bool:
    return f"/{path}".lower().endswith((f"/{CLASS_LIST_FILE}", f"\\{CLASS_LIST_FILE}", CLASS_LIST_SUFFIX))


def names_classes(head: bytes) -> bool:
    return bool(_NAMES.search(head))


def find_settings(files: Mapping[str, SourceFile]) -> list[str]:
    """The files that may each describe a data set, the fullest and outermost first."""
    described = [
        path for path in files if path.lower().endswith(SUFFIXES) and names_classes(files[path].head())
    ]
    listed = [path for path in files if is_class_list(path)]
    return sorted(described, key=lambda path: (not path.endswith(SETTINGS_FILE), path)) + sorted(
        listed, key=len
    )


def load_settings(source: SourceFile) -> YoloSettings:
    if source.size() > MAX_SETTINGS_BYTES:
        raise source.error(f"the file is larger than {MAX_SETTINGS_BYTES // 1024**2} MB")
    if is_class_list(source.name):
        return YoloSettings([line.strip() for line in source.text().strip().splitlines()])
    text = source.text().replace("\xa0", " ").expandtabs()  # as typed, or pasted from a web page
    try:
        values = yaml.load(text, yaml.BaseLoader)  # values stay text, and no tag builds an object
        return msgspec.convert(values, YoloSettings, strict=False, str_keys=True)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it holds a control character"
        raise source.error(f"broken YAML: {cause}", f"line {mark.line + 1}" if mark else "") from error
    except msgspec.ValidationError as error:
        cause, record = jsonfile.explain_invalid(error)
        raise source.error(cause, record.lstrip(".")) from error
    except RecursionError as error:
        raise source.error(jsonfile.TOO_DEEP) from error


class SplitFinder:
    """Tells a picture's split from the folders and lists that data.yaml names, or else from its own folders.

    What is named for two splits belongs to the first: `val` often repeats `train` for want of anything else.
    """

    def __init__(self, settings: YoloSettings, files: Mapping[str, SourceFile]) -> None:
        self._folders: dict[str, str] = {}
        self._listed: dict[str, list[tuple[str, str]]] = {}  # each stem's folders and splits
        for split in SPLITS:
            given = getattr(settings, split) or f"{split}.txt"  # Darknet's lists
            for entry in given if isinstance(given, list) else [given]:
                if isinstance(entry, str):
                    self._add(entry.replace("\\", "/").rstrip("/"), split, files)

    def _add(self, entry: str, split: str, files: Mapping[str, SourceFile]) -> None:
        if not entry.lower().endswith(".txt"):
            self._folders.setdefault(FileKey.from_path(f"{entry}/").folder, split)
        elif listing := files.get(entry) or files.get(entry.rpartition("/")[2]):
            for line in listing.text().splitlines():
                key = FileKey.from_path(line.strip().replace("\\", "/"))
                self._listed.setdefault(key.stem, []).append((key.folder, split))

    def split_of(self, key: FileKey) -> str:
        for folder, split in self._listed.get(key.stem, ()):
            if not key.folder or _ends_with(folder, key.folder):
                return split
        own = key.folder
        while own:
            for folder, split in self._folders.items():
                if _ends_with(folder, own):
                    return split
            own = folder_of(own)
        return split_from_path(key.folder)


def _ends_with(given: str, own: str) -> bool:
    """Whether a path from the author's machine, such as `../fish/train`, is the data set's folder `own`."""
    return f"/{given}".endswith(f"/{own}")
