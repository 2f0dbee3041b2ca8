"""Outlines a fish with no model: by colour, edges, and the guess that a fish is roughly an ellipse.

The best closed edge around a guessed ellipse is found along rays from its middle.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import scipy

from annotator.core.annotation import Contour, Floats, Ints
from annotator.core.geometry.boxes import bounding_box, box_centres
from annotator.core.video.reader import RGB
from annotator.core.vision.outline.prompts import (
    FishOutline,
    OutlinePrompt,
    PictureRegion,
    contour_with_clicks,
)

RAYS, STEPS = 64, 44
REACH = 1.9  # how far the rays go, in radii of the ellipse
PATCH = 96  # pixels that the area under the rays is resampled to
BINS = 10  # to each axis of the colour histograms

# Fitted on generated fish, and on SAM's outlines of real ones.
SHAPE = 3.5  # log odds of fish at the ellipse's middle, falling to none at its rim
EDGE = 0.1  # the reward for ending a ray where the colour changes
STIFFNESS = 0.007  # the cost of a step between one ray's end and the next
MOST_COLOUR = 3.0  # log odds that colour alone can give
COLOUR_BLUR = 0.6  # histogram bins
RIM = 8.0  # how sharply the ellipse divides the colours taken as fish from those taken as water
CHROMA = 2.0  # hue says more than brightness under flickering light
RULED_OUT = 1e3
WEAKEST_SIDE = 0.2  # the share of the rays that make a side

_RADII = (np.arange(STEPS) + 0.5) * REACH / STEPS
_ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
_DISC = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=-1)[:, None] * _RADII[:, None]


@dataclass(frozen=True)
class Ellipse:
    centre: Floats
    axes: Floats  # (2, 2): takes the unit circle to the ellipse

    @classmethod
    def from_bounds(cls, centre: Floats, size: Floats, slant: float = 0) -> Self:
        """The ellipse whose bounds are `size`. A slant of 1 or -1 would be a diagonal of them."""
        return cls(centre, size[:, None] / 2 * np.array([[1, 0], [slant, np.sqrt(1 - slant**2)]]))

    @classmethod
    def from_contour(cls, contour: Contour) -> Self:
        """The ellipse with the same middle and spread."""
        m = cv2.moments(contour.astype(np.float32))
        spread = np.array([[m["mu20"], m["mu11"]], [m["mu11"], m["mu02"]]]) / m["m00"] + 0.25 * np.eye(2)
        return cls(np.array([m["m10"], m["m01"]]) / m["m00"], 2 * np.linalg.cholesky(spread))

    @property
    def size(self) -> Floats:
        return 2 * np.linalg.norm(self.axes, axis=1)

    @property
    def slant(self) -> float:
        return float(self.axes[1, 0] / np.linalg.norm(self.axes[1]))


@dataclass(frozen=True)
class EdgeFit:
    contour: Contour
    contrast: float  # 0 if the colours inside are those around it, 1 if they share none
    sharpness: float  # the change of colour across the edge, against the usual change nearby
    enclosure: float  # how unlike the inside its surroundings are, on its weakest side; 0 off the picture


def fit_edge(picture: RGB, guess: Ellipse, prompt: OutlinePrompt) -> EdgeFit:
    """Find the best closed edge near the guessed ellipse that respects the prompt."""
    points = guess.centre + _DISC @ guess.axes.T
    seen = ((points >= 0) & (points <= picture.shape[1::-1])).all(axis=-1)
    allowed = seen.copy()
    if prompt.box is not None:
        marks = np.concatenate([prompt.corners, prompt.inside])
        allowed &= ((points >= marks.min(axis=0)) & (points <= marks.max(axis=0))).all(axis=-1)
    colours = _ray_colours(picture, guess, points)
    cells, areas = _colour_cells(colours), seen * _RADII
    likely = allowed / (1 + np.exp(RIM * (_RADII - 1)))
    fish, water = _colour_shares(cells, likely * areas), _colour_shares(cells, (1 - likely) * areas)
    evidence = np.log(fish / water)[cells].clip(-MOST_COLOUR, MOST_COLOUR) + SHAPE * (1 - _RADII)
    change = np.linalg.norm(np.gradient(colours, axis=1), axis=-1)
    change /= change.mean() + 1e-3

    gains = np.cumsum(evidence * _RADII, axis=1) * REACH / STEPS + EDGE * np.sqrt(change)
    gains -= RULED_OUT * (~allowed + _count_wrong_clicks(guess, prompt))
    ends = _best_loop(gains)

    inside = np.arange(STEPS) <= ends[:, None]
    near = np.arange(STEPS) <= 1.6 * ends[:, None] + 1
    ring = (near & ~inside) * areas
    within, around = _colour_shares(cells, inside * areas), _colour_shares(cells, ring)
    unlike = ((around / (within + around))[cells] * ring).sum(axis=1) / (ring.sum(axis=1) + 1e-9)
    on_edge = np.arange(RAYS), ends
    return EdgeFit(
        points[on_edge],
        contrast=float(1 - np.minimum(within, around).sum()),
        sharpness=float(np.sqrt(change[on_edge]).mean()),
        enclosure=float(np.quantile(unlike, WEAKEST_SIDE)),
    )


def _ray_colours(picture: RGB, guess: Ellipse, points: Floats) -> Floats:
    region = PictureRegion.around(picture, guess.centre, REACH * guess.size)
    patch = cv2.GaussianBlur(cv2.cvtColor(region.cut(picture, PATCH), cv2.COLOR_RGB2LAB), (3, 3), 0)
    places = (region.to_shares(points) * PATCH - 0.5).astype(np.float32)
    x, y = places[..., 0], places[..., 1]
    lab = cv2.remap(patch.astype(np.float32), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return lab * np.array([1, CHROMA, CHROMA])


def _colour_cells(colours: Floats) -> Ints:
    """Histogram cells along the colours' own axes, so that murky water is resolved as well as clear."""
    flat = colours.reshape(-1, 3) - colours.mean(axis=(0, 1))
    variances, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    scores = flat @ axes / np.sqrt(variances + 4)
    places = ((scores / 5 + 0.5) * BINS).clip(0, BINS - 1).astype(np.int64)
    return (places @ np.array([BINS**2, BINS, 1])).reshape(RAYS, STEPS)


