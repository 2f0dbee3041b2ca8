"""A generated rig, and what it sees."""

import av
import cv2
import numpy as np
from scipy.signal import fftconvolve
from scipy.spatial.transform import Rotation

from annotator.core.stereo.chessboard import Board, BoardView
from annotator.core.stereo.rig import Rig, StereoCamera
from annotator.core.stereo.sound import SAMPLE_RATE
from tests.core.video.clips import make_clip

BOARD = Board(7, 5, 40)
BASELINE = 200


def make_rig(size=(640, 480), distortion=(-0.2, 0.05, 0.001, -0.001, 0), roll=0):
    """The right camera is turned a little towards the left one."""
    width, height = size
    matrix = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1.0]])
    turn = Rotation.from_euler("yz", [8, roll], degrees=True).as_matrix()
    lens = np.array(distortion, float)
    right = StereoCamera(matrix, lens, turn, -turn @ [BASELINE, 0, 0], size)
    return Rig(StereoCamera(matrix, lens, size=size), right)


def board_poses(count, tilt=30):
    random = np.random.default_rng(1)
    for _ in range(count):
        turn = Rotation.from_euler("xyz", random.uniform(-1, 1, 3) * (tilt, tilt, 20), degrees=True)
        yield turn, random.uniform((20, -100, 850), (180, 100, 1100))


def board_views(rig, count=10, board=BOARD, tilt=30):
    random, views = np.random.default_rng(2), []
    flat = (board.points - board.points.mean(axis=0)).astype(float)
    for number, (turn, place) in enumerate(board_poses(count, tilt)):
        corners = (turn.apply(flat) + place).reshape(board.rows, board.columns, 3)
        seen = [camera.project(corners) for camera in (rig.left, rig.right)]
        views.append(BoardView(str(number), *(each + random.normal(0, 0.1, each.shape) for each in seen)))
    return views


def picture_of_plane(camera, texture, mm_a_pixel, turn, place):
    """RGB, through a camera that has no distortion."""
    height, width = texture.shape
    across, down = turn.apply([[mm_a_pixel, 0, 0], [0, mm_a_pixel, 0]])
    origin = place - across * (width - 1) / 2 - down * (height - 1) / 2
    onto = camera.projection @ np.vstack([np.column_stack([across, down, origin]), [0, 0, 1]])
    to_opencv = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    grey = cv2.warpPerspective(texture, to_opencv @ onto, camera.size, borderValue=200)
    return np.dstack([grey] * 3)


def board_pictures(rig, count=8):
    """The left camera's pictures, and the right's."""
    squares = np.indices((BOARD.rows + 1, BOARD.columns + 1)).sum(axis=0) % 2 * 200
    texture = np.kron(squares, np.ones((20, 20))).astype(np.uint8)
    return [
        [picture_of_plane(camera, texture, BOARD.square_mm / 20, *pose) for pose in board_poses(count)]
        for camera in (rig.left, rig.right)
    ]


def reef_pictures(rig):
    """A speckled wall, as each camera sees it."""
    specks = cv2.GaussianBlur(np.random.default_rng(3).random((400, 400)), (0, 0), 3)
    texture = cv2.normalize(specks, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
    pose = Rotation.from_euler("x", 20, degrees=True), np.array([100, 0, 600])
    return [picture_of_plane(camera, texture, 2, *pose) for camera in (rig.left, rig.right)]


def reef_sound(seconds, seed=0):
    """Snaps at random, as of shrimp."""
    random = np.random.default_rng(seed)
    snaps = (random.random(seconds * SAMPLE_RATE) < 8 / SAMPLE_RATE) * random.uniform(0.1, 0.6)
    return fftconvolve(snaps, random.normal(size=200) * np.exp(-np.arange(200) / 40))[: len(snaps)]


def as_heard(sound, seed):
    """Through one camera's housing, with its own hiss."""
    random = np.random.default_rng(seed)
    coloured = np.convolve(sound, random.normal(size=8) / 4, "same")
    return (coloured + random.normal(0, 0.02, len(sound))).astype(np.float32)


def film(path, sound, rate=25, sound_starts=0):
    """A video as long as its sound."""

    def add_sound(out, _):
        frame = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, round(sound_starts * SAMPLE_RATE)
        stream = out.streams.audio[0]
        out.mux([*stream.encode(frame), *stream.encode(None)])

    return make_clip(
        path,
        [np.zeros((48, 64, 3), np.uint8)] * round(len(sound) / SAMPLE_RATE * rate),
        rate=rate,
        prepare=lambda out, _: out.add_stream("aac", rate=SAMPLE_RATE, layout="mono"),
        finish=add_sound,
    )
