"""`aggregate` on clicks: two real crowds and some simulated ones, beside the paper's method and DBSCAN."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from annotator.core.annotation import Floats
from annotator.core.clicks.still_images import (
    STILL_CLICK_METHODS,
    AggregatedPoint,
    WorkerClick,
    aggregate_clicks,
)
from annotator.core.geometry.boxes import match_one_to_one
from benchmarks import crowd as boxes
from tests.paths import SAMPLES

WITHIN = 4.0  # pixels
SIDE, SCATTER = 400, 1.5  # of a simulated picture, and of the usual click on it
SIMULATED: dict[str, dict[str, Any]] = {
    "careful": {},
    "each marks a fifth": {"finds": 0.2},
    "half are spammers": {"spammers": 8},
    "double clicks": {"doubles": 0.4},
    "3 workers": {"workers": 3},
    "5 workers, each marks half": {"workers": 5, "finds": 0.5},
    "one object a picture, a third spammers": {"pictures": 60, "objects": 1, "spammers": 5},
}


def simulate(
    pictures: int = 4,
    objects: int = 40,
    workers: int = 16,
    finds: float = 0.85,
    spammers: int = 0,
    doubles: float = 0,
    seed: int = 0,
) -> tuple[list[WorkerClick], list[WorkerClick]]:
    """A simulated crowd's answers, and the truth. Workers differ in aim, and all make some false clicks."""
    rng = np.random.default_rng(seed)
    aim = SCATTER * rng.lognormal(0, 0.3, workers)
    answers, truth = [], []
    for item in map(str, range(pictures)):
        true = rng.uniform(0, SIDE, (objects, 2))
        truth += [WorkerClick(item, "", (x, y)) for x, y in true.tolist()]
        for worker in range(workers):
            spams = worker < spammers
            seen = true[rng.random(objects) < (0 if spams else finds)]
            seen = seen + rng.normal(0, aim[worker], seen.shape)
            again = seen[rng.random(len(seen)) < doubles]
            false = rng.uniform(0, SIDE, (rng.poisson(objects * (2 if spams else 0.05 * finds)), 2))
            points = np.concatenate([seen, again + rng.normal(0, SCATTER / 3, again.shape), false])
            answers += [WorkerClick(item, str(worker), (x, y)) for x, y in points.tolist()]
            answers.append(WorkerClick(item, str(worker)))
    return answers, truth


def read(crowd: str, file: str) -> list[WorkerClick]:
    with (SAMPLES / "crowd" / crowd / f"{file}.csv").open(newline="") as text:
        return [
            WorkerClick(
                row["item"], row.get("worker", ""), (float(row["x"]), float(row["y"])) if row["x"] else None
            )
            for row in csv.DictReader(text)
        ]


def _by_item(rows: Iterable[WorkerClick | AggregatedPoint]) -> dict[str, Floats]:
    points = defaultdict(list)
    for row in rows:
        points[row.item].append(row.point)
    return {item: np.array(each) for item, each in points.items()}


def f1(truth: Sequence[WorkerClick], found: Sequence[AggregatedPoint]) -> float:
    true, ours = _by_item(truth), _by_item(found)
    hits = sum(
        len(match_one_to_one(1.0 * (cdist(true[i], ours[i]) <= WITHIN), 1)[0])
        for i in true.keys() & ours.keys()
    )
    return 2 * hits / (len(truth) + len(found))


def rescaled(answers: Iterable[WorkerClick], factor: float) -> list[WorkerClick]:
    return [
        WorkerClick(item, worker, at and (at[0] * factor, at[1] * factor)) for item, worker, at in answers
    ]


def moved_by_rescaling(
    answers: Sequence[WorkerClick], found: Sequence[AggregatedPoint], factor: float
) -> float:
    """The furthest that an object moves, in the original pixels. Infinite if any comes or goes."""
    again = aggregate_clicks(rescaled(answers, factor))
    if [spot.item for spot in again] != [spot.item for spot in found]:
        return np.inf
    return float(max(np.abs(a.point / factor - b.point).max() for a, b in zip(again, found, strict=True)))


def pedestrians(method: str) -> float:
    """A real crowd at another scale: its boxes' centres as clicks. F1 of a point in the true box."""
    found = aggregate_clicks(
        (
            WorkerClick(item, worker, None if box is None else (box[0] + box[2] / 2, box[1] + box[3] / 2))
            for item, worker, box, _ in boxes.read("pedestrians", "answers")
        ),
        method,
    )
    truth, hits = boxes.read("pedestrians", "truth"), 0
    for item, points in _by_item(found).items():
        true = np.array([each.box for each in truth if each.item == item]).reshape(-1, 1, 4)
        inside = ((true[..., :2] <= points) & (points <= true[..., :2] + true[..., 2:])).all(axis=2)
        hits += len(match_one_to_one(1.0 * inside, 1)[0])
    return 2 * hits / (len(truth) + len(found))


def main() -> None:
    for crowd, target in (("spots", 0.87), ("microscopy", 0.56)):
        answers, truth = read(crowd, "answers"), read(crowd, "truth")
        print(f"{crowd}, F1 within {WITHIN:g} px (target {target})")
        found = {method: aggregate_clicks(answers, method) for method in STILL_CLICK_METHODS}
        for method, spots in found.items():
            odd = f1([t for t in truth if int(t.item) % 2], [s for s in spots if int(s.item) % 2])
            print(f"  {method}: {f1(truth, spots):.4f}; on the odd items {odd:.4f}")
        for factor in (0.0031, 17.3):
            moved = moved_by_rescaling(answers, found["default"], factor)
            print(f"  rescaled by {factor}: moved {moved:.0e} px")
    print(
        "pedestrians as clicks:",
        ", ".join(f"{method} {pedestrians(method):.3f}" for method in STILL_CLICK_METHODS),
    )
    for label, settings in SIMULATED.items():
        answers, truth = simulate(**settings, seed=1)
        scores = (
            f"{method} {f1(truth, aggregate_clicks(answers, method)):.3f}" for method in STILL_CLICK_METHODS
        )
        print(f"simulated, {label}: {', '.join(scores)}")


if __name__ == "__main__":
    main()
