import random
from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.core import formats
from annotator.core.annotation import Track
from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile, SplitPart
from annotator.core.formats.notes import Notes
from tests.core.formats.data_sets import listed, make_files, read_folder, tracks_of
from tests.core.formats.helpers import clip, damaged, objects, write

FISH = Track.of([1], [[8, 6, 16, 12]], taxon="goby")
BOX, TRIANGLE = "0 0.5 0.5 0.2 0.2", "0 0.1 0.1 0.5 0.1 0.5 0.9"


def read(folder):
    (reading,), warnings = read_folder(folder)
    return reading, tracks_of(reading), warnings


def data_set(folder, files, settings="names: [goby, no]"):
    return make_files(folder, {"data.yaml": settings, **files})


def labels(folder):
    return {f"{path.parent.name}/{path.stem}": path.read_text() for path in folder.glob("labels/*/*")}


@pytest.mark.parametrize(
    "box", [[0, 138, 80, 70], [1839, 1009, 81, 71], [-30, -9, 77, 33], [1, 1, 9000, 9000]]
)
def test_read_back_every_edge_is_within_the_frame(tmp_path, box):
    write("yolo", tmp_path, replace(clip(Track.of([0], [box]), looked=()), width=1920, height=1080))
    _, x, y, w, h = map(float, labels(tmp_path)["train/reef_000000"].split())
    edges = np.array([x - w / 2, y - h / 2, x + w / 2, y + h / 2])
    assert edges.min() >= 0
    assert edges.max() <= 1
    corners = np.clip([*box[:2], box[0] + box[2], box[1] + box[3]], 0, [1920, 1080] * 2)
    assert edges * ([1920, 1080] * 2) == pytest.approx(corners, abs=0.005)


def test_frames_that_nobody_looked_at_or_that_hold_a_click_are_not_empty_water(tmp_path):
    _, warnings = write("yolo", tmp_path, clip(FISH, Track.of([2], [[5, 5, 0, 0]]), looked=[(0, 3)]))
    assert labels(tmp_path) == {
        "train/reef_000000": "",
        "train/reef_000001": "0 0.250000 0.250000 0.250000 0.250000\n",
    }
    assert "cannot hold dots" in warnings


def test_a_contour_is_cut_at_the_edge_and_not_bent(tmp_path):
    track = Track.of([0], [[-10, 0, 20, 20]], [np.array([[-10.0, 0], [10, 0], [10, 20]])])
    write("yolo-segment", tmp_path, clip(track))
    assert sorted(read(tmp_path)[1][0].contours[0].tolist()) == [[0, 0], [0, 10], [10, 0], [10, 20]]


def test_the_gap_is_in_no_list_of_data_yaml(tmp_path):
    parts = [SplitPart(0, "train"), SplitPart(1, "gap"), SplitPart(2, "val")]
    write("yolo", tmp_path, clip(FISH, looked=[(0, 3)], parts=parts))
    assert set(labels(tmp_path)) == {"train/reef_000000", "gap/reef_000001", "val/reef_000002"}
    described = yaml.safe_load((tmp_path / "data.yaml").read_text())
    assert [described.get(side) for side in ("train", "val", "test", "gap")] == [
        "images/train",
        "images/val",
        None,
        None,
    ]


def test_losses_are_said(tmp_path):
    ring = np.array([[1.0, 1], [9, 1], [9, 9]])
    track = Track.of([0, 1], [[1, 1, 8, 8]] * 2, [ring, None], certainty=0.5)
    _, warnings = write("yolo", tmp_path, clip(track))
    for words in ("hold contours", "hold track identities", "hold confidence"):
        assert words in warnings
    assert "hold contours" not in write("yolo-segment", tmp_path, clip(track))[1]


@pytest.mark.parametrize("name", ["yolo", "yolo-segment"])
@settings(max_examples=12)
@given(
    st.tuples(*[st.integers(0, 2400)] * 2, *[st.integers(1, 2400)] * 2),
    st.sampled_from(["reef", "récif 测试 #1.2", "img_", "007", ".a"]),
    st.sampled_from(["=1+1", "<b>x</b>", "no", "a: b", "1"]),
)
def test_what_is_written_is_read_back(tmp_path_factory, name, hundredths, video, species):
    folder, track = tmp_path_factory.mktemp(name), Track.of([7], [np.divide(hundredths, 100)], taxon=species)
    write(name, folder, clip(track, name=video, looked=[(6, 9)]))
    reading, tracks, warnings = read(folder)
    assert (objects(tracks), tracks[0].contours) == (objects([track]), (None,))
    assert (reading.names, reading.coverage.ranges, warnings) == ((video,), ((6, 9),), "")


