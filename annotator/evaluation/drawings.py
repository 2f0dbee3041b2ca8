"""What the pages draw from an evaluation's stored scores and objects. The objects are stored in parts, so
that no page reads a whole video.
"""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Bools
from annotator.core.metrics.comparison import NO_PARTNER, UNNAMED, MistakeKind, ObjectColumns, RunComparison
from annotator.evaluation.models import Drawing, Mistake, ScoredVideo
from annotator.evaluation.reports import Json
from annotator.videos.models import Video

FRAMES_PER_PART = 100


class ComparedShape(NamedTuple):
    frame: int
    is_truth: bool
    track: int
    taxon: str
    certainty: float
    box: list[float]
    contour: list[list[float]] | None
    partner: int | None  # the other side's track on the same fish


def build_drawings(scored: ScoredVideo, compared: RunComparison) -> Iterator[Drawing]:
    truth, run, partner = compared.truth, compared.run, compared.partner
    paired: Bools = partner != NO_PARTNER
    followers, followed = np.full(len(truth), NO_PARTNER), np.full(len(run), NO_PARTNER)
    followers[partner[paired]], followed[paired] = run.tracks[paired], truth.tracks[partner[paired]]
    for part in np.union1d(truth.frames // FRAMES_PER_PART, run.frames // FRAMES_PER_PART).tolist():
        span = [part * FRAMES_PER_PART, (part + 1) * FRAMES_PER_PART]
        shapes = [
            _shape_from_row(side, row, side is truth, int(partners[row]))
            for side, partners in ((truth, followers), (run, followed))
            for row in range(*side.frames.searchsorted(span))
        ]
        yield Drawing(scored=scored, part=part, packed=zlib.compress(json.dumps(shapes).encode()))


def _shape_from_row(side: ObjectColumns, row: int, is_truth: bool, partner: int) -> ComparedShape:
    contour = side.contours[row]
    return ComparedShape(
        int(side.frames[row]),
        is_truth,
        int(side.tracks[row]),
        side.taxa[row],
        round(float(side.certainty[row]), 2),
        side.boxes[row].round(2).tolist(),
        None if contour is None else contour.round(1).tolist(),
        None if partner == NO_PARTNER else partner,
    )


def shapes_on_frame(scored: ScoredVideo, frame: int) -> list[ComparedShape]:
    drawing = scored.drawings.filter(part=frame // FRAMES_PER_PART).first()
    rows = json.loads(zlib.decompress(drawing.packed)) if drawing else []
    return [shape for shape in map(ComparedShape._make, rows) if shape.frame == frame]


RECALL_STEPS = 40
LINES_OF_TEXT = 38  # labels that would fill the picture from top to bottom
CLOSE_UP_SCALE = 3  # times the size of the fish
SMALLEST_CLOSE_UP = 48  # pixels


def precision_by_recall(curve: list[Json]) -> list[tuple[str, float | None]]:
    """The best precision that reaches each recall: the envelope whose area is the average precision."""
    recalls = [step / RECALL_STEPS for step in range(RECALL_STEPS + 1)]
    return [
        (f"{recall:g}", max((p["precision"] for p in curve if p["recall"] >= recall), default=None))
        for recall in recalls
    ]


def best_threshold(curve: list[Json]) -> Json | None:
    """The point with the highest F1, or None if the run has one certainty throughout."""
    points = [
        p | {"f1": 2 * p["precision"] * p["recall"] / (p["precision"] + p["recall"] or 1)} for p in curve
    ]
    return max(points, key=lambda point: point["f1"]) if len(points) > 1 else None


def confusion_table(cells: list[Json]) -> dict[tuple[str, str], int]:
    def heading(name: str | None) -> str:
        return "(no fish)" if name is None else name or "(unnamed)"

    return {(heading(cell["truth"]), heading(cell["run"])): cell["boxes"] for cell in cells}


@dataclass(frozen=True)
class LabelledShape:
    shape: ComparedShape
    verdict: str
    chosen: bool  # it belongs to the error that was opened
    baseline: float  # of its label

    @property
    def points(self) -> str:
        return " ".join(f"{x},{y}" for x, y in self.shape.contour or ())

    @property
    def is_click(self) -> bool:
        return not any(self.shape.box[2:])


def label_shapes(shapes: list[ComparedShape], mistake: Mistake, height: float) -> list[LabelledShape]:
    """Label each shape as found, missed, false or misnamed. Those of the opened error come last, on top."""
    taxa = {(shape.is_truth, shape.track): shape.taxon for shape in shapes}

    def mark(shape: ComparedShape) -> LabelledShape:
        if shape.partner is None:
            verdict = "missed" if shape.is_truth else "false"
        else:
            names = {shape.taxon, taxa[not shape.is_truth, shape.partner]} - {UNNAMED}
            verdict = "wrong species" if len(names) > 1 else "found"
        own_side = shape.is_truth != (mistake.fault == MistakeKind.FALSE)
        chosen = (shape.track if own_side else shape.partner) == mistake.track
        # The truth's label goes above its box and the run's below, since the two often coincide.
        (_, y, _, h), line = shape.box, height / LINES_OF_TEXT
        baseline = y - line / 2 if shape.is_truth else y + h + line * 1.2
        return LabelledShape(shape, verdict, chosen, min(max(baseline, line), height - line / 2))

    return sorted(map(mark, shapes), key=lambda each: each.chosen)


def picture_size(video: Video, frame: int, shapes: list[ComparedShape]) -> tuple[float, float]:
    """The frame's size, or a size that fits the shapes if its video was imported without its footage."""
    if picture := video.pictures.filter(frame=frame).first():
        return picture.width, picture.height
    return (
        video.width or max([320, *(shape.box[0] + shape.box[2] for shape in shapes)]),
        video.height or max([240, *(shape.box[1] + shape.box[3] for shape in shapes)]),
    )


def close_up_view_box(drawn: list[LabelledShape]) -> str | None:
    """An SVG view box around the chosen fish, if it is on this frame."""
    if not drawn or not drawn[-1].chosen:
        return None
    x, y, w, h = drawn[-1].shape.box
    across = max(CLOSE_UP_SCALE * w, CLOSE_UP_SCALE * h, SMALLEST_CLOSE_UP)
    down = across * 3 / 4
    return f"{x + (w - across) / 2} {y + (h - down) / 2} {across} {down}"
