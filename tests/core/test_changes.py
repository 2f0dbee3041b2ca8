from dataclasses import replace

import numpy as np
import pytest

from annotator.core.annotation import Annotation
from annotator.core.changes import find_track_changes
from annotator.core.formats import checksum
from annotator.core.formats.interface import ExportClip
from tests.core.consensus.scenes import spliced, swim

RIGHT, LEFT = {"x": 0, "dx": 10}, {"x": 200, "dx": -10}
OUTLINED = swim(contours=[np.array([[0.0, 0], [40, 0], [40, 20]])] * 20)
CASES = {
    "nothing": ([], [], []),
    "the same, in another order": ([swim(), swim(y=90)], [swim(y=90), swim()], []),
    "a nudge": ([swim()], [swim(x=0.5)], []),
    "added": ([], [swim(5, 9)], [("added", 5, 4)]),
    "removed": ([swim(), swim(3, 9, y=90)], [swim()], [("removed", 3, 6)]),
    "another fish": ([swim()], [swim(y=90)], [("added", 0, 20), ("removed", 0, 20)]),
    "renamed": ([swim(taxon="a")], [swim(taxon="b")], [("renamed", 0, 20)]),
    "moved": ([swim()], [spliced(swim(0, 7), swim(7, 8, y=5), swim(8, 9, y=90), swim(9))], [("moved", 8, 2)]),
    "outlined": ([swim()], [OUTLINED], [("moved", 0, 20)]),
    "a click moved": ([swim(size=(0, 0))], [swim(size=(0, 0), y=2)], [("moved", 0, 20)]),
    "a click became a box": ([swim(x=20, y=10, size=(0, 0))], [swim()], [("moved", 0, 20)]),
    "other ends": ([swim(0, 15)], [swim(2, 20)], [("shortened", 0, 2), ("extended", 15, 5)]),
    "split": ([swim()], [swim(12), swim(0, 12)], [("split", 12, 20)]),
    "joined": ([swim(12), swim(0, 12)], [swim()], [("joined", 12, 20)]),
    "a crossing": ([swim(**RIGHT), swim(**LEFT)], [swim(y=0.1, **LEFT), swim(y=0.1, **RIGHT)], []),
}


@pytest.mark.parametrize(("before", "after", "expected"), CASES.values(), ids=CASES)
def test_each_change_is_named_with_its_frame(before, after, expected):
    found = find_track_changes(Annotation(tuple(before)), Annotation(tuple(after)))
    assert [(change.kind, change.frame, change.frame_count) for change in found] == expected


def sum_of(*tracks, name="reef"):
    return checksum.clip_checksum(ExportClip(name, Annotation(tracks)))


def test_a_checksum_follows_content_and_not_the_order_or_keys_of_tracks():
    assert sum_of(swim(key="a"), swim(y=9)) == sum_of(swim(y=9), swim(key="b"))
    others = [
        swim(),
        swim(x=1e-9),
        swim(taxon="a"),
        swim(counts=2),
        OUTLINED,
        replace(swim(), attributes={"a": 1}),
    ]
    assert len({*map(sum_of, others), sum_of(swim(), name="other")}) == len(others) + 1


def test_checksums_that_have_been_cited_still_hold():
    assert checksum.combine_checksums([sum_of(OUTLINED)])[:16] == "6e8eafd3a879b79d"
