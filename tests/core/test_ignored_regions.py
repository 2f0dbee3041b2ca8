from dataclasses import replace

import numpy as np
import pytest

from annotator.core.annotation import Track
from annotator.core.ignored_regions import restore_tracks, sift_tracks
from annotator.core.stills.kinds import FrameSizes

SIZES = FrameSizes.same(200, 100)
LEFT = [0, 0, 0.5, 0, 0.5, 1, 0, 1]
UPPER_LEFT_TRIANGLE = [0, 0, 1, 0, 0, 1]


def through(*middles, y=50, first=0):
    frames = range(first, first + len(middles))
    return Track.of(frames, [[x - 20, y - 5, 40, 10] for x in middles])


@pytest.mark.parametrize(
    ("track", "regions", "kept"),
    [
        (through(50, 50), [], [0, 1]),
        (through(50, 50), [LEFT], None),
        (through(50, 50), [LEFT, LEFT], None),
        (through(110, 110), [LEFT], [0, 1]),  # only its tail is inside
        (through(150, 90, 90, 150), [LEFT], [0, 1, 2, 3]),  # it swims through
        (through(50, 50, 90, 120, 150), [LEFT], [3, 4]),  # it stays, and then leaves
        (through(*[95] * 9, 102), [LEFT], None),  # it sways over the edge
        (through(-10), [LEFT], None),
        (through(150, y=10), [UPPER_LEFT_TRIANGLE], None),
        (through(150, y=50), [UPPER_LEFT_TRIANGLE], [0]),
    ],
)
def test_what_is_kept_of_a_track(track, regions, kept):
    sifted = sift_tracks([track], regions, SIZES)
    assert [each.frames.tolist() for each in sifted.kept] == ([kept] if kept else [])
    assert sifted.set_aside == (() if kept == track.frames.tolist() else (track,))


def test_a_region_is_the_same_part_of_pictures_of_different_sizes():
    tracks = [through(150), through(150, first=1)]
    assert sift_tracks(tracks, [LEFT], FrameSizes([(200, 100), (400, 100)])).kept == (tracks[0],)


@pytest.mark.parametrize("seed", range(5))
def test_restoring_undoes_sifting(seed):
    random = np.random.default_rng(seed)
    tracks = tuple(replace(through(*random.uniform(0, 200, 6), first=n), lineage=str(n)) for n in range(30))
    sifted = sift_tracks(tracks, [random.random(10).tolist(), LEFT], SIZES)
    assert sifted.set_aside
    assert restore_tracks(*sifted) == tracks
