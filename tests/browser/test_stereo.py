import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotator.core.formats.calibrations import write_npz
from annotator.videos.placement import move_videos
from tests.core.stereo.scenes import make_rig
from tests.core.video.clips import make_clip
from tests.factories import ingest_file

pytestmark = pytest.mark.browser


def test_an_admin_imports_a_calibration_and_syncs_the_cameras_by_keys(page_for, admin, project, tmp_path):
    deployment = project.deployments.create(name="Drop")
    for camera in ("Left", "Right"):
        video = ingest_file(project, make_clip(tmp_path / f"{camera}.mp4"))
        move_videos([video], deployment, camera)
    (tmp_path / "Rig A.npz").write_bytes(write_npz(make_rig((video.width, video.height))))
    page = page_for(admin)
    page.goto(reverse("videos:deployment", args=[deployment.pk]))
    page.get_by_role("link", name="Stereo").click()
    page.get_by_role("link", name="Import a calibration").click()
    page.get_by_label("File").set_input_files(tmp_path / "Rig A.npz")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#rig-state")).to_contain_text(
        "Left on the left and Right on the right, 200.0 mm apart"
    )

    page.get_by_role("link", name="Pick a frame in each").click()
    save = page.get_by_role("button", name="These are the same moment")
    expect(save).to_be_enabled()
    page.keyboard.press("v")
    page.keyboard.press("x")
    expect(page.get_by_role("region", name="Right")).to_contain_text("Has the keys")
    for key in "ff]":
        page.keyboard.press(key)
    expect(page.locator(".stage").first).to_have_attribute("data-frame", "11")
    expect(page.locator(".stage").last).to_have_attribute("data-frame", "3")
    save.click()
    expect(page.locator("#sync-state tbody")).to_contain_text("Left, frame 11 Right, frame 3")
    expect(page.locator("#stereo-state")).to_contain_text("Fish can be measured here")
