"""The player on each thing that it may be given: an original, pieces of a copy, and a smaller copy."""

import re
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from annotator.behaviours.events import propose_event
from annotator.groundtruth.services import start_ground_truth
from annotator.videos import files, playback
from annotator.videos.models import Video
from tests.browser.editing import NTSC, saved_tracks
from tests.browser.editor import EditorPage
from tests.browser.engines import expect, in_every_browser
from tests.browser.test_player import pause_on_the_frame_named, picture_at_rest, pictured, play_until
from tests.core.video.clips import make_clip, make_hd_clip, mux_silence
from tests.factories import ingest_file
from tests.videos.test_playback import without_copy

SOURCE = "document.querySelector('.stage video').src"
PICTURE_WIDTH = "document.querySelector('.stage-film canvas').width"
# Simulates Safari, which dates a picture by the playhead. Here that runs a frame ahead in play.
SAFARI_CLOCK = """{
    let video;
    const clock = (seconds) => (video.paused ? video.currentTime : seconds + 1001 / 30000);
    const { get } = Object.getOwnPropertyDescriptor(VideoFrame.prototype, "timestamp");
    Object.defineProperty(VideoFrame.prototype, "timestamp", {
        get() { return 1e6 * clock(get.call(this) / 1e6) },
    });
    const request = HTMLVideoElement.prototype.requestVideoFrameCallback;
    HTMLVideoElement.prototype.requestVideoFrameCallback = function (report) {
        video = this;
        const misdated = (now, frame) => report(now, { ...frame, mediaTime: clock(frame.mediaTime) });
        return request.call(this, misdated);
    };
}"""
WITH_SOUND = {
    "prepare": lambda out, _: out.add_stream("aac", rate=8000),
    "finish": lambda out, _: mux_silence(out, out.streams.audio[0], 3),
}


@pytest.fixture
def editor(page_for, annotator):
    return EditorPage(page_for(annotator))


@pytest.fixture
def in_pieces(project, annotator, tmp_path):
    path = make_clip(tmp_path / "a.mkv", 481, rate=NTSC, options={"g": "50"})
    return start_ground_truth(annotator, without_copy(ingest_file(project, path)))


def visit(editor, *frames):
    for frame in frames:
        editor.go_to(frame)
        assert pictured(editor) == frame


@in_every_browser
def test_pieces_are_made_at_the_playhead_and_show_the_frames_they_name(editor, in_pieces):
    assert pictured(editor.open(in_pieces, frame=300)) == 300
    assert {0, 5, 10, 15, 20} <= set(playback.pieces_of(in_pieces.video).missing())
    visit(editor, 480, 479, 0, 23, 24, 191, 168, 167, 143, 144, 480, 400)
    play_until(editor, 480)
    assert picture_at_rest(editor) == 480


@in_every_browser
def test_an_excerpt_loops_from_its_own_pieces(page_for, expert, in_pieces):
    video, page = in_pieces.video, page_for(expert)
    propose_event(video, 300, 320, "Pairing", [], 0.9)
    page.goto(f"/projects/{video.project_id}/behaviour/events/")
    for frames in ("31[0-9]", "30[0-9]"):
        page.wait_for_function(
            f"() => /^{frames}$/.test(document.querySelector('.excerpt canvas')?.dataset.frame)"
        )
    assert {0, 1, 10, 16} <= set(playback.pieces_of(video).missing())


def test_an_excerpt_plays_though_its_true_rate_is_slower_than_browsers_go(page_for, expert, in_pieces):
    video, page = in_pieces.video, page_for(expert)
    Video.objects.update(frame_rate=1)
    propose_event(video, 300, 320, "Pairing", [], 0.9)
    page.goto(f"/projects/{video.project_id}/behaviour/events/")
    expect(page.locator(".excerpt canvas")).to_have_attribute("data-frame", re.compile("30[1-9]|31"))


