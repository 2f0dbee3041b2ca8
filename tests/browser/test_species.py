"""Cleaning and naming, on generated footage and with a scripted person."""

from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from playwright.sync_api import expect
from pycocotools.coco import COCO

from annotator.best.services import consolidate_video
from annotator.core.crops.cutouts import choose_views
from annotator.core.demo import Reef
from annotator.core.stills import FrameSizes
from annotator.core.video import write_video
from annotator.jobs.runner import run_waiting_jobs
from annotator.species.crops.clustering import cluster_crops
from annotator.species.crops.cropper import crop_video
from annotator.species.models import Vote
from tests.best.work import submit
from tests.browser.sorter import Sorter
from tests.factories import ingest_file
from tests.species.crops import make_cluster

pytestmark = pytest.mark.browser

ANSWERS = "**/api/cleaning/*/answer/"


@pytest.fixture
def clusters(transactional_db, project):
    """Nine crops in a row, and far from them four more."""
    return [make_cluster(project, [(x, y) for x in range(count)]) for count, y in ((9, 0), (4, 500))]


def open_screen(page, project, name):
    page.goto(f"/projects/{project.pk}/identify/")
    page.get_by_role("navigation", name="Identify").get_by_role("link", name=name).click()
    page.get_by_role("button", name="Got it").click()


def ids(tiles):
    return [int(tile.get_attribute("data-id")) for tile in tiles.all()]


def species_at(tracks, frame, box):
    return min(
        (np.abs(track.boxes[list(track.frames).index(frame)] - box).sum(), track.taxon)
        for track in tracks
        if frame in track.frames
    )[1]


def test_species_given_to_video_crops_reach_the_export(page_for, project, annotator, admin, tmp_path):
    reef = Reef(11, frame_count=12)
    write_video(tmp_path / "generated.mp4", reef.frames(), reef.rate)
    video = ingest_file(project, tmp_path / "generated.mp4")
    whole = [track for track in reef.truth().tracks if len(track) == reef.frame_count]
    tracks = [
        track for track in whole if choose_views([track], FrameSizes.same(*reef.size))
    ]  # a tiny fish gets no crop
    submit(video, "ann", *(replace(track, taxon=None) for track in tracks), looked=[(0, reef.frame_count)])
    consolidate_video(video)
    crop_video(video)
    cluster_crops(project)
    truth = {crop.pk: species_at(tracks, crop.frame, crop.box) for crop in project.crops.all()}

    cleaner = Sorter(page_for(annotator), truth)
    open_screen(cleaner.page, project, "Clean")
    cleaner.screen()
    with cleaner.page.context.expect_page() as opened:
        cleaner.page.get_by_role("complementary", name="Labels").get_by_title("See it in its video").click()
    opened.value.wait_for_url(f"**/videos/{video.pk}/**frame=*")
    opened.value.close()
    cleaner.until_done(cleaner.clean, most=30)
    expect(cleaner.page.get_by_text(f"{len(truth)} of {len(truth)} done")).to_be_visible()
    pairs = {(truth[crop.pk], crop.label_id) for crop in project.crops.all()}
    assert len(pairs) == len(set(truth.values())) == len({label for _, label in pairs}) > 1

    page = page_for(admin)
    namer = Sorter(page, truth)
    open_screen(page, project, "Name")
    namer.until_done(namer.name, most=30)
    page.get_by_role("link", name="Answer the questionnaire").click()
    expect(page.get_by_text("How hard was it to name these fish?")).to_be_visible()

    run_waiting_jobs()
    page.goto(f"/videos/{video.pk}/")
    page.get_by_role("button", name="Export", exact=True).click()
    page.wait_for_url("**/exchange/*/")  # the job exists by then
    run_waiting_jobs()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    coco = COCO(download.value.path())
    assert len(coco.anns) == len(tracks) * reef.frame_count
    for each in coco.anns.values():
        species = species_at(tracks, coco.imgs[each["image_id"]]["frame_index"], each["bbox"])
        assert coco.cats[each["category_id"]]["name"] == species


