"""Which files an import reads, each with the companions that describe it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats.base import Source

PLAIN_TEXT = (".txt", ".csv")


def sources_at(paths: Iterable[Path]) -> list[Source]:
    """The files named, and the annotation files anywhere within the folders named."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        within = _annotation_files(path) if path.is_dir() else [path]
        if not within:
            raise InputError(f"{path}: this folder has no {' or '.join(formats.SUFFIXES)} files to import")
        files.update({file.resolve(): file for file in within})

    @cache
    def companions_in(folder: Path) -> dict[str, Source]:
        return _companions(Source(str(path), path) for path in folder.iterdir())

    sources = []
    for file in files.values():
        folder = file.parent.resolve()
        home = folder.parent if folder.name.lower() in formats.FOLDERS else folder
        sources.append(Source(str(file), file, home.name, companions_in(home) | companions_in(folder)))
    return _without_companions(sources)


def uploaded(sources: Sequence[Source]) -> list[Source]:
    """A browser sends no folders, so a companion describes every file that came with it."""
    for name, count in Counter(map(_name, sources)).items():
        if count > 1 and name in formats.COMPANIONS:
            raise InputError(f"{count} files are called {name}; import one sequence at a time")
    beside = _companions(sources)
    return [replace(source, beside=beside) for source in _without_companions(sources)]


def _name(source: Source) -> str:
    return Path(source.name).name.lower()


def _companions(sources: Iterable[Source]) -> dict[str, Source]:
    return {_name(source): source for source in sources if _name(source) in formats.COMPANIONS}


def _without_companions(sources: Sequence[Source]) -> list[Source]:
    kept = [source for source in sources if _name(source) not in formats.COMPANIONS]
    if not kept:
        raise sources[0].error("this only describes an annotation file; import that file with it")
    return kept


def _annotation_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in formats.SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not _is_prose(path)
        and (path.parent == folder or not _is_second_best(path.parent))
    ]


def _is_prose(path: Path) -> bool:
    """Data sets come with text that is not annotation, such as a licence or a table of events."""
    if path.suffix.lower() not in PLAIN_TEXT or path.stem.lower() in formats.FOLDERS:
        return False
    try:
        formats.recognise(Source(str(path), path))
    except InputError:
        return True
    return False


def _is_second_best(folder: Path) -> bool:
    """Such as a sequence's detections, beside its ground truth."""
    better = formats.FOLDERS[: formats.FOLDERS.index(folder.name)] if folder.name in formats.FOLDERS else []
    return any((folder.parent / name).is_dir() for name in better)
