"""No edit is lost or doubled, whatever happens to the network, the sign-in or the tab."""

import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotator.core.annotation import Annotation, Track
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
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


def second_tab(editor, ground_truth):
    tab = EditorPage(editor.page.context.new_page()).open(ground_truth)
    tab.page.on("dialog", lambda question: question.accept())
    return tab


def test_verdicts_from_two_tabs_that_were_closed_offline_are_all_there_once(opened):
    editor, ground_truth = opened
    fish = (Track.of([0], [[x, 10, 20, 20]], certainty=0.9, lineage=f"detector:{x}") for x in (5, 45, 85))
    run = store.write_ground_truth(
        ground_truth.video, Annotation(tuple(fish)), author=None, kind=GroundTruthKind.DETECTED, shared=True
    )
    store.publish_ground_truths([run])
    context, tabs = editor.page.context, [editor.open(ground_truth), second_tab(editor, ground_truth)]
    for tab in tabs:
        expect(tab.proposals).to_contain_text("3")
    context.set_offline(True)
    for tab, x in zip(tabs, (55, 95), strict=True):
        tab.click((x, 20))
        tab.press("x")
        tab.click((15, 20))
        tab.press("y")
        expect(tab.fish).to_have_count(1)
        tab.wait_for_status("offline")
    for tab in tabs:
        tab.page.close()
    context.set_offline(False)

    reopened = EditorPage(context.new_page()).open(ground_truth)
    assert saved_boxes(reopened, ground_truth) == [[5, 10, 20, 20]]
    assert {each.lineage for each in ground_truth.rejections.all()} == {"detector:45", "detector:85"}


def test_a_fish_drawn_offline_in_a_tab_that_is_closed_appears_in_the_other(opened):
    editor, ground_truth = opened
    tab = second_tab(editor, ground_truth)
    editor.page.context.set_offline(True)
    tab.draw_box(*FIRST)
    tab.wait_for_status("offline")
    tab.page.close()
    editor.page.context.set_offline(False)
    expect(editor.fish).to_have_count(1)


def test_keeping_the_unsplit_version_of_a_fish_drops_both_halves(opened, project):
    editor, ground_truth = opened
    editor.draw_box(*FIRST)
    editor.follow(9, box=SECOND)
    editor.wait_until_saved()
    tab = second_tab(editor, ground_truth)
    tab.page.route("**/api/ground-truths/**", lambda route: route.abort())
    tab.click((25, 60))
    tab.set_species(project.taxa.first().name)
    editor.page.route(EDITS, lambda route: route.abort())
    editor.go_to(5)
    editor.press("Alt+m")
    editor.wait_for_status("offline")
    tab.page.unroute_all()
    editor.page.unroute_all()

    for each in (tab, editor):
        expect(each.notices).to_contain_text("Fish 1 was also edited in another tab")
    theirs, ours = (
        re.search(r"This tab's version is ([^(]+) \(", each.notices.inner_text())[1] for each in (editor, tab)
    )
    assert (" and " in theirs, " and " in ours) == (True, False)
    tab.button(f"Keep {ours}").click()
    (kept,) = saved_tracks(tab, ground_truth)
    assert (len(kept), kept.taxon) == (10, project.taxa.first().name)


def test_back_shows_what_was_drawn_and_stepping_on_leaves_it_submitted(opened):
    editor, ground_truth = opened
    editor.draw_box(*FIRST)
    editor.submit()
    editor.page.goto("/")
    editor.page.go_back()
    expect(editor.wait_until_ready().fish).to_have_count(1)
    editor.press("ArrowRight")
    editor.wait_for_frame(1)
    editor.wait_until_saved()
    ground_truth.refresh_from_db()
    assert (ground_truth.coverage, ground_truth.state) == ([[0, 2]], "submitted")
    expect(editor.page.locator(".editor-header").get_by_text("Submitted", exact=True)).to_be_visible()


def test_a_new_fish_outlives_the_removal_of_its_species(opened, project):
    editor, ground_truth = opened
    editor.press("1")
    project.taxa.all().delete()
    editor.draw_box(*FIRST)
    expect(editor.notices).to_contain_text("taken off the project's list")
    assert saved_boxes(editor, ground_truth) == [FIRST]


@pytest.mark.parametrize("arrives", [True, False])
def test_submit_waits_for_an_outline_that_is_on_its_way(opened, arrives):
    editor, ground_truth = opened
    held = []
    editor.page.route("**/outline/", lambda route: held.append(route))
    editor.press("s")
    with editor.page.expect_request("**/outline/"):
        editor.click((40, 30))
    editor.button("Submit…").click()
    expect(editor.page.get_by_role("dialog")).to_contain_text("An outline is still on its way")
    expect(editor.button("Submit")).to_be_disabled()
    if arrives:
        contour = [25, 30, 40, 22, 55, 30, 40, 38]
        held[0].fulfill(json={"box": [25, 22, 30, 16], "contour": contour, "notice": ""})
    else:
        held[0].abort()
    editor.button("Submit").click()
    editor.button("Stay here").click()
    ground_truth.refresh_from_db()
    (fish,) = store.read_submission(ground_truth).tracks
    assert (ground_truth.state, boxes_of(fish)[0][2:]) == ("submitted", [30, 16] if arrives else [0, 0])
