"""What someone may say about an import, on a page, in a command or through the API."""

import re
from dataclasses import dataclass

from annotator.core.annotation import Coverage, Marking, Scope
from annotator.core.errors import InputError
from annotator.core.formats.rows import MAX_FRAME
from annotator.core.stills import FootageKind

SCOPE_CHOICES = {Scope.ALL.value: "All fish", Scope.IDENTIFIABLE.value: "Only fish whose species is clear"}
MARKING_CHOICES = {
    Marking.EVERY_FISH.value: "Every fish, on all the frames looked at",
    Marking.PEAKS.value: "Only the frames with most fish, for MaxN",
    Marking.ADDITIONS.value: "Only fish that other people had left unmarked",
}
KIND_CHOICES = {
    FootageKind.SET.value: "An image set: unrelated pictures",
    FootageKind.SEQUENCE.value: "An image sequence: one scene, in order",
}
FIRST_NUMBER_CHOICES = {0: "0, as CVAT numbers them", 1: "1, as FFmpeg and Ultralytics number them"}
LENGTH_UNIT_CHOICES = {"mm": "Millimetres", "cm": "Centimetres", "m": "Metres"}
MILLIMETRES_IN = {"mm": 1, "cm": 10, "m": 1000}


@dataclass(frozen=True)
class ImportOptions:
    format: str = ""  # recognised, unless given
    video: str = ""  # matched by name, unless given
    frames: str = ""  # the frames looked at, such as "0-299, 600-899"
    scope: str = ""
    marking: str = ""  # how its author worked; from the format and the marks, unless given
    proposals: bool | None = None  # whether it is a detector's run; None asks, if it looks like one
    gold: bool = False
    add_videos: bool = False
    skip_missing: bool = False  # leave out the videos and pictures that are not to be found
    kind: str = ""  # what a data set's new pictures become; proposed, unless given
    deployment: str = ""  # that they go to
    rate: float | None = None  # of a new sequence, in pictures a second
    first_number: int | None = None  # of pictures that were cut from a video; None asks, if nothing tells
    length_unit: str = ""  # millimetres, unless given or in doubt


def parse_frames(text: str) -> Coverage | None:
    """Parse ranges such as `0-299, 600-899`, with both ends included. Empty text gives None."""
    ranges = []
    for part in filter(str.strip, text.split(",")):
        found = re.fullmatch(r"\s*([0-9]{1,18})\s*(?:[-–]\s*([0-9]{1,18})\s*)?", part)
        if not found or (last := int(found[2] or found[1])) < int(found[1]):
            raise InputError(f"'{part.strip()[:40]}' is not a range of frames such as 0-299.")
        if last > MAX_FRAME:
            raise InputError(
                f"The frames {part.strip()} go past {MAX_FRAME:,}, the last that a video may have."
            )
        ranges.append((int(found[1]), last + 1))
    return Coverage.of(ranges) if ranges else None
