"""Which frame of which video a picture shows, going by its name."""

import re
from pathlib import PurePosixPath

UNNUMBERED = "Images with no number in their name were taken as frames in the order listed"
MERGED = "Images that show the same frame were merged"
_NUMBERED = re.compile(r"(.*?)[-_. ]*(?:frame|image|img)?[-_. ]*(?<!\d)(\d{1,8})", re.IGNORECASE)
_PLAIN_FOLDERS = {"images", "labels", "frames", "img", "img1", "data", "default"}
_PLAIN_FOLDERS |= {"train", "val", "valid", "validation", "test"}
_LONGEST_NAME = 255


def split_name(file_name: str) -> tuple[str, int | None]:
    """The video's name and the frame number in a picture's file name.

    `reef_000012.jpg` and `images/reef/frame_12.png` are both frame 12 of `reef`.
    """
    path = PurePosixPath(file_name[-_LONGEST_NAME:].replace("\\", "/"))
    folder = "" if path.parent.name.lower() in _PLAIN_FOLDERS else path.parent.name
    found = _NUMBERED.fullmatch(path.stem)
    return (found[1] or folder, int(found[2])) if found else (folder, None)
