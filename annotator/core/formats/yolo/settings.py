"""data.yaml. Its paths are never followed: labels are looked for in its own folder."""

from typing import Annotated, Any

import msgspec
import yaml

from annotator.core.formats import jsonfile
from annotator.core.formats.base import MAX_RATE, MIN_RATE, Source
from annotator.core.formats.coco.records import Frame, Side

FILE_NAME = "data.yaml"
MAX_BYTES = 2 * 1024**2


class Video(msgspec.Struct):
    """Our addition to data.yaml, keyed by the start of the files' names.

    It lets labels be read without their pictures.
    """

    name: str
    width: Side
    height: Side
    frame_count: Frame
    fps: Annotated[float, msgspec.Meta(ge=MIN_RATE, le=MAX_RATE)] | None = None


class Settings(msgspec.Struct):
    names: dict[int, str] | list[str]
    videos: dict[str, Video] = {}
    kpt_shape: Any = None

    def classes(self) -> dict[str, str]:
        """Each class's name, keyed by its number as a label file writes it."""
        pairs = self.names.items() if isinstance(self.names, dict) else enumerate(self.names)
        return {str(number): name for number, name in pairs}


def load(source: Source) -> Settings:
    with source.open() as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise source.error(f"the file is larger than {MAX_BYTES // 1024**2} MB")
    try:
        values = yaml.load(data, yaml.BaseLoader)  # every value stays text, and no tag builds an object
        return msgspec.convert(values, Settings, strict=False, str_keys=True)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it is not UTF-8 text"
        raise source.error(f"broken YAML: {cause}", f"line {mark.line + 1}" if mark else "") from error
    except msgspec.ValidationError as error:
        cause, record = jsonfile.explain(error)
        raise source.error(cause, record.lstrip(".")) from error
    except RecursionError as error:
        raise source.error(jsonfile.TOO_DEEP) from error
