import pytest
from playwright.sync_api import expect

from tests.clicks.simulated import simulate_players
from tests.core.consensus.scenes import swim
from tests.core.video.clips import make_clip
from tests.factories import ingest_file

pytestmark = pytest.mark.browser

DRAWN = """() => {
  const canvas = document.querySelector(".stage-overlay");
  return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
}"""


def test_an_expert_compares_methods_on_simulated_plays(
    transactional_db, page_for, project, expert, run_jobs, tmp_path
):
    make_clip(tmp_path / "clip.mp4")
    video = ingest_file(project, tmp_path / "clip.mp4")
    simulate_players(video, swim(0, video.frame_count, x=10, y=30, dx=1), step=1)
    run_jobs()
    page = page_for(expert)
    page.goto(f"/videos/{video.pk}/")
    page.get_by_role("link", name="Heatmap").click()
    expect(page.get_by_text("8 plays by 8 players (8 simulated) · 1 track")).to_be_visible()
    here = page.get_by_role("region", name="This frame")
    expect(here).to_contain_text("Watched by 8 players")
    expect(here).to_contain_text("1 cluster")
    page.keyboard.press("v")
    expect(page.locator(".stage")).to_have_attribute("data-frame", "10")
    page.keyboard.press("m")
    expect(here).to_contain_text("r_c")

    for key in "1345":
        page.keyboard.press(key)
    expect(page.get_by_label("Tracks and contours")).not_to_be_checked()
    assert not page.evaluate(DRAWN)
    page.get_by_label("Heat of the whole clip").check()
    assert page.evaluate(DRAWN)
