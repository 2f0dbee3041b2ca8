from django.urls import reverse
from playwright.sync_api import expect

from annotator.species.labels import create_label
from annotator.species.models import Vote, VoteSource
from annotator.species.votes import cast_votes
from tests.species.crops import make_cluster


def test_an_expert_merges_names_and_pictures_the_cleaners_labels(page_for, project, expert, annotator):
    for name in ("stripy", "striped"):
        crops = list(make_cluster(project, [[0, 0], [0, 1]]).crops.all())
        label = create_label(project, annotator, name, crops[0])
        cast_votes(
            annotator, [Vote(crop=crop, label=label, source=VoteSource.CLEANING) for crop in crops], name
        )
    page = page_for(expert)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(reverse("experts:labels", args=[project.pk]))
    page.get_by_role("link", name="stripy").click()
    page.get_by_role("button", name="Merge into this: striped").click()
    page.get_by_label("Name for striped").fill("abudefduf vaigiensis")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Abudefduf vaigiensis").click()
    expect(page.get_by_role("heading", name="4 crops")).to_be_visible()
    page.get_by_role("button", name="Use as reference").last.click()
    page.get_by_label("Pictures to upload").set_input_files(crops[0].image.path)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_alt_text("Reference picture")).to_have_count(2)
