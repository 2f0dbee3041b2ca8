import random

import pytest

from annotator.core.errors import InputError
from tests.core.formats.data_sets import listed, make_files, read_folder, tracks_of
from tests.core.formats.helpers import clip, damaged, objects, write
from tests.core.formats.test_every_format import RICH


def fish(corners=(11, 21, 30, 50), name="goby", more=""):
    tags = ("xmin", "ymin", "xmax", "ymax")
    box = "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(tags, corners, strict=False))
    return f"<object><name>{name}</name>{more}<bndbox>{box}</bndbox></object>"


def picture(*marks, filename="a.jpg"):
    size = "<size><width>100</width><height>50.0</height></size>"
    return f"<annotation>\n<filename>{filename}</filename>{size}{''.join(marks)}</annotation>"


@pytest.mark.parametrize(
    ("corners", "boxes"),
    [
        ([(11, 21, 30, 50)], [(10, 20, 20, 30)]),
        ([(1, 1, 1, 1)], [(0, 0, 1, 1)]),
        ([(30, 50, 11, 21)], [(10, 20, 20, 30)]),
        ([("\n 11.5 ", 21, 30, 50)], [(10.5, 20, 19.5, 30)]),
        ([(11, 21, 30, 50), (0, 5, 9, 9)], [(11, 21, 19, 29), (0, 5, 9, 4)]),
    ],
)
def test_pixels_count_from_1_unless_a_box_starts_at_0(tmp_path, corners, boxes):
    make_files(tmp_path, {f"{n}.xml": picture(fish(each)) for n, each in enumerate(corners)})
    (reading,), _ = read_folder(tmp_path)
    assert [box for _, box, _ in objects(tracks_of(reading))] == boxes


def test_vocs_own_layout_with_its_lists_masks_and_an_unlabelled_picture(tmp_path):
    files = {f"Annotations/{stem}.xml": picture(fish(), filename="C:\\old\\name.jpg") for stem in "abc"}
    files |= {f"JPEGImages/{stem}.png": b"" for stem in "abcd"} | {"SegmentationClass/a.png": b""}
    lists = {"trainval": "a\r\nb\r\n", "val": "b\n", "test": "c", "goby_test": "a -1\n"}
    files |= {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}
    files["ImageSets/Segmentation/train.txt"] = "c"
    make_files(tmp_path / "VOCdevkit/VOC2012", files)
    (reading,), warnings = read_folder(tmp_path)
    assert (reading.names, reading.pictures[0].size, warnings) == (("VOC2012",), (100, 50), "")
    assert listed(reading) == [
        ("JPEGImages/a.png", "train", True),
        ("JPEGImages/b.png", "val", True),
        ("JPEGImages/c.png", "test", True),
        ("JPEGImages/d.png", "", False),
    ]


def test_a_listed_picture_with_no_file_is_empty_unless_its_whole_list_is_unlabelled(tmp_path):
    files = {"Annotations/a.xml": picture(fish()), "ImageSets/Main/default.txt": "a\nsub/b"}
    files["ImageSets/Main/test.txt"] = "c"
    files |= {f"JPEGImages/{stem}.jpg": b"" for stem in ("a", "sub/b", "c")}
    (reading,), _ = read_folder(make_files(tmp_path, files))
    assert [each[1:] for each in listed(reading)] == [("", True), ("test", False), ("", True)]


def test_roboflows_layout_has_pictures_beside_their_files_in_a_folder_for_each_side(tmp_path):
    files = {"train/a.xml": picture(), "train/a.jpg": b"", "valid/a.xml": picture(fish()), "valid/a.jpg": b""}
    (reading,), _ = read_folder(make_files(tmp_path, files))
    assert listed(reading) == [("train/a.jpg", "train", True), ("valid/a.jpg", "val", True)]
    assert reading.rows.frames.tolist() == [1]


def test_a_data_set_that_was_converted_to_yolo_is_read_once(tmp_path):
    files = {"a.xml": picture(fish()), "a.jpg": b"", "a.txt": "0 .5 .5 .1 .1", "classes.txt": "goby"}
    assert [len(reading.rows) for reading in read_folder(make_files(tmp_path, files))[0]] == [1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_however_windows_saved_it(tmp_path, encoding):
    make_files(tmp_path, {"a.xml": picture(fish(name="Mérou doré")).encode(encoding)})
    assert read_folder(tmp_path)[0][0].rows.labels() == {"Mérou doré": 1}


def test_flags_are_kept_and_a_part_is_no_fish(tmp_path):
    more = f"<difficult>1</difficult><occluded>1</occluded><truncated>0</truncated>{fish((2, 2, 3, 3))}"
    make_files(tmp_path, {"a.xml": picture(fish(more=more.replace("object>", "part>")))})
    (reading,), warnings = read_folder(tmp_path)
    (track,) = tracks_of(reading)
    assert (track.boxes.tolist(), track.occluded[0]) == ([[10, 20, 20, 30]], True)
    assert (track.object_attributes, "Parts of objects" in warnings) == (({"difficult": True},), True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (picture(fish(), fish((1, 2, 3))), "object 2: <bndbox> has no <ymax>"),
        (picture(fish(("1,5", 2, 3, 4))), "object 1: <xmin> must be a number"),
        (picture(fish((1, 2, "nan", 4))), "object 1: <xmax> must be a number"),
        (picture(fish(name="a & b")), "line 2: broken XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + picture(), "line 1: XML entities"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    make_files(tmp_path, {"a.xml": picture(), "b.xml": text, "c.xml": picture()})
    with pytest.raises(InputError, match=rf"^b\.xml, {message}"):
        read_folder(tmp_path)


@pytest.mark.parametrize(("name", "file"), [("voc", "*0.xml"), ("cvat-images", "annotations.xml")])
def test_a_damaged_file_is_read_or_refused_on_one_line(tmp_path, name, file):
    write(name, tmp_path, clip(RICH[0].take([0]), looked=(), rate=25.0))
    path = next(tmp_path.rglob(file))
    whole, chance, refusals = path.read_bytes(), random.Random(9), []
    for _ in range(300):
        path.write_bytes(damaged(whole, chance))
        try:
            list(map(tracks_of, read_folder(tmp_path)[0]))
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 300
    assert not any("\n" in each for each in refusals)
