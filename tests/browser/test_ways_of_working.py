"""Three scripted people count one real clip in three ways, from the boxes that LifeCLEF's annotators drew."""

import numpy as np
import pytest
from playwright.sync_api import expect

from annotator.core.formats import lifeclef
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from annotator.projects.taxa import get_or_create_taxon
from annotator.surveys.selectors import best_samples
from tests.browser.editor import EditorPage
from tests.browser.test_review import ReviewPage
from tests.factories import ingest_file, make_member

pytestmark = pytest.mark.browser

CLIP = "sub_8443157d656087fc7b1b3a08c073efed#201104211310_6"
DAMSEL, BUTTERFLY, MISSED = "Neoglyphidodon nigroris", "Chaetodon trifascialis", "Dascyllus reticulatus"


@pytest.fixture
def clip(transactional_db, samples, project):
    for name in (DAMSEL, BUTTERFLY, MISSED):
        get_or_create_taxon(project, name)
    [path] = (samples / "lifeclef/test/videos").glob(f"{CLIP}.*")
    return ingest_file(project, path)


@pytest.fixture
def fish_on(samples):
    """The true tracks of a species that are on a frame."""
    [reading] = lifeclef.read_lifeclef(
        SourceFile("truth", samples / f"lifeclef/test/truth/{CLIP}.xml"), Notes()
    )
    tracks = reading.rows.tracks(Notes())
    return lambda frame, species: [t for t in tracks if frame in t.frames and t.taxon[:6] == species[:6]]


def box_on(frame, track):
    return track.boxes[track.frames == frame][0]


class Counter(EditorPage):
    def begin(self, video):
        self.page.goto(f"/videos/{video.pk}/")
        self.button("Annotate").click()
        return self.wait_until_ready()

    def mark(self, frame, box, species, count=1):
        self.press("Escape")
        self.go_to(frame)
        self.draw_box(*box)
        self.set_species(species)
        self.enter("Count", count)

    def track(self, fish, species):
        self.mark(fish.frames[0], fish.boxes[0], species)
        for row in sorted({*range(5, len(fish), 10), len(fish) - 1}):
            self.follow(fish.frames[row], box=fish.boxes[row])


def test_three_ways_of_counting_give_the_right_maxn_and_an_expert_completes_it(
    project, clip, fish_on, expert, page_for, worker
):
    ana, ben, cy = (
        Counter(page_for(make_member(project, name))).begin(clip) for name in ("ana", "ben", "cy")
    )
    pair = np.array([box_on(128, fish) for fish in fish_on(128, BUTTERFLY)])
    corner = pair[:, :2].min(axis=0)
    shoal = (*corner, *((pair[:, :2] + pair[:, 2:]).max(axis=0) - corner))

    for fish in fish_on(5, DAMSEL):  # Ana follows one species.
        ana.track(fish, DAMSEL)
    ana.submit(whole_video=True)

    for fish in fish_on(5, DAMSEL):  # Ben watches it all, and marks each species at its peak.
        ben.mark(5, box_on(5, fish), DAMSEL)
    ben.mark(128, shoal, BUTTERFLY, count=2)
    ben.submit(whole_video=True)

    cy.mark(128, shoal, BUTTERFLY, count=5)  # Cy looks at one moment, says so, and miscounts.
    cy.button("Submit…").click()
    cy.page.get_by_role("dialog").get_by_label("I marked them").select_option("On MaxN frames only")
    cy.button("Submit").click()
    expect(cy.button("Stay here")).to_be_visible()
    assert clip.ground_truths.get(author__username="cy").marking == "peaks"

    page = page_for(expert)
    page.goto(f"/projects/{project.pk}/survey/")
    expect(page.locator("#out-of-date")).to_have_count(0)
    [sample] = best_samples(project)
    assert (sample.maxns, sample.unsettled[BUTTERFLY]) == ({DAMSEL: 2, BUTTERFLY: 2}, (2, 5))
    page.locator("#unsettled").get_by_role("link").click()
    page.get_by_role("row").filter(has_text="How many fish?").get_by_role("link", name="Review").click()
    review = ReviewPage(page).wait_for_dispute()
    expect(review.question).to_contain_text("ben said 2 fish; cy said 5 fish")
    review.press("q")
    page.get_by_label("Fish in this mark").fill("2")
    review.press("Enter")
    expect(review.rulings).to_contain_text("Corrected to 2 fish")
    review.wait_until_merged()

    page.goto(f"/videos/{clip.pk}/best/?frame=191")
    review.wait_for_frame(191)
    x, y, w, h = box_on(191, *fish_on(191, MISSED))
    page.get_by_role("button", name="Add a missed fish").click()
    review.drag((x, y), (x + w, y + h))
    review.press("Enter")
    page.get_by_label("Search species").fill(MISSED)
    review.press("Enter")
    expect(page.get_by_role("region", name="On this frame")).to_contain_text(MISSED)
    review.go_to(128)
    page.get_by_role("region", name="On this frame").get_by_role("button", name=BUTTERFLY).click()
    expect(page.get_by_role("region", name="Selected fish")).to_contain_text(f"cy ✓ {BUTTERFLY}, 5 fish")

    page.goto(f"/projects/{project.pk}/survey/")
    expect(page.locator("#out-of-date, #unsettled")).to_have_count(0)
    assert best_samples(project)[0].maxns == {DAMSEL: 2, BUTTERFLY: 2, MISSED: 1}
    expect(page.locator(".survey-cell")).to_have_text(["2", "1", "2"])
