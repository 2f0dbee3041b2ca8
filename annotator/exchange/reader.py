"""The first step of an import: finds the annotation files, each with the companions that describe it, and
reads them into memory. An archive counts as a folder. This needs no project and stores nothing.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats import archives, eventmeasure, yolo
from annotator.core.formats.datasets import SourceTree, data_set_root, folder_of, index_files
from annotator.core.formats.export_frames import FRAMES_FILE_NAME, ExportedStills, is_frame_table
from annotator.core.formats.gather import gather_data_sets
from annotator.core.formats.interface import FileFormat, SourceFile, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.pictures import PictureFiles, is_layout_folder, is_picture, read_picture_header
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.tables.spreadsheet import SheetListing
from annotator.exchange.metadata_sheet import read_metadata_sheet

PLAIN_TEXT_SUFFIXES = (".txt", ".csv", *yolo.FORMAT.suffixes)
NO_ANNOTATIONS = "the file holds no annotations that can be imported"
EXPORT_DEPTH = 3  # the most folders between an export's top and a file: deployment/video/gt
_PICTURE_FOLDER = re.compile(r"data|frames|photos|pictures", re.IGNORECASE)

P = TypeVar("P", bound=PurePath)


@dataclass(frozen=True)
class ParsedFile:
    source: SourceFile
    label: str  # its name, with the folders and the zip that tell it from the others
    readings: list[VideoReading]
    notes: Notes
    format: str = ""  # its title
    settle: Callable[[Sequence[VideoReading]], None] | None = None  # see `FileFormat`
    sheet: SheetListing | None = None  # of deployments, that came with it


def find_sources(paths: Iterable[Path]) -> list[SourceFile]:
    """The files named, and the annotation files anywhere within the folders named."""
    files: dict[Path, tuple[Path, SourceFile]] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        found = _find_in_folder(path) if path.is_dir() else [_named_file(path)]
        if not found:
            raise InputError(f"{path}: this folder has no {' or '.join(formats.SUFFIXES)} files to import")
        files.update({each.path.resolve(): (each.path.parent.resolve(), each) for each in found})
    table_above = cache(_frame_table_above)
    return _attach_companions(
        ((folder, replace(each, frame_table=table_above(folder))) for folder, each in files.values()),
        lambda folder: (SourceFile(str(path), path) for path in folder.iterdir()),
    )


def _find_in_folder(folder: Path) -> list[SourceFile]:
    top = folder.resolve()
    found = _annotation_files(_list_tree(folder), top).values()
    # The folder may be only the `annotations` of a data set.
    return [_with_pictures_around(each) if top not in _folders_of(each) else each for each in found]


def _folders_of(source: SourceFile) -> tuple[Path, ...]:
    return Path(source.data_set), *Path(source.data_set).parents


def _named_file(path: Path) -> SourceFile:
    source = SourceFile(str(path), path)
    if path.suffix.lower() in yolo.FORMAT.suffixes and not _is_prose(source):
        whole = _annotation_files(_list_tree(path.parent), path.parent.resolve())
        return whole.get(PurePosixPath(path.name), source)
    return _with_pictures_around(source)


def _frame_table_above(folder: Path) -> SourceFile | None:
    """A part of an export may be imported by itself, and frames.csv lies at the export's top."""
    paths = (each / FRAMES_FILE_NAME for each in (folder, *folder.parents[:EXPORT_DEPTH]))
    tables = (SourceFile(str(path), path) for path in paths if path.is_file())
    table = next(filter(is_frame_table, tables), None)
    return table and replace(table, nearby=cache(lambda: index_files(_list_tree(table.path.parent))))


def _frame_tables_in(tree: SourceTree) -> dict[PurePosixPath, SourceFile]:
    """Each export's frames.csv, with the files beside it, by its folder."""

    def within(folder: PurePosixPath) -> dict[str, SourceFile]:
        return {str(path.relative_to(folder)): each for path, each in tree.items() if folder in path.parents}

    return {
        path.parent: replace(source, nearby=cache(partial(within, path.parent)))
        for path, source in tree.items()
        if path.name == FRAMES_FILE_NAME and is_frame_table(source)
    }


def _with_pictures_around(source: SourceFile) -> SourceFile:
    root = _without_layout(source.path.parent.resolve())
    return replace(source, data_set=root.as_posix(), nearby=partial(_list_pictures_around, root, source.stem))


