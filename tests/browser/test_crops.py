import pytest
from playwright.sync_api import expect

from annotator.projects.taxa import get_or_create_taxon
from tests.species.crops import noise

pytestmark = pytest.mark.browser


def test_an_admin_uploads_a_folder_browses_it_and_exports_it(page_for, admin, project, worker, tmp_path):
    get_or_create_taxon(project, "Chromis chrysura")
    for seed in range(6):
        folder = tmp_path / "survey" / ("chromis_chrysura" if seed < 4 else "stripy")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{seed}.png").write_bytes(noise(seed))
    (folder / "empty.png").touch()
    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/identify/")
    page.get_by_role("link", name="Upload pictures").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(tmp_path / "survey")
    page.get_by_label("Labels that I trust").check()
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("row", name="survey/stripy/empty.png")).to_contain_text("damaged")
    page.get_by_role("link", name="See the crops").click()
    expect(page.locator("#crop-sources .facts")).to_contain_text("colour and texture")
    page.get_by_role("button", name="Export crops").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the zip").click()
    assert download.value.suggested_filename.endswith("-crops.zip")
    page.get_by_role("link", name="Chromis chrysura").click()
    expect(page.locator("figure")).to_have_count(4)
