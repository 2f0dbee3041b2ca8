from fractions import Fraction

import numpy as np
import pytest
from playwright.sync_api import expect

from annotator.videos import files, uploads
from annotator.videos.models import Video
from tests.core.video.clips import make_clip, number_on, numbered
from tests.factories import ingest_file

pytestmark = pytest.mark.browser

PIECES = "**/api/uploads/*/?offset=*"
DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
PICTURE = """() => {
    const canvas = document.querySelector(".preview video + canvas");
    const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return { data: [...data], width, height };
}"""


@pytest.fixture
def page(page_for, admin, project):
    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/videos/")
    page.get_by_role("link", name="Add videos").click()
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    return page


def picture_on(page):
    found = page.evaluate(PICTURE)
    return np.array(found["data"]).reshape(found["height"], found["width"], 4)[..., :3]


def test_dropped_files_become_videos_that_play_frame_exactly(page, tmp_path, worker):
    path = make_clip(tmp_path / "clip.mp4", 130, rate=Fraction(30000, 1001))
    page.evaluate(DROP, ["notes.mp4", list(b"not a video")])
    page.evaluate(DROP, ["récif 测试 #1.mp4", list(path.read_bytes())])
    expect(page.get_by_role("alert")).to_contain_text("notes.mp4: not a video")
    page.get_by_role("link", name="See the videos").click()
    expect(page.locator(".clip img")).to_be_visible()
    page.get_by_role("link", name="récif 测试 #1").click()
    page.get_by_label("Position").fill("99")
    page.get_by_label("Position").press("ArrowRight")
    page.wait_for_url("**/?frame=100")
    assert number_on(picture_on(page)) == 100


def test_an_upload_carries_on_after_a_lost_network_and_a_reload(page, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 1000)
    path, offsets, online_below = make_clip(tmp_path / "dive.mp4", 60), [], 2000

    def network(route):
        offset = int(route.request.url.rpartition("=")[2])
        if offset >= online_below:
            return route.abort()
        offsets.append(offset)
        return route.continue_()

    page.route(PIECES, network)
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_text("No connection")).to_be_visible()
    online_below = 3000
    expect(page.locator("progress")).to_have_js_property("value", 3000)
    page.reload()
    expect(page.get_by_text("Interrupted")).to_be_visible()
    online_below = path.stat().st_size
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_text("1 of 1 uploaded")).to_be_visible()
    assert offsets == list(range(0, path.stat().st_size, 1000))
    assert files.original_path(Video.objects.get()).read_bytes() == path.read_bytes()


def test_wide_pixels_and_an_odd_size_show_in_shape_and_in_place(page, project, tmp_path):
    picture = np.zeros((49, 65, 3), np.uint8)
    picture[10:30, 50:64] = 255

    def prepare(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    path = make_clip(tmp_path / "odd.mp4", [numbered(0, 65, 49), picture], pix_fmt="yuv444p", prepare=prepare)
    page.goto(f"/videos/{ingest_file(project, path).pk}/")
    page.get_by_label("Position").fill("1")
    page.wait_for_url("**/?frame=1")
    assert np.array_equal(picture_on(page).mean(axis=2) > 127, picture[..., 0] > 127)
    box = page.locator(".preview video + canvas").bounding_box()
    assert box["width"] / box["height"] == pytest.approx(65 * 4 / 3 / 49, rel=0.01)
