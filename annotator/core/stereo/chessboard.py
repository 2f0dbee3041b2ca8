"""Calibrates a rig from pictures of a chessboard that both cameras took together (Zhang 2000)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from annotator.core.errors import InputError
from annotator.core.reframing import Size
from annotator.core.stereo.rig import Floats, Rig, StereoCamera

MIN_CORNERS, MAX_CORNERS = 3, 40  # along a side
MIN_VIEWS, MAX_VIEWS = 6, 40
SEARCH_SIDE = 1280  # pixels: a board is looked for at this size, and its corners are placed at full size
SAME_POSE = 0.01  # of the frame's width: a board whose corners moved less than this adds nothing
MIN_TILT_DEGREES = 15  # between some two views. Parallel boards fit any focal length.
OUTLIER_FACTOR, OUTLIER_PIXELS = 3, 0.5  # a view is left out if it errs so much more than the median
MAX_ERROR = 0.0015  # of the frame's width, which is 2.9 pixels at 1920
COVERAGE_CELLS = 100  # along each side of the frame


class Board(NamedTuple):
    columns: int  # of inner corners, where four squares meet
    rows: int
    square_mm: float

    @property
    def points(self) -> NDArray[np.float32]:
        down, across = np.indices((self.rows, self.columns)).reshape(2, -1)
        return np.column_stack([across, down, 0 * down]).astype(np.float32) * np.float32(self.square_mm)


class PicturePair(NamedTuple):
    name: str
    left: NDArray[np.uint8]  # RGB
    right: NDArray[np.uint8]


class BoardView(NamedTuple):
    """The board's corners in both cameras, as (rows, columns, 2) pixels. Each may start from any corner."""

    name: str
    left: Floats
    right: Floats


@dataclass(frozen=True)
class BoardReport:
    """How well a calibration fits the views that it was made from."""

    pairs: int  # that were looked at
    found: int  # with the board in both pictures
    views: list[tuple[str, float]]  # that were used, each with its RMS error in pixels
    left_out: list[str]  # that disagreed with the rest
    length_error: float  # the mean error of the board's diagonals as the rig measures them, as a share
    coverage: float  # the share of the frame that the board visited, in the camera where that is less
    outlines: list[list[list[float]]]  # for each camera and view, four corners as shares of the frame


class BoardCalibration(NamedTuple):
    rig: Rig
    error_px: float
    report: BoardReport


def find_corners(pixels: NDArray[np.uint8], columns: int, rows: int) -> Floats | None:
    """The inner corners as (rows, columns, 2), if all of them are in the picture."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    scale = min(1.0, SEARCH_SIDE / max(grey.shape))
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    quickly = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, corners = cv2.findChessboardCorners(small, (columns, rows), flags=quickly)
    if not found:  # the slower finder copes with blur and haze
        found, corners = cv2.findChessboardCornersSB(small, (columns, rows))
    if not found:
        return None
    # OpenCV counts from the middle of the first pixel, and we count from its corner.
    grid = (corners.reshape(rows, columns, 2).astype(float) + 0.5) / scale
    spacing = min(np.linalg.norm(np.diff(grid, axis=axis), axis=-1).min() for axis in (0, 1))
    reach = max(2, round(spacing / 4))
    until = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 0.005)
    start = (grid - 0.5).astype(np.float32).reshape(-1, 1, 2)
    grid = cv2.cornerSubPix(grey, start, (reach, reach), (-1, -1), until).reshape(grid.shape) + np.float64(
        0.5
    )
    across, down = grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]
    is_mirrored = across[0] * down[1] < across[1] * down[0]
    return grid[::-1] if is_mirrored else grid


def calibrate_from_pictures(pairs: Iterable[PicturePair], board: Board) -> BoardCalibration:
    """People often count a board's squares in place of its inner corners, so that is tried too."""
    seen: dict[Board, list[BoardView]] = {board: []}
    if min(board.columns, board.rows) > MIN_CORNERS:
        seen[Board(board.columns - 1, board.rows - 1, board.square_mm)] = []
    sizes, looked_at = set(), 0
    for name, left, right in pairs:
        looked_at += 1
        sizes.add(((left.shape[1], left.shape[0]), (right.shape[1], right.shape[0])))
        if len(sizes) > 1:
            raise InputError(f"{name} is of another size than the pictures before it.")
        for each, views in seen.items():
            in_left = find_corners(left, each.columns, each.rows)
            in_right = None if in_left is None else find_corners(right, each.columns, each.rows)
            if in_left is not None and in_right is not None:
                views.append(BoardView(name, in_left, in_right))
                break
        if seen[board]:
            seen = {board: seen[board]}  # the smaller one was then only a part of it
    shown, views = max(seen.items(), key=lambda each: len(each[1]))
    if len(views) < MIN_VIEWS:
        raise InputError(
            f"A whole board of {board.columns} × {board.rows} inner corners is in both pictures of "
            f"{len(views)} of {looked_at} pairs, and {MIN_VIEWS} are needed. Count the corners where four "
            "squares meet, and check that both cameras see all of the board."
        )
    return calibrate_from_views(views, shown, *sizes.pop(), looked_at=looked_at)


