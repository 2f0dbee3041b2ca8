"""Making and reading data sets, which are folders of files."""

from pathlib import PurePosixPath

from annotator.core import formats
from annotator.core.formats.gather import gather_data_sets
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.reframing import Reframing


def make_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read_folder(folder, size=(100, 50)):
    """The readings of every data set in a folder, and the warnings. `size` stands in for unstated ones."""
    paths = {PurePosixPath(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    tree = {inner: SourceFile(str(inner), path) for inner, path in sorted(paths.items())}
    readings, notes = [], Notes()
    for path, source in gather_data_sets(tree, "data set").items():
        if source.within or path.suffix.lower() in (".json", ".xml", ".yaml"):
            readings += formats.detect_format(source).read(source, notes)
    for reading in readings:
        if reading.in_fractions and size:
            reading.rows.reframe(Reframing.between((1, 1), reading.size or size))
    return readings, "\n".join(notes.lines())


def tracks_of(reading):
    return reading.rows.tracks(Notes())


def listed(reading):
    """Each picture's name and split, and whether it was labelled."""
    labelled = reading.coverage.frames().tolist()
    return [(each.name, each.split, place in labelled) for place, each in enumerate(reading.pictures)]
