from dataclasses import fields

import numpy as np
import pytest

from annotator.core.annotation import Annotation, Coverage, Origin, Scope, Track
from annotator.core.geometry.boxes import iou, match_one_to_one
from annotator.core.serialization import pack_annotation, unpack_annotation

BOX = [0, 0, 10, 10]


@pytest.mark.parametrize(
    ("frames", "boxes"),
    [
        ([1, 1], [BOX, BOX]),
        ([2, 1], [BOX, BOX]),
        ([-1], [BOX]),
        ([0], []),
        ([0], [[0, 0, -1, 1]]),
        ([0], [[np.nan, 0, 1, 1]]),
    ],
)
def test_a_malformed_track_is_refused(frames, boxes):
    with pytest.raises(ValueError, match=r"must|needs"):
        Track.of(frames, boxes)


def test_packing_keeps_every_field_exactly():
    track = Track.of(
        [3, 9],
        [[-1.1, 0.1, 5, 5], [1, 2, 0, 0]],
        [np.array([[0.1, 0], [5, 0], [5, 5.3]]), None],
        origins=[Origin.ACCEPTED, Origin.DRAWN],
        occluded=[False, True],
        certainty=[0.3, np.nan],
        counts=[1, 7],
        object_attributes=[None, {"stage": "juvénile"}],
        taxon="Zebrasoma scopas",
        key="a",
        lineage="4:b",
        attributes={"sex": "f"},
    )
    tracks = (Track.of([0], [BOX]), track)
    before = Annotation(tracks, Coverage.of([(2, 10)]), Scope.LISTED, frozenset({"Zebrasoma scopas"}))
    after = unpack_annotation(pack_annotation(before))
    assert (after.coverage, after.scope, after.scope_taxa) == (
        before.coverage,
        before.scope,
        before.scope_taxa,
    )
    for old, new in zip(before.tracks, after.tracks, strict=True):
        for field in fields(Track):
            np.testing.assert_equal(getattr(new, field.name), getattr(old, field.name))


def test_an_empty_annotation_packs():
    assert unpack_annotation(pack_annotation(Annotation())).tracks == ()


@pytest.mark.parametrize(
    ("other", "expected"), [(BOX, 1), ([5, 0, 10, 10], 1 / 3), ([10, 0, 10, 10], 0), ([5, 5, 0, 0], 0)]
)
def test_iou(other, expected):
    a, b = np.array(BOX, float), np.array(other, float)
    assert iou(a, b) == iou(b, a) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scores", "pairs"),
    [
        (np.zeros((0, 2)), []),
        ([[0.4]], []),
        ([[0.9, 0.8], [0.8, 0.1]], [(0, 1), (1, 0)]),
        ([[0.6, 0.49], [0.49, 0.0]], [(0, 0)]),  # pairs under the bar do not pull a good one apart
    ],
)
def test_matching(scores, pairs):
    assert list(zip(*match_one_to_one(np.array(scores), 0.5), strict=True)) == pairs


def test_clipping_cuts_tracks_and_coverage_and_drops_emptied_tracks():
    tracks = tuple(Track.of(frames, [[0, 0, 1, 1]] * 3) for frames in ([0, 3, 8], [4, 5, 6]))
    work = Annotation(tracks, Coverage.span(0, 9), watched_only=Coverage.span(9, 12))
    clipped = work.clip(~Coverage.of([(4, 7), (10, 99)]))
    assert [track.frames.tolist() for track in clipped.tracks] == [[0, 3, 8]]
    assert (clipped.coverage.ranges, clipped.watched_only.ranges) == (((0, 4), (7, 9)), ((9, 10),))
    assert tracks[0].clip(Coverage.span(3, 8)).frames.tolist() == [3]
    assert work.clip(Coverage()).tracks == ()
