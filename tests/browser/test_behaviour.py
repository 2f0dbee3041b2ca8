"""From a rule to a confirmed event, on generated footage in which pairs swim abreast or cross."""

import re
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from annotator.behaviours.events import propose_event
from annotator.behaviours.models import Dataset, Event
from annotator.best.services import consolidate_video
from annotator.core.annotation import Track
from annotator.core.video import write_video
from tests.best.work import submit
from tests.factories import ingest_file

SPECIES = "Dascyllus reticulatus"
FRAMES, STARTS = 170, (0, 50, 100, 150)  # every other pair swims abreast


def add_clip(project, folder, number):
    chance, tracks = np.random.default_rng(number), []
    pictures = np.full((FRAMES, 64, 96, 3), (10, 60, 90), np.uint8)
    for start, abreast in zip(STARTS, (True, False) * 2, strict=True):
        frames, x = np.arange(start, start + 20), np.linspace(10, 70, 20)
        for xs, y in ((x, 15), (x, 25) if abreast else (x[::-1], 45)):
            corners = np.c_[xs, np.full(20, y)] + chance.normal(0, 0.3, (20, 2))
            tracks.append(Track.of(frames, np.c_[corners, np.tile([12, 6], (20, 1))], taxon=SPECIES))
            for frame, (left, top) in zip(frames, corners.astype(int), strict=True):
                pictures[frame, top : top + 6, left : left + 12] = 230
    write_video(folder / f"generated-{number}.mp4", pictures, 25)
    video = ingest_file(project, folder / f"generated-{number}.mp4")
    submit(video, "simulated", *tracks, looked=((0, FRAMES),))
    consolidate_video(video)
    return video


@pytest.fixture
def page(page_for, project, expert, tmp_path):
    for number in range(4):
        add_clip(project, tmp_path, number)
    page = page_for(expert)
    page.goto(f"/projects/{project.pk}/behaviour/")
    return page


def test_an_expert_finds_pairs_saves_them_trains_and_confirms_an_event(page, run_jobs):
    def click(name, role="button"):
        page.get_by_role(role, name=name).click()

    def run(name):
        with page.expect_navigation():
            click(name)
        run_jobs()
        page.reload()

    count, tally, tiles = page.locator(".rule-count"), page.locator(".rule-tally"), page.locator(".tile")
    click("Find a behaviour", "link")
    page.get_by_label("Preset", exact=True).select_option(f"Pairing {SPECIES}")
    expect(page.get_by_text("pairing means: Breeding")).to_be_visible()
    page.get_by_label("Order").select_option("time")
    page.get_by_label("Number of samples").fill("8")
    expect(count).to_have_text("16 excerpts in 4 of 4 videos")
    expect(tiles).to_have_count(8)
    for frame in (r"^1\d$", r"^\d$"):  # it plays on, and comes round again
        expect(tiles.first.locator("canvas")).to_have_attribute("data-frame", re.compile(frame))
    tiles.nth(0).click()
    tiles.nth(1).click(button="right")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("axaxax")
    expect(tally).to_have_text("4 accepted, 4 discarded")

    page.get_by_label("Least frames").fill("21")
    expect(count).to_have_text("0 excerpts in 0 of 4 videos")
    click("Put that rule back")
    expect(tally).to_have_text("4 accepted, 4 discarded")
    click("Save dataset")
    expect(page.get_by_text("Training needs at least 5 accepted")).to_be_visible()

    click("Watch and edit samples", "link")
    page.get_by_label("Number of samples").fill("12")
    expect(tiles).to_have_count(12)
    expect(tiles.nth(7).locator("canvas")).to_have_attribute("data-frame", re.compile(r"\d"))  # a saved one
    page.keyboard.press("Enter")
    page.keyboard.type("axax")
    click("Save changes")
    expect(page.locator("#facts .stat")).to_have_text(["6", "6", "3"])
    assert {s.start for s in Dataset.objects.get().samples.filter(accepted=True)} == {0, 100}

    run("Export with clips")
    with page.expect_download() as download:
        click("Download", "link")
    assert sum(name.endswith(".mp4") for name in zipfile.ZipFile(download.value.path()).namelist()) == 12

    run("Train")
    rates = page.get_by_role("row", name="Rule and HMM").get_by_role("cell")
    expect(rates).to_have_text(["100% (2 of 2)", "0% (0 of 2)", "0.000"])
    run("Detect")
    page.locator("#review-events").click()
    with page.expect_response("**/verdict/"):
        tiles.first.click()
    assert Event.objects.get(state="confirmed").start in {0, 100}


def test_a_gesture_saves_only_the_verdicts_that_it_ends_with(page_for, project, expert, tmp_path):
    video = add_clip(project, tmp_path, 0)
    events = [
        propose_event(video, start, start + 20, "Pairing", [], 1 - start / FRAMES).pk for start in STARTS
    ]
    page, sent = page_for(expert), []
    page.on("request", lambda request: request.method == "PUT" and sent.append(request))
    page.goto(f"/projects/{project.pk}/behaviour/events/")
    tiles = page.locator(".tile")

    tiles.nth(0).click()
    tiles.nth(1).hover()
    page.mouse.down(button="right")
    for place in (3, 2):  # too far, and back
        tiles.nth(place).hover()
    page.mouse.up(button="right")

    expect(page.get_by_role("button", name="Dismissed 2")).to_be_visible()
    expect(page.get_by_role("status")).to_have_text("Saved")
    states = ["confirmed", "dismissed", "dismissed"]
    assert [request.post_data_json["state"] for request in sent] == states
    assert [Event.objects.get(pk=pk).state for pk in events] == [*states, "proposed"]