def _colour_shares(cells: Ints, weights: Floats) -> Floats:
    counts = np.bincount(cells.ravel(), weights.ravel(), BINS**3).reshape(BINS, BINS, BINS)
    counts = scipy.ndimage.gaussian_filter(counts, COLOUR_BLUR).ravel() + 1e-3
    return counts / counts.sum()


def _count_wrong_clicks(guess: Ellipse, prompt: OutlinePrompt) -> Ints:
    """How many clicks an edge at each place would leave on the wrong side."""
    wrong = np.zeros((RAYS, STEPS), np.int64)
    for clicks, side in ((prompt.inside, 1), (prompt.outside, -1)):
        for x, y in np.linalg.solve(guess.axes, (clicks - guess.centre).T).T:
            ray = int(np.floor(np.arctan2(y, x) / _ANGLES[1]))
            wrong[[ray % RAYS, (ray + 1) % RAYS]] += side * (_RADII - np.hypot(x, y)) < 2 * REACH / STEPS
    return wrong


def _best_loop(gains: Floats) -> Ints:
    """The step at which each ray ends, by the Viterbi algorithm.

    The search runs a quarter turn past both ends of the circle, so that the two ends agree.
    """
    steps, lead = np.arange(STEPS), RAYS // 4
    jumps = STIFFNESS * np.abs(steps[:, None] - steps) ** 1.5
    total, came_from = np.zeros(STEPS), []
    for ray in range(-lead, RAYS + lead):
        options = total - jumps
        came_from.append(options.argmax(axis=1))
        total = options[steps, came_from[-1]] + gains[ray % RAYS]
    path = [total.argmax()]
    for before in came_from[:0:-1]:
        path.append(before[path[-1]])
    return np.array(path[::-1][lead:-lead])


FILL = 0.8  # the share of a drawn box's width and height that a fish's body spans
SLANT = 1.2  # a fit slants less than the fish does, because the guess holds it back
SIZES = (0.05, 0.09, 0.16, 0.28, 0.5)  # first guesses for a click, as shares of the picture's shorter side
SHARP = 0.15  # what a sharp edge is worth beside contrast
ENCLOSED = 0.5  # at this enclosure even the weakest side is unlike the inside, so more earns nothing
ROUNDS = 3  # each fit is the guess for the next
MASK_SIDE = 160


class ClassicalOutliner:
    """An outliner that needs no model. It is fast enough to cache nothing, so it ignores `key`."""

    def outline(self, picture: RGB, prompt: OutlinePrompt, key: Hashable | None = None) -> FishOutline | None:
        if (clipped := prompt.clip_to(picture)) is None:
            return None
        found = (_fit_to_click if clipped.box is None else _fit_to_box)(picture, clipped.opening)
        if clipped != clipped.opening:
            hull = cv2.convexHull(np.concatenate([found.contour, clipped.inside]).astype(np.float32))
            found = fit_edge(picture, Ellipse.from_contour(hull.reshape(-1, 2).astype(np.float64)), clipped)
        contour = _editable_contour(picture, found.contour, clipped)
        return None if contour is None else FishOutline(contour, found.contrast)


def _fit_to_box(picture: RGB, prompt: OutlinePrompt) -> EdgeFit:
    box = bounding_box(prompt.corners)
    centre, size, slant = box_centres(box), np.maximum(FILL * box[2:], 1), 0.0
    for _ in range(ROUNDS):
        found = fit_edge(picture, Ellipse.from_bounds(centre, size, slant), prompt)
        shape = Ellipse.from_contour(found.contour)
        centre, slant = shape.centre, float(np.clip(SLANT * shape.slant, -0.9, 0.9))
    return found


def _fit_to_click(picture: RGB, prompt: OutlinePrompt) -> EdgeFit:
    """Fit an edge around a click. The fish's size is unknown, so several are tried and the best is kept."""
    fits = []
    for share in SIZES:
        guess = Ellipse.from_bounds(prompt.inside[0], np.full(2, max(8, share * min(picture.shape[:2]))))
        for _ in range(ROUNDS):
            found = fit_edge(picture, guess, prompt)
            guess = Ellipse.from_contour(found.contour)
        fits.append(found)
    return max(fits, key=_fit_score)


def _fit_score(found: EdgeFit) -> float:
    """How fish-like a fit is. Open water stands out from a reef as a fish does, but not on every side."""
    return found.contrast + SHARP * found.sharpness + min(found.enclosure, ENCLOSED)


def _editable_contour(picture: RGB, contour: Contour, prompt: OutlinePrompt) -> Contour | None:
    """Trace the contour again from its mask, which leaves vertices only where the edge turns."""
    box = bounding_box(np.concatenate([contour, prompt.inside]))
    region = PictureRegion.around(picture, box_centres(box), 1.2 * box[2:].max())
    ring = np.round(region.to_shares(contour) * MASK_SIDE - 0.5).astype(np.int32)
    mask = cv2.fillPoly(np.zeros((MASK_SIDE, MASK_SIDE), np.float32), [ring], (1,))
    return contour_with_clicks((cv2.GaussianBlur(mask, (0, 0), 2) > 0.5).astype(np.uint8), region, prompt)
