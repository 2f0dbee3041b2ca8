"""Annotating by accepting, clicking and propagating, against the real detector, outliner and tracker."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from annotator.core.annotation import Origin
from annotator.core.demo import Reef
from annotator.core.geometry.boxes import iou
from annotator.core.stills import NewPicture
from annotator.core.video import write_video
from annotator.groundtruth import services
from annotator.projects.taxa import get_or_create_taxon
from annotator.videos.stills import add_stills
from tests.browser.editing import boxes_of, saved_tracks
from tests.browser.editor import EditorPage
from tests.factories import ingest_file, make_stills

pytestmark = pytest.mark.browser

REEF = Reef(11, frame_count=40, width=640, height=360)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("assist") / "generated.mp4"
    write_video(path, REEF.frames(), REEF.rate)
    return path


@pytest.fixture
def opened(page_for, annotator, project, clip):
    ground_truth = services.start_ground_truth(annotator, ingest_file(project, clip))
    return EditorPage(page_for(annotator)).open(ground_truth), ground_truth


@pytest.fixture(scope="module")
def boxes():
    """Where the largest fish that stays in view is, on every frame."""
    whole = [track for track in REEF.truth().tracks if len(track) == REEF.frame_count]
    return max(whole, key=lambda track: track.boxes[:, 2:].min()).boxes


def corners(box):
    return box[:2], box[:2] + box[2:]


def test_proposals_are_judged_with_one_key_each_and_stay_judged(opened, worker):
    editor, ground_truth = opened
    editor.button("Find fish in this video").click()
    editor.proposals.get_by_label("Certainty").fill("0")
    editor.page.evaluate("document.activeElement.blur()")
    heading = editor.proposals.locator("h2")
    total = int(heading.inner_text().split()[1])

    def expect_left(count):
        expect(heading).to_have_text(f"Proposals {count} left")

    editor.press("j", "1", "x", "x", "y")
    expect_left(total - 4)
    editor.press("Control+z", "Control+z")
    expect_left(total - 2)
    editor.press("i")
    expect_left(total - 3)
    expect(editor.fish).to_have_count(1)
    editor.press("Control+z", "u")
    expect(editor.page.locator(".editor-selected")).to_contain_text("accepted")
    editor.press("j", "x")

    tracks = saved_tracks(editor, ground_truth)
    assert sorted(track.taxon is None for track in tracks) == [False, True]
    assert all(track.lineage and Origin.ACCEPTED in track.origins for track in tracks)
    assert not any(Origin.DRAWN in track.origins for track in tracks)
    assert len(ground_truth.coverage) < REEF.frame_count / 2
    editor.page.reload()
    editor.wait_until_ready()
    editor.proposals.get_by_label("Certainty").fill("0")
    expect_left(total - 4)


def test_a_fish_is_outlined_propagated_and_corrected_and_each_is_one_undo(opened, boxes):
    editor, ground_truth = opened
    editor.go_to(10)
    editor.outline(*corners(boxes[10]))
    editor.notices.get_by_role("button", name="Dismiss").click()  # the model is off in tests
    with editor.page.expect_request(lambda request: "outline" in request.url) as asked:
        editor.page.mouse.click(*editor.on_screen(boxes[10, :2])[0], button="right")
    assert [len(asked.value.post_data_json[part]) for part in ("include", "exclude")] == [0, 1]
    editor.wait_for_outline()
    expect(editor.notices).to_be_empty()
    editor.propagate()
    [followed] = saved_tracks(editor, ground_truth)
    assert followed.frames[:16].tolist() == list(range(10, 26))
    assert set(followed.origins[1:]) == {Origin.MACHINE}
    assert iou(followed.boxes[10:11], boxes[20:21]).item() > 0.5
    editor.wait_for_frame(followed.frames[-1])

    editor.go_to(20)
    middle = followed.boxes[10, :2] + followed.boxes[10, 2:] / 2
    with editor.page.expect_request("**/refit/"):
        editor.page.keyboard.down("Shift")
        editor.drag(middle, middle + 4)
        editor.page.keyboard.up("Shift")
    editor.wait_for_refit()
    [refitted] = saved_tracks(editor, ground_truth)
    assert refitted.frames[refitted.origins == Origin.DRAWN].tolist() == [10, 20]
    moved = (refitted.boxes != followed.boxes).any(axis=1)
    assert (moved[0], moved[9], moved[11]) == (False, True, True)
    editor.press("e")
    editor.wait_for_frame(10)

    editor.press("Control+z")
    assert np.array_equal(saved_tracks(editor, ground_truth)[0].boxes, followed.boxes)
    editor.press("Control+z")
    assert saved_tracks(editor, ground_truth)[0].frames.tolist() == [10]
    editor.press("Control+z")
    assert saved_tracks(editor, ground_truth) == []


def test_a_box_becomes_a_contour_and_propagation_stops_at_a_keyframe(opened, boxes):
    editor, ground_truth = opened
    editor.draw_box(*boxes[0])
    editor.press("s")
    editor.wait_for_outline()
    editor.press("g")
    editor.wait_for_frame(10)
    editor.drag(*corners(boxes[10]))
    editor.wait_for_frame(20)
    editor.press("Escape", "e")
    editor.wait_for_frame(10)
    editor.propagate("Shift+W")
    expect(editor.message).to_contain_text("Reached your keyframe on frame 0.")
    [track] = saved_tracks(editor, ground_truth)
    assert track.origins.tolist() == [Origin.DRAWN, *[Origin.MACHINE] * 9, Origin.DRAWN]
    assert all(contour is not None for contour in track.contours)


def test_no_assist_doubles_a_drawn_fish(opened, boxes):
    editor, ground_truth = opened
    editor.go_to(8)
    editor.draw_box(*boxes[8])
    editor.press("Escape", "Escape")
    editor.press("s")
    editor.drag(*corners(boxes[8]))
    expect(editor.message).to_contain_text("That is fish 1, which is marked already.")
    editor.go_to(0)
    editor.drag(*corners(boxes[0]))
    editor.propagate()  # without waiting for the outline
    expect(editor.message).to_contain_text("Reached fish 1.")
    earlier, later = saved_tracks(editor, ground_truth)
    assert (earlier.frames.tolist(), later.frames.tolist()) == (list(range(8)), [8])
    assert all(contour is not None for contour in (*earlier.contours, *later.contours))


def test_following_by_clicks_waits_for_no_outline(opened, boxes):
    editor, ground_truth = opened
    editor.outline(*corners(boxes[0]))
    editor.press("g")
    for frame in (10, 20):
        editor.wait_for_frame(frame)
        editor.click(boxes[frame, :2] + boxes[frame, 2:] / 2)
    editor.wait_for_frame(30)
    expect(editor.hint).to_contain_text("Following")
    [track] = saved_tracks(editor, ground_truth)
    drawn = np.flatnonzero(track.origins == Origin.DRAWN)
    assert [int(track.frames[row]) for row in drawn if track.contours[row] is not None] == [0, 10, 20]


def test_a_stopped_propagation_lands_nowhere(opened, boxes):
    editor, ground_truth = opened
    editor.outline(*corners(boxes[0]))
    held = []
    editor.page.route("**/propagate/", lambda route: held.append(route))
    with editor.page.expect_event("requestfailed"):
        editor.press("w")
        expect(editor.hint).to_contain_text("Propagating")
        editor.press("Escape")
    expect(editor.message).to_contain_text("Stopped.")
    held.pop().abort()
    assert [track.frames.tolist() for track in saved_tracks(editor, ground_truth)] == [[0]]


def test_late_outlines_go_to_the_fish_that_were_clicked(page_for, annotator, project):
    names = [taxon.name for taxon in project.taxa.all()]
    video = make_stills(project, kind="sequence", count=3, sizes=[(400, 200)] * 3)
    ground_truth = services.start_ground_truth(annotator, video)
    editor, held = EditorPage(page_for(annotator)).open(ground_truth), []
    get_or_create_taxon(project, "Aaptos first")  # now at the top of the list, and on nobody's key
    editor.page.reload()
    editor.wait_until_ready()
    editor.page.route("**/outline/", lambda route: held.append(route))
    editor.draw_box(20, 20, 40, 20)
    editor.press("s")  # its box becomes a contour, and the next clicks are other fish
    editor.click((300, 150))
    editor.press("1")
    editor.click((330, 150))
    editor.press("2", "ArrowDown", "f")
    editor.wait_for_frame(1)
    expect(editor.fish).to_have_count(3)
    for x, y in [(40, 30), (300, 150), (330, 150)]:
        while not held:
            editor.page.wait_for_timeout(20)
        contour = [x - 15, y, x, y - 8, x + 15, y, x, y + 8]
        held.pop().fulfill(json={"box": [x - 15, y - 8, 30, 16], "contour": contour, "notice": ""})
    expect(editor.hint).not_to_contain_text("Outlining")
    assert [(track.taxon, boxes_of(track)) for track in saved_tracks(editor, ground_truth)] == [
        (None, {0: [25, 22, 30, 16]}),
        (names[0], {0: [285, 142, 30, 16]}),
        (names[1], {0: [315, 142, 30, 16]}),
    ]


def test_six_clicks_on_six_neighbours_in_a_real_school_make_six_fish(page_for, annotator, project, samples):
    [path] = (samples / "stills" / "aquarium" / "valid" / "images").glob("IMG_2442*")
    rows = np.loadtxt(path.parents[1] / "labels" / f"{path.stem}.txt")
    centres = rows[rows[:, 0] == 0, 1:3] * Image.open(path).size
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    school = centres[np.argsort(apart[np.sort(apart)[:, :6].sum(axis=1).argmin()])[:6]]
    video = add_stills(project, "school", [NewPicture.from_path(path, path.name, copy=False)])
    ground_truth = services.start_ground_truth(annotator, video)
    editor = EditorPage(page_for(annotator)).open(ground_truth)
    editor.press("s")
    editor.click(*school)
    editor.wait_for_outline()
    tracks = saved_tracks(editor, ground_truth)
    assert [track.contours[0] is not None for track in tracks] == [True] * 6


def test_a_proposal_on_a_drawn_fish_joins_it(opened, worker):
    editor, ground_truth = opened
    editor.button("Find fish in this video").click()
    editor.proposals.get_by_label("Certainty").fill("0")
    editor.page.evaluate("document.activeElement.blur()")
    editor.press("j", "y")
    [proposed] = saved_tracks(editor, ground_truth)
    editor.press("Control+z", "Escape")
    middle = len(proposed) // 2
    editor.go_to(proposed.frames[middle])
    editor.draw_box(*proposed.boxes[middle])
    editor.go_to(0)
    editor.press("j")
    expect(editor.hint).to_contain_text("This looks like fish")
    editor.press("y")
    [track] = saved_tracks(editor, ground_truth)
    assert track.frames.tolist() == proposed.frames.tolist()
    assert track.frames[track.origins == Origin.DRAWN].tolist() == [proposed.frames[middle]]


def test_the_detectors_warnings_show_and_withheld_proposals_leave_no_panel(opened):
    editor, _ = opened
    offer = {"ground_truth": None, "default_certainty": 0.5, "coverage": [], "job": None, "rejected": []}
    offer |= {"allowed": True, "warnings": ["The camera moves."]}
    editor.page.route("**/proposals/", lambda route: route.fulfill(json=offer))
    editor.page.reload()
    expect(editor.proposals).to_contain_text("The camera moves.")
    offer["allowed"] = False
    editor.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(editor.proposals).to_have_count(0)


def test_doubtful_frames_survive_a_reload_and_a_key_goes_to_them(opened, boxes):
    editor, _ = opened
    steps = [
        f'{{"frame": {frame}, "box": [9, 9, 30, 20], "contour": null, "certainty": 0.4, '
        f'"doubtful": {"true" if frame == 3 else "false"}}}\n'
        for frame in range(1, 6)
    ]
    body = "".join(steps) + '{"end": "lost", "detail": ""}\n'
    editor.page.route("**/propagate/", lambda route: route.fulfill(body=body))
    editor.draw_box(*boxes[0])
    editor.propagate()
    expect(editor.message).to_have_text("Lost the fish after frame 5. Followed for 5 frames, 1 doubtful.")
    editor.wait_until_saved()
    editor.page.reload()
    editor.wait_until_ready().press("Shift+R")
    editor.wait_for_frame(3)
    expect(editor.hint).to_contain_text("Doubtful")


def test_every_tool_is_in_view_in_a_low_window_and_on_a_phone(page_for, annotator, project):
    video = make_stills(project, kind="sequence")  # it has every tool, and a strip that takes room from them
    editor = EditorPage(page_for(annotator)).open(services.start_ground_truth(annotator, video))
    for width, height in [(1366, 650), (1366, 768), (1280, 560), (1920, 950), (390, 844)]:
        editor.page.set_viewport_size({"width": width, "height": height})
        for tool in editor.page.locator(".editor-toolbar button").all():
            expect(tool).to_be_in_viewport(ratio=0.99)
