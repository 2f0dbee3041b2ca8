"""MOTChallenge text: a box on each line, with frames and pixels counted from 1."""

import configparser
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from annotator.core.annotation import MAX_COORDINATE, Coverage
from annotator.core.errors import InputError, prefix_errors
from annotator.core.formats.csvfile import NUMERIC_CELL, heading_above, open_table
from annotator.core.formats.export import (
    UNIDENTIFIED,
    FormatFeature,
    format_coordinates,
    iter_objects,
    note_losses,
    with_track_offsets,
)
from annotator.core.formats.interface import ExportClip, FileFormat, SourceFile, TargetVideo, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import DECIMALS, MAX_FRAME
from annotator.core.formats.surveyed import SURVEY_KEY, describe_survey, restore_survey

INFO_FILE, LABELS_FILE = "seqinfo.ini", "labels.txt"
FOLDERS = ("gt", "det")
COLUMNS = ("frame", "id", "left", "top", "width", "height", "column 7", "column 8", "column 9", "column 10")
BOX_END = 6
WITH_CLASS = (8, 9)  # how many columns the layout has that ends in consider, class, visibility
OCCLUDED_BELOW = 0.5  # of the fish visible
MAX_FRAME_RATE = 100_000
_SURVEY_COMMENT = re.compile(rf"[#;] *{SURVEY_KEY}: *([^\r\n]*)")
MAX_SAMPLED_SHARE = 0.9  # of a video's frames


def _is_row(cells: list[str]) -> bool:
    """Whether the cells look like a row of boxes.

    The test is lenient, so that a faulty first row is reported instead of being skipped as a title.
    """
    return len(cells) > 2 and all(map(NUMERIC_CELL.fullmatch, cells[:2]))


def is_mot(source: SourceFile, head: bytes) -> bool:
    heading = heading_above(head, lambda cells: len(cells) >= BOX_END and _is_row(cells))
    if heading:  # somebody may have named the columns, but any table of numbers has rows like these
        return "frame" in heading[0] or heading[1] in ("id", "track", "trackid")
    return heading is not None or _has_no_fish(source)


def _has_no_fish(source: SourceFile) -> bool:
    """Whether this is an empty file in a sequence's folder. Elsewhere an empty file is an error."""
    if INFO_FILE not in source.beside or source.stem.lower() not in FOLDERS:
        return False
    with source.open() as file:
        return not file.read(1)


def read_mot(source: SourceFile, notes: Notes) -> list[VideoReading]:
    info = _read_seqinfo(source.beside[INFO_FILE]) if INFO_FILE in source.beside else {}
    reading = _start_reading(source, info)
    if not _has_no_fish(source):
        _read_rows(source, reading, notes)
    if survey := info.get(SURVEY_KEY):
        with prefix_errors(source.beside[INFO_FILE].name):
            restore_survey(reading, survey, first_number=1)
    if reading.video_rate and reading.frame_count:
        reading.place = partial(_detect_sampling, reading)
    return [reading]


def _detect_sampling(reading: VideoReading, target: TargetVideo) -> None:
    """A sequence that lasts as long as the video, in far fewer frames, was taken from it at its own rate."""
    rate, length, clock = reading.video_rate, reading.frame_count, target.clock
    assert rate
    assert length
    is_shorter = target.has_footage and length < MAX_SAMPLED_SHARE * clock.frame_count
    if is_shorter and abs(length - clock.duration * rate) <= 1.5:
        reading.annotation_rate = rate


def _read_rows(source: SourceFile, reading: VideoReading, notes: Notes) -> None:
    labels = source.beside[LABELS_FILE].text().splitlines() if LABELS_FILE in source.beside else None
    is_truth = source.stem.lower() == "gt"
    width, classes = 0, set()
    with open_table(source, _is_row, f"rows of {','.join(COLUMNS[:BOX_END])}") as table:
        if skipped := table.line - 1:
            notes.add(
                f"Text above the first row of {','.join(COLUMNS[:BOX_END])} was skipped", skipped, "line"
            )
        for cells in table.rows():
            while not cells[-1]:
                cells.pop()
            width = width or len(cells)
            if len(cells) != width or not BOX_END <= width <= len(COLUMNS):
                wanted = f"the first row has {width}" if len(cells) != width else "MOT has 6 to 10"
                raise InputError(f"this row has {len(cells)} cells, and {wanted}")
            frame, track, x, y, w, h, *rest = table.numbers(cells, COLUMNS)
            if not (1 <= frame <= MAX_FRAME and frame.is_integer()):
                raise InputError(f"MOT counts whole frames from 1 to {MAX_FRAME:,}, and this is {frame:g}")
            score = rest[0] if rest else math.nan
            if score in (0, 1) and (is_truth or width in WITH_CLASS):
                if not score:
                    notes.add("Rows flagged to be ignored were skipped", 1, "object", f"line {table.line}")
                    continue
                score = math.nan
            kind = rest[1] if width in WITH_CLASS else -1
            classes.add(kind)
            visibility = rest[2] if width == max(WITH_CLASS) else 1
            reading.rows.add(
                int(frame) - 1,
                (round(x - 1, DECIMALS), round(y - 1, DECIMALS), w, h),
                _class_label(kind, labels),
                track=track if track >= 0 else None,
                occluded=0 <= visibility < OCCLUDED_BELOW,
                certainty=score if 0 <= score <= 1 else math.nan,
            )
    if labels is None and classes - {-1, 1}:
        notes.add(f"With no {LABELS_FILE} to name its classes, the fish have no species")


