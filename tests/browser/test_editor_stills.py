"""The editor, and the other screens with a player, on image sequences and image sets."""

import re
from io import BytesIO

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from PIL import Image

from annotator.best.services import consolidate_video
from annotator.core.annotation import Track
from annotator.core.demo import Reef
from annotator.core.geometry.boxes import iou
from annotator.core.stills import FootageKind, NewPicture
from annotator.groundtruth import services
from annotator.videos.stills import add_stills
from tests.best.work import submit
from tests.browser.editing import saved_tracks
from tests.browser.editor import EditorPage
from tests.browser.engines import expect, in_every_browser
from tests.browser.test_review import ReviewPage
from tests.factories import make_stills, new_picture
from tests.paths import SAMPLES

pytestmark = pytest.mark.browser

DEEPFISH = SAMPLES / "stills" / "deepfish"
SPECIES = "Dascyllus reticulatus"
GLANCE_MS = 350  # "No fish here" is deaf for a moment on each new picture
# The laid-out size of the picture, and the red of the middle of each of its quarters.
PICTURE = """(canvas) => {
    const { width, height, offsetWidth, offsetHeight } = canvas;
    const red = ([x, y]) => canvas.getContext("2d").getImageData(x * width / 4, y * height / 4, 1, 1).data[0];
    return [offsetWidth, offsetHeight, [[1, 1], [3, 1], [1, 3], [3, 3]].map(red)];
}"""
# Each frame that is shown from now on, with its picture's grey level.
NOTE_FRAMES = """(stage) => {
    const picture = stage.querySelector(".stage-film canvas").getContext("2d");
    window.seen = [];
    const note = () => seen.push([Number(stage.dataset.frame), picture.getImageData(5, 5, 1, 1).data[0]]);
    new MutationObserver(note).observe(stage, { attributeFilter: ["data-frame"] });
}"""


@pytest.fixture
def annotate(page_for, annotator):
    def open_editor(video):
        ground_truth = services.start_ground_truth(annotator, video)
        return EditorPage(page_for(annotator)).open(ground_truth), ground_truth

    return open_editor


def picture_on(page):
    return page.locator(".stage-film canvas").evaluate(PICTURE)


def test_a_set_is_labelled_picture_by_picture_and_leafing_through_labels_nothing(annotate, project):
    editor, ground_truth = annotate(make_stills(project, "photos", count=6, splits=["val"] * 6))
    page = editor.page
    editor.press("f", "f", "d")
    editor.wait_for_frame(1)
    expect(page.locator(".transport-picture")).to_have_text("photos_0001.pngval")
    editor.draw_box(150, 250, 80, 80)  # past the corner of this picture, though not of the largest
    editor.press("w", "g", "o")
    expect(editor.fish).to_have_count(1)

    editor.press("Space")
    editor.wait_for_frame(2)
    expect(page.locator(".editor-selected")).to_contain_text("No fish selected")
    page.wait_for_timeout(GLANCE_MS)
    editor.button("No fish here").dblclick()
    editor.wait_for_frame(3)
    editor.draw_box(10, 10, 50, 50)
    editor.press("Control+z", "p")
    editor.click((10, 10), (90, 10))
    editor.press("f")
    editor.wait_for_frame(4)
    editor.click((90, 90))
    editor.press("Enter", "Escape", "Escape")  # the polygon begun on another picture is gone

    page.get_by_role("button", name="2, photos_0002.png: no fish").click()
    editor.press("Shift+D")
    editor.wait_for_frame(0)
    editor.press("Space")
    editor.wait_for_frame(3)
    [track] = saved_tracks(editor, ground_truth)
    assert track.frames.tolist() == [1]
    np.testing.assert_allclose(track.boxes, [[150, 250, 50, 50]], atol=1)
    assert ground_truth.coverage == [[1, 3]]
    assert not editor.proposals.count()  # no detector can search this set


@in_every_browser
def test_pictures_show_upright_at_their_own_size_and_a_lost_one_can_be_passed(annotate, project):
    def turned(orientation, size):
        """A JPEG whose quarters are 0, 80, 160 and 240 when it is upright."""
        upright = Image.fromarray(np.uint8([[0, 80], [160, 240]])).resize(size, Image.Resampling.NEAREST)
        turns = {1: None, 3: "ROTATE_180", 5: "TRANSPOSE", 6: "ROTATE_90", 8: "ROTATE_270"}
        stored = upright.transpose(Image.Transpose[turns[orientation]]) if turns[orientation] else upright
        exif, saved = Image.Exif(), BytesIO()
        exif[0x0112] = orientation
        stored.save(saved, "JPEG", exif=exif)
        return saved.getvalue()

    cases = [(1, (64, 48)), (6, (120, 200)), (8, (3000, 400)), (5, (90, 60)), (3, (50, 70))]
    pictures = [new_picture(f"{n}.jpg", turned(*case)) for n, case in enumerate([*cases, (1, (32, 32))])]
    video = add_stills(project, "turned", pictures, kind=FootageKind.SET)
    default_storage.delete(video.pictures.get(frame=5).file.name)
    editor, _ = annotate(video)
    for frame, (_, size) in enumerate(cases):
        editor.wait_for_frame(frame)
        *shown, quarters = picture_on(editor.page)
        assert tuple(shown) == size
        np.testing.assert_allclose(quarters, [0, 80, 160, 240], atol=4)
        editor.press("f")
    expect(editor.stage).to_contain_text("5.jpg: the picture's file has gone")
    editor.press("c", "f", "f", *"++++")
    editor.wait_for_frame(2)
    expect(editor.stage).not_to_contain_text("has gone")
    editor.press(*"++++")
    expect(editor.page.locator(".stage-film canvas")).to_have_attribute("width", "3000")