def calibrate_from_views(
    found: Sequence[BoardView], board: Board, left_size: Size, right_size: Size, *, looked_at: int = 0
) -> BoardCalibration:
    views = _most_varied(found, left_size[0])
    left, left_turns = _calibrate_lens([view.left for view in views], board, left_size)
    right, right_turns = _calibrate_lens([view.right for view in views], board, right_size)
    views = _numbered_alike(views, left_turns, right_turns)
    lenses, left_out = Rig(left, right), []
    while True:
        rig, errors = _calibrate_pair(views, board, lenses)
        worst = int(errors.argmax())
        agrees = errors[worst] <= max(OUTLIER_PIXELS, OUTLIER_FACTOR * np.median(errors))
        if agrees or len(views) == MIN_VIEWS:
            break
        left_out.append(views.pop(worst).name)
    error = float(np.sqrt(np.mean(errors**2)))
    if not error <= MAX_ERROR * left_size[0]:
        raise InputError(
            f"The two cameras' boards disagree by {error:.1f} pixels, which would give wrong lengths. "
            "Check that the cameras are in sync, and that the board is flat and was moved slowly."
        )
    outlines = [
        np.array([_outline(view.left) for view in views]) / left_size,
        np.array([_outline(view.right) for view in views]) / right_size,
    ]
    report = BoardReport(
        pairs=looked_at or len(found),
        found=len(found),
        views=[(view.name, round(float(each), 3)) for view, each in zip(views, errors, strict=True)],
        left_out=left_out,
        length_error=_diagonal_error(rig, views, board),
        coverage=min(map(_coverage, outlines)),
        outlines=[each.reshape(-1, 8).round(4).tolist() for each in outlines],
    )
    return BoardCalibration(rig, error, report)


def _outline(grid: Floats) -> Floats:
    return grid[[0, 0, -1, -1], [0, -1, -1, 0]]


def _most_varied(views: Sequence[BoardView], width: int) -> list[BoardView]:
    """Takes the view least like those taken, again and again. The order of the corners does not count."""
    shapes = np.array([np.sort(_outline(view.left), axis=0).ravel() for view in views])
    taken, apart = [0], np.abs(shapes - shapes[0]).max(axis=1)
    while len(taken) < MAX_VIEWS and apart.max() > SAME_POSE * width:
        taken.append(int(apart.argmax()))
        apart = np.minimum(apart, np.abs(shapes - shapes[taken[-1]]).max(axis=1))
    if len(taken) < MIN_VIEWS:
        raise InputError(
            f"The board hardly moves: {MIN_VIEWS} different positions are needed, and there are "
            f"{len(taken)}. Show it near and far, in the corners of the picture, and tilted."
        )
    return [views[place] for place in sorted(taken)]