def _class_label(kind: float, labels: Sequence[str] | None) -> str:
    if labels is None or kind == -1:
        return ""
    if not (1 <= kind <= len(labels) and kind.is_integer()):
        raise InputError(f"class {kind:g} is not among lines 1 to {len(labels)} of {LABELS_FILE}")
    return labels[int(kind) - 1].strip()


def _start_reading(source: SourceFile, info: dict[str, str]) -> VideoReading:
    """A reading with what the file's folder and its seqinfo.ini say about the video."""

    def number(key: str, most: int) -> float:
        try:
            value = float(info.get(key.lower()) or 0)
        except ValueError:
            value = math.nan
        if not 0 <= value <= most:
            raise source.beside[INFO_FILE].error(f"{key} must be a number from 0 to {most:,}, such as 25")
        return value

    sequence = [name for name in (info.get("name"), source.home) if name]
    is_generic = source.stem.lower() in FOLDERS
    width, height = (int(number(key, MAX_COORDINATE)) for key in ("imWidth", "imHeight"))
    length = int(number("seqLength", MAX_FRAME))
    return VideoReading(
        names=(*sequence, source.stem) if is_generic else (source.stem, *sequence),
        coverage=Coverage.whole(length) if length else None,
        size=(width, height) if width and height else None,
        frame_count=length or None,
        video_rate=number("frameRate", MAX_FRAME_RATE) or None,
    )


def _read_seqinfo(source: SourceFile) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(source.open_text(), source.name)
    except configparser.Error as error:
        raise source.error(
            f"expected [Sequence] and lines such as seqLength=300. {error.message[:200]}"
        ) from error
    info = {key: value.strip("\"'") for section in parser.values() for key, value in section.items()}
    survey = _SURVEY_COMMENT.search(source.text())
    return info | ({SURVEY_KEY: survey[1]} if survey else {})


TITLE = "MOTChallenge text"
IMAGES_FOLDER = "img1"
DEFAULT_RATE = 25
LOST_FEATURES = (
    FormatFeature.CONTOURS,
    FormatFeature.CONFIDENCE,
    FormatFeature.COUNTS,
    FormatFeature.ATTRIBUTES,
    FormatFeature.CLICKS,
)


def image_path(clip: ExportClip, frame: int) -> str:
    """MOT finds a picture by its number, so a still keeps only its suffix. frames.csv has its name."""
    return f"{clip.path}/{IMAGES_FOLDER}/{frame + 1:06d}{_picture_suffix(clip, frame)}"


def _picture_suffix(clip: ExportClip, frame: int) -> str:
    return PurePosixPath(clip.picture_name(frame)).suffix


def write_mot(
    clips: Iterable[ExportClip],
    species: Sequence[str],
    folder: Path,
    notes: Notes,
    *,
    single_class: bool = False,
) -> Iterator[Path]:
    classes = {name: number for number, name in enumerate(dict.fromkeys(species), 1)}
    for clip, before in with_track_offsets(clips):
        path = folder / clip.path / "gt" / "gt.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\n") as file:
            for each in iter_objects(clip, before, by_frame=True):
                x, y, w, h = each.box
                box = ",".join(format_coordinates([round(x + 1, DECIMALS), round(y + 1, DECIMALS), w, h]))
                name = each.track.taxon or UNIDENTIFIED
                kind = 1 if single_class else classes.setdefault(name, len(classes) + 1)
                file.write(f"{each.frame + 1},{each.number},{box},1,{kind},{not each.occluded:d}\n")
        _write_lines(folder / clip.path / INFO_FILE, _seqinfo_lines(clip))
        if single_class:
            (path.parent / LABELS_FILE).unlink(
                missing_ok=True
            )  # an earlier export's would misname every fish
            named = sum(len(track) for track in clip.annotation.tracks if track.taxon)
            notes.add("A single class cannot hold species", named, "object")
        else:
            _write_lines(path.parent / LABELS_FILE, classes)
        note_losses(clip, TITLE, notes, *LOST_FEATURES, says_scope=True)
        yield path


def _seqinfo_lines(clip: ExportClip) -> list[str]:
    last = max((int(track.frames[-1]) for track in clip.annotation.tracks if len(track)), default=-1)
    # It is a comment, with no equals sign, because Datumaro refuses any key that it does not know.
    survey = describe_survey(clip, lambda frame: frame + 1).replace("=", r"\u003d")
    return [
        "[Sequence]",
        f"name={clip.full_name}",
        f"imDir={IMAGES_FOLDER}",
        f"frameRate={max(round(clip.rate or DEFAULT_RATE), 1)}",  # other readers take only whole numbers
        f"seqLength={max(clip.frame_count, last + 1)}",
        f"imWidth={clip.width}",
        f"imHeight={clip.height}",
        f"imExt={_picture_suffix(clip, 0)}",
        *([f"# {SURVEY_KEY}: {survey}"] if survey else []),
    ]


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    text = "".join(" ".join(line.splitlines()) + "\n" for line in lines)
    path.write_text(text, encoding="utf-8", newline="\n")


FORMAT = FileFormat(
    name="mot",
    title=TITLE,
    summary="a folder for each video, with boxes, tracks and species.",
    suffixes=(".txt",),
    recognises=is_mot,
    read=read_mot,
    write=write_mot,
    companions=(INFO_FILE, LABELS_FILE),
    folders=FOLDERS,
    image_path=image_path,
)
SINGLE_CLASS_FORMAT = replace(
    FORMAT,
    name="mot-single",
    title="Single-class MOTChallenge",
    summary="the same with every fish in class 1, the only one that TrackEval scores.",
    write=partial(write_mot, single_class=True),
)
