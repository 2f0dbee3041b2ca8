"""An expert settles disputes in the browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from annotator.best.models import GoldStretch, Ruling
from annotator.best.services import consolidate_video
from annotator.core.demo import Reef
from annotator.core.geometry.boxes import iou
from annotator.core.video import write_video
from tests import servers
from tests.best.work import submit
from tests.browser.editor import EditorPage
from tests.browser.test_journey import sign_up
from tests.core.consensus.scenes import swim
from tests.core.video.clips import make_clip
from tests.factories import ingest_file, make_stills
from tests.paths import SAMPLES

pytestmark = pytest.mark.browser

REAL_CLIP = "07baf895b711927a078c12eb6deb88b0#201011270630"
CHROMIS, DASCYLLUS = "Chromis viridis", "Dascyllus reticulatus"

# Whether playback has passed frame 15, come back, and got going again.
WRAPS_ROUND = """() => {
  const frame = Number(document.querySelector(".stage").dataset.frame);
  window.passed ||= frame > 15;
  return window.passed && frame > 0 && frame < 15;
}"""


class ReviewPage(EditorPage):
    """It has the editor's stage, keys and frame field."""

    def __init__(self, page):
        super().__init__(page)
        self.question = page.get_by_role("region", name="Dispute")
        self.rulings = page.get_by_role("region", name="Rulings")
        self.progress = page.locator(".review-progress")

    def wait_for_dispute(self):
        self.page.wait_for_selector(".review[data-dispute] .stage[data-frame]")
        return self

    def skip_to(self, kind):
        while self.wait_for_dispute().question.get_attribute("data-kind") != kind:
            self.press("r")

    def wait_until_saved(self):
        expect(self.page.locator(".ruling-state")).to_contain_text("Saved")

    def wait_until_merged(self):
        expect(self.page.locator(".ruling-state")).to_have_text("Saved")


@pytest.fixture
def clip(transactional_db, project, tmp_path):
    """Ann and Bob name one fish differently, which is the worse dispute, and only Ann marked a second."""
    make_clip(tmp_path / "clip.mp4")
    video = ingest_file(project, tmp_path / "clip.mp4")
    submit(video, "ann", swim(0, 20, x=10, y=20, taxon=CHROMIS), swim(12, 20, x=70, y=60), looked=[(0, 25)])
    submit(video, "bob", swim(0, 20, x=10, y=20, taxon=DASCYLLUS), looked=[(0, 25)])
    consolidate_video(video)
    return video


@pytest.fixture
def review(page_for, clip, expert):
    page = page_for(expert)
    page.goto(f"/videos/{clip.pk}/review/")
    return ReviewPage(page).wait_for_dispute()


def best_fish(page, video_id):
    """The current version as {(frame, box): name}, read through the API."""
    best = page.request.get(f"/api/videos/{video_id}/best/").json()["results"][0]
    found = {}
    for start in range(0, best["coverage"][-1][1], 100):
        window = page.request.get(f"/api/best/{best['id']}/objects/?start={start}&stop={start + 100}").json()
        for track in window["tracks"]:
            found |= {(each["frame"], tuple(each["box"])): track["taxon"] for each in track["objects"]}
    return found


def standing():
    return sorted(Ruling.objects.filter(withdrawn_at=None).values_list("verdict", flat=True))


