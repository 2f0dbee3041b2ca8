"""Which of SAM's readings of a prompt is the fish, and its contour."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Contour, Floats
from annotator.core.vision.outline.clicks import obedient_contour
from annotator.core.vision.outline.network import Logits
from annotator.core.vision.outline.region import Region
from annotator.core.vision.outline.values import Prompt

# SAM's own score favours a stripe over its fish. These weights, beside that score's 1, were fitted on
# LifeCLEF training clips and generated fish: a fish is whole, compact, and ends inside the region.
LARGE, COMPACT, SPILLING = 0.35, 0.6, 1.2
LARGEST = 0.1  # the share of the region past which being larger is no merit
MASK_SIDE = 336


@dataclass(frozen=True, eq=False)
class Reading:
    """One of the masks that SAM offers for a prompt."""

    region: Region
    prompt: Prompt
    logits: Logits
    score: float

    @cached_property
    def mask(self) -> NDArray[np.uint8]:
        return _clicked_parts(self.logits > 0, self.region, self.prompt)

    @property
    def box(self) -> Floats:
        x, y, w, h = np.array(cv2.boundingRect(self.mask)) / len(self.mask) * np.tile(self.region.size, 2)
        return np.array([x + self.region.x, y + self.region.y, w, h])

    @property
    def spill(self) -> float:
        """How much the mask runs off its region, from 0 to 1. It is 1 from a tenth of the region's rim."""
        return min(1.0, 10 * float(np.concatenate([self.mask[[0, -1]], self.mask.T[[0, -1]]]).mean()))

    @property
    def disobeyed_clicks(self) -> int:
        on, off = (self.region.cells(c, len(self.mask)) for c in (self.prompt.inside, self.prompt.outside))
        return int((self.mask[on] == 0).sum() + self.mask[off].sum())

    @cached_property
    def merit(self) -> float:
        if not (area := int(self.mask.sum())):
            return -np.inf
        hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(self.mask)))
        shape = LARGE * np.log(min(area / self.mask.size, LARGEST)) + COMPACT * area / max(hull, area)
        return float(self.score + shape - SPILLING * self.spill)

    def contour(self) -> Contour | None:
        fine = cv2.resize(self.logits, (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_CUBIC)
        mask = _clicked_parts(cv2.GaussianBlur(fine, (0, 0), 1.5) > 0, self.region, self.prompt)
        return obedient_contour(mask, self.region, self.prompt)


def _clicked_parts(mask: NDArray, region: Region, prompt: Prompt) -> NDArray[np.uint8]:
    """Keep the parts that were clicked. The largest is kept too if there is a box, or if no click hit."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    parts = np.asarray(labels, np.int32)
    kept = np.zeros(count, np.uint8)
    kept[parts[region.cells(prompt.inside, len(mask))]] = 1
    kept[0] = 0
    if count > 1 and (prompt.box is not None or not kept.any()):
        kept[1 + stats[1:, cv2.CC_STAT_AREA].argmax()] = 1
    return kept[parts]
