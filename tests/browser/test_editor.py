import pytest
from playwright.sync_api import expect

from annotator.core.annotation import Scope
from annotator.groundtruth import services, store
from tests.browser.editing import boxes_of, open_clip, rounded, saved_tracks
from tests.browser.editor import EditorPage
from tests.factories import make_member


@pytest.fixture
def opened(page_for, annotator, project, tmp_path):
    return open_clip(page_for(annotator), annotator, project, tmp_path)


def test_a_fish_is_drawn_named_followed_and_submitted(opened):
    editor, ground_truth = opened
    editor.draw_box(10, 50, 30, 20)
    editor.set_species("Amphiprion clarkii")
    editor.enter("Count", 2)
    editor.press("v")
    editor.wait_for_frame(10)
    editor.drag((25, 60), (45, 60))  # its ghost
    editor.press("q", "g")
    editor.wait_for_frame(20)
    editor.drag((70, 50), (100, 70))
    editor.wait_for_frame(30)
    editor.go_to(22)
    editor.press("o")
    editor.submit(whole_video=True)

    submitted = store.read_submission(ground_truth)
    [track] = submitted.tracks
    assert (track.taxon, set(track.counts), len(submitted.coverage)) == ("Amphiprion clarkii", {2}, 40)
    assert [boxes_of(track)[frame][0] for frame in (0, 5, 10, 15, 20)] == [10, 20, 30, 50, 70]
    assert (track.frames[-1], track.frames[track.occluded][0]) == (21, 10)


def test_a_square_drawn_backwards_from_the_opposite_corner_stays_that_square(opened):
    editor, ground_truth = opened
    editor.draw_polygon([(20, 20), (60, 20), (60, 60), (20, 60)])
    editor.follow(10, polygon=[(60, 60), (60, 20), (20, 20), (20, 60)])
    [track] = saved_tracks(editor, ground_truth)
    assert sorted(rounded(track.contours[5])) == [[20, 20], [20, 60], [60, 20], [60, 60]]


def test_vertices_are_moved_added_and_deleted_and_each_gesture_is_one_undo(opened):
    editor, ground_truth = opened

    def outline():
        return sorted(rounded(saved_tracks(editor, ground_truth)[0].contours[0]))

    editor.draw_freehand([(20, 20), (40, 20), (60, 20), (60, 60), (20, 60)])
    editor.drag((60, 60), (65, 65), (70, 70))
    editor.drag((40, 20), (40, 10))
    editor.page.mouse.move(*editor.on_screen((20, 60))[0])
    editor.press("Delete")
    assert outline() == [[20, 20], [40, 10], [60, 20], [70, 70]]
    editor.press("Control+z", "Control+z", "Control+z", "Control+Shift+z")
    assert outline() == [[20, 20], [20, 60], [60, 20], [70, 70]]


def test_merging_asks_about_species_and_overlap_and_splitting_parts_them_again(opened):
    editor, ground_truth = opened
    editor.draw_box(10, 50, 20, 20)
    editor.set_species("Amphiprion clarkii")
    editor.follow(10, box=(10, 50, 20, 20))
    editor.draw_box(100, 50, 20, 20)
    editor.set_species("Chromis chrysura")
    editor.follow(15, box=(100, 50, 20, 20))
    editor.go_to(10)
    editor.press("m")
    editor.click((20, 60))

    expect(editor.page.get_by_role("dialog")).to_contain_text("Both are in view on 1 frame")
    assert len(saved_tracks(editor, ground_truth)) == 2
    editor.page.get_by_role("radio", name="Amphiprion clarkii").check()
    editor.page.get_by_role("radio", name="Fish 1").check()
    editor.button("Merge").click()
    [track] = saved_tracks(editor, ground_truth)
    assert (track.taxon, len(track), boxes_of(track)[10][0]) == ("Amphiprion clarkii", 16, 10)

    editor.go_to(11)
    editor.press("Alt+m")
    assert [len(track) for track in saved_tracks(editor, ground_truth)] == [11, 5]


def test_frames_stepped_through_are_looked_at_and_ranges_can_be_marked(opened):
    editor, ground_truth = opened
    for frame in range(1, 6):
        editor.press("f")
        editor.wait_for_frame(frame)
    editor.page.get_by_role("button", name="Frames looked at").click()
    for first, last, action in [(20, 29, "Mark looked at"), (2, 3, "Unmark")]:
        editor.enter("First frame", first)
        editor.enter("Last frame", last)
        editor.button(action).click()
    editor.page.get_by_label("I looked for").select_option("identifiable")

    saved_tracks(editor, ground_truth)
    assert (ground_truth.coverage, ground_truth.scope) == ([[0, 2], [4, 6], [20, 30]], Scope.IDENTIFIABLE)


def test_shared_work_is_overlaid_read_only_and_forked(opened, page_for, project):
    editor, ground_truth = opened
    editor.draw_box(10, 50, 30, 20)
    editor.page.get_by_role("button", name="Compare and share").click()
    with editor.page.expect_response("**/share/"):
        editor.page.get_by_label("Let others see my work").click()
    editor.wait_until_saved()

    second = make_member(project, "second")
    other = EditorPage(page_for(second)).open(services.start_ground_truth(second, ground_truth.video))
    marked = """() => {
        const overlay = document.querySelector(".stage-overlay");
        return overlay.getContext("2d").getImageData(0, 0, overlay.width, overlay.height).data.some(Boolean);
    }"""
    assert not other.page.evaluate(marked)
    other.page.get_by_role("button", name="Compare and share").click()
    other.page.get_by_label(ground_truth.label).check()
    other.page.wait_for_function(marked)

    other.open(ground_truth).drag((25, 60), (60, 60))
    other.press("Delete")
    expect(other.page.get_by_role("region", name="Selected fish")).to_contain_text("Fish 1")
    other.button("Fork to edit a copy").click()
    expect(other.button("Submit…")).to_be_visible()
    fork = ground_truth.video.ground_truths.latest("pk")
    assert [boxes_of(track) for track in saved_tracks(other, fork)] == [{0: [10, 50, 30, 20]}]


def test_the_question_mark_lists_the_keys(opened):
    editor, _ = opened
    editor.press("?")
    keys = set(editor.page.get_by_role("dialog").locator("kbd").all_inner_texts())
    assert keys >= {
        *"DFCVNKOQERM?←→",
        "Space",
        "Alt+M",
        "1–9",
        "Ctrl+K",
        "Del",
        "Esc",
        "Ctrl+Z",
        "Ctrl+Shift+Z",
    }
