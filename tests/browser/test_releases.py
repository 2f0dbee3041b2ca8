import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect
from pycocotools.coco import COCO

from annotator.best.services import consolidate_video
from tests.best.work import submit
from tests.browser.test_exchange import download
from tests.core.consensus.scenes import swim

pytestmark = pytest.mark.browser


def test_an_expert_compares_versions_freezes_the_older_and_downloads_it(page_for, worker, expert, video):
    submit(video, "ana", swim())
    consolidate_video(video)
    submit(video, "ben", swim(), swim(30, 40, y=100), gold=True)
    consolidate_video(video)
    page = page_for(expert)
    page.goto(reverse("videos:detail", args=[video.pk]))
    page.get_by_role("link", name="See what changed").click()
    expect(page.get_by_text("ben's ground truth was added, as gold.")).to_be_visible()
    link = page.get_by_role("row", name="Added").get_by_role("link", name="after")
    expect(link).to_have_attribute("href", re.compile(r"\?version=2&frame=30$"))

    page.get_by_role("link", name="Release version 1").click()
    page.get_by_label("Title").fill("<b>Survey</b>")
    page.get_by_label("Creators").fill("Reef group\nDive club")
    page.get_by_role("button", name="Freeze").click()
    cited = r"Reef group; Dive club \(\d{4}\)\. <b>Survey</b> .*/releases/\d+/ \(SHA-256 [0-9a-f]{64}\)"
    expect(page.get_by_label("Citation")).to_have_value(re.compile(cited))
    page.get_by_role("button", name="Export", exact=True).click()
    assert len(COCO(download(page)).anns) == 20
