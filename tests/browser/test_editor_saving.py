"""No edit is lost or doubled, whatever happens to the network, the sign-in or the tab."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.browser.editing import boxes_of, open_clip, saved_tracks
from tests.browser.editor import EditorPage
from tests.factories import PASSWORD

EDITS = "**/edits/"
FIRST, SECOND = [10, 50, 30, 20], [80, 50, 30, 20]


@pytest.fixture
def opened(page_for, annotator, project, tmp_path):
    editor, ground_truth = open_clip(page_for(annotator), annotator, project, tmp_path, 10)
    editor.page.on("dialog", lambda question: question.accept())  # "Leave this page?"
    return editor, ground_truth


def saved_boxes(editor, ground_truth):
    return [boxes_of(track)[0] for track in saved_tracks(editor, ground_truth)]


def test_edits_made_offline_are_saved_when_the_network_returns(opened):
    editor, ground_truth = opened
    editor.page.context.set_offline(True)
    editor.draw_box(*FIRST)
    expect(editor.notices).to_contain_text("cannot be reached")
    editor.draw_box(*SECOND)
    editor.page.context.set_offline(False)
    editor.wait_for_status("saved")
    assert saved_boxes(editor, ground_truth) == [FIRST, SECOND]


@pytest.mark.parametrize("lost", ["request", "reply"])
def test_every_edit_is_there_once_after_a_loss_and_a_reload(opened, lost):
    editor, ground_truth = opened

    def lose(route):
        if lost == "reply":
            route.fetch()
        route.abort()

    editor.page.route(EDITS, lose)
    editor.draw_box(*FIRST)
    editor.draw_box(*SECOND)
    editor.wait_for_status("offline")
    editor.page.goto("about:blank")
    editor.page.unroute_all(behavior="ignoreErrors")
    editor.open(ground_truth)
    expect(editor.fish).to_have_count(2)
    assert saved_boxes(editor, ground_truth) == [FIRST, SECOND]


def test_a_reload_straight_after_an_edit_keeps_it_and_the_frame(opened):
    editor, ground_truth = opened
    editor.go_to(4)
    editor.page.wait_for_url("**?frame=4")
    editor.draw_box(*FIRST)
    editor.page.reload()
    assert editor.wait_until_ready().frame == 4
    assert [boxes_of(track) for track in saved_tracks(editor, ground_truth)] == [{4: FIRST}]


def test_an_expired_sign_in_holds_the_edits_until_the_next_one(opened, annotator):
    editor, ground_truth = opened
    Session.objects.all().delete()
    editor.draw_box(*FIRST)
    with editor.page.context.expect_page() as opening:
        editor.notices.get_by_role("link", name="Sign in").click()
    tab = opening.value
    tab.locator("[name=username]").fill(annotator.username)
    tab.locator("[name=password]").fill(PASSWORD)
    tab.get_by_role("button", name="Sign in").click()
    assert saved_boxes(editor, ground_truth) == [FIRST]


def test_an_edit_made_while_a_save_is_in_flight_is_saved_too(opened):
    editor, ground_truth = opened
    held = []
    editor.page.route(EDITS, lambda route: held.append(route), times=1)
    with editor.page.expect_request(EDITS):
        editor.draw_box(*FIRST)
    editor.drag((25, 60), (95, 60))
    editor.wait_for_status("saving")
    held[0].continue_()
    assert saved_boxes(editor, ground_truth) == [SECOND]


def test_two_tabs_that_edit_one_fish_name_the_conflict_and_keep_both(opened):
    editor, ground_truth = opened
    editor.draw_box(40, 50, 30, 20)
    editor.wait_until_saved()
    tab = EditorPage(editor.page.context.new_page()).open(ground_truth)
    tab.page.route("**/api/ground-truths/**", lambda route: route.abort())
    tab.drag((55, 60), (95, 60))
    tab.wait_for_status("offline")
    editor.drag((55, 60), (25, 60))
    editor.wait_until_saved()
    tab.page.unroute_all()

    assert saved_boxes(tab, ground_truth) == [FIRST, SECOND]
    expect(tab.notices).to_contain_text("Fish 1 was also edited in another tab")
    tab.button("Keep fish 2").click()
    assert saved_boxes(tab, ground_truth) == [SECOND]
    expect(editor.fish).to_have_count(1)
