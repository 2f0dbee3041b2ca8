"""Outlines with no model."""

from collections.abc import Hashable

import cv2
import numpy as np

from annotator.core.video.reader import RGB
from annotator.core.vision.outline.region import Region
from annotator.core.vision.outline.values import Outline, Prompt


class ClassicalOutliner:
    def outline(self, picture: RGB, prompt: Prompt, key: Hashable | None = None) -> Outline | None:
        if (asked := prompt.within(picture)) is None:
            return None
        corners = asked.corners if asked.box else asked.inside[0] + np.array([[-30], [30]])
        region = Region.around(picture, corners.mean(axis=0), 1.5 * (corners[1] - corners[0]))
        grid = (np.indices((64, 64)).T + 0.5) / 64
        low, high = region.unit(corners)
        reach = np.linalg.norm((2 * grid - low - high) / (high - low), axis=-1)
        labels = np.select([reach < 0.4, reach < 0.85, reach < 1.3], [1, 3, 2], 0).astype(np.uint8)
        labels[region.cells(asked.inside, 64)] = 1
        labels[region.cells(asked.outside, 64)] = 0
        cv2.grabCut(region.cut(picture, 64), labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, 1)
        contour = region.contour(labels % 2)
        return None if contour is None else Outline(contour, 0.5)