def test_an_expert_rules_undoes_and_marks_gold(review, clip, worker):
    expect(review.progress).to_have_text("0 of 2 settled")
    expect(review.question).to_contain_text(f"ann called it {CHROMIS}; bob called it {DASCYLLUS}")
    review.press("l")
    review.page.wait_for_function(WRAPS_ROUND)
    review.press("l", "a")
    expect(review.stage).to_contain_text("Only ann")
    review.press("y")
    expect(review.question).to_contain_text("Is this a fish?")
    expect(review.question).to_contain_text("ann marked it; bob looked and did not")
    review.press("Control+z")
    expect(review.question).to_contain_text("Which species is this?")
    expect(review.progress).to_have_text("0 of 2 settled")
    review.wait_for_dispute().press("2", "x")
    expect(review.page.get_by_text("Every dispute is settled")).to_be_visible()
    review.wait_until_merged()
    assert standing() == ["reject", "rename"]
    assert list(best_fish(review.page, clip.pk).values()) == [DASCYLLUS] * 20

    review.press("Shift+G")
    review.page.get_by_label("Last frame").fill("19")
    review.button("Mark as gold").click()
    expect(review.page.get_by_text("Gold: frames 0–19")).to_be_visible()
    assert GoldStretch.objects.values_list("start", "stop").get() == (0, 20)


def test_dragging_on_two_frames_moves_the_frames_between(review, clip, worker):
    path = dict(zip(range(12, 20), swim(12, 20, x=70, y=60).boxes, strict=True))
    review.skip_to("presence")
    review.press("g")
    for frame, lift in ((14, 2), (18, 6)):
        review.go_to(frame)
        middle = path[frame][:2] + path[frame][2:] / 2
        review.drag(middle, middle - (0, lift))
    review.press("Enter")
    expect(review.rulings).to_contain_text("Edited")
    review.wait_until_merged()
    tops = {frame: box[1] for frame, box in best_fish(review.page, clip.pk) if box[1] > 40}
    assert [path[frame][1] - tops[frame] for frame in (12, 14, 16, 18)] == pytest.approx(
        [0, 2, 4, 6], abs=0.5
    )


def test_an_expert_redraws_a_fish_in_one_picture_of_a_set(page_for, project, expert, worker):
    photographs = make_stills(project)
    submit(photographs, "ann", swim(0, 3, x=70, y=60, dx=0), looked=[(0, 4)])
    submit(photographs, "bob", swim(0, 1, x=70, y=60), swim(2, 3, x=70, y=60, dx=0), looked=[(0, 4)])
    consolidate_video(photographs)
    page = page_for(expert)
    page.goto(f"/videos/{photographs.pk}/review/")
    review = ReviewPage(page).wait_for_dispute()
    expect(review.question).to_contain_text("ann marked it; bob looked and did not")
    review.press("g")
    review.drag(np.array([90, 70]), np.array([90, 100]))
    review.press("Enter")
    expect(review.rulings).to_contain_text("Edited")
    review.wait_until_merged()
    tops = {frame: box[1] for frame, box in best_fish(page, photographs.pk)}
    assert tops == pytest.approx({0: 60, 1: 90, 2: 60}, abs=1)


def test_a_ruling_that_cannot_be_sent_is_retried_and_outlives_the_page(review):
    page, address = review.page, "**/rulings/"
    page.on("dialog", lambda dialog: dialog.accept())
    page.route(address, lambda route: route.abort())
    review.press("y")
    expect(review.question).to_contain_text("Is this a fish?")  # it moves on all the same
    expect(review.stage).to_contain_text("1 change not saved yet")
    page.unroute(address)
    review.wait_until_saved()
    assert standing() == ["accept"]

    page.route(address, lambda route: route.abort())
    review.press("Control+k")
    page.get_by_label("Search species").fill("dascyllus ret")
    review.press("Enter")
    expect(review.stage).to_contain_text("1 change not saved yet")
    page.reload()
    page.unroute(address)
    review.button("Send again").click()
    review.wait_until_saved()
    assert standing() == ["accept", "rename"]


def test_an_expert_rejects_a_fish_while_playing_the_best_ground_truth(page_for, clip, expert, worker):
    page = page_for(expert)
    page.goto(f"/videos/{clip.pk}/best/?frame=5")
    screen, here = ReviewPage(page), page.get_by_role("region", name="On this frame")
    here.get_by_role("button").click()
    expect(page.get_by_role("region", name="Rule", exact=True)).to_be_visible()
    screen.press("x")
    expect(here).to_contain_text("No fish.")
    screen.rulings.get_by_role("button", name="Take back: Rejected").click()
    expect(here.get_by_role("button")).to_have_count(1)
    page.get_by_role("link", name="Review disputes").click()
    expect(screen.progress).to_have_text("0 of 2 settled")


