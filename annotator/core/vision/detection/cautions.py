"""The detector's warnings. Each names its frames, so that those of several stretches can be merged."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from annotator.core.coverage import Coverage

CAMERA_MOVES = (
    "The camera moves on frames {}. The detector needs a still camera, so check those frames for missed "
    "and false fish."
)
SPOILT = "The picture is damaged, blocked or quite changed on frames {}. The detector skipped such pictures."
MAX_RANGES = 10
MIN_BREAK = 25  # frames; ranges nearer than this read better as one


def caution(message: str, ranges: Iterable[Sequence[int]]) -> list[str]:
    """A list of one warning, with its frames filled in. The list is empty if there are no frames.

    To keep the warning short, the ranges are joined across all but the longest breaks between them.
    """
    edges = np.array(Coverage.of(ranges).ranges)
    if not len(edges):
        return []
    breaks = edges[1:, 0] - edges[:-1, 1]
    longest = np.argsort(-breaks, kind="stable")[: MAX_RANGES - 1]
    runs = np.split(edges, np.sort(longest[breaks[longest] >= MIN_BREAK]) + 1)
    spans = ((run[0, 0], run[-1, 1] - 1) for run in runs)
    return [message.format(", ".join(f"{a} to {b}" if b > a else f"{a}" for a, b in spans))]


def merged(warnings: Sequence[str]) -> list[str]:
    """Merge the warnings of each kind into one that names all their frames."""
    result, others = [], list(dict.fromkeys(warnings))
    for message in (CAMERA_MOVES, SPOILT):
        alike = [each for each in others if each.startswith(message.partition("{}")[0])]
        spans = re.findall(r"(\d+)(?: to (\d+))?", " ".join(alike))
        result += caution(message, ((int(a), int(b or a) + 1) for a, b in spans))
        others = [each for each in others if each not in alike]
    return result + others
