import pytest
from playwright.sync_api import expect

from tests.browser.editing import open_clip


@pytest.fixture
def opened(page_for, annotator, project, tmp_path):
    editor, ground_truth = open_clip(page_for(annotator), annotator, project, tmp_path, 10)
    editor.page.on("dialog", lambda question: question.accept())  # "Leave this page?"
    return editor, ground_truth


def name_it(editor, label):
    expect(editor.page.get_by_label("Label", exact=True)).to_be_focused()
    editor.page.keyboard.type(label)
    editor.press("Enter")


def test_an_event_is_marked_changed_deleted_and_undone_and_outlives_a_split(opened):
    editor, ground_truth = opened
    rows = editor.page.locator(".editor-event")
    editor.draw_box(10, 50, 30, 20)
    editor.follow(9, box=(80, 50, 30, 20))
    editor.go_to(2)
    editor.press("Shift+B")
    editor.go_to(7)
    editor.press("Shift+B")
    name_it(editor, "Feeding")
    expect(rows).to_contain_text(["Feeding2\N{EN DASH}7 · Fish 1"])
    editor.go_to(5)
    editor.press("Alt+m")
    expect(rows).to_contain_text(["Fish 1, 2"])
    editor.button("Change Feeding").click()
    editor.enter("Ends on", 4)
    editor.button("Save event").click()
    editor.button("Delete Feeding").click()
    expect(rows).to_have_count(0)
    editor.press("Control+z")
    expect(rows).to_have_count(1)
    editor.wait_until_saved()
    saved = ground_truth.events.get()
    assert (saved.start, saved.stop, [each["frames"] for each in saved.fish]) == (2, 5, [[2, 3, 4]])


def test_an_event_with_no_fish_outlives_a_dropped_network_and_a_reload(opened):
    editor, ground_truth = opened
    editor.page.route("**/edits/", lambda route: route.abort())
    editor.page.get_by_role("button", name="Frames looked at").click()
    editor.enter("First frame", 3)
    editor.press("Shift+B")
    name_it(editor, "Haze")
    editor.wait_for_status("offline")
    editor.page.goto("about:blank")
    editor.page.unroute_all(behavior="ignoreErrors")
    editor.open(ground_truth)
    editor.page.get_by_role("button", name="Events").click()
    expect(editor.page.locator(".editor-event")).to_contain_text(["Haze3\N{EN DASH}9 · No fish"])
