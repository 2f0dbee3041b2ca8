import random
from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from annotator.core.annotation import Track
from annotator.core.errors import InputError
from annotator.core.formats.interface import TargetVideo
from annotator.exchange.reader import find_sources, read_files
from tests.core.formats.helpers import clip, damaged, objects, write

FISH = Track.of([1], [[8, 6, 16, 12]], taxon="goby")
SIZE = (100, 50)


def read(path, size=None):
    (file,) = read_files(find_sources([path]))
    for reading in file.readings:
        reading.place(TargetVideo(size))
    return file.readings[0], file.readings[0].rows.tracks(file.notes), "\n".join(file.notes.lines())


def data_set(folder, files, settings="names: [goby, no]"):
    for name, text in {"data.yaml": settings, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.new("RGB", SIZE).save(folder / name)
        else:
            (folder / name).write_text(text)
    return folder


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
    assert "cannot hold clicks" in warnings
    unseen = "nobody looked at"
    assert unseen not in warnings
    assert unseen in write("mot", tmp_path / "mot", clip(FISH, looked=[(0, 3)]))[1]


def test_a_contour_is_cut_at_the_edge_and_not_bent(tmp_path):
    track = Track.of([0], [[-10, 0, 20, 20]], [np.array([[-10.0, 0], [10, 0], [10, 20]])])
    write("yolo-segment", tmp_path, clip(track))
    assert sorted(read(tmp_path)[1][0].contours[0].tolist()) == [[0, 0], [0, 10], [10, 0], [10, 20]]


def test_the_split_is_by_recording_and_keeps_every_species_in_training(tmp_path):
    clips = [clip(FISH, name=f"dive{n}_part{part}") for n in range(5) for part in (1, 2)]
    clips.append(clip(replace(FISH, taxon="rare"), name="only"))
    for given_clips in (clips[::-1], clips[2:], clips):  # earlier exports into the folder split otherwise
        write("yolo", tmp_path, *given_clips)
    sides = {}
    for name in labels(tmp_path):
        sides.setdefault(name.split("/")[1].split("_")[0], set()).add(name.split("/")[0])
    assert sides.pop("only") == {"train"}
    assert sorted(map(sorted, sides.values())) == [["train"]] * 4 + [["val"]]
    assert yaml.safe_load((tmp_path / "data.yaml").read_text())["val"] == "images/val"


def test_one_video_cannot_be_split_and_losses_are_said(tmp_path):
    ring = np.array([[1.0, 1], [9, 1], [9, 9]])
    track = Track.of([0, 1], [[1, 1, 8, 8]] * 2, [ring, None], certainty=0.5)
    _, warnings = write("yolo", tmp_path, clip(track))
    for words in ("cannot be split", "hold contours", "hold track identities", "hold confidence"):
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
    reading, tracks, warnings = read(folder / "data.yaml")
    assert (objects(tracks), tracks[0].contours) == (objects([track]), (None,))
    assert (reading.names, reading.coverage.ranges, warnings) == ((video,), ((6, 9),), "")


def test_other_peoples_layout_with_a_background_picture_and_a_score(tmp_path):
    files = {
        "valid/labels/reef_12.txt": "\ufeff1 0.5 0.5 0.2 0.2 0.75\r\n\r\n",
        "valid/labels/classes.txt": "goby\nno\n",
        "valid/images/reef_12.png": None,
        "train/images/reef_3.jpg": None,
        "README.txt": "About these",
    }
    reading, tracks, _ = read(data_set(tmp_path, files, "train: ../../elsewhere\nnames: [goby, no]"))
    assert (reading.names, reading.coverage.frames().tolist()) == (("reef",), [3, 12])
    assert (objects(tracks), tracks[0].certainty.tolist()) == ([(12, (40, 20, 20, 10), "no")], [0.75])
    _, tracks, warnings = read(tmp_path, (200, 200))
    assert (objects(tracks)[0][1], "another shape" in warnings) == ((80, 80, 40, 40), True)


@pytest.mark.parametrize(
    ("row", "described", "message"),
    [
        ("\n2 0.5 0.5 0.1 0.1", "names: [a]", r"1\.txt, line 2: class '2' is not among"),
        ("0 0,5 0,5 0,1 0,1", "names: [a]", "line 1: expected a class and 4 numbers"),
        ("0 50 50 10 10", "names: [a]", "look like pixels"),
        ("0 0.5 0.5 0.1 0.1", "names: [a]", "the size of .* is unknown"),
        ("", "names: [a\n", r"data\.yaml, line 2: broken YAML"),
        ("", "names: goats", r"data\.yaml, names: expected"),
    ],
)
def test_a_fault_is_named(tmp_path, row, described, message):
    with pytest.raises(InputError, match=message):
        read(data_set(tmp_path, {"labels/1.txt": row}, described))


def test_a_lone_label_file_does_not_pass_for_mot(tmp_path):
    data_set(tmp_path, {"labels/1.txt": "2 0.1 0.1 0.4 0.1 0.4 0.5"})
    with pytest.raises(InputError, match="import the whole folder"):
        read(tmp_path / "labels/1.txt")


@pytest.mark.parametrize("file", ["data.yaml", "labels/train/reef_000001.txt"])
def test_a_damaged_file_is_read_or_refused_on_one_line(tmp_path, file):
    write("yolo-segment", tmp_path, clip(FISH, looked=(), rate=25.0))
    whole, chance, refusals = (tmp_path / file).read_bytes(), random.Random(9), []
    for _ in range(80):
        (tmp_path / file).write_bytes(damaged(whole, chance).replace(b"[" * 2000, b"[" * 20))
        try:
            read(tmp_path)
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 80
    assert not any("\n" in each for each in refusals)
