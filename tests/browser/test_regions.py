import pytest
from playwright.sync_api import expect

from annotator.assist.preannotation import preannotate
from annotator.assist.regions import regions_of
from tests.assist.footage import ingest_clip
from tests.assist.test_preannotation import scripted, still
from tests.factories import make_video

pytestmark = pytest.mark.browser


def test_an_admin_draws_regions_by_mouse_and_keys_and_the_proposals_follow(
    page_for, admin, project, tmp_path, worker
):
    video, other = ingest_clip(project, tmp_path), make_video(project)
    project.deployments.filter(videos=other).update(name="<b>other</b>")
    preannotate(video, detector=scripted(still(0, 40, 20), still(5, 30, 250)))
    page = page_for(admin)
    page.goto(f"/videos/{video.pk}/")
    page.get_by_role("link", name="Draw regions to ignore").click()
    expect(page.locator(".stage")).to_have_attribute("data-frame", "0")
    picture = page.locator(".stage-film canvas").bounding_box()

    def point_at(x, y):
        return picture["x"] + x * picture["width"], picture["y"] + y * picture["height"]

    page.mouse.move(*point_at(0.25, 0.25))
    page.mouse.down()
    page.mouse.move(*point_at(-0.05, 0.01))
    page.mouse.up()
    page.keyboard.press("p")
    for corner in [(0.7, 0.9), (0.9, 0.9), (0.9, 0.7)]:
        page.mouse.click(*point_at(*corner))
    for key in ["Enter", "Delete", "Control+z", "n", "ArrowRight", "Shift+ArrowDown"]:
        page.keyboard.press(key)
    page.get_by_label("<b>other</b>").check()
    page.get_by_role("button", name="Save").click()

    panel = page.locator("#proposals")
    expect(panel).to_contain_text("3 regions of the picture are ignored, which leaves out 1 proposal.")
    expect(panel).to_contain_text("1 likely track")
    box, triangle, keyed = regions_of(other)
    assert box == pytest.approx([0, 0.01, 0.25, 0.01, 0.25, 0.25, 0, 0.25], abs=0.01)
    assert triangle == pytest.approx([0.7, 0.9, 0.9, 0.9, 0.9, 0.7], abs=0.01)
    assert keyed == [0.41, 0.4, 0.61, 0.4, 0.61, 0.61, 0.41, 0.61]

    panel.get_by_role("link", name="Change the regions to ignore").click()
    page.get_by_role("button", name="Remove region 1").click()
    page.keyboard.press("Control+s")
    expect(panel).to_contain_text("2 likely tracks")
