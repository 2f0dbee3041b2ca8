"""Outlines a fish with SAM 2.1, on a region around the prompt, and chooses which of SAM's masks is the fish.

The encoder and decoder work on arrays, at any input size that is a multiple of 32.
"""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Contour, Floats
from annotator.core.geometry.boxes import bounding_box, box_centres
from annotator.core.video.reader import RGB
from annotator.core.vision import pretrained
from annotator.core.vision.outline.prompts import (
    FishOutline,
    OutlinePrompt,
    PictureRegion,
    contour_with_clicks,
)

MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255
EXCLUDE, INCLUDE, TOP_LEFT, BOTTOM_RIGHT = range(4)  # SAM's labels for points
Logits = NDArray[np.float32]


@dataclass(frozen=True)
class SamEmbedding:
    levels: list[Any]  # feature maps at a quarter, an eighth and a sixteenth of the input
    positions: Any


class SamNetwork:
    """Calls SAM's encoder and decoder directly, because the model's `forward` fixes the input size."""

    def __init__(self, source: str) -> None:
        self._model = pretrained.load_pretrained("Sam2Model", source)
        self._dtype = pretrained.fast_dtype()
        self._model.vision_encoder.to(self._dtype)

    def encode(self, square: RGB) -> SamEmbedding:
        import torch

        model, decoder = self._model, self._model.mask_decoder
        pixels = pretrained.to_tensor((square - MEAN) / DEVIATION).permute(2, 0, 1)[None]
        maps = model.vision_encoder(pixels.to(self._dtype)).fpn_hidden_states
        fine, middle, coarse = (level.float() for level in maps)
        coarse = coarse + model.no_memory_embedding.view(1, -1, 1, 1)
        steps = (torch.arange(coarse.shape[-1], device=coarse.device) + 0.5) / coarse.shape[-1]
        grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)
        positions = model.shared_image_embedding(grid).permute(2, 0, 1)[None]
        return SamEmbedding([decoder.conv_s0(fine), decoder.conv_s1(middle), coarse], positions)

    def decode(
        self, embedding: SamEmbedding, points: Floats, labels: list[int], earlier: Logits | None = None
    ) -> tuple[Logits, Floats]:
        """Three readings of the prompt, such as a stripe, a fish and a shoal, and the IoU expected of each.

        Points are shares of the input's side. `earlier` is a reading that they correct.
        """

        def batch(array: NDArray) -> Any:
            return pretrained.to_tensor(array)[None, None]

        prompter = self._model.prompt_encoder
        places = points * prompter.input_image_size - 0.5
        sparse, _ = prompter(batch(places), batch(np.array(labels)), None, None)
        if earlier is None:
            dense = prompter.no_mask_embed.weight.view(1, -1, 1, 1)
        else:
            dense = prompter.mask_embed(batch(earlier))
        masks, scores, _, _ = self._model.mask_decoder(
            image_embeddings=embedding.levels[-1],
            image_positional_embeddings=embedding.positions,
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=True,
            high_resolution_features=embedding.levels[:-1],
        )
        return masks[0, 0].cpu().numpy(), pretrained.to_doubles(scores[0, 0])


# SAM's own score favours a stripe over its fish. These weights, beside that score's 1, were fitted on
# LifeCLEF training clips and generated fish: a fish is whole, compact, and ends inside the region.
LARGE, COMPACT, SPILLING = 0.35, 0.6, 1.2
LARGEST = 0.1  # the share of the region past which being larger is no merit
MASK_SIDE = 336


@dataclass(frozen=True, eq=False)
class SamReading:
    """One of the masks that SAM offers for a prompt."""

    region: PictureRegion
    prompt: OutlinePrompt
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
        return contour_with_clicks(mask, self.region, self.prompt)


