import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotator.best.services import consolidate_project
from annotator.core.annotation import Track
from annotator.videos.metadata import edit_video, get_or_create_deployment
from annotator.videos.periods import set_periods
from tests.best.work import submit
from tests.browser.editing import open_clip
from tests.factories import make_video

pytestmark = pytest.mark.browser


def open_drop(page, user, project, folder):
    """The editor on a clip of ten frames a second, and the clip's deployment."""
    editor, ground_truth = open_clip(page, user, project, folder, rate=10)
    drop = get_or_create_deployment(project, "Drop 1")
    edit_video(ground_truth.video, deployment=drop)
    return editor.open(ground_truth), drop


def periods_after(editor, drop, key):
    with editor.page.expect_response("**/periods/"):
        editor.press(key)
    return [(name, round(start, 3), round(end, 3)) for name, start, end in spans(drop)]


def spans(drop):
    return drop.periods.values_list("name", "start", "end")


def test_one_key_starts_the_period_and_is_undone_like_any_edit(page_for, expert, project, tmp_path):
    editor, drop = open_drop(page_for(expert), expert, project, tmp_path)
    editor.button("MaxN").click()
    editor.go_to(4)
    editor.draw_box(10, 50, 30, 20)
    fish = editor.page.locator(".editor-maxn button")
    expect(fish).to_have_count(1)
    editor.go_to(10)
    assert periods_after(editor, drop, "Shift+P") == [("", 1, 3601)]
    expect(editor.message).to_contain_text("lasts 60 minutes")
    expect(fish).to_have_count(0)

    editor.enter("Minutes in a period", 30)
    editor.go_to(20)
    assert periods_after(editor, drop, "Shift+P") == [("", 2, 1802)]
    assert periods_after(editor, drop, "Control+z") == [("", 1, 3601)]
    assert periods_after(editor, drop, "Control+z") == []
    expect(fish).to_have_count(1)
    assert periods_after(editor, drop, "Control+y") == [("", 1, 3601)]

    editor.wait_until_saved()
    editor.page.reload()
    editor.wait_until_ready().go_to(30)
    assert periods_after(editor, drop, "Alt+p") == [("", 1, 3601), ("Period 2", 3, 1803)]


def test_a_period_set_elsewhere_is_not_overwritten_unseen(page_for, expert, project, tmp_path):
    editor, drop = open_drop(page_for(expert), expert, project, tmp_path)
    set_periods(drop, [("", 1, 2)])
    assert periods_after(editor, drop, "Shift+P") == [("", 1, 2)]
    expect(editor.notices).to_contain_text("changed elsewhere")


def test_an_annotator_is_told_who_sets_periods(page_for, annotator, project, tmp_path):
    editor, drop = open_drop(page_for(annotator), annotator, project, tmp_path)
    editor.press("Shift+P")
    expect(editor.message).to_contain_text("Only an expert or an admin")
    assert not spans(drop)


def test_an_admin_cuts_a_deployment_into_periods_and_compares_statuses(page_for, admin, project):
    for name, status in (("Day 1", "Fished"), ("Day 2", "No-take")):
        day = project.deployments.create(name=name, site="Reef", columns={"Status": status, "Boat": "Tern"})
        fish = Track.of([10, 60], [[10, 10, 30, 20]] * 2, counts=[2, 5], taxon="Coris julis")
        submit(make_video(project, deployment=day), "ana", fish)
    consolidate_project(project)
    page = page_for(admin)
    page.goto(reverse("surveys:table", args=[project.pk]))
    page.get_by_role("link", name="Day 1", exact=True).click()
    page.get_by_role("link", name="Edit periods").click()
    for name, start, end, button in (("A", "0", "0:02", "Save and add another"), ("B", "0:02", "", "Save")):
        for label, text in (("Name", name), ("Start", start), ("End", end)):
            page.get_by_label(f"{label} of a new period").fill(text)
        page.get_by_role("button", name=button, exact=True).click()
    page.get_by_role("navigation", name="Periods").get_by_role("link", name="B").click()
    expect(page.get_by_role("row", name="Coris julis").get_by_role("cell").first).to_have_text("5")

    page.get_by_role("link", name="Back to the survey").click()
    page.get_by_label("Group by").select_option("Status")
    page.get_by_label("Only where").select_option(label="Status: Fished")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#totals")).to_contain_text("2 MaxN values, summing to 7")
    expect(page.locator("#means tbody tr")).to_have_text(["Fished21.003.50"])
