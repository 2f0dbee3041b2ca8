import json

import pytest
from django.core.management import CommandError
from PIL import Image
from pycocotools.coco import COCO

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object
from tests.exchange.files import coco, exported, imported, lifeclef, run, xml_boxes
from tests.exchange.footage import grey_ramp
from tests.factories import ingest_file, make_video

TANG = "Zebrasoma scopas"


def test_best_with_nobodys_work_says_what_to_do_and_with_new_work_is_merged_first(video, tmp_path):
    with pytest.raises(CommandError, match=r"Reef has no best ground truth yet"):
        exported(tmp_path / "out", "coco")
    assert not (tmp_path / "out").exists()
    imported(lifeclef(tmp_path / "clip.xml", (0, 1, TANG)))
    assert "Exported 1 object" in exported(tmp_path / "out", "coco")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--source", "nobody"], "Nobody called 'nobody'"),
        (["--source", "detector"], "not been run"),
        (["--video", "x"], "no video"),
    ],
)
def test_what_is_not_there_is_named(video, tmp_path, arguments, message):
    with pytest.raises(CommandError, match=message):
        exported(tmp_path, "coco", *arguments)


def test_best_objects_carry_their_support_and_a_second_import_is_no_second_vote(project, video, tmp_path):
    make_video(project, "untouched")
    path = coco(tmp_path / "a.json", range(5), [1, 2])
    for user in ("ana", "ben", "ana"):
        imported(path, user=user)
    imported(coco(tmp_path / "a.json", range(6), [1, 2]), user="ben")
    run("consolidate")
    report = exported(tmp_path / "out", "coco")
    data = COCO(tmp_path / "out/annotations.json")
    assert [image["frame_index"] for image in data.imgs.values()] == list(range(6))
    assert [
        (a["attributes"]["support"], a["track_id"], len(a["segmentation"])) for a in data.anns.values()
    ] == [(2, 1, 1)] * 2
    assert "Videos with no best ground truth were left out (1 video)" in report
    imported(path, user="cy")
    exported(tmp_path / "again", "coco")
    assert {a["attributes"]["support"] for a in COCO(tmp_path / "again/annotations.json").anns.values()} == {
        3
    }


def test_the_detector_source_is_its_latest_run(video, tmp_path):
    for x in (1, 2):
        run_of_detector = Annotation((Track.of([0], [[x, 0, 5, 5]], certainty=0.9),), Coverage.whole(100))
        store.publish_ground_truths(
            [store.write_ground_truth(video, run_of_detector, author=None, kind=GroundTruthKind.DETECTED)]
        )
    exported(tmp_path, "lifeclef", "--source", "detector")
    assert xml_boxes(tmp_path / "clip.xml") == [(0, "2", "0", "5", "5", "NULL")]


def test_the_export_has_every_frame_between_keyframes_up_to_the_last(video, annotator, tmp_path):
    spans = {0: range(0, 5), 50: range(3, 8), 100: range(95, 100)}
    tracks = tuple(Track.of(frames, [[x + n, 0, 8, 8] for n in range(5)]) for x, frames in spans.items())
    store.publish_ground_truths(
        [store.write_ground_truth(video, Annotation(tracks), author=annotator, kind=GroundTruthKind.DRAWN)]
    )
    Object.objects.filter(x__in=[x + n for x in spans for n in (1, 2, 3)]).delete()
    assert "Drafts were exported" in exported(tmp_path, "lifeclef", "--source", "annotator")
    expected = sorted((frame, str(x + n)) for x, frames in spans.items() for n, frame in enumerate(frames))
    assert [box[:2] for box in xml_boxes(tmp_path / "clip.xml")] == expected


@pytest.mark.parametrize("name", ["coco", "lifeclef"])
def test_export_import_export_gives_the_same_files(project, tmp_path, name):
    make_video(project, "récif 测试 #1.2")
    fish = [(0, -3.25, "=1+1"), (1, -3, "=1+1"), (3, 0, "=1+1"), (1, 100, "<b>x</b>"), (99, 1, "NULL")]
    imported(lifeclef(tmp_path / "récif 测试 #1.2.xml", *fish), "--frames", "0-5")
    exported(tmp_path / "one", name, "--source", "ana")
    imported(tmp_path / "one", user="ben")
    exported(tmp_path / "two", name, "--source", "ben")
    [first], [second] = (list((tmp_path / folder).iterdir()) for folder in ("one", "two"))
    assert (first.name, first.read_text()) == (second.name, second.read_text())
    assert {track.taxon for track in store.read_ground_truth(GroundTruth.objects.last()).tracks} == {
        "=1+1",
        "<b>x</b>",
        None,
    }


def test_videos_with_one_name_do_not_overwrite_each_other(project, video, tmp_path):
    make_video(project, deployment=project.deployments.create(name="North"))
    for x, name in enumerate(["Test site/clip", "North/clip"]):
        imported(lifeclef(tmp_path / "a.xml", (0, x, TANG)), "--video", name)
    exported(tmp_path, "lifeclef", "--source", "ana")
    assert [xml_boxes(tmp_path / site / "clip.xml")[0][1] for site in ("Test site", "North")] == ["0", "1"]


def test_extracted_frames_are_the_ones_that_the_coco_file_names(project, tmp_path):
    ingest_file(project, grey_ramp(tmp_path / "clip.mp4"))
    imported(coco(tmp_path / "a.json", [0, 7, 19], [7], size=(64, 48)))
    out = tmp_path / "out"
    assert "3 frames" in exported(out, "coco", "--source", "ana", "--images")
    images = json.loads((out / "annotations.json").read_text())["images"]
    assert sorted(out.rglob("*.jpg")) == [out / image["file_name"] for image in images]
    for image in images:
        with Image.open(out / image["file_name"]) as picture:
            assert picture.size == (image["width"], image["height"])
            assert round(picture.getpixel((9, 9))[0] / 12) == image["frame_index"]
