"""Which files an import reads, each with the companions that describe it. An archive counts as a folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats import archives, yolo
from annotator.core.formats.base import Source
from annotator.core.formats.yolo.reader import is_label

PLAIN_TEXT = (".txt", ".csv", *yolo.FORMAT.suffixes)

Tree = Mapping[PurePosixPath, Source]  # by the path within a folder
P = TypeVar("P", bound=PurePath)


def sources_at(paths: Iterable[Path]) -> list[Source]:
    """The files named, and the annotation files anywhere within the folders named."""
    files: dict[Path, tuple[Path, Source]] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        if path.is_dir():
            found = list(_annotation_files(_tree(path)).values())
        else:
            source = Source(str(path), path)
            found = [replace(source, within=_tree(path.parent)) if _is_data_set(source) else source]
        if not found:
            raise InputError(f"{path}: this folder has no {' or '.join(formats.SUFFIXES)} files to import")
        files.update({each.path.resolve(): (each.path.parent.resolve(), each) for each in found})
    return _housed(files.values(), lambda folder: (Source(str(path), path) for path in folder.iterdir()))


def uploaded(sources: Sequence[Source]) -> list[Source]:
    """The annotation files among some uploads.

    A browser sends no folders, so a companion file describes every file that came with it.
    """
    for name, count in Counter(map(_name, filter(formats.is_companion, sources))).items():
        if count > 1:
            raise InputError(f"{count} files are called {name}; zip their folders, or import one at a time")
    beside = _companions(sources)
    return [replace(source, beside=beside) for source in _without_companions(sources)]


@contextmanager
def unpacked(archive: Source) -> Iterator[list[Source]]:
    """Open an archive and give its annotation files. It counts as a folder of the same name."""
    with archives.opened(archive, formats.SUFFIXES) as tree:
        top = PurePosixPath(archive.stem)
        folders = defaultdict(list)
        for path, source in tree.items():
            folders[top / path.parent].append(source)
        found = [(top / path.parent, source) for path, source in _annotation_files(tree).items()]
        yield _housed(found, folders.__getitem__) if found else []


def _tree(folder: Path) -> dict[PurePosixPath, Source]:
    tree = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        here = Path(parent)
        inside = PurePosixPath(here.relative_to(folder))
        paths = (here / name for name in names if not name.startswith("."))
        tree.update({inside / path.name: Source(str(path), path) for path in paths if path.is_file()})
    return tree


def _housed(found: Iterable[tuple[P, Source]], listing: Callable[[P], Iterable[Source]]) -> list[Source]:
    """Give each file the name of its folder and the companion files that lie there."""
    companions_in = cache(lambda folder: _companions(listing(folder)))
    sources = []
    for folder, source in found:
        home = folder.parent if folder.name.lower() in formats.FOLDERS else folder
        sources.append(replace(source, home=home.name, beside=companions_in(home) | companions_in(folder)))
    return _without_companions(sources)


def _name(source: Source) -> str:
    return Path(source.name).name.lower()


def _companions(sources: Iterable[Source]) -> dict[str, Source]:
    return {_name(source): source for source in sources if formats.may_be_companion(_name(source))}


def _without_companions(sources: Sequence[Source]) -> list[Source]:
    kept = [source for source in sources if not formats.is_companion(source)]
    if not kept:
        raise sources[0].error("this only describes an annotation file; import that file with it")
    return kept


def _annotation_files(tree: Tree) -> dict[PurePosixPath, Source]:
    files = {path: source for path, source in tree.items() if path.suffix.lower() in formats.SUFFIXES}
    for path in [path for path in files if path.suffix.lower() in yolo.FORMAT.suffixes]:
        if _is_data_set(files[path]):
            within = _under(tree, path.parent)
            files[path] = replace(files[path], within=within)
            for label in filter(is_label, within):
                files.pop(path.parent / label, None)
    folders = {path.parent for path in files}
    return {
        path: source
        for path, source in sorted(files.items())
        if not _is_prose(source) and not _is_second_best(path.parent, folders)
    }


def _under(tree: Tree, folder: PurePosixPath) -> Tree:
    if not (depth := len(folder.parts)):
        return tree
    return {
        PurePosixPath(*path.parts[depth:]): source
        for path, source in tree.items()
        if path.parts[:depth] == folder.parts
    }


def _is_data_set(source: Source) -> bool:
    return Path(source.name).suffix.lower() in yolo.FORMAT.suffixes and not _is_prose(source)


def _is_prose(source: Source) -> bool:
    """Whether this is text that is not annotation, such as a data set's licence or its table of events."""
    if Path(source.name).suffix.lower() not in PLAIN_TEXT or source.stem.lower() in formats.FOLDERS:
        return False
    head = source.head()  # a file that cannot be opened is an error, and never prose
    return not any(each.recognises(source, head) for each in formats.FORMATS.values())


def _is_second_best(folder: PurePosixPath, folders: set[PurePosixPath]) -> bool:
    """Whether a better folder lies beside this one, as a sequence's ground truth beside its detections."""
    better = formats.FOLDERS[: formats.FOLDERS.index(folder.name)] if folder.name in formats.FOLDERS else []
    return any(folder.parent / name in folders for name in better)
