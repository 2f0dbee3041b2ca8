"""Follows a fish through a video, and knows when to stop."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Contour
from annotator.core.errors import InputError
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import bounds, iou
from annotator.core.video import Footage
from annotator.core.vision.propagation.follower import Fix, Follower
from annotator.core.vision.propagation.stage import Stage
from annotator.core.vision.propagation.values import Sighting, Step
from annotator.core.vision.tracing import trace

DOUBTFUL = 0.5
WEAK = 0.25
PATIENCE = 4  # weak frames in a row after which the fish is lost


class Propagator:
    """Keep one for each video in use: it remembers the backgrounds that it has worked out."""

    def __init__(self, footage: Footage) -> None:
        self._footage = footage
        self._stage = Stage(footage)

    def follow(self, start: Sighting, until: int) -> Iterator[Step]:
        """The frames after `start` as far as `until`, forward or backward, or until the fish is lost."""
        held: list[Step] = []  # weak frames are given only once the fish is found again
        for step in self._steps(start, until):
            held.append(step)
            if step.certainty >= WEAK:
                yield from held
                held.clear()
            elif len(held) >= PATIENCE:
                return

    def refit(self, a: Sighting, b: Sighting) -> Iterator[Step]:
        """Every frame strictly between two sightings, in rising order."""
        a, b = sorted((a, b), key=lambda each: each.frame)
        found = {step.frame: step for step in self.follow(a, b.frame)}
        for frame in range(a.frame + 1, b.frame):
            box = a.box + (frame - a.frame) / (b.frame - a.frame) * (b.box - a.box)
            yield found.get(frame) or Step(frame, box, contours.of_box(box), 0, True)

    def _steps(self, start: Sighting, until: int) -> Iterator[Step]:
        stage, zoom = self._stage, self._stage.zoom
        frames = stage.frames(start.frame, min(max(until, 0), len(self._footage) - 1))
        _, picture = next(frames)
        contour = None if start.contour is None else start.contour * zoom
        follower = Follower(start.box * np.tile(zoom, 2), contour, picture, stage.background(start.frame))
        for frame, picture in frames:
            fix = follower.step(picture, stage.background(frame))
            traced = trace(fix.mask > 0, (0, 0), 1)
            outline = (contours.of_box(fix.box) if traced is None else fix.window.to_picture(traced)) / zoom
            box = fix.box / np.tile(zoom, 2) if start.contour is None else bounds(outline)
            yield Step(frame, box, outline, fix.certainty, fix.certainty < DOUBTFUL)