def _without_layout(folder: P) -> P:
    """The data set's folder, of which this may be a part such as `train` or `labels/val`."""
    for _ in range(2):
        folder = folder.parent if is_layout_folder(folder.name) else folder
    return folder


def _list_pictures_around(root: Path, stem: str) -> dict[str, SourceFile]:
    """A lone file may lie anywhere, so only folders that are named as a data set's are searched."""
    found = {}
    for path in root.iterdir():
        if is_picture(path.name) and not path.name.startswith("."):
            found[path.name] = SourceFile(str(path), path)
        elif is_layout_folder(path.name) or _PICTURE_FOLDER.fullmatch(path.name) or path.name == stem:
            inside = _list_tree(path).items()
            found |= {f"{path.name}/{inner}": each for inner, each in inside if is_picture(inner.name)}
    return found


def sources_from_uploads(sources: Sequence[SourceFile]) -> list[SourceFile]:
    """The annotation files among some uploads.

    A browser sends no folders, so a companion file describes every file that came with it.
    """
    for name, count in Counter(map(_lower_file_name, filter(formats.is_companion, sources))).items():
        if count > 1:
            raise InputError(f"{count} files are called {name}; zip their folders, or import one at a time")
    beside, pictures = _companions(sources), {each.name: each for each in sources if is_picture(each.name)}
    tree = {PurePosixPath(each.name): each for each in sources}
    if len(tree) == len(sources):
        sources = list(gather_data_sets(tree, "").values())
    table = _frame_tables_in(tree).get(PurePosixPath())
    sources = [replace(each, frame_table=table) for each in sources if not is_frame_table(each)] or sources
    if not (others := [each for each in sources if each.name not in pictures]):
        raise InputError(
            "These are only pictures. Import their annotations with them, or add them as footage."
        )
    return [replace(source, beside=beside, nearby=pictures.copy) for source in _without_companions(others)]


def _archive_sources(archive: SourceFile, tree: SourceTree) -> list[SourceFile]:
    """An archive's annotation files. It counts as a folder of the same name."""
    top = PurePosixPath(archive.name.replace("\\", "/")).with_suffix("")
    folders = defaultdict(list)
    for path, source in tree.items():
        if formats.may_be_companion(path.name.lower()):
            folders[top / path.parent].append(source)
    tables, found = _frame_tables_in(tree), []
    for path, source in _annotation_files(tree, top).items():
        table = next(filter(None, map(tables.get, path.parents)), None)
        found.append((top / path.parent, replace(source, frame_table=table)))
    return _attach_companions(found, folders.__getitem__) if found else []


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
        beside = companions_in(home) | companions_in(folder)
        sources.append(replace(source, home=source.home or home.name, beside=beside))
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
    further = {name for source in sources for name in eventmeasure.further_tables(source)}
    kept = [
        each for each in sources if not formats.is_companion(each) and _lower_file_name(each) not in further
    ]
    if not kept:
        raise sources[0].error("this only describes an annotation file; import that file with it")
    return kept


def _annotation_files(tree: SourceTree, top: PurePath) -> dict[PurePosixPath, SourceFile]:
    """Those in the folder `top`, each with the data set that it is part of."""
    files = {
        path: source
        for path, source in gather_data_sets(tree, top.name).items()
        if source.within or path.suffix.lower() in formats.SUFFIXES
    }
    folders = {path.parent for path in files}
    kept = {
        path: source
        for path, source in sorted(files.items())
        if source.within or not (_is_prose(source) or _has_better_sibling(path.parent, folders))
    }
    roots = {path: data_set_root(folder_of(str(path))) for path in kept}
    by_root = cache(lambda: _pictures_by_root(tree, set(roots.values())))
    finders = {root: partial(lambda root: by_root()[root], root) for root in set(roots.values())}
    places = {root: (top / root if root else _without_layout(top)).as_posix() for root in finders}
    return {
        path: replace(source, data_set=places[roots[path]], nearby=finders[roots[path]])
        for path, source in kept.items()
    }


def _pictures_by_root(tree: SourceTree, roots: set[str]) -> dict[str, Mapping[str, SourceFile]]:
    """The pictures within each data set's folder. An only data set may keep them beside that."""
    pictures = {str(path): source for path, source in tree.items() if is_picture(path.name)}
    found: dict[str, dict[str, SourceFile]] = {root: {} for root in roots}
    for path, source in pictures.items():
        folder = path
        while folder:
            if (folder := folder_of(folder)) in roots:
                found[folder][path.removeprefix(f"{folder}/")] = source
    return {root: own or (pictures if len(roots) == 1 else {}) for root, own in found.items()}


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