def _clicked_parts(mask: NDArray, region: PictureRegion, prompt: OutlinePrompt) -> NDArray[np.uint8]:
    """Keep the parts that were clicked. The largest is kept too if there is a box, or if no click hit."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    parts = np.asarray(labels, np.int32)
    kept = np.zeros(count, np.uint8)
    kept[parts[region.cells(prompt.inside, len(mask))]] = 1
    kept[0] = 0
    if count > 1 and (prompt.box is not None or not kept.any()):
        kept[1 + stats[1:, cv2.CC_STAT_AREA].argmax()] = 1
    return kept[parts]


DEFAULT_SAM = "facebook/sam2.1-hiera-tiny"
# The encoder attends within windows of 224 input pixels, so these sizes spend nothing on padding.
GLANCE, LOOK = 224, 448
FIRST_REGION = 0.7  # around a click, as a share of the picture's shorter side
CONTEXT = 3.0  # a region's side, in lengths of the fish
SMALL = 0.1  # a fish shorter than this share of its region gets a closer look
SURE = 0.7  # the score at which a glance is believed
WHOLE = 2  # of the three readings of a box, the one that SAM learned to give the whole object
MAX_CACHED_VIEWS = 16  # embeddings, of 4 MB each
SPILLED = 0.3  # a reading that runs off its region this much is probably the coral behind the fish
ROOM = 0.15  # added to each side of a clicked fish's bounds, for the tail and fins that a click misses


@dataclass(frozen=True)
class _EncodedView:
    region: PictureRegion
    embedding: SamEmbedding
    first: SamReading  # of the box or the first click alone


class SamOutliner:
    """Outlines with SAM. Creating one raises ModelMissing if the model cannot be loaded.

    Threads may share one, and then take turns.
    """

    def __init__(self, source: str = DEFAULT_SAM) -> None:
        self._network = SamNetwork(source)
        self._views: OrderedDict[Hashable, _EncodedView] = OrderedDict()
        self._lock = Lock()

    def outline(self, picture: RGB, prompt: OutlinePrompt, key: Hashable | None = None) -> FishOutline | None:
        if (clipped := prompt.clip_to(picture)) is None:
            return None
        opening = clipped.opening
        with self._lock:
            view = self._views.pop((key, opening), None) or self._first_view(picture, opening)
            if not view.region.contains(clipped.inside).all():
                box = view.first.box
                span = bounding_box(np.concatenate([[box[:2], box[:2] + box[2:]], clipped.inside]))
                view = self._encode_view(picture, _region_around_box(picture, span), opening)
            self._remember(key, opening, view)
            reading = self._apply_corrections(view, clipped)
        contour = reading.contour()
        return None if contour is None else FishOutline(contour, reading.score)

    def _first_view(self, picture: RGB, opening: OutlinePrompt) -> _EncodedView:
        if opening.box is not None:
            return self._encode_view(picture, _region_around_box(picture, np.array(opening.box)), opening)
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
        closer = self._encode_view(picture, PictureRegion.around(picture, click, side), opening)
        return view if closer.first.spill else closer

    def _first_region(self, picture: RGB, opening: OutlinePrompt) -> PictureRegion:
        """The region to look at first for a click.

        A click does not give the fish's size, so a quick look at the whole picture checks for a very large
        fish.
        """
        click = opening.inside[0]
        usual = PictureRegion.around(picture, click, max(GLANCE, FIRST_REGION * min(picture.shape[:2])))
        whole = PictureRegion.around(picture, click, max(picture.shape))
        if usual == whole:
            return usual
        glance = _best_reading(
            self._decode_readings(whole, self._network.encode(whole.cut(picture, GLANCE)), opening)
        )
        wider = _region_around_box(picture, glance.box)
        believed = glance.score > SURE and glance.spill < 1
        return wider if believed and wider.size.max() > usual.size.max() else usual

    def _encode_view(self, picture: RGB, region: PictureRegion, opening: OutlinePrompt) -> _EncodedView:
        embedding = self._network.encode(region.cut(picture, LOOK))
        if opening.box is None:
            clicked = _best_reading(self._decode_readings(region, embedding, opening))
            if not clicked.mask.any():
                return _EncodedView(region, embedding, clicked)
            x, y, w, h = clicked.box
            opening = replace(opening, box=(x - ROOM * w, y - ROOM * h, w + 2 * ROOM * w, h + 2 * ROOM * h))
        return _EncodedView(region, embedding, self._decode_readings(region, embedding, opening)[WHOLE])

    def _apply_corrections(self, view: _EncodedView, prompt: OutlinePrompt) -> SamReading:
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
        self,
        region: PictureRegion,
        embedding: SamEmbedding,
        prompt: OutlinePrompt,
        earlier: Logits | None = None,
    ) -> list[SamReading]:
        outside = prompt.outside[region.contains(prompt.outside)]
        points = np.concatenate([prompt.corners, prompt.inside, outside])
        labels = [TOP_LEFT, BOTTOM_RIGHT] if prompt.box else []
        labels += [INCLUDE] * len(prompt.include) + [EXCLUDE] * len(outside)
        masks, scores = self._network.decode(embedding, region.to_shares(points), labels, earlier)
        return [SamReading(region, prompt, *pair) for pair in zip(masks, scores.tolist(), strict=True)]

    def _remember(self, key: Hashable | None, opening: OutlinePrompt, view: _EncodedView) -> None:
        if key is not None:
            self._views[key, opening] = view
        if len(self._views) > MAX_CACHED_VIEWS:
            self._views.popitem(last=False)


def _best_reading(readings: list[SamReading]) -> SamReading:
    return max(readings, key=lambda reading: reading.merit)


def _region_around_box(picture: RGB, box: Floats) -> PictureRegion:
    return PictureRegion.around(picture, box_centres(box), CONTEXT * box[2:].max())
