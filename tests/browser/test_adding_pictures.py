import pytest
from playwright.sync_api import expect

from annotator.videos import files, uploads
from annotator.videos.models import Picture, Video
from tests.core.video.clips import make_clip
from tests.videos.pictures import write_pictures

pytestmark = pytest.mark.browser


@pytest.fixture
def page(page_for, admin, project):
    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/videos/add/")
    return page


def choose_folder(page, folder):
    with page.expect_file_chooser() as opened:
        page.get_by_role("button", name="Choose a folder").click()
    opened.value.set_files(folder)


def test_a_folder_of_pictures_carries_on_after_a_reload_and_becomes_a_sequence(
    page, tmp_path, monkeypatch, run_jobs
):
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 4000)
    folder, offsets, online_below = write_pictures(tmp_path / "récif", 12), [], 8000

    def network(route):
        offset = int(route.request.url.rpartition("=")[2])
        if offset >= online_below:
            return route.abort()
        offsets.append(offset)
        return route.continue_()

    page.route("**/api/uploads/*/?offset=*", network)
    page.on("dialog", lambda dialog: dialog.accept())
    choose_folder(page, folder)
    expect(page.get_by_text("No connection")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Interrupted")).to_be_visible()
    online_below = 10**9
    choose_folder(page, folder)
    expect(page.get_by_label("Image sequence")).to_be_checked()
    assert offsets == list(range(0, 4000 * len(offsets), 4000))
    page.get_by_label("Rate").fill("10 s")
    page.get_by_role("button", name="Add the pictures").click()
    expect(page.get_by_text("Add the pictures of récif")).to_be_visible()
    page.wait_for_url("**/videos/")
    run_jobs()
    expect(page.locator(".clip")).to_contain_text("12 pictures")
    assert Video.objects.values_list("name", "frame_rate").get() == ("récif", 0.1)
    for picture in Picture.objects.all():
        with files.open_picture(picture) as stream:
            assert stream.read() == (folder / picture.name).read_bytes()


def test_snapshots_beside_a_video_are_added_only_when_asked_for(page, tmp_path):
    folder = write_pictures(tmp_path / "dive", 2, scene=None)
    page.locator("input[type=file]").set_input_files([make_clip(tmp_path / "a.mp4", 5), *folder.iterdir()])
    expect(page.get_by_text("1 of 1 uploaded")).to_be_visible()
    page.get_by_role("button", name="Add them too").click()
    page.get_by_role("link", name="Look and add").click()
    expect(page.get_by_label("Image set")).to_be_checked()
    expect(page.get_by_label("Rate")).to_be_hidden()
