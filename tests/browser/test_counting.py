"""Counting by dots, and tools that stay in hand."""

import pytest

from annotator.best.services import consolidate_video
from annotator.core.stills import FootageKind
from annotator.groundtruth.services import start_ground_truth
from annotator.surveys.selectors import best_samples
from tests.browser.editing import boxes_of, open_clip, saved_tracks
from tests.browser.editor import EditorPage
from tests.browser.engines import expect
from tests.factories import make_stills

pytestmark = pytest.mark.browser

SERGEANT, TANG = "Abudefduf vaigiensis", "Acanthurus nigrofuscus"  # on keys 1 and 2


@pytest.fixture
def opened(page_for, annotator, project, tmp_path):
    return open_clip(page_for(annotator), annotator, project, tmp_path)


def saved_marks(editor, ground_truth):
    return [(track.taxon, boxes_of(track)) for track in saved_tracks(editor, ground_truth)]


def test_a_count_is_made_corrected_and_submitted(opened, project):
    editor, ground_truth = opened
    editor.press("Shift+A", "1")
    editor.click((10, 10), (30, 10), (50, 10))
    editor.page.mouse.dblclick(*editor.on_screen((70, 10))[0])
    expect(editor.hint).to_contain_text(f"{SERGEANT}: 4 here")
    editor.press("2")  # is for the next dots, and renames none
    editor.click((90, 50))
    editor.drag((30, 10), (30, 30), (30, 40))
    editor.page.mouse.click(*editor.on_screen((50, 10))[0], button="right")
    editor.button("Counting peaks").click()

    editor.go_to(10)  # lets go of the dot that was dragged, so that this key cannot rename it
    editor.press("2")
    editor.click((10, 10), (30, 10))
    editor.wait_until_saved()
    editor.open(ground_truth, 10).click((10, 10))  # with the dot tool still in hand
    expect(editor.button("Counting peaks")).to_have_attribute("aria-pressed", "true")
    editor.press("1")
    expect(editor.hint).to_contain_text("renames the 1 other dot")
    editor.press("Enter")
    assert saved_marks(editor, ground_truth) == [
        (SERGEANT, {0: [10, 10, 0, 0]}),
        (SERGEANT, {0: [30, 40, 0, 0]}),
        (SERGEANT, {0: [70, 10, 0, 0]}),
        (TANG, {0: [90, 50, 0, 0]}),
        (SERGEANT, {10: [10, 10, 0, 0]}),
        (SERGEANT, {10: [30, 10, 0, 0]}),
    ]
    editor.submit(whole_video=True)
    consolidate_video(ground_truth.video)
    assert (ground_truth.marking, best_samples(project)[0].maxns) == ("peaks", {SERGEANT: 3, TANG: 1})


def test_a_click_during_play_stops_on_the_frame_that_got_the_dot(opened):
    editor, ground_truth = opened
    editor.press("Shift+A", ",", ",", "Space")
    expect(editor.stage).not_to_have_attribute("data-frame", "0")
    editor.click((40, 40))
    editor.button("Marking every fish").click()
    assert saved_marks(editor, ground_truth) == [(None, {editor.frame: [40, 40, 0, 0]})]
    assert ground_truth.marking == "frames"


def test_the_box_tool_stays_in_hand_and_keys_name_the_box_just_drawn(opened):
    editor, ground_truth = opened
    editor.press("b")
    for key, x in [("1", 10), ("2", 20), ("Backspace", 90)]:
        editor.drag((x, 10), (x + 30, 30))
        editor.press(key)
    assert saved_marks(editor, ground_truth) == [
        (SERGEANT, {0: [10, 10, 30, 20]}),
        (TANG, {0: [20, 10, 30, 20]}),
    ]


def test_dots_label_the_pictures_of_a_set(page_for, annotator, project):
    ground_truth = start_ground_truth(annotator, make_stills(project, "photographs", kind=FootageKind.SET))
    editor = EditorPage(page_for(annotator)).open(ground_truth)
    editor.dot((10, 10), (30, 20))
    editor.go_to(2)
    editor.click((10, 10))
    expect(editor.button("Counting peaks")).to_have_count(0)
    assert [int(track.frames[0]) for track in saved_tracks(editor, ground_truth)] == [0, 0, 2]
    assert editor.page.locator(".strip-picture[data-done=true]").count() == 2
