"""Ten real clips go from an empty project to a checked MaxN table, through the gallery and guided frames.

The person is the scripted one of `benchmarks.actions`, so this also shows that the screen has their gestures.
"""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotator.core.annotation import Annotation
from annotator.core.gallery import keep_parts
from annotator.core.geometry.boxes import box_centres, match_one_to_one
from annotator.core.metrics.scores import Pair, score
from annotator.core.same_fish import BoxesByFrame, box_overlap
from annotator.core.species_names import SpeciesMatcher
from annotator.gallery import models as gallery
from annotator.groundtruth import store
from annotator.jobs.runner import run_waiting_jobs
from annotator.projects.models import Project, Role, Taxon, User
from annotator.projects.taxa import STARTER_SPECIES
from annotator.videos.models import Video
from benchmarks.gallery_user import NUMBER_KEYS, ScriptedPerson, Tile
from benchmarks.lifeclef import clips
from tests.browser.editor import EditorPage
from tests.factories import make_member

pytestmark = pytest.mark.browser

CLIPS = ("07baf8", "1bff88", "393900", "599609", "9c3338", "c969b3", "fe16e2")  # ten short training clips
SPECIES = [name for name, *_ in STARTER_SPECIES]
GALLERY_PAGES = 4
LAPTOP = {"width": 1280, "height": 720}


@pytest.fixture
def truths(samples):
    """By each clip's name, its true fish, with species as the starter list spells them."""
    listed = SpeciesMatcher(dict.fromkeys(SPECIES, ()))
    return {
        clip.name: replace(
            clip.truth,
            tracks=tuple(replace(t, taxon=listed.resolve(t.taxon).name) for t in clip.truth.tracks),
        )
        for clip in clips("train", CLIPS)
    }


class Screen(EditorPage):
    def __init__(self, page):
        super().__init__(page)
        self._responses = []
        page.on("response", lambda response: self._responses.append(response))

    def last_answer(self, address):
        """What the server last said at this address, which is what the screen shows."""
        return next(each for each in reversed(self._responses) if address in each.url).json()

    def choose_species(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name).click()


def species_name(taxon):
    return taxon and Taxon.objects.get(pk=taxon).name


class GalleryScreen(Screen):
    def next_page(self, after):
        """Waits for a page other than `after` to have all its loops, and returns its id."""
        screen = self.page.locator(f".gallery[data-screen]:not([data-screen='{after}'])")
        expect(screen.locator(".gallery-bar .primary")).to_be_enabled()
        return screen.get_attribute("data-screen")

    def tiles(self, page_id):
        shown = self.last_answer(f"/gallery/pages/{page_id}/")["tiles"]
        self._loops = [each["loop"]["frames"] for each in shown]
        rows = gallery.Tile.objects.in_bulk([each["id"] for each in shown])
        return [
            Tile(
                rows[each["id"]].video.name,
                rows[each["id"]].track,
                each["is_fish"],
                species_name(each["taxon"]),
                list(map(species_name, each["guesses"])),
            )
            for each in shown
        ]

    def make(self, gesture):
        first, last = (self.page.locator(f"#tile-{gesture.places[end]}") for end in (0, -1))
        key = gesture.species and str(SPECIES.index(gesture.species) + 1)
        match gesture.kind:
            case "name all unnamed" | "number key":
                self.page.mouse.move(*self._across(first, 0.5))
                self.press(key if gesture.kind == "number key" else f"Shift+Digit{key}")
            case "click a guess":
                self.page.mouse.click(*self._across(first.locator(f"i[title^='{gesture.species}']"), 0.5))
            case "search":
                self.page.mouse.click(*self._across(first.locator(".looped-name"), 0.5))
                self.choose_species(gesture.species)
            case "trim":
                frames, strip = self._loops[gesture.places[0]], first.locator(".loop-strip")
                self.page.keyboard.down("Shift")
                self._drag(
                    *(self._across(strip, (frames.index(f) + 0.5) / len(frames)) for f in gesture.part)
                )
                self.page.keyboard.up("Shift")
            case "reject" | "rescue":
                self._drag(self._across(first, 0.5), self._across(last, 0.5))

    def _across(self, element, share):
        box = element.bounding_box()
        assert box["y"] + box["height"] <= LAPTOP["height"], "scrolling would be one more action"
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    def _drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end)
        self.page.mouse.up()

    def confirm(self, page_id):
        self.page.wait_for_timeout(750)  # a quicker Enter is taken for an echo of the last
        with self.page.expect_response(lambda r: r.request.method == "PUT" and f"/pages/{page_id}/" in r.url):
            self.press("Enter")


class GuidedScreen(Screen):
    def count_sample(self, truths):
        """Counts the machine's first frame, and then the random ones that are owed."""
        at, counted = None, 0
        while at := self._next_frame(at):
            if counted == 1 and (stop := self.page.get_by_role("button", name="Stop, and finish")).count():
                stop.click()
                expect(stop).to_have_count(0)
                at = None  # the frame in hand may be a random one, which stays
                continue
            video, frame = map(int, at.split("-"))
            state = self.last_answer("/guided/")
            offered = (each for each in (state["chosen"], state["random"]) if each)
            shown = next(each for each in offered if each["frame"] == frame)
            self._correct(shown["fish"], truths[Video.objects.get(pk=video).name].tracks, frame)
            self.press("y")
            counted += 1

    def _next_frame(self, after):
        ready = f".guided[data-at]:not([data-at='{after}']), .guided-between h2:text('Finished')"
        return self.page.wait_for_selector(ready).get_attribute("data-at")

    def _correct(self, dotted, true_fish, frame):
        true_boxes, owners = BoxesByFrame(true_fish).on_frame(frame)
        boxes = np.reshape([fish["box"] for fish in dotted], (-1, 4)).astype(float)
        rows, columns = match_one_to_one(box_overlap(boxes[:, None], true_boxes[None]), 0.2)
        species = {row: true_fish[owners[column]].taxon for row, column in zip(rows, columns, strict=True)}
        for row, fish in enumerate(dotted):
            if species.get(row) != species_name(fish["taxon"]) or row not in species:
                self._point_at(boxes[row])
                if row in species:
                    self._name(species[row])
                else:
                    self.press("x")
        for column in set(range(len(owners))) - set(columns):
            self._point_at(true_boxes[column])
            self.press("m")
            self._name(true_fish[owners[column]].taxon)

    def _point_at(self, box):
        self.page.mouse.move(*self.on_screen(box_centres(box))[0])

    def _name(self, species):
        if (key := SPECIES.index(species) + 1) <= NUMBER_KEYS:
            self.press(str(key))
        else:
            self.press("Control+k")
            self.choose_species(species)


