"""The first step of an import: finds the annotation files, each with the companions that describe it, and
reads them into memory. An archive counts as a folder. This needs no project and stores nothing.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats import archives, eventmeasure, yolo
from annotator.core.formats.archives import is_archive
from annotator.core.formats.gather import gather_data_sets
from annotator.core.formats.interface import FileFormat, SourceFile, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress, no_progress, sub_progress

PLAIN_TEXT_SUFFIXES = (".txt", ".csv", *yolo.FORMAT.suffixes)

SourceTree = Mapping[PurePosixPath, SourceFile]  # by the path within a folder
P = TypeVar("P", bound=PurePath)


def find_sources(paths: Iterable[Path]) -> list[SourceFile]:
    """The files named, and the annotation files anywhere within the folders named."""
    files: dict[Path, tuple[Path, SourceFile]] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        if path.is_dir():
            found = list(_annotation_files(_list_tree(path)).values())
        else:
            source = SourceFile(str(path), path)
            found = [replace(source, within=_list_tree(path.parent)) if _is_data_set(source) else source]
        if not found:
            raise InputError(f"{path}: this folder has no {' or '.join(formats.SUFFIXES)} files to import")
        files.update({each.path.resolve(): (each.path.parent.resolve(), each) for each in found})
    return _attach_companions(
        files.values(), lambda folder: (SourceFile(str(path), path) for path in folder.iterdir())
    )


def sources_from_uploads(sources: Sequence[SourceFile]) -> list[SourceFile]:
    """The annotation files among some uploads.

    A browser sends no folders, so a companion file describes every file that came with it.
    """
    for name, count in Counter(map(_lower_file_name, filter(formats.is_companion, sources))).items():
        if count > 1:
            raise InputError(f"{count} files are called {name}; zip their folders, or import one at a time")
    beside = _companions(sources)
    return [replace(source, beside=beside) for source in _without_companions(sources)]


@contextmanager
def open_archive_sources(archive: SourceFile) -> Iterator[list[SourceFile]]:
    """Open an archive and give its annotation files. It counts as a folder of the same name."""
    with archives.open_archive(archive, formats.SUFFIXES) as tree:
        top = PurePosixPath(archive.stem)
        folders = defaultdict(list)
        for path, source in tree.items():
            folders[top / path.parent].append(source)
        found = [(top / path.parent, source) for path, source in _annotation_files(tree).items()]
        yield _attach_companions(found, folders.__getitem__) if found else []


def _list_tree(folder: Path) -> dict[PurePosixPath, SourceFile]:
    tree = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        here = Path(parent)
        inside = PurePosixPath(here.relative_to(folder))
        paths = (here / name for name in names if not name.startswith("."))
        tree.update({inside / path.name: SourceFile(str(path), path) for path in paths if path.is_file()})
    return tree


def _attach_companions(
    found: Iterable[tuple[P, SourceFile]], listing: Callable[[P], Iterable[SourceFile]]
) -> list[SourceFile]:
    """Give each file the name of its folder and the companion files that lie there."""
    companions_in = cache(lambda folder: _companions(listing(folder)))
    sources = []
    for folder, source in found:
        home = folder.parent if folder.name.lower() in formats.FOLDERS else folder
        sources.append(replace(source, home=home.name, beside=companions_in(home) | companions_in(folder)))
    return _without_companions(sources)


def _lower_file_name(source: SourceFile) -> str:
    return Path(source.name).name.lower()


def _companions(sources: Iterable[SourceFile]) -> dict[str, SourceFile]:
    return {
        _lower_file_name(source): source
        for source in sources
        if formats.may_be_companion(_lower_file_name(source))
    }


def _without_companions(sources: Sequence[SourceFile]) -> list[SourceFile]:
    unread = {name for source in sources for name in eventmeasure.unread_tables(source)}
    kept = [
        each for each in sources if not formats.is_companion(each) and _lower_file_name(each) not in unread
    ]
    if not kept:
        raise sources[0].error("this only describes an annotation file; import that file with it")
    return kept


def _annotation_files(tree: SourceTree) -> dict[PurePosixPath, SourceFile]:
    gathered = gather_data_sets(tree, "").items()
    files = {path: source for path, source in gathered if path.suffix.lower() in formats.SUFFIXES}
    folders = {path.parent for path in files}
    return {
        path: source
        for path, source in sorted(files.items())
        if not _is_prose(source) and not _has_better_sibling(path.parent, folders)
    }


def _subtree(tree: SourceTree, folder: PurePosixPath) -> SourceTree:
    if not (depth := len(folder.parts)):
        return tree
    return {
        PurePosixPath(*path.parts[depth:]): source
        for path, source in tree.items()
        if path.parts[:depth] == folder.parts
    }


def _is_data_set(source: SourceFile) -> bool:
    return Path(source.name).suffix.lower() in yolo.FORMAT.suffixes and not _is_prose(source)


def _is_prose(source: SourceFile) -> bool:
    """Whether this is text that is not annotation, such as a data set's licence or its table of events."""
    if Path(source.name).suffix.lower() not in PLAIN_TEXT_SUFFIXES or source.stem.lower() in formats.FOLDERS:
        return False
    head = source.head()  # a file that cannot be opened is an error, and never prose
    return not any(each.recognises(source, head) for each in formats.FORMATS.values())


def _has_better_sibling(folder: PurePosixPath, folders: set[PurePosixPath]) -> bool:
    """Whether a better folder lies beside this one, as a sequence's ground truth beside its detections."""
    better = formats.FOLDERS[: formats.FOLDERS.index(folder.name)] if folder.name in formats.FOLDERS else []
    return any(folder.parent / name in folders for name in better)


NO_ANNOTATIONS = "the file holds no annotations that can be imported"


@dataclass(frozen=True)
class ParsedFile:
    source: SourceFile
    readings: list[VideoReading]
    notes: Notes
    format: str = ""  # its title
    settle: Callable[[Sequence[VideoReading]], None] | None = None  # see `FileFormat`


def read_files(
    sources: Sequence[SourceFile], format_name: str = "", progress: Progress = no_progress
) -> list[ParsedFile]:
    given = formats.find_format(format_name, formats.FORMATS) if format_name else None
    files = []
    for done, source in enumerate(sources):
        step = sub_progress(progress, done / len(sources), (done + 1) / len(sources))
        if is_archive(source):
            with open_archive_sources(source) as members:
                files += _read_sources(members, given, step) or [ParsedFile(source, [], Notes())]
        else:
            files += _read_sources([source], given, step)
    if not any(file.readings for file in files):
        raise files[0].source.error(
            " ".join([f"{NO_ANNOTATIONS}.", *files[0].notes.lines()]).removesuffix(".")
        )
    for file in files:
        file.notes.add(NO_ANNOTATIONS.capitalize(), not file.readings)
    return files


def _read_sources(
    sources: Sequence[SourceFile], given: FileFormat | None, progress: Progress
) -> list[ParsedFile]:
    files = []
    for done, source in enumerate(sources):
        progress(done / len(sources), f"Reading {Path(source.name).name}")
        notes, chosen = Notes(), given or formats.detect_format(source)
        files.append(ParsedFile(source, list(chosen.read(source, notes)), notes, chosen.title, chosen.settle))
    return files
