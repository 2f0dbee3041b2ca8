"""Name That Fish, played by a scripted guest."""

from itertools import islice

import numpy as np
import pytest
from django.urls import reverse
from PIL import Image

from annotator.species.crops import clustering, store
from annotator.species.labels import label_for_taxon
from annotator.species.models import Crop, Vote, VoteSource
from games.match.models import Card, Query, Showing
from games.models import Arcade
from tests.browser.diver import PHONE
from tests.browser.engines import expect, in_browsers
from tests.games.match.stocking import add_fish, name_crops, stock_game
from tests.paths import SAMPLES

pytestmark = pytest.mark.browser

SPECIES, FISH = 12, 7
PICTURES_SHOW = "[...document.images].filter((each) => each.naturalWidth).length > 1"


def add_real_crops(project, expert):
    """Fish4Knowledge's. That set's labels stand in for an expert on the first four fish of each species."""
    folders = [each for each in sorted((SAMPLES / "crops" / "images").iterdir()) if " " in each.name]
    truth = {}
    for folder in folders[:SPECIES]:
        views = {path.stem.rpartition("_")[0]: path for path in sorted(folder.iterdir())}
        crops = Crop.objects.bulk_create(
            store.new_crop(project, np.asarray(Image.open(path).convert("RGB")), fish=fish, name=path.name)
            for fish, path in islice(views.items(), FISH)
        )
        label = label_for_taxon(project.taxa.get_or_create(name=folder.name)[0])
        name_crops(expert, crops[:4], label)
        truth |= {crop.pk: label for crop in crops}
    clustering.cluster_crops(project, model=False)
    return truth


def add_generated_crops(project, expert):
    labels = stock_game(project, expert, SPECIES, 4)
    unnamed = {
        crop.pk: label for n, label in enumerate(labels) for crop in add_fish(project, n, 3, tag="new")
    }
    Showing.objects.all().delete()
    return {crop.pk: crop.label for crop in project.crops.all()} | unnamed


def right_place(number, truth):
    query = Query.objects.filter(number=number).latest("pk")
    card = Card.objects.filter(pk__in=query.candidates, label=truth[query.crop_id]).first()
    return query.candidates.index(card.pk) if card else len(query.candidates)


def test_an_admin_opens_the_game_and_a_guest_plays_a_whole_session_on_a_phone(
    page_for, new_page, live_server, project, admin, expert
):
    truth = (add_real_crops if SAMPLES.is_dir() else add_generated_crops)(project, expert)
    arcade = Arcade.objects.create(project=project, open=True)
    desk = page_for(admin, reduced_motion="reduce")
    desk.goto(reverse("games:index", args=[project.pk]))
    expect(desk.get_by_text("No crops may be shown yet")).to_be_visible()
    desk.get_by_role("link", name="Set up Name That Fish").click()
    desk.get_by_label("Uploaded crops").check()
    desk.get_by_label("Candidate mode").select_option("removed")
    desk.get_by_role("button", name="Save").click()
    expect(desk.get_by_text(f"ready to play, with {SPECIES} species")).to_be_visible()

    page = new_page(live_server.url, reduced_motion="reduce", **PHONE)
    page.goto(arcade.path)
    page.get_by_role("button", name="Play Name That Fish").tap()
    page.get_by_role("button", name="Start").tap()
    for number in range(1, 51):
        if number == 20:
            page.reload()
            page.get_by_role("button", name="Carry on").tap()
        page.get_by_role("heading", name=f"Fish {number} of 50").wait_for()
        page.locator(".quiz-card").nth(right_place(number, truth)).tap()
        page.locator(".big").tap()
    # Three for each gold fish, and one for being the first to name each of the others.
    score = 25 * 3 + 25
    expect(page.locator(".tally")).to_have_text(f"{score} points")
    for board in ("Best game", "All games"):
        page.get_by_role("button", name=board).tap()
        expect(page.locator(".leaders li")).to_contain_text([f"(you){score}"])
    assert Vote.objects.filter(source=VoteSource.GAME, mode="removed", user__is_guest=True).count() == 50
    expect(page.get_by_role("link", name="Keep my score")).to_be_visible()
    page.get_by_role("button", name="Play again").tap()
    expect(page.get_by_role("button", name="Start")).to_be_visible()


@in_browsers("firefox", "webkit")
def test_a_game_is_played_with_a_mouse(page_for, project, expert, annotator):
    stock_game(project, expert, species=3, fish=2)
    truth = {crop.pk: crop.label for crop in project.crops.all()}
    page = page_for(annotator)
    page.goto(reverse("games:index", args=[project.pk]))
    page.get_by_role("button", name="Play Name That Fish").click()
    page.get_by_role("button", name="Start").click()
    for number in (1, 2, 3):
        page.get_by_role("heading", name=f"Fish {number} of 3").wait_for()
        page.wait_for_function(PICTURES_SHOW)
        page.locator(".quiz-card").nth(right_place(number, truth)).click()
        page.locator(".big").click()
    expect(page.locator(".tally")).to_have_text("9 points")


def test_keys_alone_play_it_and_a_dropped_answer_is_sent_again(page_for, project, expert, annotator):
    stock_game(project, expert, species=3, fish=2)
    truth = {crop.pk: crop.label for crop in project.crops.all()}
    page = page_for(annotator, reduced_motion="reduce")
    page.goto(reverse("games:index", args=[project.pk]))
    page.get_by_role("button", name="Play Name That Fish").press("Enter")
    page.route("**/answer/", lambda route: (route.fetch(), route.abort()), times=1)
    for number, button, lesson in [(1, "Start", "+3"), (2, "Next fish", "+3"), (3, "Next fish", "+0")]:
        expect(page.get_by_role("button", name=button)).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name=f"Fish {number} of 3")).to_be_visible()
        page.keyboard.press(str(right_place(number, truth) + 1) if number < 3 else "0")
        expect(page.locator(".quiz footer")).to_contain_text(lesson)
        expect(page.locator(".quiz footer i")).to_have_text(Query.objects.get(number=number).crop.label.title)
    expect(page.get_by_role("button", name="Finish")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".tally")).to_have_text("6 points")
    assert Vote.objects.filter(source=VoteSource.GAME).count() == 3
