import pytest

from annotator.core.picture_folders import (
    group_by_place,
    name_pictures,
    paths_in_zip,
    sort_contents,
    sort_drop,
    split_in_path,
)


def run(folder, count=30):
    return [f"{folder}/G00{n:05}.JPG" for n in range(count)]


@pytest.mark.parametrize(
    ("others", "pictures"),
    [
        (["a/.hidden.jpg", "a/__MACOSX/x.jpg", "a/@eaDir/x.jpg/t.jpg", "a/thumbnails/x.jpg"], ["a/x.JPG"]),
        (["a/x.CR2", "a/x.xmp"], ["a/x.jpg"]),
        ([], ["thumbs/x.jpg"]),
        (["a/dive.mp4", "a/dive.jpg", "a/slate.jpg"], []),
        (["a/M4ROOT/CLIP/C0001.MP4", *run("a/M4ROOT/THMBNL")], []),
        (["a/dive.mp4", *run("a/dive_frames")], []),
        (["a/dive.mp4"], run("a/lapse")),
        (["a/DCIM/100GOPRO/GX010001.MP4"], [*run("a/DCIM/100GOPRO"), *run("a/DCIM/101GOPRO", 2)]),
    ],
)
def test_only_footage_counts_as_pictures(others, pictures):
    assert sort_contents(others + pictures).pictures == pictures


@pytest.mark.parametrize(
    ("text", "is_data_set"),
    [("x.txt", True), ("_annotations.coco.json", True), ("data.yaml", True), ("notes.txt", False)],
)
def test_labels_are_told_from_notes(text, is_data_set):
    assert bool(sort_contents(["a/x.jpg", f"a/{text}"]).labels) == is_data_set


@pytest.mark.parametrize(
    ("folders", "places"),
    [
        (["a/DCIM/100GOPRO", "a/DCIM/101RECNX"], ["a"]),
        (["a/train/images", "a/val2017"], ["a"]),
        (["a/D1/Left/Card 1", "a/D1/Left/Card 2", "a/D1/Right"], ["a/D1/Left", "a/D1/Right"]),
        (["a/Test 1", "a/Test 2"], ["a/Test 1", "a/Test 2"]),
        (["a/20240601", "a/20240602/img1"], ["a/20240601", "a/20240602"]),
    ],
)
def test_folders_that_only_hold_files_are_no_places(folders, places):
    assert list(group_by_place(f"{folder}/x.jpg" for folder in folders)) == places


def test_names_have_folders_only_if_they_repeat():
    assert list(name_pictures(["a/b/1.jpg", "a/c/2.jpg"]).values()) == ["1.jpg", "2.jpg"]
    assert list(name_pictures(["a/b/1.jpg", "a/c/1.jpg"]).values()) == ["b/1.jpg", "c/1.jpg"]


def test_the_chosen_folder_is_no_split():
    paths = ["a/valid/images/x.jpg", "a/images/Train/x.jpg", "test/x.jpg", "a/test.jpg"]
    assert list(map(split_in_path, paths)) == ["val", "train", "", ""]


@pytest.mark.parametrize(
    ("inner", "path"), [("x.jpg", "z/x.jpg"), ("reef/x.jpg", "z/x.jpg"), ("test/x.jpg", "z/test/x.jpg")]
)
def test_a_zip_is_a_folder_of_its_name(inner, path):
    assert paths_in_zip("z", [inner]) == [path]


def test_a_drop_is_sorted_folder_by_folder():
    drop = sort_drop(["a/dive.mp4", "a/slate.jpg", "b/x.jpg", "b/y.heic", "c.zip", "odd.xyz"])
    assert (drop.videos, drop.zips) == (["a/dive.mp4", "odd.xyz"], ["c.zip"])
    assert (drop.packs, drop.snapshots) == ({"b": ["b/x.jpg"]}, {"a": ["a/slate.jpg"]})
    assert "1 HEIC picture" in drop.notes[1]


def test_the_inside_of_a_data_set_stays_together():
    paths = ["train/x.jpg", "valid/y.jpg", "data.yaml"]
    assert sort_drop(paths).packs == {"": paths}
