"""Plots F1 on LifeCLEF test clips against the number of clips trained on."""

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from annotator.core.metrics.scores import RunScores
from annotator.core.vision.detection import detect
from benchmarks.learning import detected, one_thread, scored, trained
from benchmarks.lifeclef import clips

PICTURE = Path(__file__).parents[1] / "docs" / "pictures" / "learning-curve.png"


def plot(scores: Mapping[int, RunScores], untrained: float, title: str) -> None:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    aside, named = [each.f1 for each in scores.values()], [each.with_species.f1 for each in scores.values()]
    for values, style, label in ((aside, "o-", "Species aside"), (named, "s--", "With the right species")):
        axes.plot(list(scores), values, style, label=label)
    axes.axhline(untrained, color="grey", linestyle=":", label="Untrained detector, species aside")
    axes.set(xlabel="Training clips", ylabel="F1", xticks=list(scores), ylim=(0, 1), title=title)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(PICTURE, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[2, 5, 10, 20])
    parser.add_argument("--effort", type=float, default=0.15)
    parser.add_argument("--every", type=int, default=6, help="score one test clip in this many")
    arguments = parser.parse_args()
    one_thread("network")
    taught, unseen = list(clips("train")), list(clips("test"))[:: arguments.every]
    order = np.random.default_rng(0).permutation(len(taught))
    scores = {}
    for count in sorted(arguments.clips):
        model = trained([taught[each] for each in order[:count]], "network", arguments.effort)
        each = scores[count] = scored(detected(model, unseen), unseen)
        print(f"F1 {each.f1:.3f}, recall {each.recall:.3f}; with species {each.with_species.f1:.3f}")
    untrained = scored({clip.name: detect(clip.footage).annotation for clip in unseen}, unseen).f1
    print(f"Untrained: F1 {untrained:.3f}")
    plot(scores, untrained, f"{len(unseen)} LifeCLEF test clips, effort {arguments.effort}")


if __name__ == "__main__":
    main()
