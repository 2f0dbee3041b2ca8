import json
import math
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.exchange.files import coco, lifeclef, mot_sequence

TANG = "Zebrasoma scopas"


def printed(truth, run, *more):
    out = StringIO()
    call_command("evaluate", "--truth", str(truth), "--run", str(run), *more, stdout=out, stderr=StringIO())
    return out.getvalue()


def evaluate(truth, run, *more):
    return json.loads(printed(truth, run, "--json", *more))


def test_tud_campus_scores_as_published(samples):
    folder = samples / "formats/mot/TUD-Campus"
    report = evaluate(folder / "gt.txt", folder / "test.txt")
    assert [round(report[key], 4) for key in ("mota", "idf1", "hota")] == [0.5265, 0.5577, 0.3914]
    assert report["true"] == 359


def test_a_video_missing_from_the_run_is_all_missed(tmp_path):
    for name in ("truth/A#1.xml", "truth/b.xml", "run/a#1.xml", "run/other.xml"):
        lifeclef(tmp_path / name, (0, 10, TANG))
    report = evaluate(tmp_path / "truth", tmp_path / "run")
    assert (report["precision"], report["recall"], report["ncs"]) == (1, 0.5, 0.5)
    assert report["cs"] == pytest.approx((1 + math.exp(-1)) / 2)
    assert "Videos that the run lacks count as all missed (1 video, b)." in report["notes"]
    assert "Videos that the truth lacks were left out (1 video, other)." in report["notes"]
    assert "Species aside" in printed(tmp_path / "truth", tmp_path / "run")


def test_an_empty_folder_is_a_run_that_found_nothing(tmp_path):
    (tmp_path / "run").mkdir()
    assert evaluate(lifeclef(tmp_path / "a.xml", (0, 10, TANG)), tmp_path / "run")["recall"] == 0


def test_boxes_after_the_truths_last_fish_are_false(tmp_path):
    truth = lifeclef(tmp_path / "a.xml", (0, 10, "Chaetodon Lununatus"))
    run = lifeclef(tmp_path / "b.xml", (0, 10, "chaetodon lunulatus"), (900, 10, "NULL"))
    report = evaluate(truth, run)
    assert (report["precision"], report["ncs"], list(report["species"])) == (0.5, 1, ["Chaetodon lunulatus"])


def test_only_the_images_that_a_coco_truth_lists_count(tmp_path):
    report = evaluate(coco(tmp_path / "t.json", [0, 1], [0]), coco(tmp_path / "r.json", range(9), range(9)))
    assert (report["given"], report["found"], report["contour_overlap"]) == (2, 1, 1)


def test_a_mot_sequence_is_matched_by_its_name(tmp_path):
    for name in ("one", "two"):
        mot_sequence(tmp_path / "truth" / name, name)
    (tmp_path / "run").mkdir()
    (tmp_path / "run/two.txt").write_text("1,5,11,21,30,40,0.9,-1,-1,-1\n")
    videos = evaluate(tmp_path / "truth", tmp_path / "run")["videos"]
    assert {name: video["found"] for name, video in videos.items()} == {"one": 0, "two": 1}


def test_videos_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for side, site in (("truth", "north"), ("truth", "south"), ("run", "south")):
        (tmp_path / side).mkdir(exist_ok=True)
        lifeclef(tmp_path / side / site / "a.xml", (0, 10, TANG))
    videos = evaluate(tmp_path / "truth", tmp_path / "run")["videos"]
    assert {name: video["found"] for name, video in videos.items()} == {"north/a": 0, "south/a": 1}


def test_a_species_list(tmp_path):
    truth = lifeclef(tmp_path / "t.xml", (0, 10, TANG), (1, 10, "Scaridae"))
    run = lifeclef(tmp_path / "r.xml", (0, 10, TANG))
    assert evaluate(truth, run, "--species", TANG.lower())["ncs"] == 1
    with pytest.raises(CommandError, match="none of the species Nemo"):
        evaluate(truth, run, "--species", "Nemo")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "run: there is no such file"),
        ({"a.xml": "<video>\n<frame id='x'/></video>"}, "a.xml, line 2: "),
        ({"a.xml": "<video/>", "a.txt": "1,1,1,1,5,5\n"}, "also annotates the video 'a'"),
    ],
)
def test_bad_input_is_one_line(tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / "run").mkdir(exist_ok=True)
        (tmp_path / "run" / name).write_text(text)
    with pytest.raises(CommandError, match=message):
        evaluate(lifeclef(tmp_path / "a.xml"), tmp_path / "run")
