"""`aggregate` on real crowds' boxes and polygons, beside a plain majority and the publishers' truth."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import shapely

from annotator.core.annotation import Bools, Contour, Floats
from annotator.core.consensus.still_images import AggregatedShape, WorkerShape, aggregate_shapes
from annotator.core.geometry.boxes import iou_matrix, match_one_to_one
from tests.paths import SAMPLES

SPARSE_PEOPLE, SPARSE_MARKS = 0.8, 1 / 3
LOOSENESS = 0.15  # of a box's side


def read(crowd: str, file: str) -> list[WorkerShape]:
    with (SAMPLES / "crowd" / crowd / f"{file}.csv").open(newline="") as text:
        return [
            WorkerShape(
                row["item"],
                row.get("worker", ""),
                np.array([float(row[column]) for column in "xywh"]) if row.get("w") else None,
                np.array(json.loads(row["polygon"]), dtype=np.float64) if row.get("polygon") else None,
            )
            for row in csv.DictReader(text)
        ]


def thinned(answers: Sequence[WorkerShape]) -> list[WorkerShape]:
    """The same crowd, if most of it had marked only some of the objects."""
    rng = np.random.default_rng(0)
    workers = sorted({answer.worker for answer in answers})
    keeps = {worker: SPARSE_MARKS if rng.random() < SPARSE_PEOPLE else 1 for worker in workers}
    return [
        each if rng.random() < keeps[each.worker] else WorkerShape(each.item, each.worker) for each in answers
    ]


def loosened(answers: Sequence[WorkerShape]) -> list[WorkerShape]:
    """The same crowd, with a simulated error in each box's place and size. Some workers' is larger."""
    rng = np.random.default_rng(1)
    errors = {worker: LOOSENESS * rng.lognormal(0, 0.5) for worker in sorted({a.worker for a in answers})}

    def loose(box: Floats, error: float) -> Floats:
        sides = box[2:] * rng.lognormal(0, error, 2)
        return np.hstack([box[:2] + box[2:] * rng.normal(0.5, error, 2) - sides / 2, sides])

    return [a if a.box is None else a._replace(box=loose(a.box, errors[a.worker])) for a in answers]


def right(truth: Iterable[WorkerShape], found: Sequence[AggregatedShape]) -> Bools:
    true: dict[str, list[Floats]] = defaultdict(list)
    for answer in truth:
        if answer.box is not None:
            true[answer.item].append(answer.box)
    items, boxes = np.array([each.item for each in found]), np.array([each.box for each in found])
    hits = np.zeros(len(found), dtype=np.bool_)
    for item, wanted in true.items():
        rows = np.flatnonzero(items == item)
        hits[rows[match_one_to_one(iou_matrix(boxes[rows], np.array(wanted)), 0.5)[0]]] = True
    return hits


def f1(truth: Sequence[WorkerShape], found: Sequence[AggregatedShape]) -> float:
    return 2 * int(right(truth, found).sum()) / (len(truth) + len(found))


def mean_iou(truth: Sequence[WorkerShape], found: Sequence[AggregatedShape]) -> float:
    """Everything found in an item, against its one true outline."""

    def area(contours: Iterable[Contour | None]) -> shapely.Geometry:
        return shapely.union_all([shapely.make_valid(shapely.Polygon(each)) for each in contours])

    pairs = (
        (area([true.contour]), area(each.contour for each in found if each.item == true.item))
        for true in truth
    )
    return float(np.mean([(a & b).area / (a | b).area for a, b in pairs]))


def main() -> None:
    boxes, outlines = read("pedestrians", "answers"), read("contours", "answers")
    true_boxes = read("pedestrians", "truth")
    for label, answers, truth, score in (
        ("pedestrians, F1 (target 0.935)", boxes, true_boxes, f1),
        ("pedestrians with most people's marks thinned to a third, F1", thinned(boxes), true_boxes, f1),
        ("pedestrians with a simulated error added to every box, F1", loosened(boxes), true_boxes, f1),
        ("contours, IoU (target 0.87)", outlines, read("contours", "truth"), mean_iou),
    ):
        print(label)
        for method in ("default", "majority"):
            found = aggregate_shapes(answers, method)
            odd = score([t for t in truth if int(t.item) % 2], [f for f in found if int(f.item) % 2])
            print(f"  {method}: {score(truth, found):.4f}; on the odd items {odd:.4f}")
    found = aggregate_shapes(boxes)
    hits, stated = right(true_boxes, found), np.array([each.confidence for each in found])
    for low, high in ((0.5, 0.8), (0.8, 0.95), (0.95, 1.01)):
        rows = (low <= stated) & (stated < high)
        print(
            f"{rows.sum()} pedestrians of confidence {stated[rows].mean():.2f}: {hits[rows].mean():.2f} right"
        )


if __name__ == "__main__":
    main()
