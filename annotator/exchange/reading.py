"""The first step of an import: files into memory. It needs no project and stores nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats.base import Reading, Source
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress, silent


@dataclass(frozen=True)
class ReadFile:
    source: Source
    readings: list[Reading]
    notes: Notes


def sources_at(paths: Iterable[Path]) -> list[Source]:
    """The files named, and the annotation files anywhere within the folders named."""
    found: dict[Path, Source] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        files = _annotation_files(path) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path}: this folder has no {' or '.join(formats.SUFFIXES)} files")
        found.update({file.resolve(): Source(str(file), file) for file in files})
    return list(found.values())


def _annotation_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in formats.SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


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
