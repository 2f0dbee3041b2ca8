import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from annotator.assist.preannotation import preannotate
from annotator.best.services import consolidate_video
from annotator.core.annotation import Track
from annotator.core.progress import no_progress
from annotator.exchange.exporter import ExportOptions, export_project
from tests.assist.footage import FRAMES, box_at, ingest_clip
from tests.best.work import submit
from tests.challenges.hosting import COMMON, release_of
from tests.factories import PASSWORD

pytestmark = pytest.mark.browser


def test_an_admin_publishes_a_challenge_and_a_newcomers_run_is_on_its_leaderboard(
    page_for, new_page, live_server, project, admin, tmp_path, run_jobs
):
    versions = []
    for name, frames in {"north": FRAMES, "south": FRAMES - 1, "water": 0}.items():
        video = ingest_clip(project, tmp_path, name, gone_from=frames)
        fish = [Track.of(range(frames), list(map(box_at, range(frames))), taxon=COMMON)] if frames else []
        submit(video, "labeller", *fish, looked=[(0, FRAMES)])
        versions.append(consolidate_video(video))
        preannotate(video, no_progress)
    release_of(admin, versions)
    export_project(project, ExportOptions("lifeclef", "detector"), tmp_path / "detector")

    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="Challenges").click()
    page.get_by_role("link", name="Use this release").click()
    page.get_by_label("Title").fill("Count the <fish>")
    page.get_by_role("button", name="Make the split").click()
    expect(page.get_by_text("1 test video has no fish")).to_be_visible()
    expect(page.locator("#insiders")).to_contain_text("labeller")
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Packing the downloads")).to_be_visible()
    run_jobs()

    entrant = new_page(live_server.url)
    entrant.goto(page.get_by_label("Link for participants").input_value())
    entrant.get_by_label("Username").fill("newcomer")
    entrant.get_by_label("Password", exact=True).fill(PASSWORD)
    entrant.get_by_label("Password confirmation").fill(PASSWORD)
    entrant.get_by_role("button", name="Create account and join").click()
    with entrant.expect_download() as started:
        entrant.get_by_role("link", name="Test set").click()
    with zipfile.ZipFile(started.value.path()) as archive:
        assert archive.read("test/videos/water.mp4") == (tmp_path / "water.mp4").read_bytes()

    def send(path, outcome):
        entrant.get_by_label("Files").set_input_files(path)
        entrant.get_by_role("button", name="Submit run").click()
        expect(entrant.get_by_text("Waiting its turn")).to_be_visible()
        run_jobs()
        expect(entrant.locator("#run")).to_contain_text(outcome)
        entrant.get_by_role("link", name="Back to the challenge").click()

    (tmp_path / "water.xml").write_text('<video>\n<frame id="first"/></video>')
    send(tmp_path / "water.xml", 'water.xml, line 2: id="first" is not a number')
    send(shutil.make_archive(tmp_path / "motion", "zip", tmp_path / "detector"), "Scored, as run 1 of 3")

    page.get_by_role("link", name="Leaderboard").click()
    cells = page.get_by_role("row", name="newcomer").get_by_role("cell")
    expect(cells.nth(1)).to_have_text("motion.zip")
    assert float(cells.nth(5).inner_text()) > 0.8  # F1: the motion detector finds fish, and names none
