"""Outlines by SAM 2.1, on a region around the prompt."""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np

from annotator.core.annotation import Floats
from annotator.core.geometry.boxes import bounds, centres
from annotator.core.video.reader import RGB
from annotator.core.vision.outline.network import (
    BOTTOM_RIGHT,
    EXCLUDE,
    INCLUDE,
    TOP_LEFT,
    Embedding,
    Logits,
    Network,
)
from annotator.core.vision.outline.readings import Reading
from annotator.core.vision.outline.region import Region
from annotator.core.vision.outline.values import Outline, Prompt

DEFAULT_SAM = "facebook/sam2.1-hiera-tiny"
# The encoder attends within windows of 224 input pixels, so these sizes spend nothing on padding.
GLANCE, LOOK = 224, 448
FIRST_REGION = 0.7  # around a click, as a share of the picture's shorter side
CONTEXT = 3.0  # a region's side, in lengths of the fish
SMALL = 0.1  # a fish shorter than this share of its region gets a closer look
SURE = 0.7  # the score at which a glance is believed
WHOLE = 2  # of the three readings of a box, the one that SAM learned to give the whole object
REMEMBERED = 16  # embeddings, of 4 MB each
SPILLED = 0.3  # a reading that runs off its region this much is probably the coral behind the fish
ROOM = 0.15  # added to each side of a clicked fish's bounds, for the tail and fins that a click misses


@dataclass(frozen=True)
class _View:
    region: Region
    embedding: Embedding
    first: Reading  # of the box or the first click alone


class SamOutliner:
    """Outlines with SAM. Creating one raises ModelMissing if the model cannot be loaded.

    Threads may share one, and then take turns.
    """

    def __init__(self, source: str = DEFAULT_SAM) -> None:
        self._network = Network(source)
        self._views: OrderedDict[Hashable, _View] = OrderedDict()
        self._lock = Lock()

    def outline(self, picture: RGB, prompt: Prompt, key: Hashable | None = None) -> Outline | None:
        if (clipped := prompt.clip_to(picture)) is None:
            return None
        opening = clipped.opening
        with self._lock:
            view = self._views.pop((key, opening), None) or self._first_view(picture, opening)
            if not view.region.contains(clipped.inside).all():
                box = view.first.box
                span = bounds(np.concatenate([[box[:2], box[:2] + box[2:]], clipped.inside]))
                view = self._encode_view(picture, _framing(picture, span), opening)
            self._remember(key, opening, view)
            reading = self._apply_corrections(view, clipped)
        contour = reading.contour()
        return None if contour is None else Outline(contour, reading.score)

    def _first_view(self, picture: RGB, opening: Prompt) -> _View:
        if opening.box is not None:
            return self._encode_view(picture, _framing(picture, np.array(opening.box)), opening)
        click = opening.inside[0]
        region = self._first_region(picture, opening)
        view = self._encode_view(picture, region, opening)
        side, length = region.size.max(), view.first.box[2:].max()
        if length < SMALL * side and side > LOOK:
            side = max(GLANCE, length / SMALL / 2)
        elif view.first.spill > SPILLED and side >= GLANCE:
            side = region.size.min() / 2
        else:
            return view
        closer = self._encode_view(picture, Region.around(picture, click, side), opening)
        return view if closer.first.spill else closer

    def _first_region(self, picture: RGB, opening: Prompt) -> Region:
        """The region to look at first for a click.

        A click does not give the fish's size, so a quick look at the whole picture checks for a very large
        fish.
        """
        click = opening.inside[0]
        usual = Region.around(picture, click, max(GLANCE, FIRST_REGION * min(picture.shape[:2])))
        whole = Region.around(picture, click, max(picture.shape))
        if usual == whole:
            return usual
        glance = _best(
            self._decode_readings(whole, self._network.encode(whole.cut(picture, GLANCE)), opening)
        )
        wider = _framing(picture, glance.box)
        believed = glance.score > SURE and glance.spill < 1
        return wider if believed and wider.size.max() > usual.size.max() else usual

    def _encode_view(self, picture: RGB, region: Region, opening: Prompt) -> _View:
        embedding = self._network.encode(region.cut(picture, LOOK))
        if opening.box is None:
            clicked = _best(self._decode_readings(region, embedding, opening))
            if not clicked.mask.any():
                return _View(region, embedding, clicked)
            x, y, w, h = clicked.box
            opening = replace(opening, box=(x - ROOM * w, y - ROOM * h, w + 2 * ROOM * w, h + 2 * ROOM * h))
        return _View(region, embedding, self._decode_readings(region, embedding, opening)[WHOLE])

    def _apply_corrections(self, view: _View, prompt: Prompt) -> Reading:
        if prompt == prompt.opening:
            return view.first
        readings = self._decode_readings(view.region, view.embedding, prompt, view.first.logits)
        if not prompt.exclude:  # adding a part takes nothing away
            readings = [replace(new, logits=np.maximum(new.logits, view.first.logits)) for new in readings]
        # A click just off the fish can make SAM take all the water. The fish as it was is better than that.
        readings = [reading for reading in readings if reading.spill <= view.first.spill + SPILLED]
        unchanged = replace(view.first, prompt=prompt)
        return min(
            readings, key=lambda reading: (reading.disobeyed_clicks, -reading.merit), default=unchanged
        )

    def _decode_readings(
        self, region: Region, embedding: Embedding, prompt: Prompt, earlier: Logits | None = None
    ) -> list[Reading]:
        outside = prompt.outside[region.contains(prompt.outside)]
        points = np.concatenate([prompt.corners, prompt.inside, outside])
        labels = [TOP_LEFT, BOTTOM_RIGHT] if prompt.box else []
        labels += [INCLUDE] * len(prompt.include) + [EXCLUDE] * len(outside)
        masks, scores = self._network.decode(embedding, region.to_shares(points), labels, earlier)
        return [Reading(region, prompt, *pair) for pair in zip(masks, scores.tolist(), strict=True)]

    def _remember(self, key: Hashable | None, opening: Prompt, view: _View) -> None:
        if key is not None:
            self._views[key, opening] = view
        if len(self._views) > REMEMBERED:
            self._views.popitem(last=False)


def _best(readings: list[Reading]) -> Reading:
    return max(readings, key=lambda reading: reading.merit)


def _framing(picture: RGB, box: Floats) -> Region:
    return Region.around(picture, centres(box), CONTEXT * box[2:].max())
