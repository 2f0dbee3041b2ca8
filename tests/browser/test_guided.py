"""Somebody counts a chaptered drop on guided frames, and a second person checks the result."""

import pytest
from django.urls import reverse

from annotator.projects.taxa import get_or_create_taxon
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.placement import move_videos
from tests.browser.engines import expect
from tests.browser.test_checking import CheckPage
from tests.core.video.clips import make_clip
from tests.factories import ingest_file
from tests.surveys.test_checking import CORIS
from tests.surveys.test_guided import proposal, propose

pytestmark = pytest.mark.browser


class GuidedPage(CheckPage):
    def ready(self, but=""):
        """Wait until a frame can be answered, or the count is over."""
        self.page.wait_for_selector(f".guided[data-at]:not([data-at='{but}']), .guided-between .card")

    def move_on(self, key):
        at = self.page.locator(".guided").get_attribute("data-at")
        self.press(key)
        self.ready(but=at)


def test_a_drop_is_counted_with_breaks_and_second_thoughts(
    page_for, worker, project, annotator, expert, tmp_path
):
    get_or_create_taxon(project, CORIS)
    deployment, videos = get_or_create_deployment(project, "D1"), []
    for name in ("GX010042.mp4", "GX020042.mp4"):
        make_clip(tmp_path / name)
        videos.append(ingest_file(project, tmp_path / name))
    move_videos(videos, deployment)
    propose(videos[0], proposal(3, 4, 10))
    propose(videos[1], *(proposal(12, 13, x) for x in (10, 40, 70)))
    page = page_for(annotator)
    count = GuidedPage(page)
    page.goto(reverse("surveys:guided-list", args=[project.pk]))
    page.get_by_role("link", name="Count the next sample").click()
    count.wait_for("3 fish (3 unnamed)", 12)
    count.press("Control+k")
    page.get_by_label("Search species").fill("gaimard")
    count.press("Enter")
    count.point_at(20)
    count.press("x")
    for x in (100, 120):
        page.mouse.click(*count.on_screen((x, 80))[0])
    page.reload()
    count.wait_for("4 fish", 12)

    page.route("**/guided/frames/*", lambda route: route.abort(), times=1)
    count.press("y")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    count.move_on("y")
    assert count.frame == 3
    count.move_on("Control+z")
    count.wait_for("4 fish", 12)
    expect(page.locator(".check-progress")).to_have_text("0 frames counted")
    count.move_on("y")

    page.goto(reverse("surveys:guided-list", args=[project.pk]))
    expect(page.get_by_role("row", name="D1")).to_contain_text("Not finished 1 frame")
    page.go_back()
    count.ready()
    count.move_on("e")
    count.wait_for("4 fish", 12)
    count.move_on("q")
    for _ in range(3):
        expect(page.locator(".check-question")).to_contain_text("A random frame")
        count.move_on("y")
    expect(page.get_by_role("heading", name="Finished")).to_be_visible()

    page = page_for(expert)
    check = CheckPage(page)
    page.goto(reverse("surveys:table", args=[project.pk]))
    expect(page.locator("#screened")).to_contain_text("of 3 random frames")
    page.get_by_role("link", name="Check D1").click()
    expect(page.locator(".check-frames")).to_contain_text(f"{CORIS}: MaxN 4")
    page.locator(".check-frames button", has_text="MaxN 4").click()
    check.wait_for(f"4 {CORIS}", 12)
    check.press("y")
    expect(page.locator(".check-frames")).to_contain_text("Confirmed by")
