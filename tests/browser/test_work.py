from django.urls import reverse
from playwright.sync_api import expect

from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from tests.browser.editor import EditorPage
from tests.core.video.clips import make_clip
from tests.factories import ingest_file
from tests.work.doing import written


def test_an_admin_plans_and_an_annotator_works_through_the_tasks(
    page_for, project, admin, annotator, tmp_path
):
    video = ingest_file(project, make_clip(tmp_path / "clip.mp4", 100))
    written(video, 10, author=None, kind=GroundTruthKind.DETECTED, shared=True)
    page = page_for(admin)
    page.goto(reverse("projects:home", args=[project.pk]))
    page.get_by_role("link", name="Plans").click()
    page.get_by_role("link", name="Choose by hand").click()
    page.get_by_label("Name").fill("Pilot")
    page.get_by_label("Tasks without proposals").fill("0")
    page.get_by_role("button", name="Go on").click()
    for first in (20, 50, 80):
        page.get_by_label("Videos").select_option(index=0)
        page.get_by_label("From").fill(str(first))
        page.get_by_label("To", exact=True).fill(str(first + 14))
        page.get_by_role("button", name="Add").click()
        expect(page.get_by_role("table")).to_contain_text(f"{first}–{first + 14}")

    page = page_for(annotator)
    page.goto(reverse("projects:home", args=[project.pk]))
    page.get_by_role("button", name="Next task").click()
    editor, header = EditorPage(page).wait_until_ready(), page.locator(".editor-header")
    expect(header).to_contain_text("mark every fish in frames 20–34")
    editor.wait_for_frame(20)
    editor.press("End")
    editor.wait_for_frame(34)
    editor.press("c", "c", "c")
    editor.wait_for_frame(20)
    editor.button("Submit…").click()
    expect(page.get_by_role("dialog")).to_contain_text("You have not looked at")
    editor.button("Keep working").click()
    editor.button("Play").click()
    expect(header).to_contain_text("100% looked at")
    expect(editor.button("Play")).to_be_visible()
    editor.wait_for_frame(34)
    editor.proposals.get_by_role("button", name="Next").click()
    editor.proposals.get_by_role("button", name="Accept").first.click()
    editor.button("Submit…").click()
    editor.button("Submit, next task").click()

    for frames in ("50–64", "80–94"):
        expect(header).to_contain_text(frames)
        page.once("dialog", lambda question: question.accept())
        editor.button("Skip").click()
    expect(page.get_by_role("heading", name="No task is waiting")).to_be_visible()
    work = store.read_submission(store.submitted_ground_truths(video).get())
    assert work.coverage.ranges == ((20, 35),)
    assert [track.frames.tolist() for track in work.tracks] == [list(range(20, 35))]
