"""Flash the Fish, played by scripted players. Levels are a tenth of their true length."""

from itertools import islice

import av
import pytest
from django.urls import reverse
from pycocotools.coco import COCO

from annotator.core.demo import Reef
from annotator.core.video import write_video
from games.flash.models import Attempt
from games.flash.services import open_videos
from games.models import Arcade, Event, Session
from tests.browser.diver import HURRY, PHONE, Diver
from tests.browser.engines import expect, in_browsers
from tests.exchange.files import run
from tests.factories import PASSWORD, ingest_file
from tests.paths import SAMPLES

pytestmark = pytest.mark.browser

GOLD_CLIP = "9a6b9ffe9080ad8359f85c47ab5f2b23#201106181650_s5_1"
UNDRAWN_CLIP = "390b3133d417e8660afd01c18abd1a19#201102271650_s10_9"
RATE, UNDRAWN_FRAMES = 5, 40


def generated(folder, name, seed):
    reef = Reef(seed, frame_count=UNDRAWN_FRAMES, width=320, height=240, rate=RATE)
    write_video(folder / f"{name}.mp4", reef.frames(), RATE)
    rows = [
        f"{frame + 1},{number},{x + 1},{y + 1},{w},{h},1,-1,-1,-1\n"
        for number, track in enumerate(reef.truth().tracks, 1)
        for frame, (x, y, w, h) in zip(track.frames, track.boxes, strict=True)
    ]
    (folder / f"{name}.txt").write_text("".join(rows))
    return folder / f"{name}.mp4", folder / f"{name}.txt"


@pytest.fixture
def event(transactional_db, project, tmp_path, run_jobs):
    """An open day with one gold clip: LifeCLEF's where that data is at hand, and generated where not."""
    train = SAMPLES / "lifeclef" / "train"
    real = train / "videos" / f"{GOLD_CLIP}.flv", train / "truth" / f"{GOLD_CLIP}.xml"
    clip, truth = real if SAMPLES.is_dir() else generated(tmp_path, "generated gold", 11)
    video = ingest_file(project, clip)
    run("import_annotations", truth, "--user", "lab", "--gold", "--video", video.name)
    open_videos([video])
    run_jobs()
    return Event.objects.create(arcade=Arcade.objects.get_or_create(project=project)[0], name="Open day")


@pytest.fixture
def undrawn(event, project, tmp_path, run_jobs):
    """Footage that nobody has drawn on, short enough that a few plays cover it."""
    if SAMPLES.is_dir():
        clip = tmp_path / "undrawn.mp4"
        with av.open(SAMPLES / "lifeclef" / "train" / "videos" / f"{UNDRAWN_CLIP}.flv") as real:
            frames = islice(real.decode(video=0), UNDRAWN_FRAMES)
            write_video(clip, (frame.to_ndarray(format="rgb24") for frame in frames), RATE)
    else:
        clip, _ = generated(tmp_path, "generated", 12)
    video = ingest_file(project, clip)
    open_videos([video])
    run_jobs()
    return video


@pytest.fixture
def guest(live_server, new_page, event):
    def make(**device):
        page = new_page(live_server.url, reduced_motion="reduce", **device)  # bubbles are slow with no GPU
        page.add_init_script(HURRY)
        return Diver(page, touch=bool(device)).enter(event)

    return make


