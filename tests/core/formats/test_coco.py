import json

import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from annotator.core.annotation import MAX_VERTICES, Track
from annotator.core.errors import InputError
from annotator.core.formats import coco
from annotator.core.formats.interface import ListedPicture, SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.formats.segmentation import pack_runs
from annotator.core.geometry import contours
from annotator.core.geometry.masks import ring_to_runs
from tests.core.formats.helpers import clip, objects, read, write

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

TRIANGLE = np.array([[-5, 10], [20.125, 10], [20.125, 30]])


def square(x, y, side):
    return [x, y, x + side, y, x + side, y + side, x, y + side]


@pytest.fixture
def saved(tmp_path):
    def save(*annotations, **sections):
        document = {
            "images": [
                {"id": n + 5, "file_name": "x.jpg", "video_id": 1, "frame_index": n} for n in range(3)
            ],
            "videos": [{"id": 1, "name": "reef.mp4"}],
            "categories": [{"id": 0, "name": "bream"}, {"id": 4, "name": "luderick"}],
            "annotations": [
                {"image_id": 5, "category_id": 0, "bbox": [1, 2, 3, 4], **a} for a in annotations
            ],
            **sections,
        }
        path = tmp_path / "fish.json"
        path.write_text(json.dumps(document, indent=1))
        return path

    return save


@pytest.mark.parametrize("track", [{"track_id": 0}, {"track_id": "a"}, {"attributes": {"track_id": 0}}])
def test_a_track_id_makes_one_track_however_far_the_fish_moves(saved, track):
    reading, tracks, warnings = read(saved(track, {**track, "image_id": 7, "bbox": [500, 2, 3, 4]}))
    assert [track.frames.tolist() for track in tracks] == [[0, 2]]
    assert (reading.names, reading.coverage.ranges, warnings) == (("reef.mp4", "reef"), ((0, 3),), "")


def test_boxes_of_different_tracks_are_not_linked(saved):
    assert len(read(saved({"track_id": 1}, {"track_id": 2, "image_id": 6}))[1]) == 2


@pytest.mark.parametrize(
    ("second", "warning"), [({}, "second object"), ({"category_id": 4, "image_id": 6}, "change species")]
)
def test_a_track_that_cannot_be_one_fish_loses_nothing(saved, second, warning):
    _, tracks, warnings = read(saved({"track_id": 1}, {"track_id": 1, **second}))
    assert [len(track) for track in tracks] == [1, 1]
    assert warning in warnings


@pytest.mark.parametrize(
    ("image", "name", "split"),
    [
        ({"file_name": "img1/000001.jpg", "frame_id": 1}, "img1/000001.jpg", ""),
        ({"file_name": "reef_000012.jpg"}, "reef_000012.jpg", ""),
        ({"file_name": "images\\valid\\a.png"}, "images/valid/a.png", "val"),
        ({"file_name": "test_reef/a.png", "split": "Training"}, "test_reef/a.png", "train"),
    ],
)
def test_an_image_with_no_frame_index_is_only_listed(saved, image, name, split):
    reading, tracks, _ = read(saved({}, images=[{"id": 5, "width": 9, "height": 8, **image}], videos=[]))
    assert (reading.pictures, tracks[0].frames.tolist()) == ([ListedPicture(name, (9, 8), split)], [0])


@pytest.mark.parametrize(
    ("parts", "area"),
    [
        ([square(0, 0, 10), square(30, 5, 4)], 116),
        ([square(0, 0, 10), square(20, 0, 10)[::-1], square(40, 30, 2)], 204),
        ([square(0, 0, 10), square(5, 5, 10)], 175),
        ([square(0, 0, 10), square(2, 2, 2)], 100),
    ],
)
def test_several_polygons_become_one_ring_with_all_their_area(saved, parts, area):
    contour = read(saved({"segmentation": parts}))[1][0].contours[0]
    assert contours.contour_area(contour) == area
    ours = coco_mask.decode(coco_mask.frPyObjects([contour.ravel().tolist()], 50, 50))[..., 0]
    assert (ours >= coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(parts, 50, 50)))).all()
    assert ours.sum() <= area + 2


