import pytest
from playwright.sync_api import expect

from annotator.best.services import consolidate_video
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.core.video.clips import make_clip
from tests.factories import ingest_file

pytestmark = pytest.mark.browser

# Whether anything is drawn on the stage within two pixels of a point of the 160x96 picture.
DRAWN_AT = """([x, y]) => {
  const canvas = document.querySelector(".stage-overlay");
  const scale = Math.min(canvas.width / 160, canvas.height / 96);
  const [left, top] = [canvas.width / 2 + (x - 80) * scale, canvas.height / 2 + (y - 48) * scale];
  return canvas.getContext("2d").getImageData(left - 2, top - 2, 5, 5).data.some(Boolean);
}"""


@pytest.fixture
def clip(transactional_db, project, tmp_path):
    """Ann and Bob agree on one fish, give or take 8 pixels; only Ann marked a second, from frame 12."""
    make_clip(tmp_path / "clip.mp4")
    video = ingest_file(project, tmp_path / "clip.mp4")
    chromis = {"y": 20, "taxon": "Chromis viridis"}
    submit(video, "ann", swim(0, 20, x=10, **chromis), swim(12, 20, x=70, y=60), looked=[(0, 25)])
    submit(video, "bob", swim(0, 20, x=18, **chromis), looked=[(0, 25)])
    return video


def test_an_expert_consolidates_and_steps_to_a_disagreement(page_for, clip, expert, worker):
    page = page_for(expert)
    page.goto(f"/videos/{clip.pk}/")
    page.get_by_role("button", name="Consolidate").click()
    page.get_by_role("link", name="Play and compare").click()
    expect(page.get_by_text("1 disagreement")).to_be_visible()

    page.keyboard.press("r")
    expect(page.locator(".stage")).to_have_attribute("data-frame", "12")
    selected = page.get_by_role("region", name="Selected fish")
    expect(selected).to_contain_text("Marked by 1 of 2 who looked")
    expect(selected.get_by_role("listitem").filter(has_text="bob")).to_contain_text("Did not mark it")

    page.get_by_role("button", name="Chromis viridis").click()
    expect(selected).to_contain_text("Marked by 2 of 2 who looked")
    page.keyboard.press("End")
    expect(page.get_by_text("Nobody has looked at this frame.")).to_be_visible()


def test_each_persons_work_is_drawn_beside_the_best_and_can_be_hidden(page_for, clip, expert):
    consolidate_video(clip)
    page = page_for(expert)
    page.goto(f"/videos/{clip.pk}/best/?frame=5")
    ann, best, bob = ([left, 30] for left in (20, 24, 28))
    for edge in (ann, best, bob):
        page.wait_for_function(DRAWN_AT, arg=edge)

    page.get_by_role("checkbox", name="ann").uncheck()
    assert [page.evaluate(DRAWN_AT, edge) for edge in (ann, best, bob)] == [False, True, True]

    page.get_by_role("button", name="Side by side").click()
    expect(page.get_by_role("img", name="bob, frame 5")).to_be_visible()
    expect(page.locator(".stage")).to_have_count(2)
    assert [page.evaluate(DRAWN_AT, edge) for edge in (best, bob)] == [True, False]
