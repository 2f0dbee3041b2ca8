"""Proposes the points of a measurement: a fish's ends from its contour, and the same ends in the other view.

A snout or a tail's fork alone looks too much like the reef behind it. So the whole flank between the two
clicks is compared, as a strip that may bend and whose ends may each be at any distance along their rays.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.signal import find_peaks

from annotator.core.stereo.measuring import FARTHEST_MM, NEAREST_MM
from annotator.core.stereo.rig import Floats, Rig
from annotator.core.video.reader import RGB

SHORTEST = 8  # pixels between the clicks, under which there is no flank to compare
SMOOTHING = 0.8  # pixels
BESIDE = 0.1  # fish lengths from each end to a second point, which gives the strip its sideways direction
HALF_DEPTH = 0.18  # of the strip, in fish lengths
OVERHANG = 0.18  # of the strip beyond each end, in fish lengths
STEEPNESSES = (-1.2, -0.6, 0, 0.6, 1.2)  # how far its ends differ in distance, over its length as seen
# What the square of each of a pose's numbers takes from the likeness.
POSE_COSTS = np.array([0, 0.005, 0.03, 3, 3])
PLACES_REFINED = 4
LEAST_SPAN = 0.82  # of a contour's extent: no tail is forked more deeply
LEAST_LIKENESS = 0.4  # a correlation, under which nothing is proposed

# What a pose's steepness and bend add to the distance of each corner, and which end's stray it has.
FARTHER = np.array([[-0.5, 0.5, -0.5, 0.5, 0], [0, 0, 0, 0, 1]])
OF_EACH_END = np.array([[1, 0, 1, 0, 0.5], [0, 1, 0, 1, 0.5]])


@dataclass(frozen=True, eq=False)
class Strip:
    """Places on a fish's flank, and how surely each is on the fish and not behind it."""

    along: Floats  # 0 at the snout, and 1 at the tail
    across: Floats  # in fish lengths
    weights: Floats
    spacing: float  # in fish lengths

    @classmethod
    def with_places(cls, along: int, across: int) -> "Strip":
        grid = np.meshgrid(np.linspace(-1, 1, along), np.linspace(-1, 1, across))
        u, v = (each.ravel() for each in grid)
        weights = np.exp(-1.5 * v**2 / (1 - 0.6 * u**2))
        return cls(0.5 + (0.5 + OVERHANG) * u, HALF_DEPTH * v, weights / weights.sum(), 1 / along)


ROUGH, FINE = Strip.with_places(20, 7), Strip.with_places(64, 19)


class StripReader:
    """Reads strips from a picture, which is smoothed to their spacing for a fish of `length` pixels."""

    def __init__(self, picture: RGB, strip: Strip, length: float) -> None:
        self.scale = min(1.0, 2 / (strip.spacing * length))
        shrunk = cv2.resize(picture, None, fx=self.scale, fy=self.scale, interpolation=cv2.INTER_AREA)
        self.picture = cv2.GaussianBlur(shrunk.astype(np.float32), (0, 0), SMOOTHING)
        shares = np.column_stack([1 - strip.along, strip.along])
        beside = strip.across[:, None] / BESIDE
        bulge = 4 * shares.prod(axis=1, keepdims=True).clip(0)  # 1 in the middle, and 0 from each end on
        blend = [shares * (1 - beside) - bulge / 2, shares * beside, bulge]
        self.blend = np.hstack(blend).astype(np.float32)
        self.weights = strip.weights.astype(np.float32)

    def patterns(self, corners: Floats) -> Floats:
        """The colours on each of n strips, scaled so that two patterns' product is their correlation.

        `corners` is (n, 5, 2) pixels: the snout, the tail, the point beside each, and the flank's middle.
        """
        pixels = (np.nan_to_num(corners) * self.scale - 0.5).astype(np.float32)
        xs, ys = pixels[..., 0] @ self.blend.T, pixels[..., 1] @ self.blend.T
        seen = cv2.remap(self.picture, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        centred = (seen - (self.weights @ seen)[:, None]) * np.sqrt(self.weights)[:, None]
        flat = centred.reshape(len(seen), -1)
        return np.asarray(flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1), float)