@pytest.mark.parametrize(
    ("pictures", "expected"),  # for each object: its vertices, score and id
    [
        ([[f"{BOX} 0.91 1", f"{BOX} 0.84 2"]], [(0, 0.91, 1), (0, 0.84, 2)]),
        ([[f"{BOX} 1", f"{BOX} 2"], [f"{BOX} 1"]], [(0, None, 1), (0, None, 2), (0, None, 1)]),
        ([[f"{BOX} 0.9 1"], [f"{BOX} 0.8 1"]], [(0, 0.9, 1), (0, 0.8, 1)]),
        ([[f"{BOX} 1"], [f"{BOX} 1"]], [(0, None, 1), (0, None, 1)]),
        ([[f"{BOX} 0", f"{BOX} 1"]], [(0, None, 0), (0, None, 1)]),
        ([[f"{BOX} 0.9 0", f"{BOX} 0.8 1"]], [(0, 0.9, 0), (0, 0.8, 1)]),
        ([[f"{BOX} 0.9"], [f"{BOX} 1"]], [(0, 0.9, None), (0, 1, None)]),
        ([[f"{BOX} 1", f"{BOX} 1"]], [(0, 1, None), (0, 1, None)]),
        (
            [[f"{BOX} 0.3"], [f"{BOX} 0.9 7.0", f"{BOX} 0.2 -1"]],
            [(0, 0.3, None), (0, 0.9, 7), (0, 0.2, None)],
        ),
        ([[TRIANGLE, BOX]], [(3, None, None), (0, None, None)]),
        ([[TRIANGLE], ["0 0.1 0.1 0.5 0.1 0.5 1"]], [(3, None, None), (3, None, None)]),
        ([[f"{TRIANGLE} 0.7"]], [(3, 0.7, None)]),
        ([[f"{TRIANGLE} 0.7 3", f"{TRIANGLE} 0.6 1"]], [(3, 0.7, 3), (3, 0.6, 1)]),
        ([[f"{TRIANGLE} 3"]], [(3, None, 3)]),
    ],
)
def test_a_trackers_score_and_id_are_told_from_a_polygon(tmp_path, pictures, expected):
    data_set(tmp_path, {f"labels/reef_{n}.txt": "\n".join(rows) for n, rows in enumerate(pictures, 1)})
    rows = read(tmp_path)[0].rows
    found = [
        (0 if ring is None else len(ring), None if np.isnan(score) else score)
        for track in rows.tracks(Notes(), linked=False)
        for ring, score in zip(track.contours, track.certainty.tolist(), strict=True)
    ]
    assert [(*each, number) for each, number in zip(found, rows.objects()[2], strict=True)] == expected


def test_roboflows_layout_with_a_background_picture(tmp_path):
    stem = "a_jpg.rf.86c72d6192da48d941ffa957f4780665"
    files = {
        f"valid/labels/{stem}.txt": "\ufeff1 0.5 0.5 0.2 0.2\r\n\r\n",
        "valid/labels/classes.txt": "goby\nno\n",
        f"valid/images/{stem}.png": "",
        "train/images/b.jpg": "",
        "results.png": "",
        "README.txt": "About these",
    }
    reading, tracks, _ = read(data_set(tmp_path, files, "train: ../../elsewhere\nnames: [goby, no]"))
    assert listed(reading) == [
        ("train/images/b.jpg", "train", True),
        (f"valid/images/{stem}.png", "val", True),
    ]
    assert objects(tracks) == [(1, (40, 20, 20, 10), "no")]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"data.yaml": "names: [a]\ntrain: /x/images/north\nval: [images/south]"}
            | {"labels/north/1.txt": BOX, "labels/south/1.txt": BOX},
            ["train", "val"],
        ),
        (
            {"data.yaml": "names: [a]\ntrain: t.txt\nval: t.txt\ntest: ../v.txt", "t.txt": "./images/1.jpg"}
            | {"v.txt": "C:\\x\\images\\2.jpg", "labels/1.txt": BOX, "labels/2.txt": BOX},
            ["train", "test"],
        ),
        ({"obj.names": "a\r\n", "obj_train_data/1.txt": BOX, "obj_valid_data/2.txt": BOX}, ["train", "val"]),
        ({"classes.txt": "a", "notes.json": "{}", "1.txt": BOX, "1.jpg": ""}, [""]),
    ],
)
def test_the_split_is_read_from_each_tools_layout(tmp_path, files, expected):
    reading, _, _ = read(make_files(tmp_path, files))
    assert ([each.split for each in reading.pictures], reading.rows.labels()) == (
        expected,
        {"a": len(expected)},
    )