def test_a_compressed_mask_keeps_its_pixels(saved):
    mask = np.zeros((40, 90), np.uint8, order="F")
    mask[:, 3:6] = mask[10:30, 6:50] = mask[2:5, 70:72] = 1
    runs = {"size": [40, 90], "counts": coco_mask.encode(mask)["counts"].decode()}
    contour = read(saved({"segmentation": runs, "bbox": None}))[1][0].contours[0]
    assert contours.contour_area(contour) == mask.sum()
    assert (contour.min(axis=0).tolist(), contour.max(axis=0).tolist()) == ([3, 0], [72, 40])


def test_a_contour_with_too_many_vertices_is_simplified(saved):
    angles = np.linspace(0, 2 * np.pi, 6000, endpoint=False)
    ring = 100 * np.column_stack([np.cos(angles), np.sin(angles)])
    _, [track], warnings = read(saved({"segmentation": [ring.ravel().tolist()]}))
    assert len(track.contours[0]) <= MAX_VERTICES
    assert contours.contour_area(track.contours[0]) == pytest.approx(contours.contour_area(ring), rel=0.01)
    assert "simplified" in warnings


@pytest.mark.parametrize(
    ("shape", "kept"),
    [
        ({"segmentation": [[0, 0, 5, 5]]}, 1),
        ({"segmentation": {"size": [2, 3], "counts": [1, 1]}}, 1),
        ({"keypoints": [1, 1, 2]}, 1),
        ({"keypoints": [1, 1, 2], "bbox": []}, 0),
    ],
)
def test_shapes_we_cannot_read_are_skipped_with_a_warning(saved, shape, kept):
    _, tracks, warnings = read(saved(shape))
    assert [track.contours for track in tracks] == [(None,)] * kept
    assert "skipped (1 " in warnings
    assert "annotations[0]" in warnings


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"bbox": [1, 2, "wide", 4]}, r"annotations\[1\].bbox\[2\]: expected float"),
        ({"bbox": [1, 2, 3]}, r"annotations\[1\]: bbox must be 4 numbers"),
        ({"bbox": [1, 2, float("nan"), 4]}, r"line \d+, column \d+: broken JSON: NaN"),
        ({"image_id": 99}, r"annotations\[1\]: no image has the id 99"),
        ({"category_id": 9}, r"annotations\[1\]: no category has the id 9"),
        ({"segmentation": [[0, 0, 1e30, 0, 1, 1]]}, r"annotations\[1\]: a polygon must lie within"),
        ({"attributes": {"a": json.loads("[" * 50 + "]" * 50)}}, r"annotations\[1\]: values are nested"),
    ],
)
def test_a_bad_annotation_names_its_record(saved, bad, message):
    with pytest.raises(InputError, match=rf"^fish\.json, {message}"):
        read(saved({}, bad))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"images": [\n\n{"id": 1,}]}', "line 3, column"),
        ('{"images": [\n', "line 2, column 1: broken JSON: the file ends too early"),
        ('{"images": []}', "missing required field annotations"),
        ('{"images": [{"id": 1, "frame_index": -1}]}', r"images\[0\].frame_index"),
        ('{"images": [{"id": 1}, {"id": 1}], "annotations": []}', r"images\[1\]: another image"),
        pytest.param('{"images": [], "x": ' + "[" * 100_000, "nested more than", id="deep"),
    ],
)
def test_a_bad_document_names_its_line_or_record(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.json")


def three_tracks():
    return (
        Track.of([0, 1], [[-5, 10, 25.125, 20]] * 2, [TRIANGLE, None], taxon="=1+1", occluded=[False, True]),
        Track.of(
            [1, 3],
            [[0.1, 0.2, 3, 4]] * 2,
            taxon="<b>x</b>",
            certainty=0.75,
            object_attributes=[{"support": 2}] * 2,
        ),
        Track.of([9], [[5, 5, 2, 2]], counts=3),
    )


def test_pycocotools_reads_the_export_without_frames_nobody_looked_at(tmp_path):
    [path], _ = write(
        "coco", tmp_path, clip(*three_tracks(), looked=[(0, 4), (9, 10)]), clip(name="empty", looked=[(2, 3)])
    )
    data = COCO(path)
    images = [(image["video_id"], image["frame_index"]) for image in data.imgs.values()]
    assert images == [(1, 0), (1, 1), (1, 2), (1, 3), (1, 9), (2, 2)]
    first, _, third, *_ = annotations = list(data.anns.values())
    assert [(a["track_id"], a["attributes"]["track_id"]) for a in annotations] == [
        (n, n) for n in (1, 1, 2, 2, 3)
    ]
    assert (first["segmentation"], first["area"]) == ([TRIANGLE.ravel().tolist()], 251.25)
    assert data.annToMask(first).sum() == pytest.approx(241, abs=8)  # less the corner past the edge
    assert (third["attributes"]["support"], third["score"], third["area"]) == (2, 0.75, 12)
    assert [category["name"] for category in data.cats.values()] == ["=1+1", "<b>x</b>", "unidentified"]


def test_export_import_export_gives_the_same_file(tmp_path):
    [path], _ = write("coco", tmp_path, clip(*three_tracks(), looked=[(0, 4), (9, 10)]))
    first = path.read_bytes()
    reading, tracks, warnings = read(path)
    write("coco", tmp_path, clip(*tracks[::-1], looked=reading.coverage.ranges))
    assert (path.read_bytes(), warnings) == (first, "")


@given(st.lists(st.tuples(*[st.integers(-200, 900)] * 2), min_size=3, max_size=7, unique=True))
def test_a_mask_holds_the_pixels_whose_centres_are_inside(corners):
    ring = np.array(corners) / 10 + [0.013, 0.007]
    assume(shapely.Polygon(ring).is_valid)
    runs = {"size": [48, 64], "counts": pack_runs(ring_to_runs(ring, 48, 64).tolist()).encode()}
    y, x = np.indices((48, 64)) + 0.5
    off_the_line = shapely.distance(shapely.LinearRing(ring), shapely.points(x, y)) > 1e-6
    inside = shapely.contains_xy(shapely.Polygon(ring), x, y)
    assert (coco_mask.decode(runs) == inside)[off_the_line].all()


@pytest.mark.parametrize(("name", "crowd", "kind"), [("coco-rle", 0, str), ("coco", 1, list)])
def test_a_mask_in_several_parts_goes_in_and_out_with_the_same_pixels(saved, tmp_path, name, crowd, kind):
    mask = np.zeros((48, 64), np.uint8, order="F")
    mask[:, 0:2] = mask[10:30, 2:40] = mask[2:5, 50:52] = mask[40:, 60:] = 1
    runs = {"size": [48, 64], "counts": coco_mask.encode(mask)["counts"].decode()}
    [path], _ = write(name, tmp_path / "out", clip(*read(saved({"segmentation": runs, "iscrowd": crowd}))[1]))
    data = COCO(path)
    (fish,) = data.anns.values()
    assert (type(fish["segmentation"]["counts"]), fish["iscrowd"], fish["area"]) == (kind, crowd, mask.sum())
    assert (data.annToMask(fish) == mask).all()


def test_the_datumaro_files_give_their_stated_answers(samples):
    folder = samples / "formats/coco/annotations"
    assert objects(read(folder / "instances_train.json")[1]) == [(0, (2, 2, 3, 1), "b")]
    polygon, crowd = read(folder / "instances_val.json")[1]
    assert (contours.contour_area(polygon.contours[0]), contours.contour_area(crowd.contours[0])) == (2, 20)
    assert crowd.object_attributes == ({"iscrowd": 1},)


def test_the_luderick_file_gives_its_stated_answer(samples):
    path = samples / "formats/coco/luderick_seagrass_tallebudgera.json"
    readings = coco.read_coco(SourceFile(path.name, path), Notes())
    tracks = [track for reading in readings for track in reading.rows.tracks(Notes())]
    assert sum(len(reading.coverage) for reading in readings) == 764
    assert sum(contour is not None for track in tracks for contour in track.contours) == 1066
    assert {track.taxon for track in tracks} == {"bream", "luderick"}
