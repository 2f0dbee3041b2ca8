import re

import pytest

from annotator.core.annotation import Track
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.services import start_ground_truth
from annotator.site.deletion import delete_video
from annotator.videos.metadata import edit_video, get_or_create_deployment
from tests.best.work import submit
from tests.browser.editor import EditorPage
from tests.browser.engines import expect, in_browsers
from tests.core.video.clips import make_clip
from tests.factories import ingest_file

pytestmark = pytest.mark.browser

FRAMES = 30


@pytest.fixture
def chapters(transactional_db, project, tmp_path):
    """A generated recording in three files of three seconds."""
    drop = get_or_create_deployment(project, "Drop 1")
    videos = [
        ingest_file(project, make_clip(tmp_path / f"GX0{n}0042.mp4", FRAMES, rate=10)) for n in (1, 2, 3)
    ]
    for video in videos:
        edit_video(video, deployment=drop)
    return videos


def wait_for_place(editor, video, frame):
    editor.page.wait_for_selector(f'.editor[data-video="{video.pk}"] .stage[data-frame="{frame}"]')


def draw_fish(editor, count):
    for n in range(count):
        editor.draw_box(5 + 30 * n, 50, 20, 20)


def test_a_recording_is_counted_as_one(page_for, expert, chapters):
    first, second, third = chapters
    editor = EditorPage(page_for(expert)).open(start_ground_truth(expert, first), frame=25)
    page = editor.page
    to_beat = page.locator(".editor-to-beat")
    editor.press("1")
    draw_fish(editor, 3)

    editor.press("Shift+V")
    wait_for_place(editor, second, 5)
    expect(page.locator(".transport-time")).to_have_text("0:03.500")
    expect(to_beat).to_contain_text("3 to beat · 0 now")
    draw_fish(editor, 2)
    expect(to_beat).to_contain_text("3 to beat · 2 now")
    to_beat.click()
    wait_for_place(editor, first, 25)

    # The last step was made in the second chapter.
    editor.press("Control+z")
    wait_for_place(editor, second, 5)
    expect(editor.fish).to_have_count(1)

    # A period that starts here leaves the first chapter's three out.
    editor.press("Shift+P")
    editor.button("MaxN").click()
    expect(page.locator(".editor-maxn b")).to_have_text("≥1")
    editor.wait_until_saved()
    page.reload()
    wait_for_place(editor, second, 5)

    timeline = page.locator(".timeline").bounding_box()
    page.mouse.click(timeline["x"] + 0.9 * timeline["width"], timeline["y"] + 8)
    expect(page.locator(".editor-chapter")).to_have_text("Chapter 3 of 3")
    editor.button("Submit…").click()
    expect(page.locator(".editor-figures")).to_contain_text("4 fish")
    page.get_by_role("dialog").get_by_label("I looked for").select_option("identifiable")
    editor.button("I looked at the whole recording").click()
    expect(page.locator(".editor-figures")).to_contain_text("100%")
    editor.button("Submit").click()
    editor.button("Stay here").click()
    work = [GroundTruth.objects.get(video=video, author=expert) for video in (first, second, third)]
    assert [each.tracks.exclude(taxon=None).count() for each in work] == [3, 1, 0]
    assert [(each.state, each.coverage, each.scope) for each in work] == 3 * [
        ("submitted", [[0, FRAMES]], "identifiable")
    ]


@in_browsers("chromium", "firefox")
def test_play_runs_through_the_chapters_at_eight_times(page_for, expert, chapters):
    editor = EditorPage(page_for(expert)).open(start_ground_truth(expert, chapters[0]))
    editor.press(".", ".", ".", "Space")
    wait_for_place(editor, chapters[2], FRAMES - 1)
    expect(editor.page.get_by_label("Speed")).to_have_value("8")
    editor.wait_until_saved()
    assert [video.ground_truths.get().coverage for video in chapters] == 3 * [[[0, FRAMES]]]
    editor.press("Home")
    wait_for_place(editor, chapters[0], 0)


