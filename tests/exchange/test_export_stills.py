import csv
import json
import shutil

import pytest
from django.core.management import CommandError

from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.core.annotation import Coverage
from annotator.core.stills import FootageKind
from annotator.exchange import exporter
from annotator.groundtruth import store
from annotator.projects.services import get_or_create_project
from annotator.videos.files import open_picture
from annotator.videos.models import Picture, Video
from annotator.videos.stills import add_stills
from tests.exchange.files import coco, exported, imported, run
from tests.exchange.footage import grey_ramp
from tests.factories import ingest_file, make_stills, make_video, new_picture

FORMATS = ["coco", "yolo", "voc", "cvat-images", "cvat", "mot", "viame", "dive", "lifeclef", "csv"]


def table(path, video, frames):
    path.write_text(
        "video,frame,x,y,w,h,species\n" + "".join(f"{video},{n},10,10,20,20,goby\n" for n in frames)
    )
    return path


def work_of(video, user):
    work = store.read_ground_truth(video.ground_truths.get(author__username=user))
    boxes = [
        (frame, *box) for each in work.tracks for frame, box in zip(each.frames, each.boxes, strict=True)
    ]
    return work.coverage, sorted(boxes)


def original_bytes(picture):
    with open_picture(picture) as stream:
        return stream.read()


def names_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


@pytest.fixture
def photos(project, tmp_path):
    """Fish on pictures 0 and 2, none on 1, and nobody has looked at 3."""
    video = make_stills(project, "photos", splits=["train", "val", "test", "train"])
    imported(table(tmp_path / "a.csv", "photos", [0, 2]), "--frames", "0-2", "--marking", "every")
    return video


@pytest.mark.parametrize("name", FORMATS)
def test_stills_keep_their_names_and_bytes_and_the_work_comes_back(photos, tmp_path, name):
    out = tmp_path / "out"
    assert "The split: 1 training, 1 validation, 1 test." in exported(out, name, "--images")
    pictures = list(photos.pictures.all())[: 3 if name in FORMATS[:4] else 4]
    assert {path.name: path.read_bytes() for path in out.rglob("*.png")} == {
        f"{each.frame + 1:06d}.png" if name == "mot" else each.name: original_bytes(each) for each in pictures
    }
    if name not in FORMATS[:4]:
        rows = csv.DictReader((out / "frames.csv").read_text().splitlines())
        assert [(row["picture"], row["split"]) for row in rows] == [(p.name, p.split) for p in pictures]
    imported(out, user="ben")
    assert work_of(photos, "ben") == work_of(photos, "ana")


@pytest.mark.parametrize("name", FORMATS[4:])
def test_frames_that_nobody_looked_at_do_not_come_back_as_empty(video, tmp_path, name):
    imported(table(tmp_path / "a.csv", video.name, [3, 4]), "--frames", "2-9,20-29", "--marking", "every")
    exported(tmp_path / "out", name)
    imported(tmp_path / "out", user="ben")
    assert work_of(video, "ben")[0] == Coverage.of([(2, 10), (20, 30)])


def test_one_part_or_no_split_can_be_chosen(photos, tmp_path):
    def listed(split):
        exported(tmp_path / split, "coco", "--split", split)
        images = json.loads((tmp_path / split / "annotations.json").read_text())["images"]
        return [(each["file_name"][-8:], each.get("split")) for each in images]

    assert listed("test") == [("0002.png", "test")]
    assert listed("none") == [(f"000{n}.png", None) for n in range(3)]
    with pytest.raises(CommandError, match="results are not split"):
        exported(tmp_path / "out", "maxn", "--split", "new")


def test_a_second_split_into_one_folder_leaves_no_picture_on_two_sides(project, tmp_path, monkeypatch):
    monkeypatch.setattr(exporter, "MAX_HELD_OBJECTS", 0)  # so that the work is read twice
    ingest_file(project, grey_ramp(tmp_path / "reef.mp4"))
    imported(table(tmp_path / "a.csv", "reef", range(10)), "--frames", "0-9")
    assert "7 training, 2 validation, 1 set aside" in exported(tmp_path / "out", "yolo", "--images")
    exported(tmp_path / "out", "yolo", "--split", "50/50")
    sides = ["train"] * 4 + ["gap"] + ["val"] * 5
    for kind, suffix in (("images", "jpg"), ("labels", "txt")):
        expected = sorted(f"{side}/reef_{n:06d}.{suffix}" for n, side in enumerate(sides))
        assert names_in(tmp_path / "out" / kind) == expected


def test_pictures_that_share_a_name_never_share_labels(project, tmp_path):
    content = original_bytes(make_stills(project, "unlabelled").pictures.first())
    sets = {"north": {"a/1.png": "train", "b/1.png": "train", "c/1.png": "val"}, "south": {"1.png": "test"}}
    for name, splits in sets.items():
        pictures = [new_picture(path, content + path.encode(), split) for path, split in splits.items()]
        add_stills(project, name, pictures, kind=FootageKind.SET)
        imported(table(tmp_path / f"{name}.csv", name, range(len(splits))))
    for _ in range(2):
        assert "share a name got a longer one (2 pictures)" in exported(tmp_path / "out", "yolo")
        expected = ["test/south_1.txt", "train/1.txt", "train/b_1.txt", "val/1.txt"]
        assert names_in(tmp_path / "out" / "labels") == expected


