import numpy as np
import pytest

from annotator.core.annotation import Track
from annotator.core.keyframes import Keyframes
from annotator.core.renumbering import Renumbering

# Frames 3 and 4 of 8 are lost, and showed the picture of frame 2.
TWO_LOST = Renumbering.between(np.arange(8), np.array([0, 1, 2, 5, 6, 7]))


@pytest.mark.parametrize(
    ("decoded", "numbers"),
    [
        ([0, 1, 2, 3], [0, 1, 2, 3]),
        ([0, 2, 3], [0, 0, 1, 2]),
        ([2, 3], [0, 0, 0, 1]),
        ([0, 1], [0, 1, 1, 1]),
        ([0, 2, 1, 3], [0, 0, 1, 3]),  # one came out late
        ([0, 99, 1, 2, 3], [0, 2, 3, 4]),  # one was not listed
    ],
)
def test_a_frame_goes_to_the_picture_that_it_showed(decoded, numbers):
    assert Renumbering.between(np.arange(4), np.array(decoded)).numbers.tolist() == numbers


@pytest.mark.parametrize(
    ("old", "new"),
    [((0, 8), (0, 6)), ((3, 5), (2, 3)), ((5, 7), (3, 5)), ((6, 6), (4, 4)), ((7, 10), (5, 8))],
)
def test_a_span_keeps_its_pictures(old, new):
    assert TWO_LOST.span(*old) == new


def test_a_fish_is_on_the_pictures_on_which_it_was_seen():
    for present in range(1, 256):
        frames = [frame for frame in range(8) if present >> frame & 1]
        track = Track.of(frames, [[frame, 0, 5, 5] for frame in frames])
        first_seen = {TWO_LOST.frame(frame): frame for frame in reversed(frames)}
        for moved in (TWO_LOST.track(track), TWO_LOST.keyframes(Keyframes.of(track)).dense()):
            assert dict(zip(moved.frames.tolist(), moved.boxes[:, 0].tolist(), strict=True)) == first_seen
