import pytest
from playwright.sync_api import expect

from annotator.assist.selectors import latest_detector_run
from tests.assist.footage import ingest_clip

pytestmark = pytest.mark.browser


def test_an_annotator_has_a_stretch_analysed(page_for, annotator, project, tmp_path, worker):
    video = ingest_clip(project, tmp_path)
    page = page_for(annotator)
    page.goto(f"/videos/{video.pk}/")
    panel = page.locator("#proposals")
    panel.get_by_label("from").fill("30")
    panel.get_by_label("from").press("Enter")
    expect(panel).to_contain_text("50% of frames analysed")
    expect(panel).to_contain_text("1 likely track")
    panel.get_by_role("link", name="Watch them").click()
    page.wait_for_url(f"**/ground-truths/{latest_detector_run(video).pk}/")


def test_an_admin_has_every_video_analysed_and_turns_off_new_ones(page_for, admin, project, tmp_path, worker):
    ingest_clip(project, tmp_path, "one")
    ingest_clip(project, tmp_path, "two", gone_from=40)
    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/videos/")
    page.get_by_role("button", name="Find fish in 2 videos").click()
    expect(page.locator("#proposals")).to_contain_text("analysed 2 of 2 videos")
    page.get_by_role("button", name="Skip new videos").click()
    expect(page.locator("#proposals")).to_contain_text("not analysed until someone asks")