@pytest.mark.parametrize("described", ["nc: 1\rnames:\r  0: a\r", "names:\n\t0: a", "names:\xa0[a]"])
def test_data_yaml_is_read_as_people_type_it(tmp_path, described):
    assert read(data_set(tmp_path, {"labels/1.txt": BOX}, described))[0].rows.labels() == {"a": 1}


def test_a_half_labelled_labelimg_folder_has_no_false_empty_water(tmp_path):
    files = {"classes.txt": "a", "1.txt": BOX, "1.jpg": "", "2.txt": "", "2.jpg": "", "3.jpg": ""}
    assert [each[2] for each in listed(read(make_files(tmp_path, files))[0])] == [True, True, False]


def test_a_data_set_within_another_keeps_its_own_classes(tmp_path):
    data_set(tmp_path, {"labels/1.txt": BOX})
    data_set(tmp_path / "inner", {"labels/1.txt": BOX}, "names: [eel]")
    found = {reading.names[0]: reading.rows.labels() for reading in read_folder(tmp_path)[0]}
    assert found == {"data set": {"goby": 1}, "inner": {"eel": 1}}


def test_the_aquarium_set_gives_its_stated_answer(samples):
    reading, _, warnings = read(samples / "stills/aquarium")
    assert (len(reading.pictures), len(reading.rows), reading.rows.labels()["fish"]) == (127, 909, 459)
    assert ({(each.split, bool(each.source)) for each in reading.pictures}, warnings) == ({("val", True)}, "")


@pytest.mark.parametrize(
    ("row", "described", "message"),
    [
        ("\n2 0.5 0.5 0.1 0.1", "names: [a]", r"1\.txt, line 2: class '2' is not among"),
        ("0 0,5 0,5 0,1 0,1", "names: [a]", "line 1: expected a class and 4 numbers"),
        ("0 50 50 10 10", "names: [a]", "look like pixels"),
        (f"{TRIANGLE} 0.2 1", "names: [a]", "may be a vertex on the frame's edge, or a tracker's"),
        ("", "names: [a\n", r"data\.yaml, line 2: broken YAML"),
        ("", "names: goats", r"data\.yaml, names: expected"),
    ],
)
def test_a_fault_is_named(tmp_path, row, described, message):
    with pytest.raises(InputError, match=message):
        read(data_set(tmp_path, {"labels/1.txt": row}, described))


def test_a_lone_label_file_does_not_pass_for_mot(tmp_path):
    data_set(tmp_path, {"labels/1.txt": "2 0.1 0.1 0.4 0.1 0.4 0.5"})
    source = SourceFile("1.txt", tmp_path / "labels/1.txt")
    with pytest.raises(InputError, match="import the whole folder"):
        formats.detect_format(source).read(source, Notes())


@pytest.mark.parametrize("file", ["data.yaml", "labels/train/reef_000001.txt"])
def test_a_damaged_file_is_read_or_refused_on_one_line(tmp_path, file):
    write("yolo-segment", tmp_path, clip(FISH, looked=(), rate=25.0))
    whole, chance, refusals = (tmp_path / file).read_bytes(), random.Random(9), []
    for _ in range(80):
        (tmp_path / file).write_bytes(damaged(whole, chance).replace(b"[" * 2000, b"[" * 20))
        try:
            read_folder(tmp_path)
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 80
    assert not any("\n" in each for each in refusals)
