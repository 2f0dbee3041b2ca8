from playwright.sync_api import expect

from annotator.best.services import consolidate_project
from annotator.projects.models import User
from tests.best.quality.crowd import gold_video, open_video


def test_an_admin_reads_the_dashboard_and_an_annotator_finds_their_figures(page_for, project, admin):
    gold_video(project), open_video(project)
    consolidate_project(project)

    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="Dashboard", exact=True).click()
    page.get_by_role("link", name="checked").click()
    expect(page.get_by_role("img", name="Pixel coverage per frame")).to_be_visible()
    page.locator("summary", has_text="Objects per frame").press("Enter")
    expect(page.get_by_role("row", name="8 20", exact=True)).to_be_visible()
    page.get_by_role("link", name="Annotators").click()
    expect(page.get_by_role("row", name="spam-1 no weight")).to_be_visible()

    page = page_for(User.objects.get(username="lazy"))
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="See your figures").click()
    expect(page.locator("section", has_text="Miss rate")).to_contain_text("75%")
