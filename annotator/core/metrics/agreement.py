"""How well experts and players agree, as section 6 of the Fish4Knowledge report D5.6 measures it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from statistics import fmean, multimode
from typing import NamedTuple

import numpy as np
from scipy.stats import wilcoxon
from sklearn.metrics import ndcg_score

from annotator.core.annotation import Ints

DRAWS = 100

LabelsByImage = Mapping[int, Sequence[int]]
"""Labels by image. An expert's are every species that the answer allows; the crowd's, one for each vote."""
NdcgCase = tuple[tuple[int, ...], tuple[int, ...]]
"""An image's votes, and the labels that experts allow it, once for each expert."""


class KappaResult(NamedTuple):
    mean: float
    deviation: float
    images: int


class ModeComparison(NamedTuple):
    first: float  # the mean score in each mode, on the images played in both
    second: float
    images: int
    p: float  # two-sided


def to_family_level(answers: LabelsByImage, family: Mapping[int, int]) -> LabelsByImage:
    """The same answers at family level.

    A label with no family is kept as it is, so the ids of families must differ from those of labels.
    """
    return {image: [family.get(label, label) for label in labels] for image, labels in answers.items()}


def majority_labels(votes: LabelsByImage) -> LabelsByImage:
    """The label with the most votes for each image. Where there is a tie, all the tied labels."""

    @cache
    def most_voted(labels: tuple[int, ...]) -> list[int]:
        return multimode(labels)

    return {image: list(most_voted(tuple(labels))) for image, labels in votes.items() if labels}


def cohen_kappa(first: LabelsByImage, second: LabelsByImage) -> KappaResult | None:
    """Cohen's kappa on the images that both sides answered.

    Where a side has several labels for an image, one is drawn at random, and the result is over `DRAWS`
    draws. So a side that holds all the players' votes stands for a random player. Returns None where kappa is
    undefined: with fewer than two images in common, or with a single label throughout.
    """
    images = shared_images(first, second)
    if len(images) < 2:
        return None
    rng = np.random.default_rng(0)
    ours, theirs = (_draw_labels([side[image] for image in images], rng) for side in (first, second))
    scores = [score for score in map(_kappa_of_rows, *np.broadcast_arrays(ours, theirs)) if score is not None]
    return KappaResult(float(np.mean(scores)), float(np.std(scores)), len(images)) if scores else None


def _kappa_of_rows(ours: Ints, theirs: Ints) -> float | None:
    """Cohen's kappa for two rows of labels.

    scikit-learn's version takes dozens of times as long, and one page needs it thousands of times.
    """
    both = np.stack([ours, theirs])
    both -= both.min()
    our_counts, their_counts = (np.bincount(side, minlength=both.max() + 1) for side in both)
    by_chance = our_counts @ their_counts / len(ours) ** 2
    return float(((ours == theirs).mean() - by_chance) / (1 - by_chance)) if by_chance < 1 else None


def shared_images(first: LabelsByImage, second: LabelsByImage) -> list[int]:
    """The images that both answered."""
    return [image for image in sorted(first.keys() & second.keys()) if first[image] and second[image]]


def _draw_labels(options: list[Sequence[int]], rng: np.random.Generator) -> Ints:
    """Draw one of each image's labels. There is a row for each draw, or one if no image has a choice."""
    sizes = np.array(list(map(len, options)))
    labels = np.array(list(chain.from_iterable(map(sorted, options))), dtype=np.int64)
    firsts, torn = np.cumsum(sizes) - sizes, np.flatnonzero(sizes > 1)
    drawn = np.tile(labels[firsts], (DRAWS if len(torn) else 1, 1))
    drawn[:, torn] = labels[firsts[torn] + rng.integers(sizes[torn], size=(len(drawn), len(torn)))]
    return drawn


def ndcg_by_image(
    votes: LabelsByImage, experts: Iterable[LabelsByImage], k: int, *, random_player: bool = False
) -> dict[int, float]:
    """NDCG@k of each image that both have answered. A label gains one point for each expert who allows it.

    The majority ranks labels by their votes. A random player ranks only their own choice; the score is the
    exact mean over the players, which random draws would approach. Leave "others" out of `votes`.
    """
    score = cache(partial(_case_ndcg, k=k, random_player=random_player))
    return {image: score(case) for image, case in ndcg_cases(votes, experts).items()}


def ndcg_cases(votes: LabelsByImage, experts: Iterable[LabelsByImage]) -> dict[int, NdcgCase]:
    allowed: dict[int, list[int]] = {}
    for answers in experts:
        for image in shared_images(answers, votes):
            allowed.setdefault(image, []).extend(set(answers[image]))
    return {image: (tuple(votes[image]), tuple(allowed[image])) for image in sorted(allowed)}


def mean_ndcg(counts: Counter[NdcgCase], k: int, *, random_player: bool = False) -> float:
    """The mean of `ndcg_by_image`, computed from the number of images that have each of the `ndcg_cases`."""
    return fmean([_case_ndcg(case, k, random_player) for case in counts], list(counts.values()))


def _case_ndcg(case: NdcgCase, k: int, random_player: bool) -> float:
    given, right = case
    if random_player:
        return fmean(_ndcg(Counter([label]), Counter(right), k) for label in given)
    return _ndcg(Counter(given), Counter(right), k)


def _ndcg(votes: Counter[int], gains: Counter[int], k: int) -> float:
    ranked = sorted((count, gains[label]) for label, count in votes.items())
    missed = sorted((-1, gain) for label, gain in gains.items() if label not in votes)[-k:]
    # Blanks fill the places under the ranking, so that a label without a vote counts only towards the ideal.
    return _cached_ndcg((*ranked, *[(0, 0)] * k, *missed), k)


@lru_cache(maxsize=4096)  # thousands of images share a few patterns of votes
def _cached_ndcg(labels: tuple[tuple[int, int], ...], k: int) -> float:
    scores, gains = zip(*labels, strict=True)
    return float(ndcg_score([gains], [scores], k=k))


def compare_modes(first: Mapping[int, float], second: Mapping[int, float]) -> ModeComparison | None:
    """The Wilcoxon signed-rank test on two modes' scores, paired by image. None with no image in common."""
    images = sorted(first.keys() & second.keys())
    if not images:
        return None
    a, b = (np.array([scores[image] for image in images]) for scores in (first, second))
    differences = (a - b).round(9)  # rounding error would otherwise split ties, and rank zeros
    p = float(wilcoxon(differences).pvalue) if differences.any() else 1.0
    return ModeComparison(float(a.mean()), float(b.mean()), len(images), p)
