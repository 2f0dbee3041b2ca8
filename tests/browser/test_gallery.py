"""From a project with no species: name, reject, trim, confirm, go back, and box a missed fish."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from annotator.core.annotation import Origin
from tests.factories import ingest_file
from tests.gallery.person import Person, propose
from tests.learning.shoal import FRAMES, swimmers, write_clip

pytestmark = pytest.mark.browser
LOOK_MS = 800


def wait_until_looked_at(page):
    expect(page.locator(".gallery-bar > button.primary")).to_be_enabled()
    page.wait_for_timeout(LOOK_MS)


def drag(page, element, start, end):
    """From one point to another, each in shares of the element."""
    area = element.bounding_box()
    for (across, down), then in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(area["x"] + across * area["width"], area["y"] + down * area["height"])
        then()


def test_fish_are_confirmed_and_a_missed_one_is_added(page_for, project, expert, tmp_path):
    project.taxa.all().delete()
    clip, fish = ingest_file(project, write_clip(tmp_path / "shoal.mp4", 0)), swimmers(0)
    sure = [replace(t, taxon=None, certainty=np.full(FRAMES, 0.9 - n / 10)) for n, t in enumerate(fish[:2])]
    propose(clip, *sure)
    page, person = page_for(expert), Person(expert, project)
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="2 tracks in the gallery").click()
    wait_until_looked_at(page)
    tiles = page.get_by_role("option")

    tiles.first.get_by_text("Name it…").click()
    page.keyboard.type("Chromis viridis\n")
    expect(tiles.first).to_contain_text("C. viridis")
    tiles.last.click()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="That was the last track")).to_be_visible()
    assert [track.taxon for track in person.counted(clip).tracks] == ["Chromis viridis"]

    page.keyboard.press("Backspace")
    expect(tiles.last).to_contain_text("Rejected")
    wait_until_looked_at(page)
    drag(page, tiles.last.locator(".loop-strip"), (0.01, 0.5), (0.49, 0.5))
    page.keyboard.press("1")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Look for missed fish").click()
    assert person.spans(clip) == [[[0, FRAMES // 2]], [[0, FRAMES]]]
    assert not person.counted(clip).coverage

    wait_until_looked_at(page)
    page.keyboard.press("p")
    canvas = tiles.first.locator("canvas")
    page.wait_for_timeout(100)
    frame, area = int(canvas.get_attribute("data-frame")), canvas.bounding_box()
    size = np.array([area["width"], area["height"]])
    scale = (size / (clip.width, clip.height)).min()
    margin, box = (size - scale * np.array([clip.width, clip.height])) / 2, fish[2].boxes[frame]
    drag(page, canvas, (margin + scale * box[:2]) / size, (margin + scale * (box[:2] + box[2:])) / size)
    expect(tiles.first).to_contain_text("1 fish added")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Confirm them").click()
    wait_until_looked_at(page)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="That was the last track")).to_be_visible()
    [added] = [track for track in person.counted(clip).tracks if Origin.DRAWN in track.origins]
    assert added.boxes[added.frames == frame][0] == pytest.approx(box, abs=1.5)
    assert person.counted(clip).coverage.contains(frame)
