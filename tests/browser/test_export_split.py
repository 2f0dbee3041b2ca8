import zipfile

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.browser.test_exchange import download
from tests.exchange.files import imported

pytestmark = pytest.mark.browser


def test_merged_photographs_are_exported_whole_with_their_own_split_or_a_new_one(
    page_for, worker, samples, independent, project, admin, tmp_path
):
    aquarium = samples / "stills/aquarium"
    for user in ("ana", "ben"):
        imported(aquarium, user=user)
    page = page_for(admin)

    def export(title, split):
        page.goto(reverse("exchange:index", args=[project.pk]))
        form = page.locator("form", has_text="Export annotations")
        form.get_by_label("Format").select_option(label=title)
        form.get_by_label("test split").select_option(split)
        form.get_by_label("Include the frames and pictures").check()
        form.get_by_role("button", name="Export").click()
        expect(page.get_by_role("status")).to_contain_text("909 objects on 1 image set", timeout=60_000)
        zipfile.ZipFile(download(page)).extractall(folder := tmp_path / title)
        return folder

    kept, new = export("YOLO", "keep"), export("COCO JSON", "70/20/10")
    originals = {path.name: path.read_bytes() for path in aquarium.glob("valid/images/*")}
    for pictures in (kept.glob("images/val/*"), new.rglob("*.jpg")):
        assert {path.name: path.read_bytes() for path in pictures} == originals
    read = independent("with_supervision.py", kept, new)
    assert [{side: len(pictures) for side, pictures in each.items()} for each in read] == [
        {"val": 127},
        {"train": 89, "val": 25, "test": 13},
    ]
    for sides in read:
        assert sum(len(fish) for pictures in sides.values() for fish in pictures.values()) == 909