@contextmanager
def open_files(
    sources: Sequence[SourceFile],
    format_name: str = "",
    progress: Progress = no_progress,
    *,
    by_number: bool = False,
) -> Iterator[list[ParsedFile]]:
    """Read the files. The pictures that they list can be opened until the block ends.

    With `by_number`, stills that a file numbers stay so, whatever a frames.csv calls them.
    """
    given = formats.find_format(format_name, formats.FORMATS) if format_name else None
    reader, files = _FileReader(given, _shared_folder(sources), by_number), []
    with ExitStack() as open_archives:
        for done, source in enumerate(sources):
            step = sub_progress(progress, done / len(sources), (done + 1) / len(sources))
            if archives.is_archive(source):
                files += reader.read_archive(source, open_archives, step)
            else:
                files += reader.read([source], step)
        if not any(file.readings for file in files):
            cause = " ".join([f"{NO_ANNOTATIONS}.", *files[0].notes.lines()])
            raise files[0].source.error(cause.removesuffix("."))
        for file in files:
            file.notes.add(NO_ANNOTATIONS.capitalize(), not file.readings)
        yield files


def read_files(
    sources: Sequence[SourceFile], format_name: str = "", progress: Progress = no_progress
) -> list[ParsedFile]:
    """Read the files for their marks alone. Of their pictures, only the names and sizes are kept."""
    with open_files(sources, format_name, progress, by_number=True) as files:
        for reading in (reading for file in files for reading in file.readings):
            reading.pictures = [
                each._replace(size=each.size or read_picture_header(each.source).size, source=None)
                if each.source
                else each
                for each in reading.pictures
            ]
    return files


def _shared_folder(sources: Sequence[SourceFile]) -> str:
    paths = [source.name.split("/")[:-1] for source in sources]
    shared = takewhile(lambda folders: len(set(folders)) == 1, zip(*paths, strict=False))
    return "".join(f"{folders[0]}/" for folders in shared)


class _FileReader:
    def __init__(self, given: FileFormat | None, shared_folder: str, by_number: bool) -> None:
        self._given, self._shared_folder, self._by_number = given, shared_folder, by_number
        self._index = cache(lambda nearby: PictureFiles(nearby()))
        self._exported: dict[str, ExportedStills] = {}  # by the name of its frames.csv

    def read_archive(self, source: SourceFile, keeper: ExitStack, progress: Progress) -> list[ParsedFile]:
        """An archive with pictures is left open, for `keeper` to close."""
        with ExitStack() as stack:
            tree = stack.enter_context(archives.open_archive(source, formats.SUFFIXES))
            with archives.damage_named(source):
                files = self.read(_archive_sources(source, tree), progress)
            listed = (picture for file in files for each in file.readings for picture in each.pictures)
            if any(picture.source for picture in listed):
                keeper.push(stack.pop_all())
        return files or [ParsedFile(source, self._label(source), [], Notes())]

    def read(self, sources: Sequence[SourceFile], progress: Progress) -> list[ParsedFile]:
        files = []
        for done, source in enumerate(sources):
            progress(done / len(sources), f"Reading {Path(source.name).name}")
            notes, chosen = Notes(), self._given or formats.detect_format(source)
            readings = list(chosen.read(source, notes))
            for reading in readings:
                if source.frame_table and chosen.write and not (chosen.lists_pictures or self._by_number):
                    self._stills_in(source.frame_table).list_pictures(reading, source, chosen)
                if not all(picture.source for picture in reading.pictures):
                    reading.pictures = self._index(source.nearby).attach(reading.pictures, source)
            sheet = read_metadata_sheet(source, notes)
            files.append(
                ParsedFile(source, self._label(source), readings, notes, chosen.title, chosen.settle, sheet)
            )
        return files

    def _stills_in(self, table: SourceFile) -> ExportedStills:
        if table.name not in self._exported:
            self._exported[table.name] = ExportedStills(table)
        return self._exported[table.name]

    def _label(self, source: SourceFile) -> str:
        return source.name.removeprefix(self._shared_folder)
