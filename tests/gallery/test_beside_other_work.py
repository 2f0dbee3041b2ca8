"""Answers in the gallery, beside the same person's tasks, drafts and guided frames."""

import json

import pytest
from django.core.management import call_command

from annotator.best.selectors import current_annotation
from annotator.core.annotation import Coverage
from annotator.groundtruth.answers import record_answer
from annotator.groundtruth.edits import apply_edits
from annotator.groundtruth.services import start_ground_truth
from annotator.surveys.selectors import best_samples
from annotator.work.services import skip_task
from tests.exchange.files import exported
from tests.gallery.person import Person, propose
from tests.gallery.test_confirming import fish, starts
from tests.surveys.test_guided import Counter
from tests.work.doing import do, make_plan, take


@pytest.fixture
def ann(annotator, project):
    return Person(annotator, project)


def edit_in_the_editor(ground_truth, **changes):
    apply_edits(ground_truth, "tab", [{"sequence": 1, "base_revision": ground_truth.revision, **changes}])


def test_a_task_starts_with_the_fish_that_its_holder_confirmed(ann, project, video, run_jobs):
    propose(video, fish(30, 70, y=100))
    ann.confirm(ann.deal())
    make_plan(video)
    do(take(ann.user, project).ground_truth, 200)
    run_jobs()
    best = current_annotation(video)
    assert [len(best.clip(Coverage.span(frame, frame + 1)).tracks) for frame in (10, 40, 60)] == [1, 2, 1]


def test_a_task_under_way_keeps_its_video_out_and_the_gallery_says_so(ann, project, video):
    propose(video, fish(0, 20))
    make_plan(video)
    task = take(ann.user, project)
    accepted = {"key": "a", "lineage": video.ground_truths.get(author=None).tracks.get().lineage}
    edit_in_the_editor(task.ground_truth, tracks=[accepted | {"put": [{"frame": 0, "box": [0, 0, 9, 9]}]}])
    assert (ann.deal()["page"], ann.deal()["in_tasks"]) == (None, 1)
    skip_task(task)
    assert starts(ann.deal()) == [0]


def test_frames_that_were_only_played_are_not_watched_once_a_track_is_confirmed(ann, project, video):
    propose(video, fish(0, 20))
    edit_in_the_editor(start_ground_truth(ann.user, video), cover=[[0, 100]])
    ann.confirm(ann.deal())
    assert "100%" not in ann.client.get(f"/projects/{project.pk}/videos/").text
    assert ann.deal(missed=True)["stretches"]
    make_plan(video)
    assert take(ann.user, project)


def test_an_empty_gallery_names_the_draft_that_has_its_fish(ann, video):
    propose(video, proposed := fish(0, 20))
    put = [{"frame": frame, "box": proposed.boxes[frame].tolist()} for frame in (0, 19)]
    edit_in_the_editor(draft := start_ground_truth(ann.user, video), tracks=[{"key": "a", "put": put}])
    assert (ann.deal()["page"], ann.deal()["drafts"]) == (None, [draft.pk])


def test_a_searched_stretch_is_not_left_empty_when_its_fish_is_taken_back(ann, video):
    propose(video, fish(0, 20))
    ann.confirm(page := ann.deal())
    ann.confirm(ann.deal(missed=True))
    assert ann.counted(video).coverage.contains(10)
    ann.take_back(page)
    assert not ann.counted(video).coverage.contains(10) and ann.deal(missed=True)["stretches"]


@pytest.mark.parametrize("counted_first", [False, True])
def test_a_counted_frame_keeps_its_fish_when_a_page_is_taken_back(ann, video, counted_first):
    propose(video, fish(0, 20))
    page, tab = ann.deal(), Counter(ann.user, video)
    steps = [lambda: ann.confirm(page), lambda: tab.count(tab.at(video, 10))]
    for step in reversed(steps) if counted_first else steps:
        step()
    ann.take_back(page)
    assert ann.spans(video) == [[[10, 11]] if counted_first else [[0, 20]]]


def test_exports_do_not_pass_a_confirmed_fishs_frames_off_as_marked_in_full(
    ann, project, video, run_jobs, tmp_path
):
    propose(video, fish(0, 20))
    ann.confirm(ann.deal())
    record_answer(ann.work(video), {"cover": [[15, 25]]}, "gallery")
    run_jobs()
    for name in ("coco", "yolo", "dive"):
        exported(tmp_path / name, name)
    coco = json.loads((tmp_path / "coco/annotations.json").read_text())
    assert len(coco["annotations"]) == 20
    assert [image.get("partly_marked", False) for image in coco["images"]] == [True] * 15 + [False] * 10
    assert len(list((tmp_path / "yolo/labels").rglob("*.txt"))) == 10
    assert "15-24" in next((tmp_path / "dive").rglob("*.json")).read_text()

    call_command("import_annotations", project.name, str(tmp_path / "coco"), "--user", "bea")
    assert video.ground_truths.get(author__username="bea").coverage == [[15, 25]]


def test_first_arrival_is_known_only_once_its_frame_is_searched(ann, project, video, run_jobs):
    propose(video, fish(50, 70))
    arrivals = []
    for missed in (False, True):
        ann.confirm(ann.deal(missed=missed))
        run_jobs()
        arrivals.append(best_samples(project)[0].first_arrival(None))
    assert arrivals == [None, video.clock.seconds(50)]
