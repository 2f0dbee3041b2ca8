import zipfile

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotator.best.services import consolidate_video
from annotator.core.annotation import Track
from annotator.videos.files import STRIP_SIDE
from tests.best.work import submit
from tests.browser.editing import open_clip
from tests.browser.test_exchange import download
from tests.core.consensus.scenes import swim
from tests.lengths.tank import WRASSE, Tank
from tests.surveys.bay import write_bay

pytestmark = pytest.mark.browser


def test_an_admin_imports_a_survey_changes_its_period_and_publishes(
    page_for, worker, project, admin, tmp_path
):
    page = page_for(admin)
    page.goto(reverse("surveys:table", args=[project.pk]))
    page.get_by_role("link", name="import", exact=True).click()
    page.get_by_label("Files").set_input_files(write_bay(tmp_path))
    page.get_by_role("button", name="Preview the import").click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Imported 6 objects")
    page.get_by_role("link", name="Best ground truth", exact=True).click()
    expect(page.get_by_text("Up to date")).to_have_count(4)
    page.get_by_role("link", name="Survey", exact=True).click()
    expect(page.locator("#totals")).to_contain_text("3 MaxN values, summing to 44")

    page.get_by_role("link", name="1", exact=True).click()
    expect(page.get_by_role("row", name="Coris gaimard").first).to_contain_text("L2, frame 120")
    page.get_by_role("link", name="Edit periods").click()
    page.get_by_label("Start of").first.fill("0:00")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("row", name="Coris gaimard").first).to_contain_text("≥99")

    page.get_by_role("link", name="Back to the survey").click()
    page.get_by_role("link", name="Darwin Core").click()
    page.get_by_label("Date of 1").fill("2024-03-01")
    page.get_by_label("Latitude of 1").fill("-33.5")
    page.get_by_label("Longitude of 1").fill("115")
    page.get_by_role("button", name="Save dates and positions").click()
    expect(page.locator("#readiness")).to_contain_text("missing from 2 samples")
    page.get_by_role("link", name="Plots").click()
    expect(page.get_by_role("img", name="richness by date")).to_contain_text("2024-03-01 (n=1)")
    page.go_back()
    page.get_by_role("button", name="Export the archive").click()
    assert b"2024-03-01,-33.5,115,present,99,MaxN" in zipfile.ZipFile(download(page)).read("occurrence.csv")


def test_maxn_follows_each_edit_and_has_its_picture(page_for, expert, project, tmp_path):
    editor, ground_truth = open_clip(page_for(expert), expert, project, tmp_path, 10)
    editor.button("MaxN").click()
    row = editor.page.locator(".editor-maxn button")
    editor.go_to(4)
    editor.draw_box(10, 50, 30, 20)
    editor.draw_box(80, 50, 30, 20)
    expect(row).to_contain_text(["≥22 now"])
    editor.go_to(8)
    row.click()
    editor.wait_for_frame(4)
    expect(row.locator("img")).to_have_js_property("naturalWidth", STRIP_SIDE)
    editor.press("Control+z")
    expect(row).to_contain_text(["≥11 now"])
    editor.wait_until_saved()

    submit(ground_truth.video, "ana", Track.of([3], [[10, 50, 30, 20]]), looked=[(0, 10)])
    consolidate_video(ground_truth.video)
    editor.page.goto(reverse("videos:detail", args=[ground_truth.video_id]))
    editor.page.get_by_role("link", name="MaxN in this video").click()
    expect(editor.page.get_by_alt_text("on frame 3")).to_have_js_property("naturalWidth", 160)
    expect(editor.page.locator(".survey-picture rect")).to_have_count(1)


def test_an_expert_gives_a_species_its_a_and_b_and_sees_its_biomass(page_for, expert, project):
    tank = Tank(project)
    submit(tank.left, "ana", swim(0, 10, taxon=WRASSE), swim(0, 10, y=90, taxon=WRASSE))
    consolidate_video(tank.left)
    tank.measure("ann", 400)
    page = page_for(expert, viewport={"width": 1280, "height": 720})
    page.goto(reverse("surveys:table", args=[project.pk]))
    assert page.locator(".survey-table tbody tr").bounding_box()["height"] < 30
    page.get_by_role("link", name="By species").click()
    page.get_by_role("link", name=f"Add a and b for {WRASSE}").click()
    page.get_by_label("Length-weight a").fill("0.01")
    page.get_by_label("Length-weight b").fill("3")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Lengths and biomass").click()
    expect(page.locator("#totals")).to_contain_text("1 fish measured, where MaxN sums to 2")
    expect(page.locator("#biomass")).to_contain_text("Biomass: 1.28 kg")
