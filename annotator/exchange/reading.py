"""The first step of an import: files into memory. It needs no project and stores nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.core import formats
from annotator.core.formats.archives import is_archive
from annotator.core.formats.base import Format, Reading, Source
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress, share, silent
from annotator.exchange.gathering import unpacked

NOTHING = "the file holds no annotations that can be imported"


@dataclass(frozen=True)
class ReadFile:
    source: Source
    readings: list[Reading]
    notes: Notes
    format: str = ""  # its title
    settle: Callable[[Sequence[Reading]], None] | None = None  # see `Format`


def read_files(
    sources: Sequence[Source], format_name: str = "", progress: Progress = silent
) -> list[ReadFile]:
    given = formats.named(format_name, formats.FORMATS) if format_name else None
    files = []
    for done, source in enumerate(sources):
        step = share(progress, done / len(sources), (done + 1) / len(sources))
        if is_archive(source):
            with unpacked(source) as members:
                files += _read(members, given, step) or [ReadFile(source, [], Notes())]
        else:
            files += _read([source], given, step)
    if not any(file.readings for file in files):
        raise files[0].source.error(" ".join([f"{NOTHING}.", *files[0].notes.lines()]).removesuffix("."))
    for file in files:
        file.notes.add(NOTHING.capitalize(), not file.readings)
    return files


def _read(sources: Sequence[Source], given: Format | None, progress: Progress) -> list[ReadFile]:
    files = []
    for done, source in enumerate(sources):
        progress(done / len(sources), f"Reading {Path(source.name).name}")
        notes, chosen = Notes(), given or formats.recognise(source)
        files.append(ReadFile(source, list(chosen.read(source, notes)), notes, chosen.title, chosen.settle))
    return files
