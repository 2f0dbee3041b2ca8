"""The main job from an empty data folder, through `shoalmark serve` and its real worker."""

from contextlib import ExitStack
from xml.etree import ElementTree

import numpy as np
import pytest
from pycocotools.coco import COCO

from annotator.core.demo import Reef
from annotator.core.geometry.boxes import bounding_box, iou
from annotator.core.video import write_video
from tests import servers
from tests.browser.editor import EditorPage
from tests.browser.engines import expect
from tests.factories import PASSWORD
from tests.paths import SAMPLES

pytestmark = pytest.mark.browser

REAL_CLIP = "01465f8f61db58564cd37ce2dfc519c5#201106090830_0"
SPECIES = "Dascyllus reticulatus"
KEYFRAMES = (9, 14, 19)
FRAMES = range(9, 20)


@pytest.fixture
def site(database, tmp_path):
    with ExitStack() as stack:
        environment = {}
        if database != "sqlite":
            environment["DATABASE_URL"] = stack.enter_context(servers.postgresql())
            environment["REDIS_URL"] = stack.enter_context(servers.redis())
        yield stack.enter_context(servers.shoalmark(tmp_path, **environment))
    assert (tmp_path / "data" / "shoalmark.sqlite3").exists() == (database == "sqlite")
    assert "Traceback" not in (tmp_path / "serve.log").read_text()


@pytest.fixture
def footage(tmp_path):
    """A clip and one fish's true boxes: LifeCLEF's where that data is at hand, and generated where not."""
    if SAMPLES.is_dir():
        truth = ElementTree.parse(SAMPLES / "lifeclef" / "train" / "truth" / f"{REAL_CLIP}.xml")
        fish = [truth.find(f"frame[@id='{frame}']/object") for frame in FRAMES]
        boxes = np.array([[float(each.get(side)) for side in "xywh"] for each in fish])
        return SAMPLES / "lifeclef" / "train" / "videos" / f"{REAL_CLIP}.flv", boxes
    reef = Reef(11, frame_count=25)
    write_video(tmp_path / "generated.mp4", reef.frames(), reef.rate)
    whole = [track for track in reef.truth().tracks if len(track) == reef.frame_count]
    return tmp_path / "generated.mp4", max(whole, key=lambda track: track.boxes[:, 2:].min()).boxes[FRAMES]


def outline(box, corners, slip):
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return box[:2] + box[2:] / 2 * (1 + np.column_stack([np.cos(angles), np.sin(angles)])) + slip


def sign_up(page, link, username):
    page.goto(link)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()


def open_the_video(page):
    page.get_by_role("navigation").get_by_role("link", name="Videos").click()
    page.locator(".clip:has(img)").click(timeout=120_000)


@pytest.mark.parametrize(
    ("engine", "database"),
    [
        ("chromium", "sqlite"),
        ("chromium", "postgresql and redis"),
        ("firefox", "sqlite"),
        ("webkit", "sqlite"),
    ],
)
def test_two_people_follow_a_fish_and_an_admin_downloads_the_best_ground_truth(
    site, footage, new_page, tmp_path
):
    clip, boxes = footage
    admin = new_page(site.address)
    sign_up(admin, site.setup_link, "admin")
    admin.get_by_role("link", name="New project").click()
    admin.get_by_label("Name").fill("Reef")
    admin.get_by_role("button", name="Create project").click()
    admin.get_by_role("link", name="Add video").click()
    admin.get_by_role("link", name="Add videos").click()
    admin.locator("input[type=file]").set_input_files(clip)
    expect(admin.get_by_text("1 of 1 uploaded")).to_be_visible()
    admin.get_by_role("link", name="People").click()
    admin.get_by_role("button", name="Make an invitation link").click()
    invitation = admin.get_by_label("Invitation link").input_value()

    for name, corners, slip in (("first", 8, 2), ("second", 12, -2)):
        page = new_page(site.address)
        sign_up(page, invitation, name)
        open_the_video(page)
        page.get_by_role("button", name="Annotate").click()
        editor = EditorPage(page).wait_until_ready()
        expect(editor.fish).to_have_count(0)  # the second person works blind
        first, *later = (outline(boxes[FRAMES.index(frame)], corners, slip) for frame in KEYFRAMES)
        editor.go_to(KEYFRAMES[0])
        editor.draw_polygon(first)
        editor.set_species(SPECIES)
        for frame, polygon in zip(KEYFRAMES[1:], later, strict=True):
            editor.follow(frame, polygon=polygon)
        editor.submit()

    open_the_video(admin)
    admin.get_by_role("button", name="Consolidate").click()
    expect(admin.locator("#best")).to_contain_text("from 2 people")
    admin.get_by_role("button", name="Export", exact=True).click()
    download = admin.get_by_role("link", name="Download", exact=True).get_attribute("href")
    (tmp_path / "best.json").write_bytes(admin.request.get(download).body())

    coco = COCO(tmp_path / "best.json")
    objects = sorted(coco.anns.values(), key=lambda each: coco.imgs[each["image_id"]]["frame_index"])
    assert [coco.imgs[each["image_id"]]["frame_index"] for each in objects] == list(FRAMES)
    assert len({each["track_id"] for each in objects}) == 1
    assert {coco.cats[each["category_id"]]["name"] for each in objects} == {SPECIES}
    fused = np.array([bounding_box(np.reshape(each["segmentation"][0], (-1, 2))) for each in objects])
    assert iou(fused, boxes).min() > 0.65
    # The two slipped in opposite directions, so where they drew, their fusion is nearer than either.
    drawn = [FRAMES.index(frame) for frame in KEYFRAMES]
    assert np.abs(fused - boxes)[drawn, :2].max() < 1.5
    for each, box in zip(objects, fused, strict=True):
        assert 0.6 < coco.annToMask(each).sum() / (box[2] * box[3]) < 0.9  # an oval, and not its box