def test_an_export_never_writes_among_a_projects_own_pictures(photos, tmp_path):
    photos.pictures.filter(frame=0).update(source_path=str(tmp_path / "images/train/photos_0000.png"))
    with pytest.raises(CommandError, match="own pictures lie in this folder"):
        exported(tmp_path, "yolo", "--images")


@pytest.mark.parametrize("name", FORMATS)
def test_one_box_far_into_a_video_with_no_footage_gives_a_small_export(db, tmp_path, name):
    imported(
        coco(tmp_path / "a.json", [9_999_999], [9_999_999]), "--frames", "0-9999999", "--marking", "every"
    )
    assert "Exported 1 object" in exported(tmp_path / "out", name)
    assert sum(path.stat().st_size for path in (tmp_path / "out").rglob("*.*")) < 5000


def test_a_release_keeps_the_pictures_and_the_split_of_its_day(project, admin, photos, run_jobs, tmp_path):
    release = freeze_release(
        project, [consolidate_video(photos)], admin, title="2026", creators=["Reef group"]
    )
    run_jobs()
    photos.pictures.update(split="train")
    add_stills(project, "photos", [new_picture("later.png", original_bytes(photos.pictures.first()) + b" ")])
    report = exported(tmp_path / "out", "viame", "--release", release.title, "--images")
    assert "4 pictures. The split: 1 training, 1 validation, 1 test." in report


def viame(path, *rows):
    path.write_text("".join(f"{n},{name},{n},10,10,30,30,1,-1,goby,1\n" for n, name in rows))
    return path


@pytest.mark.parametrize("stem", ["photos", "unheard-of"])
def test_among_stills_a_pictures_name_counts_and_not_its_number(photos, tmp_path, stem):
    imported(viame(tmp_path / f"{stem}.csv", (0, "photos_0003.png"), (1, "photos_0001.png")), user="ben")
    assert [frame for frame, *_ in work_of(photos, "ben")[1]] == [1, 3]


@pytest.mark.parametrize("name", FORMATS[4:])
def test_numbered_marks_go_on_their_own_pictures_when_the_set_has_others(project, photos, tmp_path, name):
    exported(tmp_path / "out", name)
    pictures = [new_picture(each.name, original_bytes(each)) for each in photos.pictures.all()]
    first = new_picture("a.png", original_bytes(photos.pictures.first()) + b" ")
    again = add_stills(get_or_create_project("Other"), "photos", [first, *pictures], kind=FootageKind.SET)
    run("import_annotations", tmp_path / "out", "--user", "cy", project="Other")
    assert work_of(again, "cy") == (Coverage.of([(1, 4)]), [(1, 10, 10, 20, 20), (3, 10, 10, 20, 20)])
    assert [each.split for each in again.pictures.all()] == ["", "train", "val", "test", "train"]


def test_a_tables_split_column_is_read(project, tmp_path):
    picture = make_stills(project, "photos").pictures.first()
    (tmp_path / "new.png").write_bytes(original_bytes(picture) + b" ")
    (tmp_path / "a.csv").write_text("frame,x,y,picture,split\n0,5,5,new.png,Validation")
    imported(tmp_path / "a.csv")
    assert Picture.objects.get(name="new.png").split == "val"


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize("name", FORMATS[4:])
def test_an_export_with_its_pictures_goes_into_another_project(photos, tmp_path, name, as_zip):
    exported(out := tmp_path / "out", name, "--images")
    given = shutil.make_archive(out, "zip", out) if as_zip else out
    run("import_annotations", given, "--user", "cy", project="Other")
    copy = Video.objects.get(project__name="Other", name="photos", kind="set")
    assert list(copy.pictures.values_list("name", "split")) == list(
        photos.pictures.values_list("name", "split")
    )
    assert list(map(original_bytes, copy.pictures.all())) == list(map(original_bytes, photos.pictures.all()))
    assert work_of(copy, "cy") == work_of(photos, "ana")


def test_a_mot_sequence_that_was_sampled_from_the_video_is_spread_over_it(project, tmp_path):
    ingest_file(project, grey_ramp(tmp_path / "reef.mp4"))
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\rname=reef\rframeRate=5\rseqLength=4\r")
    (tmp_path / "gt.txt").write_text("2,1,11,11,9,9\n4,1,11,11,9,9\n")
    imported(tmp_path / "gt.txt")
    looked, boxes = work_of(Video.objects.get(project=project), "ana")
    assert (looked.frames().tolist(), [frame for frame, *_ in boxes]) == ([0, 5, 10, 15], [5, 15])


@pytest.mark.parametrize("header", ["#meta fps=5", ""])
def test_viame_at_five_frames_a_second_lands_on_a_video_of_thirty(project, tmp_path, header):
    video = make_video(project, "reef", frame_count=120, frame_rate=30)
    rows = (f"\n1,00:00:0{n}.000000,{5 * n},10,10,50,30,1,-1,goby,1" for n in (1, 2, 3))
    (tmp_path / "reef.csv").write_text(header + "".join(rows))
    imported(tmp_path / "reef.csv")
    assert [frame for frame, *_ in work_of(video, "ana")[1]] == [30, 60, 90]
