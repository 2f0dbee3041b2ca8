"""The editor in Chromium, on a real server: stepping against a bare <video>, then opening and playing a large
ground truth. The long video and its tracks are generated; real clips join the stepping where they are found.

With the argument `cameras`: footage generated at cameras' rates, from the moment that it is ready.
With `stills`: stepping through an image set of 100,000 pictures, each with a box, and one of 24 megapixels.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import django
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from annotator.core.demo import Reef
from benchmarks.camera_footage import HD, UHD, make_footage, repeat_footage
from tests.browser.chromium import launch
from tests.core.video.clips import make_clip, numbered
from tests.paths import ROOT, SAMPLES
from tests.servers import shoalmark

STEP_RATIO, OPEN_SECONDS = 2.0, 2.0
STALL_MS = 200  # five frames with no new picture
FRAMES, RATE, SIZE = 15_000, 25, (320, 240)
TRACKS, TRACK_FRAMES = 1000, 100
ROUNDS, STEPS, PLAY_MS = 4, 24, 10_000
PICTURES, PICTURE_STEP_MS, LOOK_MS = 100_000, 100, 500
CAMERA_SECONDS, JUMPS = 10, (437, 101, 275)

# Each script's `advance` resolves when the next picture is ready to be shown.
BARE = """
    const video = document.querySelector("video#bare");
    const advance = () => new Promise((done) => video.requestVideoFrameCallback(done));
    const step = () => { video.currentTime = ((window.shown += way) + 0.5) / video.dataset.rate };
    const toggle = () => (video.paused ? video.play() : video.pause());
"""
EDITOR = """
    const advance = () => new Promise((done) => {
        const watcher = new MutationObserver(() => { watcher.disconnect(); done() });
        watcher.observe(document.querySelector(".stage"), { attributeFilter: ["data-frame"] });
    });
    const step = () => dispatchEvent(new KeyboardEvent("keydown", { key: way > 0 ? "f" : "d" }));
    const toggle = () => dispatchEvent(new KeyboardEvent("keydown", { key: " " }));
"""
# Steps follow one another at once, so that the cost of painting one delays the next and is counted.
STEPPING = f"""
    const started = performance.now();
    for (let i = 0; i < {STEPS}; i++) {{ const next = advance(); step(); await next }}
    return (performance.now() - started) / {STEPS};
"""
# Each step is timed to the screen refresh after its picture, with `window.rest` milliseconds before the next.
LEAFING = f"""
    const waits = [];
    for (let i = 0; i < {2 * STEPS}; i++) {{
        await new Promise((done) => setTimeout(done, window.rest));
        const [started, next] = [performance.now(), advance()];
        step();
        await next;
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        waits.push(performance.now() - started);
    }}
    return waits;
"""
PLAYING = f"""
    toggle();
    await advance();
    const gaps = [];
    for (let first = performance.now(), last = first; last - first < {PLAY_MS}; last += gaps.at(-1)) {{
        await advance();
        gaps.push(performance.now() - last);
    }}
    toggle();
    return gaps;