def test_guests_dive_to_the_bottom_and_an_admin_exports_tracks_that_nobody_drew(
    guest, event, undrawn, page_for, admin, project, run_jobs
):
    diver = guest(**PHONE)
    for level in range(1, 9):
        assert diver.pass_level("Dive in" if level == 1 else f"Dive to {5 * level} m").level == level
        if level == 3:
            diver.follow_a_fish()
        if level == 6:
            diver.match_a_photo()
    diver.button("See the leaderboard").click()
    first = Session.objects.get()
    own_place = diver.page.get_by_role("listitem").filter(has_text="(you)")
    expect(own_place).to_contain_text(f"{first.score:,}")

    for _ in range(2):
        diver.button("Next player").click()
        diver.enter(event).pass_level("Dive in")
        diver.pass_level("Dive to 10 m")
        diver.button("End the dive").click()
    expect(diver.page.get_by_role("region", name="Leaderboard").get_by_role("listitem")).to_have_count(3)

    run_jobs()
    page = page_for(admin)
    page.goto(reverse("videos:detail", args=[undrawn.pk]))
    expect(page.locator("#plays")).to_contain_text("by 3 players found")
    page.get_by_role("link", name="Heatmap").click()
    expect(page.locator("canvas").first).to_be_visible()
    page.go_back()
    page.get_by_role("button", name="Export", exact=True).click()
    page.wait_for_url("**/exchange/*/")  # the job exists by then
    run_jobs()
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").click()
    boxes = list(COCO(started.value.path()).anns.values())
    assert len(boxes) > len({box["track_id"] for box in boxes}) > 0
    assert all(box["bbox"][2] > 0 and box["bbox"][3] > 0 for box in boxes)


@in_browsers("firefox", "webkit")
def test_a_level_is_played_with_a_mouse(new_page, live_server, event):
    diver = Diver(new_page(live_server.url), touch=False).enter(event)
    assert diver.pass_level("Dive in").score > 0


def test_a_dropped_network_stalls_no_picture_and_loses_no_click(guest):
    diver = guest(**PHONE)
    attempt = diver.begin("Dive in")
    box = diver.page.locator(".viewfinder").bounding_box()
    assert box["width"] == PHONE["viewport"]["width"]
    diver.page.context.set_offline(True)
    diver.hunt(attempt)
    expect(diver.page.locator(".reel")).to_have_attribute("data-index", str(attempt.frame_count - 1))
    expect(diver.page.get_by_text("Weak signal")).to_be_visible()
    assert not attempt.clicks.exists()
    taken = diver.page.locator(".film canvas").count()
    diver.page.context.set_offline(False)
    assert diver.summary(attempt).score > 0
    assert attempt.clicks.count() == taken


def test_the_keyboard_aims_shoots_and_pauses_and_a_reload_carries_on(guest, settings):
    settings.FLASH_TIME_SCALE = 0.3
    diver = guest()
    page = diver.page
    diver.button("Mute").click()
    attempt = diver.begin("Dive in")
    for key in ("ArrowLeft", "ArrowDown", "Space"):
        page.keyboard.press(key)
    with page.expect_response("**/pause/"):
        page.keyboard.press("p")
    expect(page.get_by_role("heading", name="Paused")).to_be_visible()
    click = attempt.clicks.get()
    assert click.x < 0.5 < click.y
    stopped = int(page.locator(".reel").get_attribute("data-index"))

    page.reload()
    expect(diver.button("Mute")).to_have_attribute("aria-pressed", "true")
    assert diver.begin("Keep diving") == attempt
    assert diver.picture() > stopped
    expect(page.locator(".film canvas")).to_have_count(1)
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    diver.button("Give up this level").click()
    assert not diver.summary(attempt).passed

    diver.button("End the dive").click()
    diver.button("Play again").click()
    expect(page.locator(".chips")).not_to_contain_text("…")
    assert Attempt.objects.latest("pk").session != attempt.session


def test_a_guest_keeps_their_score_by_signing_up(guest):
    diver = guest(**PHONE)
    attempt = diver.pass_level("Dive in")
    diver.button("End the dive").click()
    diver.page.get_by_role("link", name="Keep my score").click()
    diver.page.get_by_label("Username").fill("nemo")
    for field in diver.page.locator("[type=password]").all():
        field.fill(PASSWORD)
    diver.page.keyboard.press("Enter")
    expect(diver.page.get_by_text("your scores are kept")).to_be_visible()
    assert Session.objects.get(user__username="nemo").score == attempt.score
