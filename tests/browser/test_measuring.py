"""People measure fish in the browser: real ones from Baja, and places on generated footage."""

import csv
import re
from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from annotator.best.services import consolidate_video
from annotator.core.annotation import Track
from annotator.core.formats.calibrations import CalibrationFile, read_calibration
from annotator.core.stereo.sync import FrameOf, Moment
from annotator.lengths.models import Measurement, SyncMethod
from annotator.lengths.rigs.services import add_sync_points, set_pair
from annotator.lengths.selectors import fish_lengths
from annotator.videos.placement import move_videos
from tests.best.work import submit
from tests.core.video.clips import make_clip
from tests.factories import ingest_file
from tests.lengths.tank import RIG

pytestmark = pytest.mark.browser

SERGEANT = "Abudefduf troscheli"
ON_SCREEN = """async (picture, [x, y]) => {
  await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  const { left, top, width, height } = picture.getBoundingClientRect();
  return [left + (x * width) / picture.offsetWidth, top + (y * height) / picture.offsetHeight];
}"""


class MeasurePage:
    def __init__(self, page):
        self.page, self.fish = page, page.get_by_role("region", name="This fish")

    def pane(self, view):
        return self.page.locator(f".measure-pane[data-view={view}][data-ready=true]")

    def place(self, view, point):
        return self.pane(view).locator(".stage-film > canvas").evaluate(ON_SCREEN, point)

    def click(self, view, *points):
        for point in points:
            self.page.mouse.click(*self.place(view, point))

    def says(self, words):
        expect(self.fish).to_contain_text(words)

    def is_saved(self):
        expect(self.page.locator(".ruling-state")).to_have_text("Saved")


def ends(row, side):
    return [[float(row[f"{side}_{end}_{axis}"]) for axis in "xy"] for end in ("head", "tail")]


def add_baja(project, baja):
    """Its two cameras' pictures as one deployment, with their calibration. Returns the left camera's."""
    videos = []
    for side, camera in (("L", "Left"), ("R", "Right")):
        folder = baja / f"H7_{side}"
        call_command("ingest", project.name, str(folder), "--kind=sequence", "--rate=1", stdout=StringIO())
        videos.append(project.videos.get(name=folder.name))
        move_videos(videos[-1:], project.deployments.get_or_create(name="H7")[0], camera)
    left, right = (project.videos.get(pk=each.pk) for each in videos)
    place = {"latitude": 24.2, "longitude": -110.3, "depth": 6, "time_zone": "America/Mazatlan"}
    project.deployments.filter(name="H7").update(started_at=datetime(2022, 6, 1, 9, tzinfo=UTC), **place)
    rig = read_calibration([CalibrationFile("H7_cal.txt", (baja / "H7_cal.txt").read_bytes())]).rig
    calibration = project.calibrations.create(name="H7", geometry=rig.to_json())
    set_pair(left.deployment, left.camera, right.camera, calibration)
    return left


def test_baja_fish_are_measured_and_published(page_for, project, expert, samples, tmp_path):
    baja = samples / "stereo" / "baja"
    left = add_baja(project, baja)
    fish = [row for row in csv.DictReader((baja / "lengths.csv").open()) if row["frame"] == "008354"]
    middles = ([sum(axis) / 2 for axis in zip(*ends(row, "left"), strict=True)] for row in fish)
    submit(
        left, "counter", *(Track.of([0], [[*at, 0, 0]], taxon=SERGEANT) for at in middles), looked=[(0, 26)]
    )
    consolidate_video(left)

    page = page_for(expert)
    screen = MeasurePage(page)
    page.goto(reverse("videos:deployment", args=[left.deployment_id]))
    page.get_by_role("link", name="Measure lengths").click()
    screen.pane("other").wait_for()
    page.get_by_role("button", name="Measure the MaxN frame").click()
    for row in fish:
        screen.says("Click the snout of the marked fish.")
        screen.click("main", *ends(row, "left"))
        screen.says("Check the dashed points")
        if row is not fish[0]:  # whose proposed points are accepted as they are
            screen.click("other", *ends(row, "right"))
        page.keyboard.press("Enter")
    screen.says("Each of these fish has a length.")
    screen.is_saved()
    measured, known = (
        [each.length_mm for each in fish_lengths(project).kept],
        [float(row["stereomorph_mm"]) for row in fish],
    )
    assert measured[0] == pytest.approx(known[0], rel=0.05)
    assert measured[1:] == pytest.approx(known[1:], abs=0.5)

    for name in ("checkem", "dwca"):
        call_command("export_annotations", project.name, format=name, out=tmp_path / name, stdout=StringIO())
    [table] = (tmp_path / "checkem").glob("*_length.csv")
    rows = list(csv.DictReader(table.open(encoding="utf-8-sig")))
    assert {(row["opcode"], f"{row['genus']} {row['species']}") for row in rows} == {("H7", SERGEANT)}
    assert [float(row["length_mm"]) for row in rows] == pytest.approx(measured, abs=0.06)
    facts = (tmp_path / "dwca" / "extendedmeasurementorfact.csv").open(encoding="utf-8")
    published = [row for row in csv.DictReader(facts) if row["measurementType"] == "Length"]
    assert [float(row["measurementValue"]) for row in published] == pytest.approx(measured, abs=0.06)


