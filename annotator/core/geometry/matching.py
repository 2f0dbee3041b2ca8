"""The one-to-one matcher that linking, consensus and scoring share."""

import numpy as np

from annotator.core.annotation import Floats, Ints


def match(scores: Floats, at_least: float) -> tuple[Ints, Ints]:
    """Pairs rows with columns for the greatest total score, and returns the rows and their columns.

    Only pairs that score `at_least` are made, and that must be above 0.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and start-up reaches this module

    allowed = scores >= at_least
    rows, columns = linear_sum_assignment(np.where(allowed, scores, 0), maximize=True)
    kept = allowed[rows, columns]
    return rows[kept], columns[kept]