def go_to(page, link):
    page.get_by_role("navigation").get_by_role("link", name=link).click()


def true_maxn(truth):
    on_frames = Counter((fish.taxon, frame) for fish in truth.tracks for frame in fish.frames.tolist())
    return {species: count for (species, _), count in reversed(on_frames.most_common())}


def shown_maxn(page):
    """By clip, the MaxN of each species seen. Nobody watched it all, so each is shown as a lower bound."""
    species = page.locator(".survey-table .survey-taxon").all_text_contents()
    return {
        row.locator("th a").get_attribute("title").split(", in ")[0]: {
            name: int(cell.strip("≥✓"))
            for name, cell in zip(species, row.locator(".survey-cell").all_text_contents(), strict=True)
            if cell.startswith("≥")
        }
        for row in page.locator(".survey-table tbody tr").all()
    }


def confirm_in_the_gallery(page, truths):
    """Returns the species and frames of each fish that the person meant to confirm."""
    person, screen = ScriptedPerson(truths, SPECIES, patience=3, break_even=0.4), GalleryScreen(page)
    go_to(page, "Gallery")
    page.get_by_role("button", name="Got it").click()
    page_id, meant = None, []
    for _ in range(GALLERY_PAGES):
        tiles = screen.tiles(page_id := screen.next_page(page_id))
        verdicts = person.answer_page(tiles)
        for gesture in person.gestures(tiles, verdicts):
            screen.make(gesture)
        screen.confirm(page_id)
        meant += [
            (each.species, (keep_parts(tile.track, each.parts) if each.parts else tile.track).frames.tolist())
            for tile, each in zip(tiles, verdicts, strict=True)
            if each.species
        ]
    page.get_by_role("link", name="Back").click()
    return meant


def upload_to_a_new_project(page, files):
    page.goto("/")
    page.get_by_role("link", name="New project").click()
    page.get_by_label("Name").fill("Reef")
    page.get_by_role("button", name="Create project").click()
    page.get_by_role("link", name="Add video").click()
    page.get_by_role("link", name="Add videos").click()
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_text("10 of 10 uploaded")).to_be_visible()
    return Project.objects.get()


def count_guided_frames(page, truths):
    screen = GuidedScreen(page)
    go_to(page, "Guided MaxN")
    page.get_by_role("link", name="Count the next sample").click()
    for _ in truths:
        screen.count_sample(truths)
        with page.expect_navigation():
            screen.press("Enter")
    expect(page.locator("#guided-progress")).to_have_text("10 of 10 samples finished.")


def check_every_maxn(page, project):
    page.goto(table := reverse("surveys:table", args=[project.pk]))
    ready = ".check[data-at]:not([data-at='{}']), a:text('See the results')"
    for link in page.get_by_role("link", name=re.compile("^Check .* checked$")).all():
        link.click()
        at = None
        while at := page.wait_for_selector(ready.format(at)).get_attribute("data-at"):
            page.keyboard.press("y")
        page.goto(table)


def test_ten_clips_reach_a_checked_maxn_table(page_for, samples, truths):
    ecologist = User.objects.create_superuser("ecologist")
    page = page_for(ecologist, viewport=LAPTOP)
    project = upload_to_a_new_project(page, [samples / f"lifeclef/train/videos/{n}.flv" for n in truths])
    run_waiting_jobs()

    meant = confirm_in_the_gallery(page, truths)
    work = {each.video.name: store.read_submission(each) for each in ecologist.ground_truths.all()}
    fish = [track for each in work.values() for track in each.tracks]
    assert sorted((track.taxon, track.frames.tolist()) for track in fish) == sorted(meant)
    assert not any(each.watched for each in work.values())
    scores = score(Pair(name, truth, work.get(name, Annotation())) for name, truth in truths.items())
    assert scores.with_species.precision > 0.75 and scores.with_species.recall > 0.25

    count_guided_frames(page, truths)
    run_waiting_jobs()

    page = page_for(make_member(project, "checker", Role.EXPERT), viewport=LAPTOP)
    check_every_maxn(page, project)
    table = shown_maxn(page)
    is_right = [
        n <= true_maxn(truths[clip]).get(name, 0) for clip in truths for name, n in table[clip].items()
    ]
    assert len(is_right) > sum(len(true_maxn(truth)) for truth in truths.values()) / 2
    assert np.mean(is_right) > 0.85
    expect(page.locator("#totals")).to_contain_text(f"{len(is_right)} MaxN values")
    expect(page.locator("#totals")).to_contain_text(f"{len(is_right)} checked")
    expect(page.locator(".survey-table .muted", has_text="machine-screened")).to_have_count(10)
