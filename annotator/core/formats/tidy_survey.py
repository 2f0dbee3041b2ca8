"""surveyed.csv, which goes beside a tidy table and says what was looked at. Rows with no fish in the table
itself would be counted as fish by whoever sums it.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annotator.core.annotation import Coverage, Scope
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import Cell, header_with, open_table, unescape_formula, write_table
from annotator.core.formats.interface import ExportClip, SourceFile
from annotator.core.formats.rows import check_frame
from annotator.core.formats.surveyed import Survey, format_ranges

SURVEY_FILE = "surveyed.csv"
HEADER = ("video", "first_frame", "last_frame", "effort", "looked_for", "objects")
MARKED, WATCHED = "marked", "watched"
SPECIES_SEPARATOR = " | "


def survey_rows(clip: ExportClip) -> Iterator[list[Cell]]:
    """A row for each stretch. A video on which nothing was surveyed has one with no frames."""
    annotation = clip.annotation
    listed = SPECIES_SEPARATOR.join(sorted(annotation.scope_taxa))
    looked_for = listed if annotation.scope == Scope.LISTED else annotation.scope.value
    frames = np.sort(np.concatenate([np.empty(0, np.int64), *(track.frames for track in annotation.tracks)]))
    stretches = [(span, MARKED) for span in clip.surveyed().ranges]
    stretches += [(span, WATCHED) for span in (annotation.watched_only - clip.surveyed()).ranges]
    for (start, stop), effort in sorted(stretches):
        before, within = frames.searchsorted([start, stop]).tolist()
        yield [clip.full_name, start, stop - 1, effort, looked_for, within - before]
    if not stretches:
        yield [clip.full_name, None, None, MARKED, looked_for, 0]


def write_survey_table(folder: Path, rows: list[list[Cell]]) -> None:
    write_table(folder / SURVEY_FILE, HEADER, rows)


@dataclass
class SurveyedVideo:
    stretches: dict[str, list[tuple[int, int]]] = field(default_factory=lambda: {MARKED: [], WATCHED: []})
    looked_for: str = ""
    has_objects: bool = False

    def survey(self) -> Survey:
        marked, watched = (format_ranges(Coverage.of(self.stretches[each])) for each in (MARKED, WATCHED))
        if (word := self.looked_for.lower()) in (Scope.ALL, Scope.IDENTIFIABLE):
            return Survey(marked, watched, Scope(word))
        species = [name for name in self.looked_for.split(SPECIES_SEPARATOR) if name]
        return Survey(marked, watched, Scope.LISTED, species)


def read_survey_table(source: SourceFile) -> dict[str, SurveyedVideo]:
    videos: dict[str, SurveyedVideo] = defaultdict(SurveyedVideo)
    with open_table(source, header_with(*HEADER), f"a header with {', '.join(HEADER)}") as table:
        for name, first, last, effort, looked_for, objects in table.records(*HEADER):
            video = videos[unicodedata.normalize("NFC", unescape_formula(name))]
            video.looked_for = unescape_formula(looked_for)
            video.has_objects |= table.numbers([objects], ["objects"]) != [0]
            if effort.lower() not in video.stretches:
                raise InputError(f"effort is '{effort[:40]}'; write {MARKED} or {WATCHED}")
            if first or last:
                start, end = map(check_frame, table.numbers([first, last], HEADER[1:3]))
                if end < start:
                    raise InputError("last_frame comes before first_frame")
                video.stretches[effort.lower()].append((start, end + 1))
    return videos