@in_every_browser
def test_a_sequence_plays_every_picture_under_its_own_number(annotate, project):
    editor, ground_truth = annotate(make_stills(project, kind="sequence", count=20, rate=25))
    editor.stage.evaluate(NOTE_FRAMES)
    editor.press("Space")
    editor.wait_for_frame(19)
    expect(editor.button("Play")).to_be_visible()
    assert editor.page.evaluate("seen") == [[frame, 10 * frame] for frame in range(1, 20)]
    saved_tracks(editor, ground_truth)
    assert ground_truth.coverage == [[0, 20]]


def test_a_dispute_in_a_set_is_shown_on_its_own_picture(page_for, project, expert):
    video = make_stills(project, sizes=[(100, 80), (900, 1200)])
    submit(video, "ann", Track.of([1], [[700, 1000, 60, 40]]), looked=((0, 2),))
    submit(video, "bob", looked=((0, 2),))
    consolidate_video(video)
    review = ReviewPage(page_for(expert))
    review.page.goto(reverse("best:review", args=[video.pk]))
    review.wait_for_dispute().wait_for_frame(1)
    stage = review.stage.bounding_box()
    middle = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
    np.testing.assert_allclose(review.on_screen((730, 1020))[0], middle, atol=2)


@pytest.fixture
def swimming(transactional_db, project):
    """A sequence, and one fish's true box on each frame: DeepFish's where that is at hand, else generated."""
    if DEEPFISH.is_dir():
        paths = sorted((DEEPFISH / "images").iterdir())
        rows = np.array([np.loadtxt(DEEPFISH / "labels" / f"{path.stem}.txt")[1:] for path in paths])
        boxes = np.hstack([rows[:, :2] - rows[:, 2:] / 2, rows[:, 2:]]) * (1920, 1080, 1920, 1080)
        pictures = [NewPicture.from_path(path, path.name, copy=False) for path in paths]
        return add_stills(project, "deepfish", pictures), boxes
    reef = Reef(11, frame_count=30, width=640, height=360)
    whole = [track for track in reef.truth().tracks if len(track) == reef.frame_count]
    boxes = max(whole, key=lambda track: track.boxes[:, 2:].min()).boxes
    return make_stills(project, "generated", kind="sequence", frames=list(reef.frames())), boxes


def test_a_sequence_is_annotated_by_one_click_and_propagation(annotate, swimming):
    video, boxes = swimming
    editor, ground_truth = annotate(video)
    clear = round(0.78 * len(boxes))  # with no model, a click finds the whole fish only where it stands out
    editor.go_to(clear)
    editor.outline(boxes[clear, :2] + boxes[clear, 2:] / 2)
    editor.propagate()
    editor.go_to(clear)
    editor.press("Shift+W")
    expect(editor.message).to_contain_text("Reached the start")
    [track] = saved_tracks(editor, ground_truth)
    assert track.frames.tolist() == list(range(len(boxes)))
    assert np.mean(iou(track.boxes, boxes) > 0.5) > 0.85


def test_an_excerpt_of_a_sequence_loops(page_for, project, expert):
    video, frames = make_stills(project, kind="sequence", count=20, rate=25), np.arange(20)
    boxes = [np.c_[20 + 8 * frames, np.tile([y, 30, 15], (20, 1))] for y in (50, 70)]
    submit(video, "ann", *(Track.of(frames, each, taxon=SPECIES) for each in boxes), looked=((0, 20),))
    consolidate_video(video)
    page = page_for(expert)
    page.goto(f"/projects/{project.pk}/behaviour/")
    page.get_by_role("link", name="Find a behaviour").click()
    page.get_by_label("Preset", exact=True).select_option(f"Pairing {SPECIES}")
    for frame in (r"^1\d$", r"^\d$"):  # it plays on, and comes round again
        expect(page.locator(".tile canvas").first).to_have_attribute("data-frame", re.compile(frame))