"""
SHOW_BARE = """({ playbackUrl, playbackRate }) => new Promise((done) => {
    const video = Object.assign(document.createElement("video"), { id: "bare", muted: true, height: 526 });
    video.dataset.rate = playbackRate;
    video.src = playbackUrl;
    window.shown = 0;
    document.body.replaceChildren(video);
    video.requestVideoFrameCallback(() => done());
})"""
NOTE_OPENING = """new MutationObserver(() => {
    if (document.querySelector(".stage[data-frame]")) window.usable ??= performance.now();
    if (document.querySelector(".editor[data-loading=false]")) window.loaded ??= performance.now();
}).observe(document, { subtree: true, childList: true, attributeFilter: ["data-frame", "data-loading"] })"""


def run(page, *parts, way=1):
    page.bring_to_front()
    return page.evaluate(f"async (way) => {{ {''.join(parts)} }}", way)


def crowded(video, user, vertices):
    """100,000 objects, every one a keyframe as after an import, about seven to a frame."""
    from annotator.core.annotation import Annotation, Track
    from annotator.groundtruth import store
    from annotator.groundtruth.models import GroundTruthKind

    chance, tracks = np.random.default_rng(0), []
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    ring = (1 + np.column_stack([np.cos(angles), np.sin(angles)])) * (15, 10)
    for first in np.linspace(0, FRAMES - TRACK_FRAMES, TRACKS, dtype=int):
        path = chance.uniform(20, 200, 2) + np.cumsum(chance.normal(0, 1.5, (TRACK_FRAMES, 2)), axis=0)
        boxes = np.hstack([path, np.tile((30, 20), (TRACK_FRAMES, 1))])
        contours = list(path[:, None] + ring) if vertices else None
        tracks.append(Track.of(first + np.arange(TRACK_FRAMES), boxes, contours))
    ground_truth = store.write_ground_truth(
        video, Annotation(tuple(tracks)), author=user, kind=GroundTruthKind.DRAWN
    )
    store.publish_ground_truths([ground_truth])
    return ground_truth


def compare(context, name, ground_truth, *, large):
    from annotator.videos.selectors import video_player_props
    from tests.browser.editor import EditorPage

    bare, page = context.new_page(), context.new_page()
    page.add_init_script(NOTE_OPENING)
    openings = [
        EditorPage(page).open(ground_truth).page.evaluate("[usable / 1000, loaded / 1000]")
        for _ in range(3 if large else 1)
    ]
    bare.goto("/")
    bare.evaluate(SHOW_BARE, video_player_props(ground_truth.video))
    print(name)
    for label, way in [("step forward", 1), ("step back", -1)]:
        rounds = [
            (run(bare, BARE, STEPPING, way=way), run(page, EDITOR, STEPPING, way=way)) for _ in range(ROUNDS)
        ]
        seek, step = map(statistics.median, zip(*rounds, strict=True))
        print(f"  {label} {step:.0f} ms, bare seek {seek:.0f} ms: {step / seek:.2f}x (target {STEP_RATIO}x)")
    if large:
        usable, loaded = map(statistics.median, zip(*openings, strict=True))
        print(
            f"  opens in {usable:.2f} s (target {OPEN_SECONDS} s); the last track arrives at {loaded:.2f} s"
        )
        for label, gaps in [("editor", run(page, EDITOR, PLAYING)), ("bare", run(bare, BARE, PLAYING))]:
            stalls = sum(gap > STALL_MS for gap in gaps)
            print(
                f"  {label} plays {1000 * len(gaps) / sum(gaps):.1f} of {RATE} frames/s, longest gap "
                f"{max(gaps):.0f} ms, {stalls} over {STALL_MS} ms (target 0)"
            )
    bare.close()
    page.close()


def measure_clips(context, folder, project, user):
    from annotator.groundtruth.services import start_ground_truth
    from tests.factories import ingest_file

    for path in [*sorted(SAMPLES.glob("lifeclef/test/videos/*"))[:1], *SAMPLES.glob("hd/*.mp4")]:
        video = ingest_file(project, path.resolve())
        compare(context, f"{video.width}x{video.height}, real", start_ground_truth(user, video), large=False)
    pictures = [numbered(number, *SIZE) for number in range(250)] * (FRAMES // 250)
    long = ingest_file(project, make_clip(folder / "long.mp4", pictures, options={"preset": "ultrafast"}))
    for shapes, vertices in [("boxes", 0), ("contours of 24 vertices", 24)]:
        compare(
            context, f"10 minutes, 100,000 {shapes}, generated", crowded(long, user, vertices), large=True
        )


def measure_cameras(context, folder, project, user):
    from annotator.core.progress import no_progress
    from annotator.groundtruth.services import start_ground_truth
    from annotator.videos.adding import add_video_file
    from annotator.videos.ingest import ingest_video, scan_video
    from tests.browser.editor import EditorPage

    for mode in (HD, UHD):
        path = repeat_footage(make_footage(mode, folder), folder / f"long-{mode.name}.mp4", CAMERA_SECONDS)
        video = add_video_file(project, path)
        ingest_video(video, no_progress)
        ground_truth, waits = start_ground_truth(user, video), []
        for frame in JUMPS:
            editor, started = EditorPage(context.new_page()), time.perf_counter()
            editor.open(ground_truth, frame).page.close()
            waits.append(time.perf_counter() - started)
        scan_video(video, no_progress)
        compare(context, f"{mode.name}, generated", ground_truth, large=False)
        hourly = (video.playback.size if video.playback else 0) * 3600 / CAMERA_SECONDS
        print(f"  opens on any frame in {statistics.median(waits):.1f} s, before any copy is made")
        print(f"  its copy takes {hourly / 1e9:.1f} GB an hour")


def repeated_set(project, name, paths, count):
    """An image set whose pictures are these files over and over."""
    from annotator.core.stills import FootageKind, NewPicture
    from annotator.videos.stills import add_stills

    pictures = [NewPicture.from_path(paths[n % len(paths)], f"{n:06}.jpg", copy=False) for n in range(count)]
    return add_stills(project, name, pictures, kind=FootageKind.SET)


def generated_photograph(path, size):
    Image.fromarray(next(iter(Reef(1, frame_count=1).frames()))).resize(size).save(path, quality=92)
    return path


def measure_stills(context, folder, project, user):
    from annotator.core.annotation import Annotation, Coverage, Track
    from annotator.groundtruth import store
    from annotator.groundtruth.models import GroundTruthKind
    from tests.browser.editor import EditorPage

    real = sorted(SAMPLES.glob("stills/aquarium/valid/images/*"))
    usual = real or [generated_photograph(folder / "usual.jpg", (1024, 768))]
    for name, paths, count in [
        (f"{PICTURES:,} pictures, {'real' if real else 'generated'} ones repeated", usual, PICTURES),
        ("24 megapixels, generated", [generated_photograph(folder / "large.jpg", (6000, 4000))], 400),
    ]:
        boxes = tuple(Track.of([frame], [[100, 100, 80, 50]]) for frame in range(count))
        ground_truth = store.write_ground_truth(
            repeated_set(project, name, paths, count),
            Annotation(boxes, Coverage.of([(0, count)])),
            author=user,
            kind=GroundTruthKind.DRAWN,
        )
        store.publish_ground_truths([ground_truth])
        page = context.new_page()
        page.add_init_script(NOTE_OPENING)
        EditorPage(page).open(ground_truth, count // 2)
        usable, loaded = page.evaluate("[usable / 1000, loaded / 1000]")
        print(f"{name}\n  opens in {usable:.2f} s; the last box arrives at {loaded:.2f} s")
        for label, rest in [(f"after looking for {LOOK_MS} ms", LOOK_MS), ("with no pause", 0)]:
            median, slow = np.percentile(run(page, f"window.rest = {rest};", EDITOR, LEAFING), [50, 95])
            print(
                f"  a step {label}: median {median:.0f} ms, 95% {slow:.0f} ms (target {PICTURE_STEP_MS} ms)"
            )
        page.close()


def measure(part, folder, address):
    from django.conf import settings
    from django.test import Client

    from annotator.projects.services import create_project
    from tests.factories import make_member

    project = create_project("Benchmark")
    user, client = make_member(project, "annotator"), Client()
    client.force_login(user)
    with sync_playwright() as playwright:
        context = launch(playwright).new_context(base_url=address, viewport={"width": 1366, "height": 768})
        context.set_default_timeout(120_000)
        cookie = settings.SESSION_COOKIE_NAME
        context.add_cookies([{"name": cookie, "value": client.cookies[cookie].value, "url": address}])
        part(context, folder, project, user)


def measure_on_a_server(part):
    """Calls `part` with a signed-in browser, a scratch folder, a project and its annotator."""
    with (
        tempfile.TemporaryDirectory() as name,
        shoalmark(Path(name), REDIS_URL="", PYTHONPATH=str(ROOT)) as site,
    ):
        os.environ |= {
            "DATABASE_URL": "",
            "REDIS_URL": "",
            "SHOALMARK_DATA": f"{name}/data",
            "DJANGO_SETTINGS_MODULE": "annotator.config.settings",
            "DJANGO_ALLOW_ASYNC_UNSAFE": "1",  # Playwright's blocking API runs an event loop in this thread
        }
        django.setup()
        measure(part, Path(name), site.address)


if __name__ == "__main__":
    parts = {"": measure_clips, "cameras": measure_cameras, "stills": measure_stills}
    measure_on_a_server(parts["".join(sys.argv[1:])])
