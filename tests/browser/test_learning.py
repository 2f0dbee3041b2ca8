import re

import pytest
from playwright.sync_api import expect

from annotator.groundtruth.services import start_ground_truth
from tests.learning.shoal import BLUE, YELLOW, add_clip

pytestmark = pytest.mark.browser


def test_an_admin_trains_promotes_and_pre_annotates_with_species(page_for, admin, project, tmp_path, worker):
    *_, fresh = (add_clip(project, tmp_path, seed, annotated=seed < 2) for seed in range(3))
    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="Models").click()
    page.get_by_role("button", name="Quick trial").click()
    expect(page.locator("#models")).to_contain_text("Motion detector")
    page.get_by_role("link", name="Model 1").click()
    expect(page.locator("#scores")).to_contain_text("Normalised counting score")
    page.get_by_role("button", name="Promote").click()
    page.get_by_role("button", name="Pre-annotate 3 videos").click()
    expect(page.locator("#in-use")).to_contain_text("pre-annotated 3 of 3 videos")
    page.locator("#annotate-next").get_by_role("link", name=fresh.name).click()
    expect(page.locator("#proposed-species")).to_contain_text(YELLOW)

    page.goto(f"/ground-truths/{start_ground_truth(admin, fresh).pk}/")
    page.locator("[data-command=next-proposal]").click()
    selected = page.get_by_role("region", name="Selected fish")
    expect(selected).to_contain_text(re.compile(f"Accept as: ({YELLOW}|{BLUE})"))
