"""What was surveyed, as one line of JSON that any format can carry: `{"frames":"0-299 600-899"}`.

A format that lists only fish cannot tell a frame that nobody looked at from empty water. Its writer puts
`describe_survey` where other programs pass it over, and its reader hands that text to `restore_survey`.
"""

import re
from collections.abc import Callable

import msgspec

from annotator.core.annotation import Coverage, Marking, Scope
from annotator.core.errors import InputError
from annotator.core.formats.interface import ExportClip, VideoReading
from annotator.core.formats.rows import MAX_FRAME

SURVEY_KEY = "surveyed"  # what every format calls it
_RANGE = re.compile(r"([0-9]{1,8})(?:-([0-9]{1,8}))?")


class Survey(msgspec.Struct, omit_defaults=True):
    """Frames are ranges with both ends included, numbered as the file's own objects are."""

    frames: str  # on which no mark means no fish
    watched: str = ""  # but not marked in full, as when only the peaks are counted
    scope: Scope = Scope.ALL
    species: list[str] = []  # that were looked for, if the scope is a list


def survey_of(clip: ExportClip, renumber: Callable[[int], int] = int) -> Survey:
    """`renumber` gives a frame's number in the file."""
    annotation = clip.annotation
    return Survey(
        format_ranges(clip.surveyed(), renumber),
        format_ranges(annotation.watched_only, renumber),
        annotation.scope,
        sorted(annotation.scope_taxa),
    )


def goes_without_saying(clip: ExportClip, implied: Scope = Scope.ALL) -> bool:
    """Whether every frame was surveyed for the fish that the format implies, as a reader assumes, or more."""
    is_whole = len(clip.surveyed()) >= clip.frame_count and not clip.pictures  # stills count only if stated
    return is_whole and clip.annotation.scope in (Scope.ALL, implied)


def describe_survey(
    clip: ExportClip, renumber: Callable[[int], int] = int, implied: Scope = Scope.ALL
) -> str:
    """The text to write under SURVEY_KEY, or "" if there is nothing to say."""
    if goes_without_saying(clip, implied):
        return ""
    return msgspec.json.encode(survey_of(clip, renumber)).decode()


def restore_survey(reading: VideoReading, text: str | bytes, first_number: int = 0) -> None:
    """Give a reading, once it has all its rows, what `describe_survey` wrote. Empty text changes nothing."""
    if text:
        try:
            survey = msgspec.json.decode(text, type=Survey)
        except (ValueError, RecursionError) as error:
            raise InputError(f'{SURVEY_KEY} must look like {{"frames":"0-299 600-899"}}') from error
        apply_survey(reading, survey, first_number)


def apply_survey(reading: VideoReading, survey: Survey, first_number: int = 0) -> None:
    frames, watched = (parse_ranges(text, first_number) for text in (survey.frames, survey.watched))
    reading.scope, reading.scope_taxa = survey.scope, frozenset(survey.species)
    if watched and not frames - Coverage.of_frames(reading.rows.frames):
        reading.coverage, reading.marking = frames | watched, Marking.PEAKS
    else:
        reading.coverage, reading.marking = frames, Marking.PICTURES


def format_ranges(frames: Coverage, renumber: Callable[[int], int] = int) -> str:
    ends = ((renumber(start), renumber(stop - 1)) for start, stop in frames.ranges)
    return " ".join(str(first) if first == last else f"{first}-{last}" for first, last in ends)


def parse_ranges(text: str, first_number: int = 0) -> Coverage:
    ranges = []
    for part in text.split():
        found = _RANGE.fullmatch(part)
        if not found or not first_number <= int(found[1]) <= int(found[2] or found[1]) <= MAX_FRAME + 1:
            raise InputError(f"in {SURVEY_KEY}, '{part[:40]}' is not a range of frames such as 1-299")
        ranges.append((int(found[1]) - first_number, int(found[2] or found[1]) - first_number + 1))
    return Coverage.of(ranges)
