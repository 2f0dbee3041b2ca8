"""Outlines by SAM 2.1, on a region around the prompt."""

from collections.abc import Hashable

import cv2
import numpy as np

from annotator.core.video.reader import RGB
from annotator.core.vision.outline.network import BOTTOM_RIGHT, EXCLUDE, INCLUDE, TOP_LEFT, Network
from annotator.core.vision.outline.region import Region
from annotator.core.vision.outline.values import Outline, Prompt

DEFAULT_SAM = "facebook/sam2.1-hiera-tiny"


class SamOutliner:
    def __init__(self, source: str = DEFAULT_SAM) -> None:
        self._network = Network(source)

    def outline(self, picture: RGB, prompt: Prompt, key: Hashable | None = None) -> Outline | None:
        if (asked := prompt.within(picture)) is None:
            return None
        if asked.box is None:
            region = Region.around(picture, asked.inside[0], 256)
        else:
            region = Region.around(picture, asked.corners.mean(axis=0), 2 * max(asked.box[2:]))
        points = np.concatenate([asked.corners, asked.inside, asked.outside])
        labels = [TOP_LEFT, BOTTOM_RIGHT][: len(asked.corners)]
        labels += [INCLUDE] * len(asked.include) + [EXCLUDE] * len(asked.exclude)
        embedding = self._network.encode(region.cut(picture, 448))
        masks, scores = self._network.decode(embedding, region.unit(points), labels, len(labels) == 1)
        contour = region.contour(cv2.resize(masks[scores.argmax()], (448, 448)) > 0)
        return None if contour is None else Outline(contour, float(scores.max()))
