"""Turns a COCO-style segmentation, as polygons or run lengths, into one contour. Also packs run lengths."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from annotator.core.annotation import MAX_COORDINATE, MAX_VERTICES, Contour
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_FRAME
from annotator.core.geometry import masks

FrameNumber = Annotated[int, Meta(ge=0, le=MAX_FRAME)]
SideLength = Annotated[int, Meta(ge=0, le=65_535)]


class RunLengthMask(Struct):
    size: tuple[SideLength, SideLength]  # height, width
    counts: list[int] | str


MAX_PIECES = 50_000  # vertices, or runs, in one segmentation


def read_contour(
    segmentation: list[list[float] | float] | RunLengthMask, notes: Notes, where: str
) -> Contour | None:
    """One contour for a segmentation, or None if it has no usable shape. What is lost goes in `notes`."""
    if isinstance(segmentation, RunLengthMask):
        ring = _trace_mask(segmentation, notes, where)
    else:
        ring = _join_polygons(segmentation, notes, where)
    if ring is not None and len(ring) > MAX_VERTICES:
        notes.add(f"Contours were simplified to at most {MAX_VERTICES:,} vertices", 1, "object", where)
        ring = masks.limit_vertices(ring)
    return ring if ring is not None and len(ring) >= 3 else None


def _join_polygons(segmentation: list[list[float] | float], notes: Notes, where: str) -> Contour | None:
    parts = [part for part in segmentation if isinstance(part, list)]
    if bare := [value for value in segmentation if not isinstance(value, list)]:  # kwcoco's single polygon
        parts.append(bare)
    if sum(map(len, parts)) > 2 * MAX_PIECES:
        raise InputError(f"a segmentation has more than {MAX_PIECES:,} vertices")
    rings = []
    for part in filter(None, parts):
        if len(part) % 2 or len(part) < 6:
            notes.add("Polygons that are not three or more x, y pairs were skipped", 1, "polygon", where)
            continue
        ring = np.array(part).reshape(-1, 2)
        if not np.abs(ring).max() <= MAX_COORDINATE:
            raise InputError(f"a polygon must lie within {MAX_COORDINATE:,} pixels of the frame's corner")
        rings.append(ring[:-1] if len(ring) > 3 and part[:2] == part[-2:] else ring)
    notes.add("The polygons of one object were joined into one contour", len(rings) > 1, "object", where)
    return masks.join_rings(rings) if rings else None


def _trace_mask(mask: RunLengthMask, notes: Notes, where: str) -> Contour | None:
    height, width = mask.size
    runs = _unpack_runs(mask.counts) if isinstance(mask.counts, str) else mask.counts
    if len(runs) > MAX_PIECES:
        raise InputError(f"a mask has more than {MAX_PIECES:,} runs")
    if not runs or min(runs) < 0 or sum(runs) != height * width or not height:
        notes.add("Masks whose runs do not fill their size were skipped", 1, "mask", where)
        return None
    notes.add("Masks were traced into contours, with any holes filled", 1, "object", where)
    return masks.runs_to_ring(np.array(runs, dtype=np.int64), height)


def pack_runs(runs: list[int]) -> str:
    """Compress run lengths into COCO's string form."""
    characters = []
    for place, run in enumerate(runs):
        value, more = run - (runs[place - 2] if place > 2 else 0), True
        while more:
            bits, value = value & 0x1F, value >> 5
            more = value != (-1 if bits & 0x10 else 0)
            characters.append(chr(48 + bits + 0x20 * more))
    return "".join(characters)


def _unpack_runs(text: str) -> list[int]:
    """Decompress COCO's string form of run lengths. A string that is not valid gives no runs.

    Each character holds five bits, and a flag that says whether more follow. From the fourth run on, each is
    stored as a difference from the run two before it.
    """
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        if not 0 <= bits < 64 or shift > 35:
            return []
        value |= (bits & 0x1F) << shift
        shift += 5
        if not bits & 0x20:
            value -= (1 << shift) if bits & 0x10 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
            if len(runs) > MAX_PIECES:
                break
    return runs
