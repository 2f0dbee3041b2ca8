"""What the pages draw from an evaluation's stored scores and shapes."""

from dataclasses import dataclass

from annotator.core.metrics.comparison import UNNAMED
from annotator.core.metrics.mistakes import Fault
from annotator.evaluation.drawings import Shape
from annotator.evaluation.models import Mistake
from annotator.evaluation.reports import Json
from annotator.videos.models import Video

RECALL_STEPS = 40
LINES_OF_TEXT = 38  # labels that would fill the picture from top to bottom
CLOSE_UP = 3  # times the size of the fish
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


def confusion(cells: list[Json]) -> dict[tuple[str, str], int]:
    def heading(name: str | None) -> str:
        return "(no fish)" if name is None else name or "(unnamed)"

    return {(heading(cell["truth"]), heading(cell["run"])): cell["boxes"] for cell in cells}


@dataclass(frozen=True)
class Mark:
    shape: Shape
    verdict: str
    chosen: bool  # it belongs to the error that was opened
    baseline: float  # of its label

    @property
    def points(self) -> str:
        return " ".join(f"{x},{y}" for x, y in self.shape.contour or ())

    @property
    def is_click(self) -> bool:
        return not any(self.shape.box[2:])


def marks(shapes: list[Shape], mistake: Mistake, height: float) -> list[Mark]:
    """Label each shape as found, missed, false or misnamed. Those of the opened error come last, on top."""
    taxa = {(shape.is_truth, shape.track): shape.taxon for shape in shapes}

    def mark(shape: Shape) -> Mark:
        if shape.partner is None:
            verdict = "missed" if shape.is_truth else "false"
        else:
            names = {shape.taxon, taxa[not shape.is_truth, shape.partner]} - {UNNAMED}
            verdict = "wrong species" if len(names) > 1 else "found"
        own_side = shape.is_truth != (mistake.fault == Fault.FALSE)
        chosen = (shape.track if own_side else shape.partner) == mistake.track
        # The truth's label goes above its box and the run's below, since the two often coincide.
        (_, y, _, h), line = shape.box, height / LINES_OF_TEXT
        baseline = y - line / 2 if shape.is_truth else y + h + line * 1.2
        return Mark(shape, verdict, chosen, min(max(baseline, line), height - line / 2))

    return sorted(map(mark, shapes), key=lambda each: each.chosen)


def picture_size(video: Video, shapes: list[Shape]) -> tuple[float, float]:
    """The video's size, or a size that fits the shapes if it was imported without its footage."""
    return (
        video.width or max([320, *(shape.box[0] + shape.box[2] for shape in shapes)]),
        video.height or max([240, *(shape.box[1] + shape.box[3] for shape in shapes)]),
    )


def close_up(drawn: list[Mark]) -> str | None:
    """An SVG view box around the chosen fish, if it is on this frame."""
    if not drawn or not drawn[-1].chosen:
        return None
    x, y, w, h = drawn[-1].shape.box
    across = max(CLOSE_UP * w, CLOSE_UP * h, SMALLEST_CLOSE_UP)
    down = across * 3 / 4
    return f"{x + (w - across) / 2} {y + (h - down) / 2} {across} {down}"
