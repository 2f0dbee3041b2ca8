"""What a data set's pictures turn out to be: new stills, known pictures, or a video's frames."""

import json
from io import BytesIO

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from PIL import ExifTags, Image

from annotator.best.selectors import current_annotation
from annotator.core.formats.notes import Notes
from annotator.core.progress import no_progress
from annotator.evaluation.file_pairs import pair_files
from annotator.exchange import importer
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from annotator.videos.files import open_picture, stored_folder, stored_picture_name
from annotator.videos.models import Picture, Video
from tests.core.video.clips import make_clip
from tests.exchange.files import coco, exported, imported, lifeclef, run, zipped
from tests.exchange.footage import grey_ramp
from tests.factories import ingest_file, make_stills, make_video

HASH = "_jpg.rf.0123456789abcdef0123456789abcde"
BOX = [10, 12, 20, 8]


def photo(seed, size=(64, 48), orientation=1):
    pixels = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return jpeg(np.array(Image.fromarray(pixels).resize(size)), orientation)


def jpeg(pixels, orientation=1):
    out, exif = BytesIO(), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(pixels).save(out, "JPEG", exif=exif)
    return out.getvalue()


def listing(*names, size=(64, 48), empty=(), box=BOX):
    """COCO with one box on each picture that is not `empty`."""
    images = [
        {"id": n, "file_name": name, "width": size[0], "height": size[1]} for n, name in enumerate(names)
    ]
    boxes = [
        {"image_id": n, "category_id": 1, "bbox": box} for n, name in enumerate(names) if name not in empty
    ]
    return json.dumps({"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "goby"}]})


def folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def work(video=None, user="ana"):
    chosen = GroundTruth.objects.filter(author__username=user, **({"video": video} if video else {}))
    return store.read_submission(chosen.get())


def boxes(video=None, user="ana"):
    tracks = work(video, user).tracks
    return sorted(
        (int(frame), box.tolist()) for t in tracks for frame, box in zip(t.frames, t.boxes, strict=True)
    )


def pictures():
    return list(Picture.objects.order_by("video", "frame").values_list("video__name", "name", "split"))


PARTS = {
    "train/_annotations.coco.json": listing("b.jpg", "a.jpg", empty=["a.jpg"]),
    "valid/_annotations.coco.json": listing("c.jpg"),
    **{name: photo(n) for n, name in enumerate(["train/a.jpg", "train/b.jpg", "valid/c.jpg"])},
}
AS_ADDED = [("dive", "a.jpg", "train"), ("dive", "b.jpg", "train"), ("dive", "c.jpg", "val")]


@pytest.mark.parametrize("way", ["folder", "zip", "in parts"])
def test_a_data_set_becomes_one_image_set_with_its_names_bytes_and_split(video, tmp_path, way):
    root = folder(tmp_path / "dive", PARTS)
    if way == "in parts":
        imported(root / "train/_annotations.coco.json", user="ben")
    path = zipped(tmp_path / "dive.zip", PARTS) if way == "zip" else root
    preview = imported(path, "--preview")
    assert len(pictures()) == (2 if way == "in parts" else 0)
    added = "1 picture (1 val) to" if way == "in parts" else "3 pictures (2 train, 1 val) as"
    assert f"It will add {added} the image set 'dive'" in preview
    assert "2 objects in 2 tracks on 1 image set" in imported(path)
    assert (pictures(), boxes()) == (AS_ADDED, [(1, BOX), (2, BOX)])
    assert (work().coverage.ranges, work().coverage_is_guess) == (((0, 3),), False)
    assert "already had exactly this work on 1 image set" in imported(path)
    (root / "valid/c.jpg").unlink()
    with open_picture(Picture.objects.get(name="c.jpg")) as kept:
        assert kept.read() == PARTS["valid/c.jpg"]


def test_cocos_own_layout_is_found_from_its_file_and_namesakes_keep_their_folders(project, tmp_path):
    files = {f"annotations/instances_{side}2017.json": listing("1.jpg") for side in ("train", "val")}
    root = folder(tmp_path / "dive", files | {"train2017/1.jpg": photo(1), "val2017/1.jpg": photo(2)})
    imported(*sorted(root.glob("annotations/*")))
    assert pictures() == [("dive", "train2017/1.jpg", "train"), ("dive", "val2017/1.jpg", "val")]
    imported(folder(tmp_path / "later", {"val.json": listing("1.jpg")}), user="ben")
    assert boxes(user="ben") == [(1, BOX)]


def test_labels_alone_go_on_known_pictures_each_at_its_size_and_give_them_a_split(project, tmp_path):
    stills = make_stills(project, sizes=[(320, 240), (200, 300), (100, 100)])
    labels = {f"labels/val/stills_000{n}.txt": "0 0.5 0.5 0.5 0.5" for n in (0, 1)}
    imported(folder(tmp_path, {"data.yaml": "names: [goby]", **labels}))
    assert boxes(stills) == [(0, [80, 60, 160, 120]), (1, [50, 75, 100, 150])]
    assert (work().coverage.ranges, [split for *_, split in pictures()]) == (((0, 2),), ["val", "val", ""])


def test_another_cameras_pictures_of_the_same_names_are_other_pictures(project, tmp_path):
    for day in (1, 2):
        imported(folder(tmp_path / f"{day}/dive", {"x.json": listing("IMG_1.jpg"), "IMG_1.jpg": photo(day)}))
    assert [name for name, *_ in pictures()] == ["dive", "dive (2)"]
    labels = folder(tmp_path / "labels_only", {"x.json": listing("IMG_1.jpg")})
    with pytest.raises(CommandError, match="several image sets"):
        imported(labels, user="ben")
    imported(labels, "--video", "dive (2)", user="ben")
    assert GroundTruth.objects.get(author__username="ben").video.name == "dive (2)"


@pytest.mark.parametrize(
    ("fault", "message"), [({}, "'b.jpg' is not with it"), ({"b.jpg": b"no"}, "damaged")]
)
def test_a_picture_with_fish_is_not_left_out_unasked(project, tmp_path, fault, message):
    folder(tmp_path, {"x.json": listing("a.jpg", "b.jpg"), "a.jpg": photo(0), **fault})
    with pytest.raises(CommandError, match=f"{message}.*--skip-missing"):
        imported(tmp_path)
    assert not Video.objects.exists()
    assert "were skipped (1 picture, b.jpg)" in imported(tmp_path, "--skip-missing")
    assert boxes() == [(0, BOX)]


def test_a_failed_import_takes_its_pictures_away_again(project, tmp_path, monkeypatch):
    seen = []

    def fail(items):
        seen.append(items[0].video.pk)
        raise RuntimeError

    monkeypatch.setattr(importer, "store_layouts", fail)
    with pytest.raises(RuntimeError):
        imported(folder(tmp_path, PARTS))
    assert not Video.with_deleted.exists()
    assert not default_storage.exists(f"{stored_folder(seen[0])}/pictures/0/0")


def test_a_failed_import_leaves_a_set_as_it_was(project, tmp_path, monkeypatch):
    root = folder(tmp_path / "dive", PARTS)
    imported(root / "train/_annotations.coco.json")
    before = (pictures(), Video.objects.values().get())
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(importer, "store_layouts", lambda items: 1 / 0)
        imported(root, user="ben")
    assert (pictures(), Video.objects.values().get()) == before
    assert not default_storage.exists(stored_picture_name(Video.objects.get().pk, 2))
    imported(root, user="ben")
    assert pictures() == AS_ADDED


def test_two_peoples_files_in_one_folder_are_not_mixed(project, tmp_path):
    files = {"x.json": listing("a.jpg"), "y.json": listing("a.jpg", box=[1, 1, 5, 5]), "a.jpg": photo(0)}
    with pytest.raises(CommandError, match=r"x\.json also annotates 'a\.jpg'"):
        imported(folder(tmp_path, files))


@pytest.mark.parametrize(
    ("stored", "orientation", "marked", "expected"),
    [
        ((128, 96), 1, (64, 48), [20, 24, 40, 16]),
        ((64, 48), 6, (48, 64), BOX),
        ((64, 48), 6, (64, 48), [28, 10, 8, 20]),
        ((64, 64), 1, (64, 48), None),
    ],
    ids=["resized", "upright", "marked on its side", "another shape"],
)
def test_marks_follow_their_picture(project, tmp_path, stored, orientation, marked, expected):
    folder(tmp_path, {"x.json": listing("a.jpg", size=marked), "a.jpg": photo(0, stored, orientation)})
    if expected is None:
        with pytest.raises(CommandError, match=r"made at 64×48, and 'a\.jpg' is 64×64"):
            imported(tmp_path)
    else:
        imported(tmp_path)
        assert boxes() == [(0, expected)]


def test_marks_are_scaled_to_a_video_of_their_shape_and_refused_by_any_other(video, tmp_path):
    with pytest.raises(CommandError, match="made at 640×640, and 'clip' is 320×240"):
        imported(coco(tmp_path / "a.json", [0], [0], size=(640, 640)))
    imported(coco(tmp_path / "a.json", [0], [0], size=(640, 480)))
    assert boxes() == [(0, [5, 5, 10.25, 10])]
    assert work().tracks[0].contours[0].tolist() == [[5, 5], [15.25, 5], [15.25, 15]]


def test_marks_that_wait_for_footage_are_scaled_to_it_and_another_shape_is_refused(project, tmp_path):
    imported(coco(tmp_path / "a.json", [0], [0], size=(128, 96)))
    run("consolidate")
    with pytest.raises(CommandError):
        run("ingest", make_clip(tmp_path / "clip.mp4", [np.zeros((64, 64, 3), np.uint8)] * 2))
    assert "made at 128×96, which is another shape" in Video.objects.get().error
    exported(tmp_path / "out", "coco", "--source", "ana")
    assert len(json.loads((tmp_path / "out/annotations.json").read_text())["annotations"]) == 1
    run("ingest", grey_ramp(tmp_path / "clip.mp4"))
    run("consolidate")
    now = store.read_ground_truth(GroundTruth.objects.get())
    for annotation in (now, work(), current_annotation(Video.objects.get())):
        assert annotation.tracks[0].boxes.tolist() == [[5, 5, 10.25, 10]]
        assert annotation.tracks[0].contours[0].tolist() == [[5, 5], [15.25, 5], [15.25, 15]]


@pytest.mark.parametrize("name", ["coco", "yolo", "voc", "cvat-images"])
def test_an_export_goes_back_on_its_pictures_or_brings_them_to_another_project(project, tmp_path, name):
    imported(folder(tmp_path / "dive", PARTS))
    exported(tmp_path / "out", name, "--source", "ana", "--images")
    imported(tmp_path / "out", user="ben")
    assert (pictures(), boxes(user="ben")) == (AS_ADDED, boxes())
    run("import_annotations", tmp_path / "out", "--user", "cy", project="Other")
    assert [each[1:] for each in pictures()[3:]] == [each[1:] for each in AS_ADDED]
    assert (boxes(user="cy"), work(user="cy").coverage) == (boxes(), work().coverage)


def test_a_run_on_photographs_is_scored_by_their_names(tmp_path):
    truth = folder(
        tmp_path / "truth", {"x.json": listing("wreck.jpg", "dive_7.jpg", "arch.jpg", box=[16, 12, 32, 24])}
    )
    labels = {f"labels/{name}.txt": "0 0.5 0.5 0.5 0.5 0.9" for name in ("wreck", "dive_7")}
    given = folder(tmp_path / "run", {"data.yaml": "names: [goby]", **labels})
    pairs = pair_files(truth, given, Notes(), no_progress)
    found = {pair.name: [track.boxes.tolist() for track in pair.run.tracks] for pair in pairs}
    assert found == {"wreck": [[[16, 12, 32, 24]]], "dive_7": [[[16, 12, 32, 24]]], "arch": []}


def test_roboflows_samples_are_one_clips_stills_in_order(project, samples):
    make_video(project, "reef")
    imported(samples / "reports/roboflow-coco")
    assert [(frame, box[0]) for frame, box in boxes()] == [(0, 96), (1, 160), (2, 224)]
    assert GroundTruth.objects.get().video.name == "reef_mp4"
    with pytest.raises(CommandError, match="Roboflow numbers its samples"):
        imported(samples / "reports/roboflow-coco", "--video", "reef")


def test_roboflows_yolo_with_pictures_is_a_sequence_across_its_splits(project, tmp_path):
    files = {"data.yaml": "names: [goby]"}
    for n, side in enumerate(["train", "valid", "train"]):
        stem = f"reef_mp4-{9 + n}{HASH}{3 - n}"
        files |= {
            f"{side}/images/{stem}.jpg": photo(n),
            f"{side}/labels/{stem}.txt": f"0 0.{n + 2} 0.5 0.25 0.25",
        }
    imported(folder(tmp_path, files))
    assert (Video.objects.get().kind, [split for *_, split in pictures()]) == (
        "sequence",
        ["train", "val", "train"],
    )
    assert [(frame, box[0]) for frame, box in boxes()] == [(0, 4.8), (1, 11.2), (2, 17.6)]


@pytest.mark.parametrize(
    ("names", "options", "frames"),
    [
        (["clip_0.jpg", "clip_5.jpg"], [], [0, 5]),
        (["clip_5.jpg", "clip_100.jpg"], [], [4, 99]),
        (["clip_5.jpg"], ["--first-number", "1"], [4]),
        (["clip/frame_000005.png"], ["--first-number", "0"], [5]),
        (["clip_5.jpg", "other_0.jpg"], [], [5]),
        ([f"clip_000000{HASH}f.jpg"], [], [0]),
        (["clip_5.jpg"], [], "nothing shows whether 'clip_5.jpg' is frame 5 of 'clip' or the one before"),
        (["clip_0.jpg"], ["--first-number", "1"], "not numbered from 1"),
        ([f"clip_0{HASH}{n}.jpg" for n in "ab"], [], "do not each have a frame number"),
    ],
)
def test_numbers_settle_the_first_frame_or_it_is_asked(project, video, tmp_path, names, options, frames):
    make_video(project, "other")
    folder(tmp_path, {"x.json": listing(*names, size=(320, 240))})
    if isinstance(frames, str):
        with pytest.raises(CommandError, match=frames):
            imported(tmp_path, *options)
    else:
        imported(tmp_path, *options)
        assert [frame for frame, _ in boxes(video)] == frames


def test_a_video_without_footage_is_no_evidence_of_how_others_are_numbered(project, video, tmp_path):
    imported(lifeclef(tmp_path / "waiting.xml", (9, 1, "goby")), "--add-videos", user="ben")
    folder(tmp_path / "cut", {"x.json": listing("clip_5.jpg", "waiting_5.jpg", size=(320, 240))})
    with pytest.raises(CommandError, match="nothing shows"):
        imported(tmp_path / "cut")


def test_a_trackers_labels_start_at_1(project, samples):
    make_video(project, "reef")
    imported(samples / "reports/yolo-tracked", "--no-proposals")
    assert boxes() == [(0, [64, 60, 32, 24]), (0, [128, 108, 64, 24])]


@pytest.mark.parametrize("first", [0, 1, None], ids=["from 0", "from 1", "another scene"])
def test_the_pictures_themselves_settle_the_first_frame(project, tmp_path, first):
    frames = [np.array(Image.open(BytesIO(photo(0)))) for _ in range(12)]
    for n, pixels in enumerate(frames):
        pixels[20:26, 4 * n : 4 * n + 8] = 255
    video = ingest_file(project, make_clip(tmp_path / "reef.mp4", frames))
    cut = {f"reef_{n + (first or 0)}.jpg": photo(n) if first is None else jpeg(frames[n]) for n in (3, 7)}
    report = imported(folder(tmp_path / "cut", {"x.json": listing(*cut), **cut}))
    if first is None:
        assert "kept apart from the video reef" in report and len(pictures()) == 2
    else:
        assert (boxes(video), pictures()) == ([(3, BOX), (7, BOX)], [])


def test_a_warning_names_its_zip(project, tmp_path):
    for name in ("north", "south"):
        make_video(project, name, frame_count=3)
        zipped(tmp_path / f"{name}.zip", {"gt/gt.txt": "1,1,5,5,9,9,1,1,1\n8,1,5,5,9,9,1,1,1"})
    assert "Warning: south.zip/gt/gt.txt: Objects past the end" in imported(tmp_path)


def test_a_preview_counts_the_videos_that_the_import_adds(project, samples):
    preview = imported(samples / "formats/eventmeasure", "--preview")
    assert "on 119 videos" in preview and "added without footage (119 videos)" in preview


def test_one_table_may_spell_its_video_in_two_ways(project, samples):
    make_video(project, "reef")
    assert "on 1 video" in imported(samples / "reports/tables/video_case.csv")


def test_frames_past_any_videos_end_are_refused(project, tmp_path):
    with pytest.raises(CommandError, match="go past 10,000,000"):
        imported(lifeclef(tmp_path / "clip.xml", (0, 1, "goby")), "--frames", "0-99999999")


def test_a_real_data_set_comes_whole(project, samples):
    assert "909 objects in 909 tracks on 1 image set" in imported(samples / "stills/aquarium")
    assert {(name, split) for name, _, split in pictures()} == {("aquarium", "val")}
    assert len(pictures()) == len(work().coverage) == 127