@pytest.fixture
def filmed(project, tmp_path):
    """The left video of a pair whose right camera is 3 frames ahead."""
    deployment = project.deployments.create(name="Drop")
    left, right = (ingest_file(project, make_clip(tmp_path / f"{side}.mp4")) for side in ("Left", "Right"))
    for video in (left, right):
        move_videos([video], deployment, video.name)
        video.refresh_from_db()
    rig = RIG.calibrated_at((left.width, left.height))
    add_sync_points([Moment(FrameOf(left.pk, 0), FrameOf(right.pk, 3))], SyncMethod.PICKED)
    set_pair(deployment, left.camera, right.camera, project.calibrations.create(geometry=rig.to_json()))
    return left


def test_slips_cuts_and_a_second_tab_lose_and_double_nothing(page_for, project, annotator, filmed):
    def lengths():
        return [pytest.approx(each.length_mm, rel=0.02) for each in fish_lengths(project).kept]

    page = page_for(annotator)
    screen, url = MeasurePage(page), reverse("lengths:measure", args=[filmed.pk]) + "?frame=5"
    page.goto(url)
    expect(screen.pane("other").locator(".stage")).to_have_attribute("data-frame", "8")
    page.mouse.dblclick(*screen.place("main", (100, 50)))
    screen.says("Click its tail.")
    screen.click("main", (20, 20))
    page.keyboard.press("Control+z")
    screen.click("main", (140, 50))
    screen.says(re.compile("Check the dashed points|in the right view"))
    page.keyboard.press("0")
    page.route("**/measurements/*/", lambda route: (route.fetch(), route.abort()), times=1)
    screen.click("other", (50, 50), (90, 50))
    expect(page.get_by_role("alert")).to_contain_text("kept in this browser")
    page.reload()
    screen.is_saved()
    assert (lengths(), Measurement.objects.count()) == ([400], 1)

    tab = MeasurePage(page.context.new_page())
    tab.page.goto(url)
    for each in (tab, screen):
        each.page.get_by_role("button", name=re.compile(r"Unnamed \d+ mm")).click()
    for each, key in ((tab, "j"), (screen, "l")):
        each.pane("other").wait_for()
        each.page.keyboard.press(key)
        each.is_saved()
    expect(page.get_by_role("alert")).to_contain_text("changed in another tab")
    with page.expect_response(lambda response: response.request.method == "PUT" and response.ok):
        page.get_by_role("button", name="Save mine").click()
    screen.is_saved()
    assert Measurement.objects.get().points[0][0] == pytest.approx(101, abs=0.4)

    page.get_by_role("button", name=re.compile(r"Unnamed \d+ mm")).click()
    for key, kept in (("Delete", 0), ("Control+z", 1)):
        with page.expect_response(
            lambda response: response.request.method != "GET" and "/measurements/" in response.url
        ):
            page.keyboard.press(key)
        screen.is_saved()
        assert len(lengths()) == kept

    page.keyboard.press("Space")
    expect(screen.pane("main").locator(".stage")).to_have_attribute("data-frame", str(filmed.frame_count - 1))
    expect(page.locator(".measure-unpaired")).to_be_visible()
    page.get_by_label("Method").select_option("scale")
    page.get_by_role("button", name="Fit the picture").click()
    screen.click("main", (20, 30), (120, 30), (60, 70), (100, 70))
    screen.says("Type the known distance.")
    page.get_by_label("Known distance (mm)").fill("100")
    page.keyboard.press("Enter")
    screen.says("250 mm One camera")
    screen.is_saved()
    assert lengths()[1] == 250
