"""Which crops a person sees next on a cleaning grid, in what order, and what their marks mean.

Labels are guessed by random walks between neighbours, which end on a labelled crop or fade.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from annotator.core.annotation import Floats, Ints
from annotator.core.errors import InputError

Points = NDArray[np.float32]
UNLABELLED = -1


@dataclass(frozen=True)
class CropMap:
    """Where the crops lie and what has been said of them. Each crop is a row.

    The nearer two `points` are, the more alike the crops look.
    """

    points: Points
    label: Ints
    refused: Ints  # (m, 2): a row, and a label that it was marked different from

    def squared_distances(self, rows: Ints, others: Ints) -> Points:
        """The squared distance from each of `rows` to each of `others`. Rounding may leave one below 0."""
        a, b = self.points[rows], self.points[others]
        squares: Points = -2 * a @ b.T
        squares += np.einsum("ij,ij->i", b, b)
        squares += np.einsum("ij,ij->i", a, a)[:, None]
        return squares

    def nearest(self, row: int, among: Ints, count: int) -> Ints:
        """The closest `count` rows of `among`, closest first."""
        order = (np.einsum("ij,ij->i", self.points, self.points) - self.points @ (2 * self.points[row]))[
            among
        ]
        closest = np.argpartition(order, count)[:count] if count < len(among) else np.arange(len(among))
        return among[closest[np.argsort(order[closest])]]

    @property
    def labelled(self) -> Ints:
        return np.flatnonzero(self.label != UNLABELLED)


NEIGHBOURS = 10
SURVIVAL = 0.97  # the chance that a walk takes another step
STEPS = 25


@dataclass(frozen=True)
class RandomWalks:
    """Random walks between neighbouring crops, each of which ends on a labelled crop or fades."""

    rows: Ints  # where they start
    steps: sparse.csr_array  # the chance of a step from row to row
    ends: Floats  # (rows, labels): the chance of a step onto a crop with each label
    allowed: Floats  # (rows, labels): 0 where someone said that the crop is not of that label

    def label_chances(self) -> Floats:
        """The chance that each row's walk ends on each label.

        What a row's chances lack of 1 is its chance of being a new kind.
        """
        chance = self.ends * self.allowed
        for _ in range(STEPS):
            chance = (self.ends + self.steps @ chance) * self.allowed
        return chance / SURVIVAL

    def visits(self, place: int) -> Floats:
        """How often each row's walk passes through the row at this place."""
        count = np.zeros(len(self.rows))
        for _ in range(STEPS):
            count[place] += 1
            count = self.steps @ count
        return count


def build_walks(known: CropMap, rows: Ints, anchors: Ints) -> RandomWalks:
    """Walks that start from `rows` and can end on the labelled rows in `anchors`.

    A row that is in both never steps onto its own label.
    """
    labels, column = np.unique(known.label[anchors], return_inverse=True)
    size, everyone = len(rows), np.concatenate([rows, anchors])
    count = min(NEIGHBOURS, len(np.unique(everyone)) - 1)
    squares = known.squared_distances(rows, everyone)
    np.fill_diagonal(squares, np.inf)
    _, place, twin = np.intersect1d(rows, anchors, return_indices=True)
    squares[place, size + twin] = np.inf
    near = np.argpartition(squares, count, axis=1)[:, :count]
    weights = 1 / np.take_along_axis(squares, near, axis=1).astype(np.float64).clip(1e-6)
    weights = SURVIVAL * weights / weights.sum(axis=1, keepdims=True)
    start, end = np.repeat(np.arange(size), count), np.concatenate([np.arange(size), size + column])[near]
    moves = sparse.csr_array((weights.ravel(), (start, end.ravel())), shape=(size, size + len(labels)))
    return RandomWalks(rows, moves[:, :size], moves[:, size:].toarray(), _allowed_labels(known, rows, labels))


def _allowed_labels(known: CropMap, rows: Ints, labels: Ints) -> Floats:
    place = np.full(len(known.points), -1)
    place[rows] = np.arange(len(rows))
    row, label = known.refused[(place[known.refused[:, 0]] >= 0) & np.isin(known.refused[:, 1], labels)].T
    allowed = np.ones((len(rows), len(labels)))
    allowed[place[row], np.searchsorted(labels, label)] = 0
    return allowed


# A screen is an array of rows: the representative, and then its grid. It is drawn from the `free` rows.
# Each step compares a bounded number of crops, so a screen costs much the same in any collection.


GRID_SIZE = 120
POOL = 800  # the crops from which walks start
ANCHORS = 3000  # the labelled crops on which they can end
STRANGE = 0.8  # a crop whose walk fades this often is of a kind that has no label yet
WORTH_SHOWING = 0.55  # the chance of a label above which a crop adds to that label's group
CLOSENESS = 0.25  # how much likeness to the representative counts, beside sharing its likely label
HOPELESS = 0.1  # a crop under this share of the best score would only lengthen the grid's tail of wrong crops
# The hunt for a rare crop looks at this many crops for a screen, and first compares them with this many
# labelled examples.
SIEVED, SIEVE = 30_000, 200


