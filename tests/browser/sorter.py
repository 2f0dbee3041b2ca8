"""A scripted person at the cleaning and naming screens. `truth` gives each crop id's species."""

import re
from collections import Counter
from itertools import groupby

from playwright.sync_api import expect

PICTURES_ARRIVED = """async () => {
  await Promise.allSettled([...document.querySelectorAll(".tile img")].map((picture) => picture.decode()));
  await new Promise(requestAnimationFrame);
}"""


class Sorter:
    def __init__(self, page, truth):
        self.page, self.truth = page, truth
        self.tiles = page.get_by_role("option")

    def screen(self):
        """Waits until all is saved, and gives the id of the screen on show, or None when none is left."""
        self.page.wait_for_selector(
            ".sorting:has(.badge.good):is([data-screen], :has(.sorting-over h2))", state="attached"
        )
        self.page.evaluate(PICTURES_ARRIVED)
        return self.page.locator(".sorting").get_attribute("data-screen")

    def species(self):
        return [
            self.truth[int(each)] for each in self.tiles.evaluate_all("all => all.map(t => t.dataset.id)")
        ]

    def drag(self, first, last):
        self.tiles.nth(first).hover()
        self.page.mouse.down()
        if last != first:
            self.tiles.nth(last).hover()
        self.page.mouse.up()

    def mark(self, wanted):
        """One drag for each run of tiles that is wanted."""
        for chosen, run in groupby(enumerate(wanted), key=lambda pair: pair[1]):
            places = [place for place, _ in run]
            if chosen:
                self.drag(places[0], places[-1])

    def clean(self):
        """Marks what differs from the representative, and takes the label whose picture is of its species."""
        mine = self.truth[int(self.page.locator(".clean-representative").get_attribute("data-id"))]
        self.mark([each != mine for each in self.species()])
        self.page.keyboard.press("End")
        expect(self.page.get_by_role("button", name="more below")).to_have_count(0)
        labels = self.page.locator(".choice")
        pictures = labels.evaluate_all("all => all.map(label => label.querySelector('img')?.src)")
        shown = [picture and self.truth[int(re.search(r"crops/(\d+)/", picture)[1])] for picture in pictures]
        if mine not in shown:
            self.page.keyboard.press("n")
        elif (place := shown.index(mine)) < 9:
            self.page.keyboard.press(str(place + 1))
        else:
            labels.nth(place).click()

    def type_name(self, name):
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_label("Species, genus or family")).to_be_focused()
        self.page.keyboard.insert_text(name)
        self.page.keyboard.press("Enter")

    def name(self):
        """Names the cluster after its commonest species, and then each kind of exception."""
        species = self.species()
        commonest, *others = (name for name, _ in Counter(species).most_common())
        self.type_name(commonest)
        for other in others:
            self.mark([each == other for each in species])
            self.type_name(other)
        self.save_names()

    def save_names(self):
        self.page.get_by_role("listbox", name="Pictures").press("End")
        expect(self.page.get_by_role("button", name="Save and go on")).to_be_enabled()
        self.page.keyboard.press("Enter")

    def until_done(self, work, most):
        for count in range(most):
            if self.screen() is None:
                return count
            work()
        raise AssertionError(f"Not done after {most} screens")
