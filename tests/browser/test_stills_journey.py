"""The public aquarium data set, from its zip to an export, with two simulated people who correct it."""

import shutil
import zipfile

import numpy as np
import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotator.videos.stills import frames_by_name
from tests.browser.editor import EditorPage
from tests.browser.test_exchange import download

pytestmark = pytest.mark.browser

# Each of these 768x1024 pictures has one puffin.
REDRAWN = "IMG_2288_jpeg_jpg.rf.18da58173e72084ebd73149bc8914ec1"
EMPTIED = "IMG_2297_jpeg_jpg.rf.a7b46f3c112b1c319d824598ee1aafd5"
PUFFIN, ITS_NEW_CORNER, MISSED = (143.5, 572.5, 145, 125), (320, 730), (500, 100, 120, 90)


def correct(page, video):
    frames = frames_by_name(video)
    page.goto(reverse("videos:detail", args=[video.pk]))
    page.get_by_role("article", name="roboflow (data").get_by_role("button", name="Fork").click()
    editor = EditorPage(page).wait_until_ready()
    editor.go_to(frames[f"{EMPTIED}.jpg"])
    editor.click((490, 487))
    editor.press("Delete")
    editor.go_to(frames[f"{REDRAWN}.jpg"])
    x, y, w, h = PUFFIN
    editor.click((x + w / 2, y + h / 2))
    editor.drag((x + w, y + h), ITS_NEW_CORNER)
    editor.set_species("penguin")
    editor.draw_box(*MISSED)
    editor.set_species("shark")
    editor.submit()


def export(page, project, title, split, folder):
    page.goto(reverse("exchange:index", args=[project.pk]))
    form = page.locator("form", has_text="Export annotations")
    form.get_by_label("Format").select_option(label=title)
    form.get_by_label("test split").select_option(split)
    form.get_by_label("Include the frames and pictures").check()
    form.get_by_role("button", name="Export").click()
    expect(page.get_by_role("status")).to_contain_text("objects on 1 image set")
    zipfile.ZipFile(download(page)).extractall(folder)
    return folder


def test_a_data_set_is_imported_corrected_merged_and_exported_with_its_pictures_and_split(
    page_for, worker, samples, independent, project, admin, annotator, expert, tmp_path
):
    aquarium, page = samples / "stills/aquarium", page_for(admin)
    page.goto(reverse("exchange:index", args=[project.pk]))
    page.get_by_label("Files").set_input_files(shutil.make_archive(tmp_path / "aquarium", "zip", aquarium))
    page.get_by_label("Whose work is it?").fill("roboflow")
    page.get_by_role("button", name="Preview the import").click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Imported 909 objects")
    video = project.videos.get()
    page.goto(reverse("videos:detail", args=[video.pk]))
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_role("button", name="Unshare")).to_be_visible()
    for person in (annotator, expert):
        correct(page_for(person), video)

    kept = export(page, project, "YOLO", "keep", tmp_path / "kept")
    new = export(page, project, "COCO JSON", "70/20/10", tmp_path / "new")
    originals = {path.name: path.read_bytes() for path in aquarium.glob("valid/images/*")}
    for pictures in (kept.glob("images/val/*"), new.rglob("*.jpg")):
        assert {path.name: path.read_bytes() for path in pictures} == originals
    read = independent("with_supervision.py", kept, new)
    assert [{side: len(pictures) for side, pictures in each.items()} for each in read] == [
        {"val": 127},
        {"train": 89, "val": 25, "test": 13},
    ]
    for sides in read:
        fish = {name: found for pictures in sides.values() for name, found in pictures.items()}
        assert (sum(map(len, fish.values())), fish[EMPTIED]) == (909, [])
        corners = {each["label"]: each["corners"] for each in fish[REDRAWN]}
        assert corners.keys() == {"penguin", "shark"}
        np.testing.assert_allclose(corners["penguin"], [*PUFFIN[:2], *ITS_NEW_CORNER], atol=3)
