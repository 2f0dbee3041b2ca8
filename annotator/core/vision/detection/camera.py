"""Whether the camera has moved, which a background model cannot follow."""

import cv2
import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]

GRID = 8  # points each way: evenly spread, so that no fish or clock has many of them
MIN_TEXTURE = 1e-3  # OpenCV's least eigenvalue, under which a point is in open water
MIN_POINTS = 8
MIN_SHIFT = 1.5  # pixels of the working size
AGREEING = 0.6  # of the points, for the scene to have moved as one
CHECK_EVERY = 12  # pictures
ANCHOR_CHECKS = 8  # how long one view is kept, for slow drift to add up against it


def has_moved(before: Grey, after: Grey) -> bool | None:
    """Whether most of the scene has shifted, turned or zoomed together. None if that cannot be told."""
    spread = (np.indices((GRID, GRID)).reshape(2, -1).T + 0.5) / GRID
    points = (spread * before.shape[::-1]).astype(np.float32)
    found, followed, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(15, 15), minEigThreshold=MIN_TEXTURE
    )
    points, found = points[followed[:, 0] > 0], found[followed[:, 0] > 0]
    shifted = np.hypot(*(found - points).T) > MIN_SHIFT
    if len(points) < MIN_POINTS:
        return None
    if shifted.mean() < AGREEING:
        return False if (~shifted).mean() >= AGREEING else None
    _, agree = cv2.estimateAffinePartial2D(points, found, ransacReprojThreshold=2)
    return True if (shifted & (agree[:, 0] > 0)).mean() >= AGREEING else None


class CameraWatch:
    """Gathers the ranges of frames in which the camera moved. Show it the pictures in order."""

    def __init__(self) -> None:
        self.moves: list[tuple[int, int]] = []
        self._anchor: Grey | None = None
        self._previous: Grey | None = None
        self._checked = self._shown = 0

    def show(self, frame: int, picture: Grey) -> None:
        checks, between = divmod(self._shown, CHECK_EVERY)
        if not between:
            # A quick pan is too far from the anchor to be followed, but not from the picture before.
            verdicts = (
                has_moved(view, picture) for view in (self._anchor, self._previous) if view is not None
            )
            moved = next((verdict for verdict in verdicts if verdict is not None), False)
            if moved:
                self.moves.append((self._checked, frame + 1))
            if moved or checks % ANCHOR_CHECKS == 0:
                self._anchor = picture
            self._checked = frame
        self._previous = picture
        self._shown += 1
