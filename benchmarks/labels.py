"""Label aggregation on five real crowds and on simulated ones, beside crowd-kit where it is importable."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from annotator.core.annotation import Ints
from annotator.core.formats.csvfile import write_table
from annotator.core.labels import aggregate_labels
from tests.core.labels.crowds import simulate
from tests.paths import SAMPLES

Crowd = tuple[tuple[Ints, Ints, Ints], Ints]  # votes, and each item's truth or -1

SETS = ("bluebirds", "dog", "labelme", "rte", "web")
PEERS = {"majority": "MajorityVote", "dawid-skene": "DawidSkene", "glad": "GLAD"}
METHODS = (*PEERS, "default")
SKEW, SKEWED_DRAWS = 10, 10


def read(name: str) -> Crowd:
    def columns(file: str) -> Ints:
        with (SAMPLES / "crowd" / name / f"{file}.csv").open(newline="") as text:
            return np.array(list(csv.reader(text))[1:], dtype=np.int64).T

    (item, worker, label), (judged, right) = columns("answers"), columns("truth")
    truth = np.full(item.max() + 1, -1)
    truth[judged] = right
    return (item, worker, label), truth


def skewed(crowd: Crowd, seed: int) -> Crowd:
    """As many items as allow class sizes to fall evenly in ratio from 10 to 1, in a random order."""
    (item, worker, label), truth = crowd
    rng = np.random.default_rng(seed)
    classes = [np.flatnonzero(truth == each) for each in rng.permutation(truth.max() + 1)]
    shares = np.geomspace(1, 1 / SKEW, len(classes))
    scale = min(len(members) / share for members, share in zip(classes, shares, strict=True))
    kept = np.zeros(len(truth), dtype=np.bool_)
    for members, share in zip(classes, shares, strict=True):
        kept[rng.choice(members, round(scale * share), replace=False)] = True
    rows = kept[item]
    return (item[rows], worker[rows], label[rows]), np.where(kept, truth, -1)


def scores(crowd: Crowd, method: str, known: dict[int, int] | None = None) -> tuple[float, float]:
    """Accuracy and mean confidence, in per cent, on the items that have a truth and were not given away."""
    votes, truth = crowd
    found = aggregate_labels(*votes, method=method, known=known)
    judged = np.setdiff1d(np.flatnonzero(truth >= 0), np.array(list(known or {}), dtype=np.int64))
    return 100 * np.mean(found.label[judged] == truth[judged]), 100 * found.confidence[judged].mean()


def accuracy(crowds: list[Crowd]) -> None:
    print(f"Accuracy, %: {', '.join(SETS)}. Targets for the default: mean 85.6, skewed 84")
    for method in METHODS:
        plain, sure = np.array([scores(crowd, method) for crowd in crowds]).T
        skew = [
            np.mean([scores(skewed(crowd, seed), method)[0] for seed in range(SKEWED_DRAWS)])
            for crowd in crowds
        ]
        print(
            f"  {method:12} {plain.round(1)} mean {plain.mean():.2f}, confidence {sure.mean():.1f}; "
            f"skewed {np.round(skew, 1)} mean {np.mean(skew):.2f}"
        )
    gold = [{at: int(truth[at]) for at in np.flatnonzero(truth >= 0)[::10].tolist()} for _, truth in crowds]
    for method in ("glad", "glad-seeded", "default"):
        rest = [scores(crowd, method, known)[0] for crowd, known in zip(crowds, gold, strict=True)]
        print(f"  {method:12} given every tenth item's truth, on the rest: {np.mean(rest):.1f}")


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        start, result = time.process_time(), work()
        times.append(time.process_time() - start)
    return min(times), result


def speed(crowds: list[Crowd]) -> None:
    if not find_spec("crowdkit"):
        print("crowd-kit is not importable, so there is no comparison of speed.")
        return
    peers, pandas = import_module("crowdkit.aggregation"), import_module("pandas")
    print("CPU seconds on all five, from columns in memory. Target: 5 times faster than crowd-kit")
    for method, peer in PEERS.items():
        ours = theirs = 0.0
        right, repeats = [], 1 if method == "glad" else 3
        for votes, truth in crowds:
            frame = pandas.DataFrame(dict(zip(("task", "worker", "label"), votes, strict=True)))
            ours += timed(partial(aggregate_labels, *votes, method=method), repeats)[0]
            seconds, found = timed(partial(getattr(peers, peer)().fit_predict, frame), repeats)
            theirs += seconds
            right.append(np.mean(found.sort_index().to_numpy()[truth >= 0] == truth[truth >= 0]))
        print(
            f"  {method:12} {ours:.4f}, crowd-kit {theirs:.4f} (accuracy {100 * np.mean(right):.1f}): "
            f"{theirs / ours:.1f} times"
        )


def many_species() -> None:
    print("Simulated, 300 species and 3,000 items: accuracy (mean confidence), %")
    for workers, votes in ((2500, 4), (60, 3)):
        crowd = simulate(3000, workers, 300, votes, seed=100)
        figures = ("{} {:.1f} ({:.0f})".format(method, *scores(crowd, method)) for method in METHODS)
        print(f"  {len(crowd[0][0]) / workers:.0f} votes a person: {', '.join(figures)}")


def million() -> None:
    votes, _ = simulate(201_000, 20_000, 300, 5, seed=100)
    with tempfile.TemporaryDirectory() as folder:
        answers = Path(folder, "answers.csv")
        write_table(answers, ["item", "worker", "label"], np.column_stack(votes).tolist())
        command = [sys.executable, "-m", "annotator", "aggregate", str(answers), "--out", f"{folder}/out.csv"]
        start = os.times()
        subprocess.run(command, check=True, capture_output=True)
        end = os.times()
    seconds = end.children_user + end.children_system - start.children_user - start.children_system
    print(f"`aggregate`, {len(votes[0]):,} simulated votes, 300 species: {seconds:.1f} CPU s. Target: 30")


def main() -> None:
    crowds = list(map(read, SETS))
    accuracy(crowds)
    many_species()
    speed(crowds)
    million()


if __name__ == "__main__":
    main()
