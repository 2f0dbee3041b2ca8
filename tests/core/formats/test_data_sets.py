"""What holds of all the formats that list pictures, as we and other people's programs read them."""

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from annotator.core import formats
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.formats.datasets import data_set_root, split_from_name
from annotator.core.formats.interface import ExportClip, ListedPicture, SplitPart
from annotator.core.formats.notes import Notes
from tests.core.formats.data_sets import read_folder, tracks_of
from tests.core.formats.helpers import clip, objects, write
from tests.core.formats.test_every_format import ALL, RICH, content

NAMES = ["coco", "yolo", "yolo-segment", "voc", "cvat-images"]
each_format = pytest.mark.parametrize("name", NAMES)
PICTURES = (
    ListedPicture("récif #1.v2.png", (100, 50), "train"),
    ListedPicture("empty water.jpg", (40, 80), "train"),
    ListedPicture("unseen.jpg", (40, 80), "val"),
    ListedPicture("IMG_0007.JPG", (60, 120), "val"),
    ListedPicture("held.jpg", (100, 50), "test"),
)
FISH = (
    Track.of([0], [[10, 5, 20.5, 10]], taxon="<b>x</b>"),
    Track.of([3], [[0, 60, 30, 60]], taxon="Coris julis"),
    Track.of([4], [[1, 2, 3, 4]], taxon="Coris julis"),
)
STILLS = ExportClip(
    "photos", Annotation(FISH, Coverage.of([(0, 2), (3, 5)])), 100, 120, 5, kind="set", pictures=PICTURES
)
CORNERS = {  # by side and picture
    "train": {"récif #1.v2": [("<b>x</b>", [10, 5, 30.5, 15])], "empty water": []},
    "val": {"IMG_0007": [("Coris julis", [0, 60, 30, 120])]},
    "test": {"held": [("Coris julis", [1, 2, 4, 6])]},
}


def export(name, folder, *clips):
    write(name, folder, *clips)
    for each in clips:
        for frame in each.frames().tolist():
            path = folder / formats.WRITABLE[name].image_path(each, frame)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", each.size_at(frame)).save(path)
    return folder


@each_format
def test_a_set_comes_back_with_its_names_split_and_empty_pictures(tmp_path, name):
    (reading,), warnings = read_folder(export(name, tmp_path, STILLS), size=None)
    assert (reading.names[0], reading.kind, len(reading.coverage), warnings) == ("photos", "set", 4, "")
    names = [PurePosixPath(each.name).name for each in reading.pictures]
    sizes = {each.name: each.size for each in PICTURES}
    assert set(names) == set(sizes) - {"unseen.jpg"}
    found = {side: {} for side in CORNERS}
    for place, picture in enumerate(reading.pictures):
        scale = sizes[names[place]] * 2 if reading.in_fractions else 1
        found[picture.split][PurePosixPath(picture.name).stem] = [
            (label, (np.array([x, y, x + w, y + h]) * scale).round(2).tolist())
            for frame, (x, y, w, h), label in objects(reading.rows.tracks(Notes(), linked=False))
            if frame == place
        ]
    assert found == CORNERS


@each_format
def test_a_split_video_comes_back_whole_beside_stills(tmp_path, name):
    sides = [SplitPart(0, "train"), SplitPart(3, "gap"), SplitPart(6, "val")]
    fish = Track.of([1, 4, 8], [[8, 6, 16, 12]] * 3, taxon="goby")
    reef = clip(fish, looked=[(0, 2), (7, 10)], parts=sides, rate=25.0)
    readings, warnings = read_folder(export(name, tmp_path, STILLS, reef))
    video, stills = sorted(readings, key=lambda reading: len(reading.pictures))
    assert (video.names[0], video.size, len(stills.pictures), warnings) == ("reef", (64, 48), 4, "")
    assert video.coverage.ranges == ((0, 2), (4, 5), (7, 10))
    assert objects(tracks_of(video)) == objects([fish])


@each_format
def test_exporting_again_with_another_split_leaves_nothing_of_the_first(tmp_path, name):
    write(name, tmp_path, STILLS)
    write(name, tmp_path, replace(STILLS, pictures=[each._replace(split="val") for each in PICTURES]))
    (reading,), _ = read_folder(tmp_path)
    assert [each.split for each in reading.pictures] == ["val"] * 4
    assert not list(tmp_path.glob("instances*"))


@pytest.mark.parametrize("name", ["voc", "cvat-images"])
def test_contours_tracks_scores_and_counts_come_back(tmp_path, name):
    given = [replace(RICH[0], attributes={}), RICH[1], Track.of([2], [[5, 6, 0, 0]])]
    (reading,), _ = read_folder(export(name, tmp_path, clip(*given)))
    assert content(tracks_of(reading), ALL) == content(given, ALL)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_coco_has_a_file_for_each_side_and_no_tracks_in_a_set(tmp_path):
    export("coco", tmp_path, STILLS)
    whole, val = COCO(tmp_path / "annotations.json"), COCO(tmp_path / "instances_val.json")
    assert [image["split"] for image in whole.imgs.values()] == ["train", "train", "val", "test"]
    assert all((tmp_path / image["file_name"]).is_file() for image in whole.imgs.values())
    assert [(each["width"], each["height"]) for each in val.imgs.values()] == [(60, 120)]
    assert [(each["bbox"], "track_id" in each) for each in val.anns.values()] == [([0, 60, 30, 60], False)]
    (tmp_path / "annotations.json").unlink()
    assert sorted(len(reading.pictures) for reading in read_folder(tmp_path)[0]) == [1, 1, 2]


def test_supervision_reads_coco_yolo_and_voc(independent, tmp_path):
    folders = [export(name, tmp_path / name, STILLS) for name in ("coco", "yolo", "voc")]
    for data_set in independent("with_supervision.py", *folders):
        assert {
            side: {stem: [(each["label"], each["corners"]) for each in fish] for stem, fish in found.items()}
            for side, found in data_set.items()
        } == CORNERS


def test_datumaro_reads_voc_and_cvat_for_images(independent, tmp_path):
    voc, cvat = (export(name, tmp_path / name, STILLS) for name in ("voc", "cvat-images"))
    in_voc, in_cvat = independent("with_datumaro.py", "voc_detection", voc, "cvat", cvat / "photos")
    expected = sorted(
        (side, stem, *each)
        for side, found in CORNERS.items()
        for stem, fish in found.items()
        for each in fish
    )

    def seen(shapes, shift):
        return sorted(
            (each["subset"], each["item"], each["label"], (each["points"] - np.array(shift)).tolist())
            for each in shapes
        )

    assert seen(in_cvat, 0) == expected
    assert seen(in_voc, [1, 1, 0, 0]) == expected  # Datumaro leaves VOC's pixels counted from 1


@pytest.mark.parametrize(
    ("name", "split"),
    [
        *[("Train", "train"), ("valid", "val"), ("instances_val2017", "val"), ("obj_train_data", "train")],
        *[("test-dev", "test"), ("test_reef", ""), ("trainval", ""), ("interval", ""), ("", "")],
    ],
)
def test_a_split_is_told_from_a_name_that_says_nothing_else(name, split):
    assert split_from_name(name) == split


@pytest.mark.parametrize(
    ("folder", "root"),
    [("fish/valid/labels", "fish"), ("labels/train", ""), ("a/Annotations/dive1", "a"), ("test/a", "test/a")],
)
def test_a_data_sets_folder_is_above_its_layout(folder, root):
    assert data_set_root(folder) == root
