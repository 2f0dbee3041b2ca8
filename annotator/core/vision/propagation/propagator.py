"""Follows a fish through a video, and knows when to stop."""

from collections.abc import Iterator

import numpy as np

from annotator.core.errors import InputError
from annotator.core.geometry.boxes import bounds
from annotator.core.video import Footage
from annotator.core.vision.propagation.follower import DOUBTFUL, Follower
from annotator.core.vision.propagation.merging import merge
from annotator.core.vision.propagation.stage import Stage
from annotator.core.vision.propagation.values import Sighting, Step

PATIENCE = 5  # frames in a row without the fish, after which it is lost


class Propagator:
    """Follows fish through one video. Keep it while the video is in use, since it caches backgrounds."""

    def __init__(self, footage: Footage) -> None:
        self._footage = footage
        self._stage = Stage(footage)

    def follow(self, start: Sighting, until: int) -> Iterator[Step]:
        """Follow the fish from `start` to the frame `until`, forward or backward. It stops early if lost."""
        self._check(start)
        return self._steps(start, min(max(until, 0), len(self._footage) - 1))

    def refit(self, a: Sighting, b: Sighting) -> Iterator[Step]:
        """Find the fish on every frame strictly between two marked frames, in rising order."""
        a, b = sorted((a, b), key=lambda each: each.frame)
        forward, backward = self.follow(a, b.frame), self.follow(b, a.frame)
        return merge(a, b, forward, backward) if b.frame - a.frame > 1 else iter(())

    def _check(self, sighting: Sighting) -> None:
        if not 0 <= sighting.frame < len(self._footage):
            raise InputError(
                f"there is no frame {sighting.frame}: the video has frames 0 to {len(self._footage) - 1}"
            )
        corner, size = sighting.box[:2], sighting.box[2:]
        if not np.isfinite(sighting.box).all() or (size <= 0).any():
            raise InputError("a point cannot be followed: draw a box or a contour round the fish")
        if (corner >= self._footage.size).any() or (corner + size <= 0).any():
            raise InputError("the box lies outside the picture, so there is nothing to follow")

    def _steps(self, start: Sighting, until: int) -> Iterator[Step]:
        stage, zoom, size = self._stage, self._stage.zoom, self._footage.size
        frames = stage.frames(start.frame, until)
        _, picture = next(frames)
        contour = None if start.contour is None else start.contour * zoom
        follower = Follower(start.box * np.tile(zoom, 2), contour, picture, stage.background(start.frame))
        held: list[Step] = []  # guesses are given only once the fish is seen again, so no track ends on one
        for frame, picture in frames:
            fix = follower.step(picture, stage.background(frame))
            outline = (fix.contour / zoom).clip(0, size)
            corners = np.cumsum(fix.box.reshape(2, 2), axis=0) / zoom
            box = bounds(corners.clip(0, size) if start.contour is None else outline)
            held.append(Step(frame, box, outline, fix.certainty, fix.certainty < DOUBTFUL))
            if fix.seen:
                yield from held
                held.clear()
            elif len(held) >= PATIENCE:
                return
