import pytest
from playwright.sync_api import expect

from annotator.best.services import consolidate_video
from annotator.videos.ingest import queue_ingest
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video

pytestmark = pytest.mark.browser


@pytest.fixture
def page(page_for, admin, project):
    for drop, status in enumerate(["Fished", "No-take"]):
        home = project.deployments.create(name=f"Drop {drop}", columns={"Status": status})
        videos = [
            make_video(project, f"clip {drop}-{number}", deployment=home) for number in range(26 - 23 * drop)
        ]
    submit(videos[1], "ana", swim(), swim(y=60))
    submit(videos[1], "ben", swim())
    consolidate_video(videos[1])
    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/videos/")
    return page


def test_an_admin_finds_videos_and_dates_deletes_and_restores_all_that_match(page, project):
    page.get_by_role("link", name="Show as a table").click()
    page.get_by_role("link", name="Fish found").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("clip 1-1")
    expect(page.get_by_role("row").nth(1)).to_contain_text("1 open")
    page.get_by_role("link", name="Show as pictures").click()
    page.get_by_label("Deployment column").select_option(label="Status: Fished")
    page.get_by_role("button", name="Search").click()
    page.get_by_label("All 26 that match").check()
    page.get_by_role("button", name="Date…").click()
    page.get_by_label("Date").fill("2024-06-01")
    page.get_by_role("button", name="Date 26 videos").click()
    expect(page.locator(".clip").first).to_contain_text("1 Jun 2024")
    page.get_by_label("All 26 that match").check()
    page.get_by_role("button", name="Delete…").click()
    page.get_by_role("button", name="Delete 26 videos").click()
    expect(page.get_by_text("No video matches")).to_be_visible()
    assert project.videos.count() == 3
    page.get_by_role("link", name="Recently deleted").click()
    page.get_by_role("button", name="Restore all 26").click()
    expect(page.get_by_text("29 videos", exact=True)).to_be_visible()


def test_ticks_outlast_a_refresh_and_clearing_one_ends_all(page, project, admin):
    queue_ingest(make_video(project, "arriving", state="pending"), admin)
    page.goto(f"/projects/{project.pk}/videos/?sort=name")
    page.get_by_label("All 30").check()
    page.get_by_label("Choose clip 0-0 of").uncheck()
    expect(page.get_by_label("All 30")).not_to_be_checked()
    page.get_by_label("This page").check()
    page.get_by_label("This page").uncheck()
    page.get_by_label("Choose clip 0-1 of").check()
    page.get_by_label("Choose clip 0-3 of").click(modifiers=["Shift"])
    page.evaluate("document.getElementById('videos').dataset.old = ''")
    expect(page.locator("#videos[data-old]")).to_have_count(0)
    page.get_by_role("button", name="Move…").click()
    page.get_by_label("Or a new deployment").fill("Drop 9")
    page.get_by_role("button", name="Move 3 videos").click()
    expect(page.get_by_text("Moved 3 videos to Drop 9.")).to_be_visible()
    moved = project.videos.filter(deployment__name="Drop 9")
    assert [video.name for video in moved] == ["clip 0-1", "clip 0-2", "clip 0-3"]
