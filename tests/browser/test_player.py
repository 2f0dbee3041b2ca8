from fractions import Fraction

import numpy as np
import pytest

from annotator.core.annotation import Annotation, Track
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from tests.browser.editing import NTSC, open_clip, saved_tracks
from tests.browser.engines import expect, in_every_browser
from tests.core.video.clips import BARS

# The number coded in the picture on screen.
READ_PICTURE = f"""() => {{
    const picture = document.querySelector(".stage-film canvas");
    const row = picture.getContext("2d").getImageData(0, picture.height >> 2, picture.width, 1).data;
    let number = 0;
    for (let bar = 0; bar < {BARS}; bar++)
        if (row[4 * Math.floor(((bar + 0.5) * picture.width) / {BARS})] > 127) number |= 1 << bar;
    return number;
}}"""

# Plays, and gives for every screen refresh: the picture's number, the frame claimed, and the x of the
# leftmost mark on the picture's row 80.
WATCH_PLAYBACK = f"""(last) => new Promise((done) => {{
    const seen = [];
    const look = () => {{
        const overlay = document.querySelector(".stage-overlay");
        const stage = overlay.getBoundingClientRect();
        const film = document.querySelector(".stage-film canvas").getBoundingClientRect();
        const scale = film.width / 160;
        const y = film.top - stage.top + 80 * scale;
        const row = overlay.getContext("2d").getImageData(0, y, overlay.width, 1).data;
        const edge = row.findIndex((value, i) => i % 4 === 3 && value > 200) >> 2;
        const claimed = Number(document.querySelector(".stage").dataset.frame);
        seen.push([({READ_PICTURE})(), claimed, (edge + 1 + stage.left - film.left) / scale]);
        if (claimed === last) done(seen);
        else requestAnimationFrame(() => setTimeout(look));
    }};
    document.querySelector("[aria-label=Play]").click();
    look();
}})"""


@pytest.fixture
def opened(page_for, annotator, project, tmp_path):
    return lambda *args, **options: open_clip(
        page_for(annotator), annotator, project, tmp_path, *args, **options
    )


def pictured(editor):
    return editor.page.evaluate(READ_PICTURE)


def picture_at_rest(editor):
    """Where a browser cannot tell which picture it has, the player stops by seeking the one that it names."""
    editor.page.wait_for_selector(".stage[data-at-rest=true]")
    return pictured(editor)


def play_until(editor, frame):
    editor.page.evaluate("document.activeElement.blur()")
    editor.press("Space")
    editor.page.wait_for_function(f"() => Number(document.querySelector('.stage').dataset.frame) >= {frame}")


def pause_on_the_frame_named(editor):
    # Not by Space: on a busy machine play may have reached the end, and Space would start it again.
    editor.page.evaluate("document.querySelector('[aria-label=Pause]')?.click()")
    assert picture_at_rest(editor) == editor.frame
    return editor.frame


@in_every_browser
def test_playing_stepping_and_seeking_show_the_frame_they_name(opened):
    editor, ground_truth = opened(240, rate=NTSC)
    for frame in (100, 239, 0, 11, 12, 13, 167, 90):
        editor.go_to(frame)
        assert pictured(editor) == frame
    for frame, key in [(91, "f"), (92, "ArrowRight"), (102, "v"), (101, "d"), (100, "ArrowLeft"), (90, "c")]:
        editor.press(key)
        editor.wait_for_frame(frame)
        assert pictured(editor) == frame

    for _ in range(3):
        play_until(editor, min(editor.frame + 10, 239))
        stopped = pause_on_the_frame_named(editor)
    editor.press("d", "d", "d")
    editor.wait_for_frame(stopped - 3)
    assert pictured(editor) == stopped - 3

    assert pictured(editor.open(ground_truth, frame=100)) == 100


@in_every_browser
def test_the_overlay_belongs_to_the_picture_throughout_playback(opened, annotator, engine):
    editor, ground_truth = opened(60, rate=NTSC)
    swimmer = Track.of(range(60), [[10 + 2 * frame, 70, 20, 20] for frame in range(60)])
    drawn = store.write_ground_truth(
        ground_truth.video, Annotation((swimmer,)), author=annotator, kind=GroundTruthKind.DRAWN
    )
    store.publish_ground_truths([drawn])
    editor.open(drawn)

    numbers, claimed, edges = np.array(editor.page.evaluate(WATCH_PLAYBACK, 59)).T

    assert len(set(numbers)) > 2
    assert edges == pytest.approx(10 + 2 * claimed, abs=0.8)
    slips = np.abs(claimed - numbers)
    # Firefox does not say which picture it has, and on a busy machine some are taken late.
    assert np.median(slips) < 1 if engine == "firefox" else not slips.any()
    assert picture_at_rest(editor) == 59


def test_a_held_key_queues_no_seeks(opened):
    editor, _ = opened()
    editor.page.evaluate(
        """() => {
            for (let i = 0; i < 9; i++) dispatchEvent(new KeyboardEvent("keydown", {key: "f", repeat: true}));
        }"""
    )
    editor.wait_for_frame(1)
    editor.press("f")
    editor.wait_for_frame(2)


@in_every_browser
def test_a_mark_after_a_click_on_the_timeline_belongs_to_the_frame_shown(opened):
    editor, ground_truth = opened(rate=NTSC)
    editor.page.locator(".timeline > canvas").click(position={"x": 600, "y": 8})
    expect(editor.stage).not_to_have_attribute("data-frame", "0")
    editor.draw_box(20, 20, 30, 30)
    [track] = saved_tracks(editor, ground_truth)
    assert track.frames.tolist() == [pictured(editor)]


@in_every_browser
def test_a_variable_rate_gives_every_frame_a_step_and_its_true_time(opened):
    times = [n / 30 for n in range(10)] + [10 / 30 + n / 10 for n in range(10)]
    editor, _ = opened(20, rate=30, times=times)
    for frame, seconds in enumerate(times):
        editor.wait_for_frame(frame)
        assert pictured(editor) == frame
        expect(editor.page.locator(".transport-time")).to_have_text(f"0:{seconds:06.3f}")
        editor.press("f")


@in_every_browser
def test_wide_pixels_are_stretched_on_screen_and_not_in_the_marks(opened):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    editor, ground_truth = opened(5, prepare=widen)
    # A circle 40 high is 30 of these pixels wide.
    (left, top), (right, bottom) = editor.on_screen((30, 20), (60, 60))
    assert right - left == pytest.approx(bottom - top, abs=0.1)
    editor.page.mouse.move(left, top)
    editor.page.mouse.wheel(0, -200)
    expect(editor.page.locator(".view-zoom")).not_to_have_text("100%")
    assert editor.on_screen((30, 20))[0] == pytest.approx((left, top), abs=1)

    editor.draw_box(30, 20, 30, 40)
    [track] = saved_tracks(editor, ground_truth)
    assert track.boxes[0] == pytest.approx([30, 20, 30, 40], abs=0.3)
