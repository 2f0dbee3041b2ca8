"""A scripted labeller, who knows every crop's species and has only the cleaning screen's actions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Ints
from annotator.core.crops import grids
from annotator.core.crops.grids import Points

WORTH_A_CLICK = 2  # goes on down a grid while each red click gains more than this many crops
LABEL_AND_SUBMIT = 2  # counted even when the proposed label is the right one


@dataclass(frozen=True)
class Tally:
    """After a screen, with all before it."""

    screens: int
    clicks: int
    right: int  # crops that bear their true label
    species: int
    proposed: int  # screens whose first label was the right one


def marks(alike: np.ndarray) -> tuple[Ints, int | None]:
    """The places to click red, one click each and no dragging, and the place to click yellow."""
    gain = np.concatenate([[0], np.cumsum(np.where(alike, 1, -WORTH_A_CLICK))])
    gain[:-1] -= WORTH_A_CLICK
    cut = int(np.argmax(gain))
    return np.flatnonzero(~alike[:cut]), cut if cut < len(alike) else None


def label_all(
    points: Points,
    truth: Ints,
    choose: Callable[[grids.CropMap, Ints, int], Ints],
    size: int = grids.GRID_SIZE,
) -> Iterator[Tally]:
    """As in the browser, each screen is fetched before the one ahead of it is submitted."""
    label = np.full(len(truth), grids.UNLABELLED)
    known = grids.CropMap(points, label, np.zeros((0, 2), np.int64))

    def fetch(held: list[int]) -> list[int]:
        free = np.setdiff1d(np.flatnonzero(label == grids.UNLABELLED), held)
        return choose(known, free, size).tolist() if len(free) else []

    screens = clicks = proposed = 0
    screen = fetch([])
    while screen:
        ahead = fetch(screen)
        first, grid = screen[0], screen[1:]
        species = truth[first]
        red, yellow = marks(truth[grid] == species)
        ignore_from = None if yellow is None else grid[yellow]
        said = grids.read_marks(first, grid, [grid[place] for place in red], (), ignore_from)
        proposed += grids.rank_labels(known, first)[:1].tolist() == [species]
        label[said.same] = species
        refused = np.array([(row, species) for row in said.different], np.int64).reshape(-1, 2)
        known = grids.CropMap(points, label, np.concatenate([known.refused, refused]))
        screens, clicks = screens + 1, clicks + len(red) + (yellow is not None) + LABEL_AND_SUBMIT
        yield Tally(screens, clicks, int((label == truth).sum()), len(set(label[known.labelled])), proposed)
        screen = ahead or fetch([])