def _image_points(grids: Iterable[Floats]) -> list[NDArray[np.float32]]:
    return [np.ascontiguousarray(grid.reshape(-1, 1, 2), np.float32) for grid in grids]


def _calibrate_lens(grids: Sequence[Floats], board: Board, size: Size) -> tuple[StereoCamera, Rotation]:
    """One camera, and how the board was turned in each of its views."""
    try:
        _, matrix, distortion, turns, _ = cv2.calibrateCamera(
            [board.points] * len(grids), _image_points(grids), size, np.eye(3), np.zeros(5)
        )
    except cv2.error as error:
        raise InputError("These views of the board fit no lens. Film it again, tilted more.") from error
    rotations = Rotation.from_rotvec(np.reshape(turns, (-1, 3)))
    facing = rotations.as_matrix()[:, :, 2]
    if (facing @ facing.T).min() > np.cos(np.radians(MIN_TILT_DEGREES)):
        raise InputError("The board always faces one way. Tilt it to the sides, and up and down.")
    return StereoCamera(np.asarray(matrix, float), np.ravel(distortion).astype(float), size=size), rotations


def _numbered_alike(views: Sequence[BoardView], left: Rotation, right: Rotation) -> list[BoardView]:
    """Turns each right grid so that it starts from the same corner of the board as the left.

    One camera may be mounted upside down, so the pictures do not tell. But the turn from one camera to the
    other is the same in every view only if the corners are numbered alike.
    """
    rows, columns, _ = views[0].left.shape
    quarters = range(0, 4, 1 if rows == columns else 2)
    between = np.array(
        [(right * Rotation.from_rotvec([0, 0, q * np.pi / 2]) * left.inv()).as_quat() for q in quarters]
    )
    apart = np.arccos(np.abs(np.einsum("qvx,rwx->qvrw", between, between)).clip(max=1))
    disagreement = np.median(apart.min(axis=2), axis=-1)
    agreed = np.unravel_index(disagreement.argmin(), disagreement.shape)
    best = apart[agreed].argmin(axis=0)
    return [
        view._replace(right=np.rot90(view.right, quarters[q])) for view, q in zip(views, best, strict=True)
    ]


def _calibrate_pair(views: Sequence[BoardView], board: Board, lenses: Rig) -> tuple[Rig, Floats]:
    """Both lenses and their places, fitted together, and each view's RMS error."""
    left, right = lenses.left, lenses.right
    fitted = cv2.stereoCalibrateExtended(
        [board.points] * len(views),
        _image_points(view.left for view in views),
        _image_points(view.right for view in views),
        *(left.matrix.copy(), left.distortion.copy(), right.matrix.copy(), right.distortion.copy()),
        *(left.size or (0, 0), np.eye(3), np.zeros(3)),
        flags=cv2.CALIB_USE_INTRINSIC_GUESS,
    )
    left_matrix, left_lens, right_matrix, right_lens, rotation, shift = (
        np.asarray(each, float) for each in fitted[1:7]
    )
    rig = Rig(
        StereoCamera(left_matrix, left_lens.ravel(), size=left.size),
        StereoCamera(right_matrix, right_lens.ravel(), rotation, shift.ravel(), right.size),
    )
    return rig, np.sqrt(np.mean(np.square(fitted[-1]), axis=1))


def _diagonal_error(rig: Rig, views: Sequence[BoardView], board: Board) -> float:
    corners = np.array([rig.triangulate(_outline(view.left), _outline(view.right)) for view in views])
    diagonals = np.linalg.norm(corners[:, :2] - corners[:, 2:], axis=-1)
    true = board.square_mm * np.hypot(board.columns - 1, board.rows - 1)
    return float(np.nanmean(np.abs(diagonals / true - 1)))


def _coverage(outlines: Floats) -> float:
    visited = np.zeros((COVERAGE_CELLS, COVERAGE_CELLS), np.uint8)
    for outline in outlines:
        cv2.fillConvexPoly(visited, (outline * COVERAGE_CELLS).astype(np.int32), 1)
    return float(visited.mean())