@pytest.fixture
def two_annotations(tmp_path):
    """A clip and two annotations of it: LifeCLEF's real pair, or generated footage and simulated people."""
    if SAMPLES.is_dir():
        train = SAMPLES / "lifeclef" / "train"
        files = [train / "truth" / f"{REAL_CLIP}{suffix}.xml" for suffix in ("", "_0")]
        return train / "videos" / f"{REAL_CLIP}.flv", *files
    reef = Reef(11, frame_count=25)
    write_video(tmp_path / "generated.mp4", reef.frames(), reef.rate)
    tracks = reef.truth().tracks
    files = [tmp_path / "first.txt", tmp_path / "second.txt"]
    for file, seen in zip(files, (tracks[1:], tracks[:-1]), strict=True):
        rows = [
            f"{frame + 1},{number},{x + 1},{y + 1},{w},{h},1,-1,-1,-1\n"
            for number, track in enumerate(seen, 1)
            for frame, (x, y, w, h) in zip(track.frames, track.boxes, strict=True)
        ]
        file.write_text("".join(rows))
    return tmp_path / "generated.mp4", *files


def test_rulings_on_two_annotations_stand_after_a_third_person_submits(two_annotations, tmp_path, new_page):
    clip, *files = two_annotations

    def command(*arguments):
        done = servers.run_command(tmp_path, *arguments)
        assert done.returncode == 0, done.stderr

    with servers.shoalmark(tmp_path) as site:
        page = new_page(site.address)
        sign_up(page, site.setup_link, "expert")
        command("ingest", "Reef", clip)
        for user, file in zip(("first", "second"), files, strict=True):
            command("import_annotations", "Reef", file, "--user", user, "--video", clip.stem)
        command("consolidate", "Reef")
        merged = best_fish(page, 1)

        page.goto("/videos/1/best/")
        page.get_by_role("link", name="Review disputes").click()
        review = ReviewPage(page)
        review.skip_to("presence")
        review.press("x")
        while review.question.count() or page.get_by_text("still open").count():
            review.press("y" if review.question.count() else "r")
        review.wait_until_merged()
        expect(page.get_by_text("Every dispute is settled")).to_be_visible()
        rulings = page.request.get("/api/videos/1/rulings/?page_size=1000").json()["results"]
        places = {each["id"]: (each["frame"], each["box"]) for each in rulings}

        def present():
            fish = best_fish(page, 1)
            return {
                number: any(at == frame and iou(np.array(found), np.array(box)) > 0.8 for at, found in fish)
                for number, (frame, box) in places.items()
            }

        expected = {each["id"]: each["verdict"] == "accept" for each in rulings}
        assert best_fish(page, 1) != merged
        assert present() == expected

        # The third person marks the very fish that the expert rejected.
        frame, box = next(places[number] for number, kept in expected.items() if not kept)
        page.goto("/projects/1/people/")
        page.get_by_role("button", name="Make an invitation link").click()
        third = new_page(site.address)
        sign_up(third, page.get_by_label("Invitation link").input_value(), "third")
        third.goto("/videos/1/")
        third.get_by_role("button", name="Annotate").click()
        editor = EditorPage(third).wait_until_ready()
        editor.go_to(frame)
        editor.draw_box(*box)
        editor.submit()
        servers.wait_for(
            lambda: page.request.get("/api/videos/1/best/").json()["results"][0]["people"] == 3,
            "The consolidation of three people's work",
        )

        assert present() == expected
        page.goto("/videos/1/review/")
        expect(review.rulings.get_by_role("heading")).to_have_text(f"Rulings ({len(rulings)})")
    assert "Traceback" not in site.log.read_text()
