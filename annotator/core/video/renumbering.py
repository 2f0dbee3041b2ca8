"""Where frames go when a full decode finds that some which the file's tables list cannot be decoded."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Renumbering:
    """`numbers[n]` is the new number of the picture that was shown as frame n. It never goes down."""

    numbers: NDArray[np.intp]
    frame_count: int