def largest_group_screen(known: CropMap, free: Ints, size: int = GRID_SIZE) -> Ints:
    """A screen of the largest group that is left, whether it belongs to a label or is of a new kind."""
    found = build_walks(known, _sample_rows(free, POOL), _labelled_examples(known, ANCHORS))
    guesses = found.label_chances()
    new_kind_chance = 1 - guesses.sum(axis=1)
    gains = (np.sort(guesses, axis=0)[-size:] - WORTH_SHOWING).clip(0).sum(axis=0)
    if gains.max(initial=0) > (new_kind_chance > STRANGE).sum():
        merit = guesses[:, np.argmax(gains)]
    else:
        merit = new_kind_chance * (
            found.steps.T @ (found.steps.T @ new_kind_chance**2)
        )  # where most strange walks pass
    representative = int(found.rows[np.argmax(merit)])
    rows, scores = _rank_neighbours(known, representative, free, size)
    return np.concatenate([[representative], rows[scores >= HOPELESS * scores.max(initial=0)]])


def rarest_crop_screen(known: CropMap, free: Ints, size: int = GRID_SIZE) -> Ints:
    """A screen of the crop that is least like everything labelled, and the crops most like it."""
    if not len(known.labelled):
        return largest_group_screen(known, free, size)
    rows = _sample_rows(free, SIEVED)
    for examples, kept in ((SIEVE, POOL), (ANCHORS, 1)):
        gaps = known.squared_distances(_labelled_examples(known, examples), rows).min(axis=0)
        rows = rows[np.argsort(-gaps)[:kept]]
    return screen_around(known, int(rows[0]), free, size)


def cluster_screen(known: CropMap, free: Ints, size: int = GRID_SIZE) -> Ints:
    """A screen of a cluster, whose representative is the crop closest to its mean."""
    points = known.points[free]
    return screen_around(
        known, int(free[np.argmin(((points - points.mean(axis=0)) ** 2).sum(axis=1))]), free, size
    )


def screen_around(known: CropMap, representative: int, free: Ints, size: int = GRID_SIZE) -> Ints:
    """A screen of any crop and its neighbours, with those likeliest to be of its species first."""
    return np.concatenate([[representative], _rank_neighbours(known, representative, free, size)[0]])


def rank_labels(known: CropMap, representative: int) -> Ints:
    """Every label that another crop has, ordered by how close its closest crop is.

    The labels that the representative was marked as different from come last.
    """
    others = known.labelled[known.labelled != representative]
    labels = known.label[known.nearest(representative, others, len(others))]
    labels = labels[np.sort(np.unique(labels, return_index=True)[1])]
    refused = np.isin(labels, known.refused[known.refused[:, 0] == representative, 1])
    return np.concatenate([labels[~refused], labels[refused]])


def _rank_neighbours(known: CropMap, representative: int, free: Ints, size: int) -> tuple[Ints, Floats]:
    pool = known.nearest(representative, free[free != representative], POOL)
    anchors = known.nearest(representative, known.labelled, ANCHORS)
    found = build_walks(known, np.concatenate([[representative], pool]), anchors)
    guesses = found.label_chances()
    scores = (guesses @ guesses[0] + CLOSENESS * found.visits(0))[1:]
    order = np.argsort(-scores, kind="stable")[:size]
    return pool[order], scores[order]


def _sample_rows(rows: Ints, count: int) -> Ints:
    """A random sample that is the same for the same work, and different after every answer."""
    return rows if len(rows) <= count else np.random.default_rng(len(rows)).choice(rows, count, replace=False)


def _labelled_examples(known: CropMap, count: int) -> Ints:
    """Labelled rows, taken from each label in turn so that the rare ones are all there."""
    rows = np.random.default_rng(0).permutation(known.labelled)
    rows = rows[np.argsort(known.label[rows])]
    labels = known.label[rows]
    turn = np.arange(len(rows)) - np.searchsorted(labels, labels)
    return rows[np.argsort(turn)[:count]]


@dataclass(frozen=True)
class MarkedCrops:
    """A screen's crops, by what was said of them. Ignored crops are in none of the lists."""

    same: list[int]
    different: list[int]
    bad: list[int]


def read_marks(
    representative: int,
    grid: Sequence[int],
    different: Collection[int] = (),
    bad: Collection[int] = (),
    ignore_from: int | None = None,
    unloaded: Collection[int] = (),
) -> MarkedCrops:
    """Sorts a screen's crops by a person's marks.

    Ignoring (yellow) outranks a bad image (black), which outranks a different species (red). A picture that
    never loaded gets no label.
    """
    red, black = set(different), set(bad)
    if representative in red or representative == ignore_from:
        raise InputError("The representative can only be marked as a bad image.")
    marked = red | black | set(unloaded) | (set() if ignore_from is None else {ignore_from})
    if strays := marked - {representative, *grid}:
        raise InputError(f"Crop {min(strays)} is not on this screen.")
    seen = [representative, *grid[: None if ignore_from is None else grid.index(ignore_from)]]
    return MarkedCrops(
        same=[crop for crop in seen if crop not in marked],
        different=[crop for crop in seen if crop in red and crop not in black],
        bad=[crop for crop in seen if crop in black],
    )
