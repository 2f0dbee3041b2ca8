"""A scripted player of Flash the Fish, who reads the answer key from the database."""

import math
from itertools import count

from games.flash.models import Attempt
from games.flash.rules.clips import ClipReference
from tests.browser.engines import expect

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
SECONDS_BETWEEN_SHOTS = 0.4
# Countdowns and the like run at five times their speed. The pictures keep their own.
HURRY = "{const wait = setTimeout; window.setTimeout = (go, ms) => wait(go, ms <= 1000 ? ms / 5 : ms)}"
# Resolves at the first picture from `from` on, or with -1 when play stops.
NEXT_PICTURE = """from => new Promise(resolve => (function look() {
  if (!document.querySelector('.level[data-phase=playing]')) return resolve(-1);
  const index = Number(document.querySelector('.reel').dataset.index);
  index >= from ? resolve(index) : requestAnimationFrame(look);
})())"""


def fish_by_picture(attempt):
    """The centre of the largest fish on each picture that has one."""
    centres = {}
    for segment in attempt.segments.all():
        key = ClipReference.unpack(segment.packed_reference)
        for row in key.sizes.prod(axis=1).argsort():
            centres[segment.first + int(key.rows[row, 0])] = key.centres[row]
    return centres


class Diver:
    def __init__(self, page, touch=True):
        self.page, self.turns = page, count()
        self.press = page.touchscreen.tap if touch else page.mouse.click

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def enter(self, link):
        self.page.goto(link.path)
        self.button("Play Flash the Fish").click()
        return self

    def begin(self, button):
        self.button(button).click()
        level = self.page.locator(".level[data-phase=playing]")
        return Attempt.objects.get(pk=level.get_attribute("data-attempt"))

    def picture(self, at_least=0):
        return self.page.evaluate(NEXT_PICTURE, at_least)

    def shoot(self, box, x, y):
        """A hand never lands on the same spot twice."""
        angle = 2.1 * next(self.turns)
        x, y = x + 0.008 * math.cos(angle), y + 0.008 * math.sin(angle)
        self.press(box["x"] + x * box["width"], box["y"] + y * box["height"])

    def hunt(self, attempt, until=math.inf):
        fish, box = fish_by_picture(attempt), self.page.locator(".viewfinder").bounding_box()
        due = 0
        while 0 <= (index := self.picture(due)) < until:
            due = index + 1
            if index in fish:
                self.shoot(box, *fish[index])
                due = index + math.ceil(SECONDS_BETWEEN_SHOTS * attempt.rate)

    def summary(self, attempt):
        expect(self.page.locator(".stars")).to_be_visible()
        attempt.refresh_from_db()
        expect(self.page.locator(".tally b")).to_have_text(f"{attempt.score:,}")
        return attempt

    def pass_level(self, button):
        for name in (button, "Try again", "Try again"):
            attempt = self.begin(name)
            self.hunt(attempt)
            if self.summary(attempt).passed:
                return attempt
        raise AssertionError(f"level {attempt.level}: {attempt.score} of {attempt.target} points")

    def follow_a_fish(self):
        self.button("Follow a fish").click()
        ring = self.page.locator(".bonus-ring").bounding_box()
        self.page.mouse.move(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)
        self.page.mouse.down()
        expect(self.page.locator(".bonus-points")).to_be_visible()
        self.page.mouse.up()
        self.button("Continue").click()

    def match_a_photo(self):
        self.button("Match a photo").click()
        self.page.locator("[data-place]").first.click()
        expect(self.page.locator(".bonus-points")).to_be_visible()
        self.button("Continue").click()
