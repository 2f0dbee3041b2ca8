import pytest
from playwright.sync_api import expect

from annotator.best.services import consolidate_video
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.exchange.files import lifeclef
from tests.exchange.footage import grey_ramp
from tests.factories import ingest_file

pytestmark = pytest.mark.browser


def test_an_expert_scores_a_file_and_opens_its_errors(page_for, worker, project, expert, tmp_path):
    video = ingest_file(project, grey_ramp(tmp_path / "ramp.mp4"))
    submit(video, "ana", swim(0, 4, y=5, dx=0, size=(20, 10), taxon="Zebrasoma scopas"), looked=[(0, 20)])
    consolidate_video(video)
    run = lifeclef(tmp_path / "ramp.xml", *((frame, 1, "Scaridae") for frame in range(3)))

    page = page_for(expert)
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="Evaluate", exact=True).click()
    page.get_by_label("The run's files").set_input_files(run)
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_text("found 3 of 4")).to_be_visible()

    page.get_by_role("link", name="See the errors").click()
    with page.expect_response(f"**/api/videos/{video.pk}/frames/1/") as frame:
        page.get_by_role("link", name="Wrong species").click()
    assert frame.value.ok
    picture = page.get_by_role("img", name="Frame 1,")
    expect(picture.locator(".side-truth rect")).to_have_attribute("x", "0.0")
    expect(picture.locator(".side-run rect")).to_have_attribute("x", "1.0")
    page.wait_for_load_state()
    page.keyboard.press("r")
    expect(page.get_by_role("heading", name="Missed fish")).to_be_visible()
    expect(page.get_by_label("Frame", exact=True)).to_have_value("3")
