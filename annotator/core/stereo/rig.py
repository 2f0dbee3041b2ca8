"""Two calibrated cameras: from pixels to points in space, and back.

Space is in millimetres, as the left camera sees it: x to the right, y down and z ahead. Arrays of pixels end
in an axis of 2 and arrays of points in one of 3, after any others. What cannot be computed is NaN.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotator.core.errors import InputError
from annotator.core.reframing import Size, same_shape

Floats = NDArray[np.float64]

OFF_CENTRE = 0.12  # of the frame's side: no lens's axis lies farther than this from the middle
WIDEST_SLOPE = 6.0  # of a ray to the lens's axis, which is 80 degrees
_NEWTON_STEPS = 20


@dataclass(frozen=True, eq=False)
class StereoCamera:
    """A camera in OpenCV's model. It sees the point X of space at `rotation @ X + translation`."""

    matrix: Floats
    distortion: Floats = field(default_factory=lambda: np.zeros(5))
    rotation: Floats = field(default_factory=lambda: np.eye(3))
    translation: Floats = field(default_factory=lambda: np.zeros(3))
    size: Size | None = None  # of the frames that were calibrated, where it is known
    weight: float = 1.0  # of its equations in a triangulation. DLT coefficients have a scale of their own.

    @property
    def centre(self) -> Floats:
        return -self.rotation.T @ self.translation

    @property
    def projection(self) -> Floats:
        """The 3x4 matrix from space to undistorted pixels."""
        return self.matrix @ np.column_stack([self.rotation, self.translation])

    def depths(self, points: ArrayLike) -> Floats:
        """How far ahead of the camera each point is."""
        return np.asarray(points, float) @ self.rotation[2] + self.translation[2]

    def project(self, points: ArrayLike) -> Floats:
        """Where points appear. One behind the camera, or beyond the lens's field, appears nowhere."""
        seen = np.asarray(points, float) @ self.rotation.T + self.translation
        slopes = seen[..., :2] / np.where(seen[..., 2:] > 0, seen[..., 2:], np.nan)
        slopes[~(np.linalg.norm(slopes, axis=-1) <= self._widest_slope)] = np.nan
        return self._pixels(self._distort(slopes)[0])

    def undistort(self, pixels: ArrayLike) -> Floats:
        """Where these pixels would be with a perfect lens."""
        return self._pixels(self._slopes(pixels))

    def rays(self, pixels: ArrayLike) -> Floats:
        """The unit direction in space from the camera's centre through each pixel."""
        slopes = self._slopes(pixels)
        rays = np.concatenate([slopes, np.ones_like(slopes[..., :1])], axis=-1) @ self.rotation
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def at_size(self, size: Size) -> Self:
        """The same camera for frames of this size. Frames of another shape are refused."""
        width, height = size
        if self.size is None:
            middle = self.matrix[:2, 2]
            if (np.abs(middle / size - 0.5) > OFF_CENTRE).any():
                about = " × ".join(f"{side:.0f}" for side in 2 * middle.round(-1))
                raise InputError(
                    f"The calibration seems to be for frames of about {about} pixels, and the footage is "
                    f"{width} × {height}. If it is the same camera mode, set the calibration's frame size."
                )
            return replace(self, size=size)
        across, down = width / self.size[0], height / self.size[1]
        if not same_shape(size, self.size):
            raise InputError(
                f"The calibration is for frames of {self.size[0]} × {self.size[1]} pixels, and the footage "
                f"is {width} × {height}, which is another shape. Calibrate in the mode that you film in."
            )
        matrix = np.diag([across, down, 1]) @ self.matrix
        return replace(self, matrix=matrix, size=size, weight=self.weight / across)

    def _pixels(self, slopes: Floats) -> Floats:
        return slopes @ self.matrix[:2, :2].T + self.matrix[:2, 2]

    def _slopes(self, pixels: ArrayLike) -> Floats:
        """By Newton's method, since `cv2.undistortPoints` strays in the corners of a wide lens."""
        wanted = (np.asarray(pixels, float) - self.matrix[:2, 2]) @ np.linalg.inv(self.matrix[:2, :2]).T
        if not self.distortion.any():
            return wanted
        slopes = wanted.copy()
        for _ in range(_NEWTON_STEPS):
            beyond = np.linalg.norm(slopes, axis=-1, keepdims=True) / (0.99 * self._widest_slope)
            slopes /= np.maximum(beyond, 1)
            found, jacobians = self._distort(slopes)
            missed = np.abs(found - wanted).max(axis=-1) > 1e-10
            if not missed.any():
                break
            slopes -= np.linalg.solve(jacobians, (found - wanted)[..., None])[..., 0]
        slopes[missed] = np.nan
        return slopes

    def _distort(self, slopes: Floats) -> tuple[Floats, Floats]:
        """The slopes as the lens bends them, and the derivatives of that."""
        if not self.distortion.any() or not slopes.size:
            return slopes, np.broadcast_to(np.eye(2), (*slopes.shape, 2))
        points = np.insert(slopes.reshape(-1, 2), 2, 1, axis=1)
        bent, derivatives = cv2.projectPoints(points, np.zeros(3), np.zeros(3), np.eye(3), self.distortion)
        by_shift = derivatives[:, 3:5]  # moving the camera sideways moves every slope as much
        return bent.reshape(slopes.shape).astype(float), by_shift.reshape(*slopes.shape, 2).astype(float)

    @cached_property
    def _widest_slope(self) -> float:
        """Beyond it the lens's polynomial turns back, and would put far-off points inside the picture."""
        steps = np.linspace(0, WIDEST_SLOPE, 601)
        bent = self._distort(np.column_stack([steps, np.zeros_like(steps)]))[0][:, 0]
        turns = np.flatnonzero(np.diff(bent) <= 0)
        return float(steps[max(turns[0], 1)]) if len(turns) else WIDEST_SLOPE

    def to_json(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in _ARRAYS}
        return arrays | {"size": self.size and list(self.size), "weight": self.weight}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        matrix, distortion, rotation, translation = (np.array(stored[name], float) for name in _ARRAYS)
        size = stored["size"] and tuple(stored["size"])
        return cls(matrix, distortion, rotation, translation, size, stored["weight"])


