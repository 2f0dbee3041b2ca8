"""Which crops a person sees next, in what order, and what their marks mean."""

from annotator.core.cleaning.answers import read_marks
from annotator.core.cleaning.known import UNLABELLED, Known
from annotator.core.cleaning.ordering import GRID, around, central, largest, rank_labels, rarest

__all__ = [
    "GRID",
    "UNLABELLED",
    "Known",
    "around",
    "central",
    "largest",
    "rank_labels",
    "rarest",
    "read_marks",
]
