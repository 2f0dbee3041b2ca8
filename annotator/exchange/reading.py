"""The first step of an import: files into memory. It needs no project and stores nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.core import formats
from annotator.core.formats.base import Reading, Source
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress, silent


@dataclass(frozen=True)
class ReadFile:
    source: Source
    readings: list[Reading]
    notes: Notes


def read_files(
    sources: Sequence[Source], format_name: str = "", progress: Progress = silent
) -> list[ReadFile]:
    given = formats.named(format_name) if format_name else None
    files = []
    for done, source in enumerate(sources):
        progress(done / len(sources), f"Reading {Path(source.name).name}")
        notes = Notes()
        readings = list((given or formats.recognise(source)).read(source, notes))
        if not readings:
            raise source.error("the file lists no images or frames")
        files.append(ReadFile(source, readings, notes))
    return files
