import csv
import shutil

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotator.exchange.exporter import ExportOptions, export_project
from annotator.passage.services import save_line
from annotator.projects.taxa import get_or_create_taxon
from tests.factories import make_stills

pytestmark = pytest.mark.browser

LOOK_MS = 800  # an earlier Enter is taken for a double press


def totals(page):
    """Forward, backward and net."""
    return page.locator("#all-species td:nth-of-type(-n+3)")


def confirm(page):
    expect(page.locator(".gallery-bar > button")).to_be_enabled()
    page.wait_for_timeout(LOOK_MS)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="That was the last crossing")).to_be_visible()
    expect(page.get_by_role("status")).to_have_text("Saved")
    page.get_by_role("link", name="See the counts").click()


def test_deepfish_gives_one_passage_rightwards(page_for, worker, samples, project, admin, tmp_path):
    page = page_for(admin)
    page.goto(reverse("exchange:index", args=[project.pk]))
    zipped = shutil.make_archive(tmp_path / "deepfish", "zip", samples / "stills/deepfish")
    page.get_by_label("Files").set_input_files(zipped)
    page.get_by_role("button", name="Preview the import").click()
    expect(page.get_by_role("row", name="deepfish")).to_contain_text("new image sequence")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Imported 58 objects")

    page.goto(reverse("videos:detail", args=[project.videos.get().pk]))
    page.get_by_role("link", name="Draw a line").click()
    expect(page.locator(".stage")).to_have_attribute("data-frame", "0")
    picture = page.locator(".stage-film canvas").bounding_box()
    middle = picture["x"] + picture["width"] / 2
    page.mouse.move(middle, picture["y"] + picture["height"] - 2)
    page.mouse.down()
    page.mouse.move(middle, picture["y"] + 2)
    page.mouse.up()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="Passage at")).to_be_visible()
    while not project.videos.get().best_ground_truths.exists():
        page.wait_for_timeout(100)
    page.reload()
    expect(page.get_by_role("columnheader").nth(1)).to_have_text("Rightwards")
    expect(totals(page)).to_have_text(["1", "0", "1"])

    page.get_by_role("link", name="Review 1 crossing").click()
    expect(page.locator(".tiles .tile")).to_contain_text("→ Rightwards")
    confirm(page)
    expect(totals(page)).to_have_text(["1", "0", "1"])
    export_project(project, ExportOptions("crossings"), tmp_path)
    (row,) = csv.DictReader((tmp_path / "crossings.csv").read_text().splitlines())
    assert (row["frame"], row["direction"], row["fish"], row["reviewed"]) == ("36", "Rightwards", "1", "1")


def test_crossings_are_logged_and_reviewed_by_key(page_for, project, annotator, expert):
    video = make_stills(project, kind="sequence", count=20, rate=25)
    get_or_create_taxon(project, "Salmo salar")
    save_line(video, expert, {"ends": [0.5, 0, 0.5, 1], "forward": "<b>Up</b>", "backward": "Down"}, None)
    page = page_for(annotator)
    page.goto(reverse("videos:detail", args=[video.pk]))
    page.get_by_role("link", name="Log crossings").click()
    expect(page.locator(".stage")).to_have_attribute("data-frame", "0")
    for key in ["1", "l", "Space"]:
        page.keyboard.press(key)
    expect(page.locator(".stage")).to_have_attribute("data-frame", "19")
    for key in ["l", "u", "j", "j", "Control+z"]:
        page.keyboard.press(key)
    expect(page.locator(".best-header .badge")).to_have_text("Saved")
    page.reload()
    expect(page.locator(".passage-counter b")).to_have_text(["1", "2"])
    expect(page.get_by_role("heading", name="100% watched")).to_be_visible()

    page = page_for(expert)
    page.goto(reverse("passage:counts", args=[video.pk]))
    expect(page.get_by_role("columnheader").nth(1)).to_have_text("<b>Up</b>")
    expect(totals(page)).to_have_text(["2", "1", "1"])
    page.get_by_role("link", name="Review 3 crossings").click()
    expect(page.locator(".tiles .tile")).to_have_count(3)
    for key in ["x", "End", "1"]:
        page.keyboard.press(key)
    confirm(page)
    expect(totals(page)).to_have_text(["1", "1", "0"])
    expect(page.get_by_role("link", name="Unnamed")).to_have_count(0)
