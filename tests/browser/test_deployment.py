from datetime import UTC, datetime

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.periods import set_periods
from tests.factories import make_video

pytestmark = pytest.mark.browser


def test_an_admin_counts_the_other_camera_corrects_a_place_and_dates_the_drop(page_for, project, admin):
    drop, unset = get_or_create_deployment(project, "DROP02"), datetime(2016, 1, 3, 0, 4, tzinfo=UTC)
    for camera in ("Left", "Right"):
        for name in ("GX010042", "GX020042", "GX030042"):
            make_video(project, name, deployment=drop, camera=camera, frame_count=37_500, recorded_at=unset)
    set_periods(drop, [("", 300, 3900)])
    page = page_for(admin)
    page.goto(reverse("videos:deployments", args=[project.pk]))
    page.get_by_role("link", name="DROP02", exact=True).click()
    page.get_by_role("button", name="Count this camera").click()
    expect(page.get_by_role("heading", name="Right")).to_have_text("Right Counted")

    page.get_by_label("Start of GX020042").first.fill("27:00")
    page.keyboard.press("Enter")
    expect(page.get_by_text("After a pause of 2 min")).to_be_visible()
    expect(page.get_by_label("Start of GX030042").first).to_have_value("52:00.000")

    page.get_by_role("link", name="Edit details").click()
    page.get_by_label("Date").fill("2024-06-01")
    page.get_by_label("Time zone").fill("Australia/Perth")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The dates disagree.")).to_be_visible()