def test_marks_outlast_a_dead_network_and_can_be_taken_back(page_for, project, annotator, clusters):
    page = page_for(annotator)
    sorter = Sorter(page, {})
    # Routed before the page loads: a route added just before a request may not catch it.
    offline = Event()
    page.route(ANSWERS, lambda route: route.abort() if offline.is_set() else route.continue_())
    page.goto(f"/projects/{project.pk}/identify/clean/?cluster={clusters[0].pk}")
    first, crops = sorter.screen(), ids(sorter.tiles)
    sorter.tiles.nth(0).click()
    page.keyboard.press("Control+z")
    sorter.tiles.nth(1).click()
    sorter.tiles.nth(3).click(modifiers=["Shift"])
    for key in ("ArrowRight", "z", "x"):
        page.keyboard.press(key)
    expect(page.get_by_role("region", name="Zoom")).to_contain_text("Bad image")
    for key in ("Escape", "ArrowRight", "ArrowRight", "i"):
        page.keyboard.press(key)
    marks = ["", "Different", "Different", "Different", "Bad image", "", "Ignored", "Ignored"]
    expect(sorter.tiles).to_have_text(marks)

    offline.set()
    page.keyboard.press("n")
    expect(page.get_by_text("1 not saved yet")).to_be_visible()
    assert not Vote.objects.exists()
    offline.clear()
    assert sorter.screen() != first
    answers = dict(Vote.objects.values_list("crop", "answer"))
    assert [answers.get(crop) for crop in crops] == ["is", *["is_not"] * 3, "bad", "is", None, None]
    expect(page.locator(".choice")).to_have_count(1)  # this screen was fetched before that label was made

    page.keyboard.press("Backspace")
    expect(sorter.tiles).to_have_text(marks)
    assert sorter.screen() == first
    assert not Vote.objects.exists()

    offline.set()
    page.keyboard.press("/")
    page.keyboard.type("<b>striped")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 not saved yet")).to_be_visible()
    page.goto("/")
    offline.clear()
    page.goto(f"/projects/{project.pk}/identify/clean/")
    expect(page.locator(".choice")).to_contain_text("<b>striped")
    assert Vote.objects.filter(label__name="<b>striped", answer="is").count() == 3


def test_an_expert_answers_a_or_b_and_names_exceptions(page_for, project, expert, clusters):
    project.taxa.get_or_create(name="Chromis chrysura")
    project.taxa.update_or_create(name="Chromis margaritifer", defaults={"common_name": "Bicolor chromis"})
    page = page_for(expert)
    sorter = Sorter(page, {})
    open_screen(page, project, "Name")
    sorter.screen()
    crops = ids(sorter.tiles)
    page.keyboard.press("Enter")
    page.keyboard.type("chr chrys or bicolor chromis", delay=15)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Chromis chrysura or Chromis margaritifer")).to_be_visible()
    sorter.drag(0, 1)
    expect(page.get_by_role("button", name="Save and go on")).to_be_disabled()
    sorter.type_name("Scaridae")
    sorter.tiles.nth(2).hover()
    page.keyboard.press("x")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 of 2 named")).to_be_visible()

    columns = ("crop", "answer", "label__taxon__name", "alternative__taxon__name")
    votes = {crop: rest for crop, *rest in Vote.objects.filter(expert=True).values_list(*columns)}
    assert [votes[crop] for crop in crops[:4]] == [
        ["is", "Scaridae", None],
        ["is", "Scaridae", None],
        ["bad", None, None],
        ["is", "Chromis chrysura", "Chromis margaritifer"],
    ]


def test_pictures_never_scrolled_into_view_get_no_label(page_for, project, annotator, transactional_db):
    make_cluster(project, [(x, 0) for x in range(30)])
    page = page_for(annotator, viewport={"width": 800, "height": 500})
    sorter = Sorter(page, {})
    open_screen(page, project, "Clean")
    crops = sorter.screen() and ids(sorter.tiles)
    unseen = int(page.get_by_role("button", name="more below").inner_text().split()[1])
    page.keyboard.press("n")
    expect(page.get_by_text(f"{1 + len(crops) - unseen} of 30 done")).to_be_visible()
    assert not Vote.objects.filter(crop__in=crops[-unseen:]).exists()


def test_a_picture_that_has_not_loaded_gets_no_label(page_for, project, annotator, clusters):
    page = page_for(annotator)
    sorter = Sorter(page, {})
    page.goto(f"/projects/{project.pk}/identify/clean/?cluster={clusters[0].pk}")
    crops = sorter.screen() and ids(sorter.tiles)
    page.route(f"**/crops/{crops[2]}/picture/*", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("Choose a label for these 8 fish")).to_be_visible()
    page.keyboard.press("n")
    expect(page.get_by_text("8 of 13 done")).to_be_visible()
    assert not Vote.objects.filter(crop=crops[2]).exists()


def test_a_sheet_is_not_saved_until_all_its_pictures_were_shown(page_for, project, expert, transactional_db):
    make_cluster(project, [(x, 0) for x in range(30)])
    page = page_for(expert, viewport={"width": 800, "height": 600})
    sorter, held = Sorter(page, {}), []
    page.route("**/crops/*/picture/*", lambda route: route.continue_() if held else held.append(route))
    page.goto(f"/projects/{project.pk}/identify/name/", wait_until="domcontentloaded")
    expect(page.get_by_role("button", name="more below")).to_be_visible()
    sorter.type_name("Scaridae")
    more, save = (page.get_by_role("button", name=name) for name in ("See the other", "Save and go on"))
    expect(more).to_be_visible()
    before = more.inner_text()
    page.keyboard.press("Enter")
    expect(more.or_(save)).not_to_have_text(before, use_inner_text=True)
    page.keyboard.press("End")
    expect(page.get_by_text("A picture has not loaded")).to_be_visible()
    expect(save).to_be_disabled()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Saved")
    assert not Vote.objects.exists()

    held[0].continue_()
    sorter.save_names()
    expect(page.get_by_text("1 of 1 named")).to_be_visible()
