"""The editor as a person uses it. Every coordinate is in pixels of the video's frame."""

from django.urls import reverse

from tests.browser.engines import expect


class EditorPage:
    def __init__(self, page):
        self.page = page
        self.stage = page.locator(".stage")
        self.fish = page.locator(".editor-fish")
        self.notices = page.locator(".editor-notices")
        self.hint = page.locator(".editor-hint")
        self.message = page.locator(".editor-message")
        self.proposals = page.locator("[data-panel=proposals]")

    def open(self, ground_truth, frame=None):
        address = reverse("groundtruth:edit", args=[ground_truth.pk])
        self.page.goto(address if frame is None else f"{address}?frame={frame}")
        return self.wait_until_ready()

    def wait_until_ready(self):
        """Call this after reaching the editor by a link or a reload."""
        self.page.wait_for_selector(".editor[data-loading=false] .stage[data-frame]")
        if (welcome := self.page.get_by_role("button", name="Got it")).count():
            welcome.click()
        return self

    @property
    def frame(self):
        return int(self.stage.get_attribute("data-frame"))

    def wait_for_frame(self, frame):
        expect(self.stage).to_have_attribute("data-frame", str(frame))

    def go_to(self, frame):
        self.enter(self.page.locator(".transport-frame input").get_attribute("aria-label"), frame)
        self.wait_for_frame(frame)

    def enter(self, label, number):
        field = self.page.get_by_label(label, exact=True)
        field.fill(str(number))
        field.press("Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def on_screen(self, *points):
        """Measured from the picture itself, not from the editor's own arithmetic."""
        left, top, across, down = self.page.locator(".stage-film canvas").evaluate(
            """(picture) => {
                const { x, y, width, height } = picture.getBoundingClientRect();
                return [x, y, width / picture.offsetWidth, height / picture.offsetHeight];
            }"""
        )
        return [(left + float(x) * across, top + float(y) * down) for x, y in points]

    def click(self, *points):
        for point in self.on_screen(*points):
            self.page.mouse.click(*point)

    def drag(self, *points):
        first, *rest = self.on_screen(*points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point)
        self.page.mouse.up()

    def draw_box(self, x, y, w, h):
        """A new fish, which is then selected, with the select tool in hand."""
        self.press("b")
        self.drag((x, y), (x + w, y + h))
        self.press("a")

    def draw_polygon(self, points):
        """A new fish, which is then selected. A vertex within 7 screen pixels of the first closes it."""
        self.press("p")
        self.click(*points)
        self.press("Enter", "a")

    def draw_freehand(self, points):
        self.press("l")
        self.drag(*points)
        self.press("a")

    def dot(self, *points):
        """A new fish at each point, of the species in hand. The dot tool stays in hand."""
        self.press("Shift+A")
        self.click(*points)

    def follow(self, frame, *, box=None, polygon=None):
        """Redraw the selected fish on another frame."""
        self.press("g")
        self.page.get_by_label("Then jump").select_option("0")
        self.go_to(frame)
        if box is None:
            self.draw_polygon(polygon)
        else:
            self.draw_box(*box)

    def outline(self, *points, key="s"):
        """Click a fish, or drag a box round it from one corner to the other, and wait for its contour."""
        self.press(key)
        self.drag(*points)
        self.wait_for_outline()

    def wait_for_outline(self):
        expect(self.hint).to_contain_text("adds or removes a part")

    def propagate(self, key="w"):
        """Follow the selected fish until the run ends by itself."""
        self.press(key)
        expect(self.message).to_contain_text("Followed for")
        expect(self.hint).to_have_attribute("data-propagating", "false")

    def wait_for_refit(self):
        expect(self.hint).to_have_attribute("data-refitting", "false")

    def set_species(self, name):
        self.press("Control+k")
        search = self.page.get_by_label("Search species")
        search.fill(name)
        search.press("Enter")
        expect(self.page.locator(".editor-species")).to_contain_text(name, ignore_case=True)

    def wait_for_status(self, status):
        expect(self.page.locator(".editor-save")).to_have_attribute("data-status", status)

    def wait_until_saved(self):
        # Coming back to the window saves at once, without waiting for the next timer.
        self.page.evaluate("dispatchEvent(new Event('focus'))")
        self.wait_for_status("saved")

    def submit(self, *, whole_video=False):
        self.button("Submit…").click()
        dialog = self.page.get_by_role("dialog")
        expect(dialog).to_be_visible()
        if whole_video and (everything := self.button("I looked at the whole video")).count():
            everything.click()
        self.button("Submit").click()
        self.button("Stay here").click()
