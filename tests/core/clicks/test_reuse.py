import pytest

from annotator.core.clicks.shapes import ShapedTrack, reuse_shapes
from tests.core.consensus.scenes import swim


def points(start=10, stop=50, y=10):
    return swim(start, stop, x=20, y=y, size=(0, 0), key="new", certainty=0.9)


@pytest.mark.parametrize(
    ("track", "frames"),
    [
        (points(), 40),
        (points(y=13), 40),
        (points(stop=30), 20),
        (points(stop=51), 40),
        (points(y=20), 0),
        (points(stop=70), 0),
        (points(60, 70), 0),
    ],
)
def test_shapes_are_kept_unless_the_points_move_or_run_on(track, frames):
    kept, changed = reuse_shapes([track], [ShapedTrack(points(), swim(10, 50, key="old"))])
    assert [(each.shapes.key, len(each.shapes)) for each in kept] == [("new", frames)] * bool(frames)
    assert changed == [track] * (not frames)
