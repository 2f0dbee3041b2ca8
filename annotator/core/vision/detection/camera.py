"""Measures how the camera has moved, from points of the scene that move together.

A motion is a 3 x 3 homography, which takes a place in one picture to the same place in another.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Floats

Grey = NDArray[np.uint8]

NO_MOTION: Floats = np.eye(3)
COARSE_GRID, FINE_GRID = 8, 14  # points each way: evenly spread, so that no fish or clock has many of them
MIN_TEXTURE = 1e-3  # OpenCV's least eigenvalue, under which a point is in open water
MIN_POINTS = 8
MIN_AGREEING = 0.55  # of the points, for the scene to have moved as one
LOOSE_FIT, CLOSE_FIT = 2.0, 0.7  # pixels of the working size
MIN_PERSPECTIVE_POINTS = 40
PERSPECTIVE_GAIN = 1.15  # times as many points must fit a perspective, which is the less steady guess
MIN_SHIFT = 1.5  # pixels of the working size
LIGHT_SPAN = 41  # pixels: broader changes of brightness are light, not scene


def scene_texture(luma: NDArray[np.uint8]) -> Grey:
    """The picture without its broad shading, since flicker and exposure would be taken for motion."""
    return np.asarray(cv2.addWeighted(luma, 1, cv2.blur(luma, (LIGHT_SPAN, LIGHT_SPAN)), -1, 128))


def translation(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def moved_corners(motion: Floats, size: Sequence[int]) -> Floats:
    """Where the motion takes the four corners of a picture."""
    corners = np.array([[[0, 0], [1, 0], [1, 1], [0, 1]]], np.float64) * size
    return np.asarray(cv2.perspectiveTransform(corners, motion)[0], np.float64)


def shift_of(motion: Floats, size: Sequence[int]) -> float:
    """How far the corners of a picture move, on average."""
    return float(np.hypot(*(moved_corners(motion, size) - moved_corners(NO_MOTION, size)).T).mean())


def find_motion(before: Grey, after: Grey, guess: Floats = NO_MOTION, *, fine: bool = False) -> Floats | None:
    """The motion from `before` to `after`, or None if the scene does not move as one.

    It has to be within some 30 pixels of the `guess`. A `fine` search is slower, and allows for perspective.
    """
    size = after.shape[::-1]
    if guess is not NO_MOTION:
        before = np.asarray(cv2.warpPerspective(before, guess, size, borderValue=(128,)))
    grid = FINE_GRID if fine else COARSE_GRID
    points = ((np.indices((grid, grid)).reshape(2, -1).T + 0.5) / grid * size).astype(np.float32)
    found, followed, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points,
        points.copy(),
        winSize=(15, 15),
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        minEigThreshold=MIN_TEXTURE,
    )
    points, found = points[followed[:, 0] > 0], found[followed[:, 0] > 0]
    if len(points) < MIN_POINTS:
        return None
    similarity, agreeing = _fit_similarity(points, found, LOOSE_FIT)
    if agreeing < MIN_AGREEING * len(points):
        return None
    motion = _fit_closely(points, found) if fine else similarity
    return motion @ guess if shift_of(motion, size) < max(size) and np.linalg.det(motion) > 0 else None


def _fit_similarity(points: NDArray, found: NDArray, tolerance: float) -> tuple[Floats, int]:
    """The shift, turn and zoom that most points share, and how many do."""
    fit, agree = cv2.estimateAffinePartial2D(points, found, ransacReprojThreshold=tolerance, maxIters=100)
    return (NO_MOTION, 0) if fit is None else (np.vstack([fit, NO_MOTION[2]]), int(agree.sum()))


def _fit_closely(points: NDArray, found: NDArray) -> Floats:
    similarity, agreeing = _fit_similarity(points, found, CLOSE_FIT)
    needed = max(MIN_PERSPECTIVE_POINTS, PERSPECTIVE_GAIN * agreeing)
    if needed > len(points):
        return similarity
    perspective, agree = cv2.findHomography(points, found, cv2.RANSAC, CLOSE_FIT, maxIters=50)
    return similarity if perspective is None or agree.sum() < needed else np.asarray(perspective, np.float64)


LEAP_SHRINK = 4
MIN_LEAP = 8  # pixels: a smaller shift needs no guess


def find_far_motion(
    before: Grey, after: Grey, guess: Floats = NO_MOTION, *, fine: bool = False
) -> Floats | None:
    """As `find_motion`, but the camera may also have swung by up to half of a picture from the guess."""
    if (motion := find_motion(before, after, guess, fine=fine)) is not None:
        return motion
    height, width = after.shape
    small = (max(2, width // LEAP_SHRINK), max(2, height // LEAP_SHRINK))
    expected = cv2.warpPerspective(before, guess, (width, height), borderValue=(128,))
    a, b = (
        cv2.resize(each, small, interpolation=cv2.INTER_AREA) - np.float32(128) for each in (expected, after)
    )
    leap = LEAP_SHRINK * np.array(cv2.phaseCorrelate(a, b)[0])
    if not np.hypot(*leap) >= MIN_LEAP:
        return None
    return find_motion(before, after, translation(*leap) @ guess, fine=fine)


MAX_UNFOLLOWED = 2  # pictures in a row, as when a fish passes the lens
KEY_SHIFT = 0.1  # of the width: how far the camera moves before a later picture is the one to compare with
MIN_MOVED = 3  # pictures, since one or two may be wrong


@dataclass
class CameraPath:
    """Frames through which the camera could be followed, with the motion from the first to each."""

    size: tuple[int, ...]
    poses: dict[int, Floats] = field(default_factory=dict)

    @property
    def moves(self) -> bool:
        middle = np.median(list(self.poses.values()), axis=0)
        back = np.linalg.inv(middle)
        return sum(shift_of(pose @ back, self.size) > MIN_SHIFT for pose in self.poses.values()) >= MIN_MOVED


def follow_camera(textures: dict[int, Grey]) -> Iterator[CameraPath]:
    """The camera's paths through these frames, in order. A new one starts where the camera is lost."""
    frames, start = list(textures), 0
    while start < len(frames):
        key = latest = frames[start]
        path, since_key = CameraPath(textures[key].shape[::-1], {key: NO_MOTION}), NO_MOTION
        start += 1
        for place in range(start, len(frames)):
            frame = frames[place]
            motion = find_far_motion(textures[key], textures[frame], since_key)
            if motion is None and key != latest:  # the scene has changed since the key
                key, since_key = latest, NO_MOTION
                motion = find_far_motion(textures[key], textures[frame])
            if motion is None:
                if place - start >= MAX_UNFOLLOWED:
                    break
                continue
            path.poses[frame], latest, start = motion @ path.poses[key], frame, place + 1
            shift = shift_of(motion, path.size)
            since_key = motion if MIN_LEAP < shift <= KEY_SHIFT * path.size[0] else NO_MOTION
            if shift > KEY_SHIFT * path.size[0]:
                key = frame
        yield path


CHECK_EVERY = 12  # pictures
ANCHOR_CHECKS = 8  # how long one view is kept, for slow drift to add up against it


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
            views = (view for view in (self._anchor, self._previous) if view is not None)
            texture = scene_texture(picture)
            motions = (find_motion(scene_texture(view), texture) for view in views)
            motion = next((each for each in motions if each is not None), NO_MOTION)
            moved = shift_of(motion, picture.shape[::-1]) > MIN_SHIFT
            if moved:
                self.moves.append((self._checked, frame + 1))
            if moved or checks % ANCHOR_CHECKS == 0:
                self._anchor = picture
            self._checked = frame
        self._previous = picture
        self._shown += 1
