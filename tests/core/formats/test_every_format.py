"""What holds of all formats. A format that is both read and written joins by a row in KEEPS."""

import math
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.core import formats
from annotator.core.annotation import Scope, Track
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.geometry.boxes import bounding_box
from annotator.core.species_names import NO_SPECIES
from tests.core.formats.helpers import clip, damaged, source_of, write

ALL = {"tracks", "contours", "occlusion", "confidence", "counts", "attributes", "fractions"}
KEEPS = {
    "coco": ALL,
    "csv": ALL,
    "cvat": ALL,
    "viame": ALL,
    "dive": ALL - {"fractions"},
    "mot": {"tracks", "occlusion", "fractions"},
    "lifeclef": {"fractions"},
}
SAYS = {"tracks": "track identities", "attributes": "support or other attributes"}
SPECIES = [None, "Zebrasoma scopas", "=1+1", "<b>x</b>", 'Goby, "small"', "(sp) récif 测试"]
TRIANGLE = np.array([[-5, 10], [20.5, 10], [20.5, 30.25]])
RICH = (
    Track.of(
        [0, 1, 5],
        [bounding_box(TRIANGLE), [1.5, 2, 3, 4], [7, 8, 9, 10]],
        [TRIANGLE, None, None],
        occluded=[False, True, False],
        certainty=[0.5, 0.25, math.nan],
        counts=[1, 3, 1],
        object_attributes=[{"support": 2, "stage": "young adult"}, None, None],
        attributes={"sex": "male"},
        taxon="Zebrasoma scopas",
    ),
    Track.of([8, 9], [[30, 30, 5, 5], [31, 30, 5, 5]]),
)
each_format = pytest.mark.parametrize("name", KEEPS)


@st.composite
def tracks(draw):
    frames = sorted(draw(st.sets(st.integers(0, 9), min_size=1, max_size=5)))

    def column(values):
        return draw(st.lists(values, min_size=len(frames), max_size=len(frames)))

    place, side = (st.integers(low, 9000).map(lambda n: n / 100) for low in (-900, 0))
    boxes = np.array(column(st.tuples(place, place, side, side)))
    shaped = [
        is_shaped and box[2:].all() for is_shaped, box in zip(column(st.booleans()), boxes, strict=True)
    ]
    rings = [(box[:2] + box[2:] * [[0, 0], [1, 0], [0, 1]]).round(2) for box in boxes]
    return Track.of(
        frames,
        boxes,
        [ring if is_shaped else None for ring, is_shaped in zip(rings, shaped, strict=True)],
        occluded=column(st.booleans()),
        certainty=column(st.sampled_from([math.nan, 0, 0.125, 1])),
        counts=column(st.sampled_from([1, 40])),
        object_attributes=column(st.sampled_from([None, {"support": 3}, {"tag": "007", "a<b": True}])),
        taxon=draw(st.sampled_from(SPECIES)),
    )


def content(tracks, kept):
    """Whatever a format keeps of these tracks, in a fixed order."""
    found = []
    for track in tracks:
        species = "" if (track.taxon or "").lower() in NO_SPECIES else track.taxon
        corners = np.hstack([track.boxes[:, :2], track.boxes[:, :2] + track.boxes[:, 2:]]).round(8)
        columns = {
            "contours": [None if ring is None else ring.tolist() for ring in track.contours],
            "occlusion": track.occluded.tolist(),
            "confidence": track.certainty.tolist(),
            "counts": track.counts.tolist(),
            "attributes": [sorted((each or {}).items()) for each in track.object_attributes],
        }
        boxes = ((corners if "fractions" in kept else corners.round()) + 0.0).tolist()
        values = [column for key, column in columns.items() if key in kept]
        rows = [repr((species, *row)) for row in zip(track.frames.tolist(), boxes, *values, strict=True)]
        found += [rows] if "tracks" in kept else [[row] for row in rows]
    return sorted(found)


def read_back(path, name=None):
    source, notes = source_of(path), Notes()
    chosen = formats.FORMATS[name] if name else formats.detect_format(source)
    return chosen.name, [reading.rows.tracks(notes) for reading in chosen.read(source, notes)]


def test_no_format_is_left_out_of_these_tests():
    # Data sets of pictures have these tests in test_data_sets.py.
    assert {*KEEPS, "yolo", "voc", "cvat-images"} == set(formats.FORMATS) & set(formats.WRITABLE)


@each_format
@settings(max_examples=25)
@given(st.lists(tracks(), min_size=1, max_size=3))
def test_what_is_written_is_recognised_and_read_back(tmp_path_factory, name, given_tracks):
    (path,), _ = write(name, tmp_path_factory.mktemp(name) / "out", clip(*given_tracks, rate=25.0))
    recognised, (found,) = read_back(path)
    assert (recognised, content(found, KEEPS[name])) == (name, content(given_tracks, KEEPS[name]))


@each_format
def test_an_export_says_what_it_cannot_hold_and_nothing_that_it_can(tmp_path, name):
    _, warnings = write(name, tmp_path / "out", clip(*RICH))
    assert {key for key in ALL if f"cannot hold {SAYS.get(key, key)}" in warnings} == ALL - KEEPS[name]


@pytest.mark.parametrize("name", ["coco", "csv", "cvat", "viame", "dive"])
def test_a_tracks_own_attributes_come_back(tmp_path, name):
    (path,), _ = write(name, tmp_path / "out", clip(*RICH))
    assert [track.attributes for track in read_back(path)[1][0]] == [{"sex": "male"}, {}]


def first_reading(path):
    source = source_of(path)
    return next(iter(formats.detect_format(source).read(source, Notes())))


@each_format
@pytest.mark.parametrize("fish", [RICH, ()], ids=["fish", "none"])
def test_what_was_surveyed_comes_back(tmp_path, name, fish):
    given = clip(*fish, looked=[(0, 3), (5, 6), (8, 10)], rate=25.0)
    sought = {"scope": Scope.LISTED, "scope_taxa": frozenset(SPECIES[1:])}
    (path,), _ = write(name, tmp_path / "out", replace(given, annotation=replace(given.annotation, **sought)))
    reading = first_reading(path)
    assert reading.coverage == given.annotation.coverage
    assert {"scope": reading.scope, "scope_taxa": reading.scope_taxa} == sought


@pytest.mark.parametrize("name", sorted(KEEPS.keys() - {"coco"}))
def test_a_survey_of_many_stretches_comes_back(tmp_path, name):
    given = replace(clip(looked=[(n, n + 2) for n in range(0, 24_000, 3)]), frame_count=24_000)
    (path,), _ = write(name, tmp_path / "out", given)
    assert first_reading(path).coverage == given.annotation.coverage


@each_format
def test_a_video_with_no_fish_comes_back_empty(tmp_path, name):
    (path,), _ = write(name, tmp_path / "out", clip())
    assert read_back(path) == (name, [()])


@each_format
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name):
    (path,), _ = write(name, tmp_path / "out", replace(clip(*RICH), rate=25.0))
    whole, chance, refusals = path.read_bytes(), random.Random(9), []
    for _ in range(250):
        path.write_bytes(damaged(whole, chance))
        with suppress(InputError):
            formats.detect_format(source_of(path))
        try:
            read_back(path, name)
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 250
    assert all(each.startswith(path.name) and "\n" not in each for each in refusals)
