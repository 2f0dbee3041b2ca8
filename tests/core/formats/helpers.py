import re

from annotator.core import formats
from annotator.core.annotation import Annotation, Coverage
from annotator.core.formats.interface import ExportClip, SourceFile
from annotator.core.formats.notes import Notes


def read(path):
    """The first video's reading and tracks, and all the warnings as one text."""
    source, notes = SourceFile(path.name, path), Notes()
    reading = next(iter(formats.detect_format(source).read(source, notes)))
    return reading, reading.rows.tracks(notes), "\n".join(notes.lines())


def clip(*tracks, name="reef", looked=((0, 10),), **options):
    return ExportClip(name, Annotation(tracks, Coverage.of(looked)), 64, 48, 10, **options)


def write(name, folder, *clips):
    folder.mkdir(exist_ok=True)
    notes = Notes()
    paths = list(formats.WRITABLE[name].write(clips, [], folder, notes))
    return paths, "\n".join(notes.lines())


def objects(tracks):
    """Every object as (frame, box, species), in a fixed order."""
    return sorted(
        (frame, tuple(box), track.taxon or "")
        for track in tracks
        for frame, box in zip(track.frames.tolist(), track.boxes.tolist(), strict=True)
    )


def read_text(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return read(folder / name)


def source_of(path):
    """With the companions that an export put beside it, or above its folder."""
    nearby = [*path.parent.iterdir(), *path.parent.parent.iterdir()]
    beside = {each.name: SourceFile(each.name, each) for each in nearby if each.name in formats.COMPANIONS}
    return SourceFile(path.name, path, beside=beside)


DEBRIS = [
    *(b"", b"-1", b"0", b"1e999", b"NaN", b"-inf", b"99999999999999999999", b"9999999", b"1,5", b"null"),
    *(b"[]", b"{}", b'"', b'""', b",", b";", b"\n", b"\x00", b"\xff", b"\\u0000", b"<a>", b"&", b"(poly)"),
    b"[" * 2000,
]


def damaged(data, chance):
    pieces = re.findall(rb"[\w.]+|.", data, re.DOTALL)
    words = [place for place, piece in enumerate(pieces) if piece[:1].isalnum()]
    for _ in range(chance.randint(1, 3)):
        place = chance.choice(words) if chance.random() < 0.8 else chance.randrange(len(pieces))
        pieces[place] = chance.choice(DEBRIS if chance.random() < 0.7 else pieces)
    return b"".join(pieces[: chance.randrange(len(pieces))] if chance.random() < 0.05 else pieces)
