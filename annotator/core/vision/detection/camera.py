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
PATCH = (15, 15)  # pixels around a point, by which it is followed
MAX_MISFIT = 0.8  # of a patch's own contrast
MIN_POINTS = 8
MIN_ROWS = 3  # of the grid, since a caption can fill one or two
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
        before = _warp(before, guess, size)
    grid = FINE_GRID if fine else COARSE_GRID
    points = ((np.indices((grid, grid)).reshape(2, -1).T + 0.5) / grid * size).astype(np.float32)
    found, followed, misfit = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points,
        points.copy(),
        winSize=PATCH,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        minEigThreshold=MIN_TEXTURE,
    )
    # Optical flow gives an answer even for a point that has left the picture, or that a fish has covered.
    contrast = cv2.blur(cv2.absdiff(before, cv2.blur(before, PATCH)), PATCH)[*points.astype(int).T[::-1]]
    matched = np.flatnonzero(followed)
    matched = matched[misfit[matched, 0] < MAX_MISFIT * (contrast[matched] + 1.0)]
    points, found = points[matched], found[matched]
    if len(points) < MIN_POINTS or len(set(points[:, 1])) < MIN_ROWS:
        return None
    similarity, agreeing = _fit_similarity(points, found, LOOSE_FIT)
    if agreeing < MIN_AGREEING * len(points):
        return None
    motion = _fit_closely(points, found) if fine else similarity
    return motion @ guess if shift_of(motion, size) < max(size) and np.linalg.det(motion) > 0 else None


def _fit_similarity(
    points: NDArray, found: NDArray, tolerance: float, tries: int = 100
) -> tuple[Floats, int]:
    """The shift, turn and zoom that most points share, and how many do."""
    fit, agree = cv2.estimateAffinePartial2D(points, found, ransacReprojThreshold=tolerance, maxIters=tries)
    return (NO_MOTION, 0) if fit is None else (np.vstack([fit, NO_MOTION[2]]), int(agree.sum()))


def _fit_closely(points: NDArray, found: NDArray) -> Floats:
    similarity, agreeing = _fit_similarity(points, found, CLOSE_FIT)
    needed = max(MIN_PERSPECTIVE_POINTS, PERSPECTIVE_GAIN * agreeing)
    if needed > len(points):
        return similarity
    perspective, agree = cv2.findHomography(points, found, cv2.RANSAC, CLOSE_FIT, maxIters=50)
    return similarity if perspective is None or agree.sum() < needed else np.asarray(perspective, np.float64)


LANDMARKS = 400
LANDMARK_CONTRAST = 24  # grey levels either way: no more counts, or a bright clock would have every landmark
MIN_LEAP = 4  # pixels: a smaller shift needs no guess


def find_far_motion(
    before: Grey, after: Grey, guess: Floats = NO_MOTION, *, fine: bool = False
) -> Floats | None:
    """As `find_motion`, but if the guess is too far out, it looks for landmarks that both pictures show."""
    if (motion := find_motion(before, after, guess, fine=fine)) is not None:
        return motion
    leap = _match_landmarks(_warp(before, guess, after.shape[::-1]), after)
    return None if leap is None else find_motion(before, after, leap @ guess, fine=fine)


def _match_landmarks(before: Grey, after: Grey) -> Floats | None:
    """A rough motion, from the corners that have moved. Those that have not may be a clock's."""
    finder = cv2.ORB.create(LANDMARKS, nlevels=1, edgeThreshold=16, patchSize=25)
    gain = 128 / LANDMARK_CONTRAST
    (corners, looks), (later_corners, later_looks) = (
        finder.detectAndCompute(cv2.addWeighted(each, gain, each, 0, 128 * (1 - gain)), None)
        for each in (before, after)
    )
    if min(len(corners), len(later_corners)) < MIN_POINTS:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(looks, later_looks)
    pairs = np.array([[corners[m.queryIdx].pt, later_corners[m.trainIdx].pt] for m in matches], np.float32)
    pairs = pairs[np.hypot(*(pairs[:, 1] - pairs[:, 0]).T) >= MIN_LEAP]
    if len(pairs) < MIN_POINTS:
        return None
    leap, agreeing = _fit_similarity(pairs[:, 0].copy(), pairs[:, 1].copy(), MIN_LEAP, tries=1000)
    return leap if agreeing >= MIN_POINTS and 0.5 < np.linalg.det(leap) < 2 else None


def _warp(texture: Grey, motion: Floats, size: Sequence[int]) -> Grey:
    return np.asarray(cv2.warpPerspective(texture, motion, size, borderValue=(128,)))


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
            motion = _checked_motion(textures[key], textures[frame], since_key)
            if motion is None and key != latest:  # the scene has changed since the key
                key, since_key = latest, NO_MOTION
                motion = _checked_motion(textures[key], textures[frame], since_key)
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


def _checked_motion(before: Grey, after: Grey, guess: Floats) -> Floats | None:
    """It is measured finely only if the camera seems to have moved, so a still one costs little."""
    motion = find_far_motion(before, after, guess)
    if motion is None or shift_of(motion, after.shape[::-1]) <= MIN_SHIFT:
        return motion
    return find_motion(before, after, motion, fine=True)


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
            motions = (_checked_motion(scene_texture(view), texture, NO_MOTION) for view in views)
            motion = next((each for each in motions if each is not None), NO_MOTION)
            moved = shift_of(motion, picture.shape[::-1]) > MIN_SHIFT
            if moved:
                self.moves.append((self._checked, frame + 1))
            if moved or checks % ANCHOR_CHECKS == 0:
                self._anchor = picture
            self._checked = frame
        self._previous = picture
        self._shown += 1
