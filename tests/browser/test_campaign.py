from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from annotator.jobs.models import Job, JobState
from annotator.jobs.runner import run_waiting_jobs
from annotator.jobs.services import apply_job_action
from annotator.videos.models import Deployment, Upload, Video
from annotator.videos.selectors import INGEST_JOB
from tests.browser.editor import EditorPage
from tests.videos.campaign import CHAPTERS, IN_A_ROW, layout, write_campaign

pytestmark = pytest.mark.browser

SPECIES = "Coris julis"


def drop_folder(page, folder):
    """Chromium's own drag and drop, which alone gives a page a folder to walk."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 500, "y": 300, "data": data})


def count_fish(page, video, frame, number):
    page.goto(f"/videos/{video.pk}/")
    page.get_by_role("button", name="Annotate").click()
    editor = EditorPage(page).wait_until_ready()
    editor.go_to(frame)
    for fish in range(number):
        editor.draw_box(10 + 50 * fish, 55, 30, 20)
        editor.set_species(SPECIES)
    editor.submit(whole_video=True)


def test_a_dropped_campaigns_first_drop_is_counted_while_the_rest_is_prepared(
    page_for, admin, project, tmp_path
):
    project.taxa.create(name=SPECIES)
    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/videos/add/")
    expect(page.get_by_role("button", name="Choose a folder")).to_be_visible()
    drop_folder(page, write_campaign(tmp_path / "trip"))
    expect(page.get_by_role("heading", name="8 videos in 2 deployments")).to_be_visible()
    expect(page.get_by_label("Counted: DROP2, Left")).to_be_checked()
    expect(page.get_by_role("list", name="Recordings").get_by_role("listitem")).to_have_count(4)
    assert not (Deployment.objects.exists() or Upload.objects.exists())
    page.get_by_role("button", name="Add 8 videos").click()
    expect(page.get_by_text("8 of 8 uploaded")).to_be_visible()

    # Only the first two jobs get their turn.
    for job in Job.objects.filter(kind=INGEST_JOB).order_by("pk")[2:]:
        apply_job_action(job, "pause")
    run_waiting_jobs()
    first, second = ready = Video.objects.filter(state="ready").order_by("offset")
    assert [(each.deployment.name, each.camera.name, each.name) for each in ready] == [
        ("DROP2", "Left", chapter) for chapter in CHAPTERS
    ]
    count_fish(page, first, 30, 1)
    count_fish(page, second, 25, 3)
    run_waiting_jobs()
    assert Job.objects.filter(state=JobState.PAUSED).count() == 6

    page.goto(f"/projects/{project.pk}/videos/")
    page.get_by_role("link", name="Survey", exact=True).click()
    page.get_by_role("link", name="DROP2", exact=True).click()
    cells = page.get_by_role("row", name=SPECIES).get_by_role("cell")
    expect(cells).to_contain_text(["3", "0:03.0", "0:01.2", "GX020042, frame 25"])


def test_a_chosen_folder_can_be_cancelled_and_a_clash_must_be_corrected(page_for, admin, project, tmp_path):
    page = page_for(admin)
    page.goto(f"/projects/{project.pk}/videos/add/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(write_campaign(tmp_path / "trip"))
    page.get_by_label("Put them in").select_option(label="Unsorted")
    expect(page.get_by_role("alert")).to_contain_text("4 files are called GX010042")
    expect(page.get_by_role("button", name="Add 8 videos")).to_be_disabled()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    assert not Upload.objects.exists()


def test_a_server_folders_proposal_is_corrected_before_it_is_added(
    page_for, admin, project, tmp_path, settings
):
    settings.VIDEO_ROOTS = [tmp_path.resolve()]
    page = page_for(admin)
    page.goto(
        f"/projects/{project.pk}/videos/add/folder/?{urlencode({'path': write_campaign(tmp_path / 'trip')})}"
    )
    page.get_by_role("button", name="Look inside").click()
    page.get_by_label("Counted: DROP2, Right").check()
    page.get_by_label("Add DROP10, Right").uncheck()
    page.get_by_label("Name of the deployment DROP10").fill("South")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Correct the files of South").click()
    page.get_by_label("Camera of trip/DROP10/Left/DCIM/100GOPRO/GX020042.MP4").fill("Rear")
    page.get_by_role("button", name="Add 6 videos").click()
    page.wait_for_url(f"**/projects/{project.pk}/videos/")
    run_waiting_jobs()
    assert layout("DROP2") == {"Left": IN_A_ROW, "Right*": IN_A_ROW}
    assert layout("South") == {"Left*": [("GX010042", 0)], "Rear": [("GX020042", 0)]}