@in_every_browser
def test_play_at_eight_times_pauses_on_the_frame_it_names(editor, in_pieces):
    editor.open(in_pieces)
    editor.page.get_by_label("Speed", exact=True).select_option("8")
    for frame in (60, 200):
        play_until(editor, frame)
        editor.go_to(pause_on_the_frame_named(editor) // 4)
    play_until(editor, 480)
    assert picture_at_rest(editor) == 480


@in_every_browser
def test_the_player_moves_to_the_copy_when_that_is_finished(editor, in_pieces):
    video = in_pieces.video
    editor.open(in_pieces)
    playback.copy_writer(video, files.open_footage(video)).finish()
    visit(editor, 333, 7)
    assert "/playback/" in editor.page.evaluate(SOURCE)


def test_a_lost_connection_is_outlasted(editor, in_pieces):
    editor.open(in_pieces)
    editor.page.route("**/pieces/**", lambda route: route.abort())
    editor.enter("Frame number", 250)
    expect(editor.stage).to_contain_text("Trying again")
    editor.page.unroute("**/pieces/**")
    editor.wait_for_frame(250)
    assert pictured(editor) == 250


def test_a_page_that_was_opened_before_a_renumbering_shows_no_new_picture(editor, in_pieces):
    editor.open(in_pieces)
    Video.objects.update(frame_count=470)
    editor.enter("Frame number", 250)
    expect(editor.stage).to_contain_text("Reload the page")
    assert editor.frame == pictured(editor) == 0


@in_every_browser
@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"rate": 2 * NTSC} | WITH_SOUND), ("a.mov", {"options": {"bf": "0"}})]
)
def test_an_original_shows_the_frames_it_names(editor, project, annotator, tmp_path, name, options):
    video = ingest_file(project, make_hd_clip(tmp_path / name, 45, **options))
    editor.open(start_ground_truth(annotator, video))
    visit(editor, 44, 0, 9, 10, 11, 28, 27)
    editor.page.evaluate("document.activeElement.blur()")
    for frame, key in [*((n, "f") for n in range(28, 36)), (34, "d"), (35, "f")]:
        editor.press(key)
        editor.wait_for_frame(frame)
        assert pictured(editor) == frame
    play_until(editor, 44)
    assert picture_at_rest(editor) == 44
    assert not video.playback and "/playback/" in editor.page.evaluate(SOURCE)


def test_steps_forward_in_an_original_need_no_seek(editor, project, annotator, tmp_path):
    video = ingest_file(project, make_hd_clip(tmp_path / "a.mp4", 30))
    editor.open(start_ground_truth(annotator, video), frame=5)
    editor.page.evaluate("window.seeks = 0; addEventListener('seeking', () => seeks++, true)")
    for frame in range(6, 26):
        editor.press("f")
        editor.wait_for_frame(frame)
        assert pictured(editor) == frame
    assert editor.page.evaluate("seeks") < 20  # a busy machine overshoots some, and seeks back


def test_a_browser_that_tells_the_time_by_its_clock_pauses_on_the_frame_it_names(editor, in_pieces):
    editor.page.add_init_script(SAFARI_CLOCK)
    editor.open(in_pieces, frame=100)
    play_until(editor, 110)
    pause_on_the_frame_named(editor)
    visit(editor, 3, 4, 0, 200)


def test_a_browser_that_cannot_play_the_original_gets_a_copy(editor, project, annotator, tmp_path):
    video = ingest_file(project, make_hd_clip(tmp_path / "a.mp4", 30))
    editor.page.route(re.compile(r"/playback/\?"), lambda route: route.fulfill(body=b"no such codec"))
    editor.open(start_ground_truth(annotator, video))
    visit(editor, 29, 3)


@pytest.mark.parametrize(
    ("name", "pix_fmt", "tags"),
    [
        ("a.mp4", "yuv420p", {}),
        ("a.mp4", "yuvj420p", {"colorspace": 1, "color_primaries": 1, "color_trc": 1}),
        ("a.mp4", "yuv420p", {"colorspace": 6}),
        ("a.mkv", "yuv420p", {}),
    ],
)
def test_the_player_has_the_colours_of_a_still(editor, project, annotator, tmp_path, name, pix_fmt, tags):
    def tag(_, stream):
        for key, value in tags.items():
            setattr(stream.codec_context, key, value)

    green = np.full((720, 1280, 3), (40, 190, 70), np.uint8)
    video = ingest_file(project, make_clip(tmp_path / name, [green] * 2, pix_fmt=pix_fmt, prepare=tag))
    editor.open(start_ground_truth(annotator, video))
    played = editor.page.locator(".stage-film canvas").evaluate(
        "(picture) => [...picture.getContext('2d').getImageData(9, 9, 1, 1).data].slice(0, 3)"
    )
    still = Image.open(BytesIO(editor.page.request.get(f"/api/videos/{video.pk}/frames/0/").body()))
    # Chromium's own conversion is a little off in strong colours. A wrong matrix or range is off by 15.
    assert played == pytest.approx(still.getpixel((9, 9)), abs=8)


@in_every_browser
def test_a_smaller_copy_gives_way_to_the_full_frame_when_zoomed(editor, project, annotator, tmp_path):
    video = ingest_file(project, make_hd_clip(tmp_path / "a.mkv", 6, size=(1920, 1080)))
    ground_truth = start_ground_truth(annotator, video)
    editor.open(ground_truth, frame=3)
    assert editor.page.evaluate(PICTURE_WIDTH) == 1280
    editor.draw_box(900, 500, 200, 100)
    [track] = saved_tracks(editor, ground_truth)
    assert track.boxes[0] == pytest.approx([900, 500, 200, 100], abs=3)

    editor.page.mouse.wheel(0, -600)
    for frame in (3, 4):
        editor.wait_for_frame(frame)
        editor.page.wait_for_function(f"() => {PICTURE_WIDTH} === 1920")
        assert pictured(editor) == frame
        editor.press("f")
