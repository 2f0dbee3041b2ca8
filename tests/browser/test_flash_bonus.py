"""Both bonus levels, as the game offers them at the end of a dive."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotator.clicks.models import Showing
from games.access import get_or_create_arcade
from games.flash.bonus.models import Round
from games.flash.bonus.selectors import same_species_votes
from tests.games.bonus import COUNT, SIZE, centre, open_clip, pass_level

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
DEVICES = pytest.mark.parametrize("device", [{}, PHONE], ids=["pointer", "touch"])


@pytest.fixture
def session(transactional_db, project, admin):
    session, clip = (
        get_or_create_arcade(project).sessions.create(user=admin, game="flash"),
        open_clip(project),
    )
    for level in range(1, 9):
        pass_level(session, level, clip, range(5))
    return session


def hand(page, touch):
    """A function that presses, moves or lifts the mouse or a finger."""
    screen = page.context.new_cdp_session(page)

    def act(what, x=0, y=0):
        if touch:
            points = [] if what == "End" else [{"x": x, "y": y}]
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{what}", "touchPoints": points})
        elif what == "End":
            page.mouse.up()
        else:
            page.mouse.move(x, y)
            if what == "Start":
                page.mouse.down()

    return act


def start(page, session, title):
    page.goto(reverse("flash:play", args=[session.pk]))
    page.get_by_role("button", name=title).click()


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@DEVICES
def test_follow_a_fish(page_for, admin, session, device):
    page = page_for(admin, **device)
    start(page, session, "Follow a fish")
    area, act = page.locator(".bonus-stage").bounding_box(), hand(page, bool(device))

    def on_screen(position):
        x, y = centre(0, position)
        return area["x"] + x * area["width"] / SIZE[0], area["y"] + y * area["height"] / SIZE[1]

    act("Start", *on_screen(0))
    while (position := int(page.locator(".bonus canvas").get_attribute("data-index"))) < COUNT - 1:
        act("Move", *on_screen(position))
    points = int(page.locator(".bonus-points").inner_text())
    act("End")
    session.refresh_from_db()
    assert 200 < points == session.score
    assert Showing.objects.get().trail
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text(f"Bonus: +{points}")).to_be_visible()


@DEVICES
def test_match_a_photo_by_dragging_and_then_by_key_or_tap(page_for, admin, project, session, device):
    page = page_for(admin, **device)
    photos, act = page.locator(".bonus-choices button"), hand(page, bool(device))

    def red_place():
        expect(photos).to_have_count(5)
        page.wait_for_timeout(500)  # a quicker choice earns nothing
        return [each["y"] < 200 for each in Round.objects.latest("pk").key["photos"]].index(True)

    start(page, session, "Match a photo")
    target = middle(photos.nth(red_place()))
    act("Start", *middle(page.locator(".reference")))
    act("Move", *target)
    act("End")
    expect(page.locator(".bonus-points")).to_have_text("+500")

    start(page, session, "Match a photo")
    wrong = (red_place() + 1) % 5
    photos.nth(wrong).tap() if device else page.keyboard.press(str(wrong + 1))
    expect(page.get_by_text("your vote counts")).to_be_visible()
    assert [vote.match == 1 for vote in same_species_votes(project)] == [True, False]

    page.goto(reverse("projects:home", args=[project.pk]))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download votes").click()
    assert len(download.value.path().read_text().splitlines()) == 3
