"""The `crossings` export: a row for each crossing, and a row for each hour, species and direction."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotator.core.formats.csvfile import Cell, write_table
from annotator.core.passage.hours import Passage

CROSSING_COLUMNS = (
    *("deployment", "camera", "video", "frame", "time", "species", "direction", "fish"),
    *("tracked", "logged_by", "reviewed", "source"),
)
HOUR_COLUMNS = (
    *("deployment", "camera", "hour", "species", "direction", "fish", "fish_outside_surveyed"),
    *("seconds_surveyed", "seconds_filmed", "source"),
)
UNNAMED = "Unnamed"


def write_passage_tables(passages: Sequence[Passage], source: str, folder: Path) -> None:
    """`source` is on every row, so that a detector's counts stay labelled when files are joined."""
    for name, columns, rows_of in (
        ("crossings.csv", CROSSING_COLUMNS, _crossing_rows),
        ("crossings_by_hour.csv", HOUR_COLUMNS, _hour_rows),
    ):
        rows = ([each.deployment, each.camera, *row, source] for each in passages for row in rows_of(each))
        write_table(folder / name, columns, rows)


def _crossing_rows(passage: Passage) -> Iterator[list[Cell]]:
    for each in passage.counted:
        yield [
            *(passage.by_video[each.video].name, each.frame),
            passage.format_time(passage.time_of(each.video, each.frame)),
            *(each.taxon or UNNAMED, passage.direction(each.forward), each.number),
            *(int(each.box is not None), len(each.logged_by), int(each.reviewed)),
        ]


def _hour_rows(passage: Passage) -> Iterator[list[Cell]]:
    """A camera that no fish crossed still has its hours, with no species."""
    for name, taxa in [(taxon or UNNAMED, [taxon]) for taxon in passage.taxa] or [("", [])]:
        for hour in passage.hours(taxa):
            for forward in (True, False):
                yield [
                    *(passage.format_time(hour.start), name, passage.direction(forward)),
                    *(hour.count(forward), hour.unsurveyed[forward]),
                    *(round(hour.surveyed, 2), round(hour.filmed, 2)),
                ]
