import pytest
from playwright.sync_api import expect

from tests.spreadsheets import as_bytes, workbook
from tests.worms import stand_in

pytestmark = pytest.mark.browser


def choose(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": as_bytes(content)}
    page.get_by_label("CSV or Excel file").set_input_files(file)
    page.get_by_role("button", name="Preview").click()


def test_import_both_tables_and_match_the_names(page_for, admin, project, worker, settings, monkeypatch):
    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/deployments/")
    page.get_by_role("link", name="Import a table").click()
    drops = "OpCode;Site;Lat;Long;Depth;Date;Boat\n10;Cape;33°30'S;115,25;12,5;03/04/2024;Tern\n"
    choose(page, "drops.csv", drops)
    expect(page.get_by_role("alert")).to_contain_text("could be 3 April 2024 or 4 March 2024")
    page.get_by_label("Order of dates").select_option("day")
    choose(page, "drops.csv", drops)
    page.get_by_role("button", name="Import 1 row").click()
    expect(page.get_by_role("row", name="Cape")).to_contain_text("-33.5, 115.25")

    with stand_in(settings, monkeypatch):
        page.goto(f"/projects/{project.pk}/species/")
        page.get_by_role("link", name="Import a table").click()
        rows = [["Coris", "dubia"], ["Chromis", "margaritifer", "Bicolor"], [None, None, "Unnamed"]]
        choose(page, "fish.xlsx", workbook(Fish=[["Genus", "Species", "Common name"], *rows]))
        expect(page.get_by_text("It has no scientific name.")).to_be_visible()
        page.get_by_role("button", name="Import 2 rows").click()
        page.get_by_role("link", name="Match against WoRMS").click()
        page.get_by_role("button", name="Match the names").click()
        page.get_by_label("Rename to Pycnochromis margaritifer").check()
        page.get_by_role("button", name="Save these choices").click()
        expect(page.get_by_text("2 updated from WoRMS.")).to_be_visible()
    page.get_by_role("link", name="Back to the species list").click()
    expect(page.get_by_role("row", name="Pycnochromis")).to_contain_text("Chromis margaritifer")