class FlankSearch:
    """Compares a flank in the left picture with the right picture, for any pose of the fish.

    A pose is five numbers, all in fish lengths as the left camera sees them: the baseline, which is about how
    far the fish shifts between the views; how much farther its tail is than its snout; how far its middle
    bends away; and how far each end strays from its epipolar curve, since no calibration is perfect.
    """

    def __init__(self, rig: Rig, left: RGB, right: RGB, ends: Floats) -> None:
        body = ends[1] - ends[0]
        corners = np.vstack([ends, ends + BESIDE * np.array([-body[1], body[0]]), ends.mean(axis=0)])
        self.rig, self.length, self.right_size = rig, float(np.linalg.norm(body)), right.shape[1::-1]
        self.rays = rig.left.rays(corners)
        self.angle = float(np.linalg.norm(self.rays[1] - self.rays[0]))  # that the fish spans
        upright = np.cross(rig.right.centre - rig.left.centre, self.rays)
        self.off_curve = self.angle * upright / np.linalg.norm(upright, axis=1, keepdims=True)
        self.readers = {strip: StripReader(right, strip, self.length) for strip in (ROUGH, FINE)}
        self.wanted = {
            strip: StripReader(left, strip, self.length).patterns(corners[None])[0] for strip in (ROUGH, FINE)
        }

    def corners(self, poses: Floats) -> Floats:
        """Where the right camera sees the strip's corners, for each row of `poses`."""
        middle = self.rig.baseline / (self.angle * np.maximum(poses[:, :1], 1e-6))
        distances = middle * np.exp(self.angle * poses[:, 1:3] @ FARTHER)
        rays = self.rays + (poses[:, 3:] @ OF_EACH_END)[..., None] * self.off_curve
        return self.rig.right.project(self.rig.left.centre + distances[..., None] * rays)

    def likeness(self, poses: Floats, strip: Strip) -> Floats:
        corners = self.corners(poses)
        shown = ((corners[:, :2] >= 0) & (corners[:, :2] <= self.right_size)).all(axis=(1, 2))
        correlations = np.full(len(poses), -1.0)
        if shown.any():
            correlations[shown] = self.readers[strip].patterns(corners[shown]) @ self.wanted[strip]
        return correlations - poses**2 @ POSE_COSTS

    def rough_poses(self) -> Floats:
        """The best pose at each of the likeliest places along the curve."""
        farthest, nearest = self.rig.baseline / self.angle / np.array([FARTHEST_MM, NEAREST_MM])
        shifts = np.arange(farthest, nearest, max(ROUGH.spacing, 1.5 / self.length))
        poses = np.zeros((len(STEEPNESSES), len(shifts), 5))
        poses[..., 0], poses[..., 1] = shifts, np.array(STEEPNESSES)[:, None]
        scores = np.array([self.likeness(row, ROUGH) for row in poses])
        best = scores.max(axis=0)
        places = find_peaks(best)[0]
        places = places[np.argsort(-best[places])[:PLACES_REFINED]]
        return poses[scores.argmax(axis=0)[places], places]

    def refine(self, pose: Floats) -> tuple[float, Floats]:
        """The likeness and the pose at the top of the hill that this pose is on."""
        steps = np.diag([ROUGH.spacing, 0.3, 0.15, 0.03, 0.03])
        found = minimize(
            lambda each: -self.likeness(each[None], FINE)[0],
            pose,
            method="Nelder-Mead",
            options={"initial_simplex": [pose, *(pose + steps)], "xatol": 0.01, "fatol": 1e-4, "maxfev": 250},
        )
        return -float(found.fun), found.x


def propose_points(rig: Rig, left: RGB, right: RGB, left_ends: ArrayLike) -> Floats | None:
    """The snout and tail in the right picture, or None if nothing there is like the fish.

    To start in the right view, reverse the rig.
    """
    ends = np.asarray(left_ends, float)
    if np.linalg.norm(ends[1] - ends[0]) < SHORTEST:
        return None
    search = FlankSearch(rig, left, right, ends)
    if np.isnan(search.rays).any():
        return None
    refined = [search.refine(pose) for pose in search.rough_poses()]
    likeness, pose = max(refined, key=lambda each: each[0], default=(-1.0, np.zeros(5)))
    return search.corners(pose[None])[0, :2] if likeness >= LEAST_LIKENESS else None


def fish_ends(contour: ArrayLike) -> Floats:
    """The snout and the fork of the tail: where the long axis of this contour leaves it.

    The snout is the end that is nearer to the centre of area, since a fish is deeper in front.
    """
    outline = np.asarray(contour, float).reshape(-1, 2)
    moments = cv2.moments(outline.astype(np.float32))
    if not moments["m00"]:
        return outline[[0, np.linalg.norm(outline - outline[0], axis=1).argmax()]]
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    heading = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    axis = np.array([np.cos(heading), np.sin(heading)])
    reach = np.ptp(outline, axis=0).sum()
    line = shapely.LineString([centre - reach * axis, centre + reach * axis])
    crossed = (shapely.get_coordinates(line.intersection(shapely.LinearRing(outline))) - centre) @ axis
    extent = (outline - centre) @ axis
    is_bent = np.ptp(np.append(crossed, 0)) < LEAST_SPAN * np.ptp(extent)  # so the axis leaves it early
    tips = outline[[extent.argmin(), extent.argmax()]]
    ends = tips if is_bent else centre + np.outer([crossed.min(), crossed.max()], axis)
    return ends if -extent.min() <= extent.max() else ends[::-1]