def test_a_cut_network_keeps_the_person_where_they_are_and_loses_nothing(page_for, expert, chapters):
    first, second, _ = chapters
    editor = EditorPage(page_for(expert)).open(start_ground_truth(expert, first), frame=FRAMES - 1)
    page = editor.page
    page.route("**/api/**/ground-truths/", lambda route: route.abort())
    editor.press("f")
    expect(editor.message).to_contain_text("GX020042 could not be opened")
    page.unroute_all()

    # An edit that waits in one chapter is not "Saved" in the next, and stops the whole submission.
    waiting = f"**/ground-truths/{first.ground_truths.get().pk}/edits/"
    page.route(waiting, lambda route: route.abort())
    draw_fish(editor, 1)
    editor.press("f")
    wait_for_place(editor, second, 0)
    draw_fish(editor, 1)
    editor.wait_for_status("offline")
    editor.button("Submit…").click()
    editor.button("Submit").click()
    expect(page.get_by_role("dialog")).to_contain_text("nothing was submitted")
    assert not GroundTruth.objects.exclude(submitted_revision=None).exists()
    page.unroute_all()
    editor.button("Submit").click()
    editor.button("Stay here").click()
    assert [(each.state, each.tracks.count()) for each in GroundTruth.objects.all()] == 2 * [("submitted", 1)]


def test_choices_go_along_and_another_tabs_chapter_is_not_submitted_unseen(page_for, expert, chapters):
    first, second, third = chapters
    editor = EditorPage(page_for(expert)).open(start_ground_truth(expert, first), frame=FRAMES - 1)
    editor.press("Shift+A", "2", "+")
    editor.button("Counting peaks").click()
    editor.press("f")
    wait_for_place(editor, second, 0)
    editor.dot((80, 50))
    expect(editor.page.locator(".view-zoom")).to_have_text("140%")
    expect(editor.page.locator(".editor-to-beat")).to_contain_text("1 to beat")

    with editor.page.expect_response("**/editor/"):
        editor.button("Submit…").click()
    fish = Track.of([7], [[0, 0, 20, 20]])
    submit(third, expert.username, fish, kind=GroundTruthKind.DRAWN, submitted=False, looked=[(7, 8)])
    editor.button("Submit").click()
    expect(editor.page.get_by_role("dialog")).to_contain_text("Fish in GX030042 have just arrived")
    expect(editor.page.locator(".editor-figures")).to_contain_text("2 fish")
    editor.button("Submit").click()
    editor.button("Stay here").click()
    assert [video.ground_truths.get().state for video in (second, third)] == 2 * ["submitted"]
    assert second.ground_truths.get().marking == "peaks"


def test_a_chapter_that_is_deleted_meanwhile_does_not_hold_up_the_others(page_for, expert, admin, chapters):
    first, second, _ = chapters
    editor = EditorPage(page_for(expert)).open(start_ground_truth(expert, first), frame=FRAMES - 1)
    editor.dot((80, 50))
    editor.press("f")
    wait_for_place(editor, second, 0)
    editor.dot((80, 50))
    editor.wait_until_saved()
    delete_video(first, admin)
    editor.button("Submit…").click()
    editor.button("Submit").click()
    expect(editor.page.get_by_role("dialog")).to_contain_text("GX010042 has been deleted or moved. Reload")
    editor.page.reload()
    editor.wait_until_ready().submit()
    assert second.ground_truths.get().state == "submitted"


def test_the_number_to_beat_may_be_in_a_task(page_for, expert, chapters):
    fish = [Track.of([7], [[30 * n, 0, 20, 20]], taxon="Snapper") for n in range(4)]
    fields = {"kind": GroundTruthKind.DRAWN, "task_start": 0, "task_stop": 20, "looked": [(0, 20)]}
    task = submit(chapters[2], expert.username, *fish, **fields)
    editor = EditorPage(page_for(expert)).open(start_ground_truth(expert, chapters[0]))
    editor.button("MaxN").click()
    expect(editor.page.locator(".editor-maxn b")).to_have_text("≥4")
    editor.page.locator(".editor-maxn button").click()
    expect(editor.page).to_have_url(re.compile(f"/ground-truths/{task.pk}/"))
    wait_for_place(editor, chapters[2], 7)
