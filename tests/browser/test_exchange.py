import zipfile

import pytest
from django.urls import reverse
from playwright.sync_api import expect
from pycocotools.coco import COCO

from annotator.groundtruth.models import GroundTruth
from tests.exchange.files import coco, imported, lifeclef, mot_sequence, run, zipped
from tests.exchange.footage import grey_ramp
from tests.exchange.test_data_sets import PARTS
from tests.exchange.test_lengths import write_campaign
from tests.factories import ingest_file, make_video

pytestmark = pytest.mark.browser


def download(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").click()
    return started.value.path()


def test_an_admin_imports_files_reads_the_report_and_exports(page_for, worker, project, admin, tmp_path):
    for name in ("north", "south"):
        make_video(project, name)
    north = lifeclef(tmp_path / "north.xml", (0, 1, "Chaetodon Lununatus"), (100, 1, "NULL"))
    south = lifeclef(tmp_path / "south.xml", (0, "left", "<b>x</b>"))
    page = page_for(admin)
    page.goto(reverse("exchange:index", args=[project.pk]))

    def submit():
        page.get_by_role("link", name="Import and export", exact=True).click()
        page.get_by_label("Files").set_input_files([north, south])
        page.get_by_label("Whose work is it?").fill("ana")
        page.get_by_role("button", name="Preview the import").click()

    submit()
    expect(page.get_by_role("alert")).to_contain_text("south.xml, line 2")
    lifeclef(south, (0, 1, "<b>x</b>"))
    submit()
    expect(page.get_by_role("status")).to_contain_text("Ready to import 2 objects")
    expect(page.get_by_role("row", name="Chaetodon Lununatus")).to_contain_text("misspelling")
    expect(page.get_by_role("row", name="<b>x</b>")).to_contain_text("added to the species list")
    expect(page.get_by_text("past the end of north")).to_contain_text("will be skipped")
    assert not GroundTruth.with_hidden.exists()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Imported 2 objects")

    page.get_by_role("link", name="Back to import and export").click()
    page.get_by_label("Whose work", exact=True).select_option("ana")
    page.get_by_role("button", name="Export").click()
    assert len(COCO(download(page)).anns) == 2


def test_a_campaign_comes_in_from_eventmeasure_and_goes_out_for_checkem(
    page_for, worker, project, admin, tmp_path
):
    page = page_for(admin)
    page.goto(reverse("exchange:index", args=[project.pk]))
    page.get_by_label("Files").set_input_files(sorted(write_campaign(tmp_path / "export").iterdir()))
    page.get_by_role("button", name="Preview the import").click()
    expect(page.get_by_role("status")).to_contain_text("It will import 4 lengths and 1 3D point")
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="Back to import and export").click()
    page.locator("#export_format").select_option("checkem")
    page.get_by_role("button", name="Export").click()
    with zipfile.ZipFile(download(page)) as archive:
        assert b"Labridae,Coris,gaimard,AD,3,250.5,1500" in archive.read("Reef_length.csv")


def test_a_data_set_is_previewed_as_stills_and_its_kind_can_be_changed(
    page_for, worker, project, admin, tmp_path
):
    page = page_for(admin)
    page.goto(reverse("exchange:index", args=[project.pk]))
    page.get_by_label("Files").set_input_files(zipped(tmp_path / "dive.zip", PARTS))
    page.get_by_role("button", name="Preview the import").click()
    expect(page.get_by_role("status")).to_contain_text(
        "add 3 pictures (2 train, 1 val) as the image set 'dive'"
    )
    page.get_by_text("More options").click()
    page.get_by_label("New pictures become").select_option("sequence")
    page.get_by_role("button", name="Preview again").click()
    expect(page.get_by_role("row", name="dive")).to_contain_text("new image sequence")
    assert not project.videos.exists()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Added 3 pictures")
    assert project.videos.get().kind == "sequence"


def test_a_videos_best_ground_truth_downloads_from_its_page_with_frames(
    page_for, worker, project, admin, tmp_path
):
    video = ingest_file(project, grey_ramp(tmp_path / "clip.mp4"))
    imported(coco(tmp_path / "a.json", [3, 4], [3], size=(64, 48)))
    run("consolidate")
    page = page_for(admin)
    page.goto(reverse("videos:detail", args=[video.pk]))
    page.get_by_label("Include the frames").check()
    page.get_by_role("button", name="Export", exact=True).click()
    names = zipfile.ZipFile(download(page)).namelist()
    assert names == ["annotations.json", "images/clip/000003.jpg", "images/clip/000004.jpg"]


def test_a_mot_sequence_is_uploaded_once_and_put_on_another_video(
    page_for, worker, project, admin, video, tmp_path
):
    page = page_for(admin)
    page.goto(reverse("exchange:index", args=[project.pk]))
    page.get_by_label("Files").set_input_files(mot_sequence(tmp_path / "seq", "elsewhere"))
    page.get_by_role("button", name="Preview the import").click()
    expect(page.get_by_role("alert")).to_contain_text("no video called 'elsewhere'")
    page.get_by_label("Put it on this video").fill(video.name)
    page.get_by_role("button", name="Preview again").click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Imported 2 objects in 1 track")
    assert video.ground_truths.get().tracks.get().taxon.name == "Zebrasoma scopas"