_ARRAYS = ("matrix", "distortion", "rotation", "translation")


@dataclass(frozen=True, eq=False)
class Rig:
    left: StereoCamera
    right: StereoCamera

    @property
    def baseline(self) -> float:
        return float(np.linalg.norm(self.right.centre - self.left.centre))

    @property
    def middle(self) -> Floats:
        """The point half-way between the cameras, from which ranges are measured."""
        return (self.left.centre + self.right.centre) / 2

    @property
    def axes(self) -> Floats:
        """Three unit rows: along the baseline, down, and ahead between the two cameras' views."""
        along = (self.right.centre - self.left.centre) / self.baseline
        down = np.cross(self.left.rotation[2] + self.right.rotation[2], along)
        if np.linalg.norm(down) < 1e-9:  # one camera looks along the baseline
            return np.eye(3)
        down /= np.linalg.norm(down)
        return np.array([along, down, np.cross(along, down)])

    def triangulate(self, left: ArrayLike, right: ArrayLike) -> Floats:
        """The points that appear at these pixels, by linear least squares, as StereoMorph finds them."""
        equations = []
        for camera, pixels in ((self.left, left), (self.right, right)):
            rows = camera.weight * camera.projection
            equations.append(camera.undistort(pixels)[..., None] * rows[2] - rows[:2])
        system = np.concatenate(np.broadcast_arrays(*equations), axis=-2)
        unknown = np.isnan(system).any(axis=(-2, -1))
        system[unknown] = 0
        points = (np.linalg.pinv(system[..., :3]) @ -system[..., 3:])[..., 0]
        points[unknown] = np.nan
        return points

    def ray_gaps(self, left: ArrayLike, right: ArrayLike) -> Floats:
        """How far apart the two cameras' rays through these pixels pass."""
        across = np.cross(self.left.rays(left), self.right.rays(right))
        sines = np.maximum(np.linalg.norm(across, axis=-1), 1e-12)
        return np.abs(across @ (self.right.centre - self.left.centre)) / sines

    def in_front(self, points: ArrayLike) -> NDArray[np.bool_]:
        return (self.left.depths(points) > 0) & (self.right.depths(points) > 0)

    def reversed(self) -> Self:
        """The same cameras in the same space, with the right one first: for work that starts in its view."""
        return replace(self, left=self.right, right=self.left)

    def at_sizes(self, left: Size, right: Size) -> Self:
        return replace(self, left=self.left.at_size(left), right=self.right.at_size(right))

    def calibrated_at(self, size: Size) -> Self:
        """Say what the size of the calibrated frames was."""
        return replace(self, left=replace(self.left, size=size), right=replace(self.right, size=size))

    def scaled(self, factor: float) -> Self:
        """The same rig with every distance `factor` times as long, as in a change of unit."""
        left, right = (replace(c, translation=c.translation * factor) for c in (self.left, self.right))
        return replace(self, left=left, right=right)

    def to_json(self) -> dict[str, Any]:
        return {"left": self.left.to_json(), "right": self.right.to_json()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(StereoCamera.from_json(stored["left"]), StereoCamera.from_json(stored["right"]))
