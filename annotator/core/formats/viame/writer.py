import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from annotator.core.formats.attributes import as_text
from annotator.core.formats.base import Clip, plain_number
from annotator.core.formats.losses import Feature, note_losses
from annotator.core.formats.notes import Notes
from annotator.core.formats.objects import numbered, objects_of, written
from annotator.core.formats.table import Cell, write_table

TITLE = "VIAME CSV"
NO_SPECIES = "unknown"
HEADER = (
    *("# 1: Detection or Track-id", "2: Video or Image Identifier", "3: Unique Frame Identifier"),
    *("4: TL_x", "5: TL_y", "6: BR_x", "7: BR_y", "8: Confidence", "9: Length", "10+: Class and Score"),
)


def write(clips: Iterable[Clip], species: Sequence[str], folder: Path, notes: Notes) -> Iterator[Path]:
    for clip, before in numbered(clips):
        path = folder / f"{clip.path}.csv"
        write_table(path, HEADER, _rows(clip, before, notes))
        note_losses(clip, TITLE, notes, Feature.CLICKS)
        yield path


def _rows(clip: Clip, tracks_before: int, notes: Notes) -> Iterator[list[Cell]]:
    rate = [f"fps: {plain_number(float(clip.rate))}"] if clip.rate else []
    yield ["# metadata", *rate, "exported_by: Shoalmark"]
    for each in objects_of(clip, tracks_before, by_frame=True):
        score = 1 if math.isnan(each.certainty) else each.certainty
        label, attributes = each.track.taxon or NO_SPECIES, each.all_attributes()
        if score != 1:
            del attributes["score"]
        length = attributes.get("length")
        tokens = [
            *_tokens("atr", attributes, notes),
            *_tokens("trk-atr", each.track.attributes, notes),
            *([] if each.contour is None else [f"(poly) {' '.join(written(each.contour))}"]),
        ]
        if "," in label or any("," in token for token in tokens):
            notes.add("Text with commas was quoted, which DIVE reads and VIAME itself does not", 1, "object")
        yield [
            *(each.number, _time(each.frame / clip.rate) if clip.rate else "", each.frame),
            *each.corners,
            *(score, length if type(length) in (int, float) else -1, label, score, *tokens),
        ]


def _tokens(kind: str, attributes: Mapping[str, Any], notes: Notes) -> Iterator[str]:
    for name in sorted(attributes):
        word = "_".join(name.split())
        if word != name:
            notes.add(f"{TITLE} cannot hold spaces in an attribute's name, which became _", 1, "attribute")
        yield f"({kind}) {word} {' '.join(as_text(attributes[name]).splitlines())}"


def _time(seconds: float) -> str:
    whole, micro = divmod(round(seconds * 1_000_000), 1_000_000)
    return f"{whole // 3600:02d}:{whole // 60 % 60:02d}:{whole % 60:02d}.{micro:06d}"
