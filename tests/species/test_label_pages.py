from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from PIL import Image

from annotator.species import selectors
from annotator.species.labels import create_label
from annotator.species.models import Crop, Vote, VoteSource
from annotator.species.votes import cast_votes
from tests.species.shoals import CLOWN, DAMSEL, shoal, species


@pytest.fixture(autouse=True)
def labels(project, client, expert):
    client.force_login(expert)
    return species(project)


def cleaned(project, user, size=3):
    crops = shoal(project, size)
    label = create_label(project, user, "<i>stripy</i>", crops[0])
    cast_votes(
        user,
        [Vote(crop=crop, label=label, source=VoteSource.CLEANING) for crop in crops],
        f"cleaning-{label.pk}",
    )
    return label, crops


def picture(name, colour):
    out = BytesIO()
    Image.new("RGB", (40, 30), colour).save(out, "PNG")
    return SimpleUploadedFile(name, out.getvalue())


def test_labels_given_one_name_become_one(project, client, annotator):
    for label, _ in [cleaned(project, annotator), cleaned(project, annotator)]:
        client.post(reverse("experts:name-label", args=[label.pk]), {"name": "zanclus cornutus"})
    assert Crop.objects.filter(label__taxon__name="Zanclus cornutus").count() == 6
    assert not client.get(reverse("experts:labels", args=[project.pk])).context["unnamed"]


def test_merging_is_harmless_to_repeat(project, client, annotator):
    (one, _), (other, _) = cleaned(project, annotator), cleaned(project, annotator)
    url = reverse("experts:merge-label", args=[one.pk])
    for _ in range(2):
        assert "6 crops" in client.post(url, {"into": other.pk}, follow=True).text
    assert client.post(url, {"into": "x"}).status_code == 400


def test_an_unnamed_label_shows_what_experts_called_its_crops(project, client, annotator, expert, labels):
    _, crops = cleaned(project, annotator, 4)
    named = zip(crops, [CLOWN, CLOWN, DAMSEL], strict=False)
    cast_votes(
        expert,
        [Vote(crop=crop, label=labels[name], source=VoteSource.EXPERT) for crop, name in named],
        "sheet-1",
    )
    page = client.get(reverse("experts:labels", args=[project.pk])).text
    assert f'name="name" value="{CLOWN}"' in page
    assert "2 of the 3" in page
    assert "<i>stripy" not in page


def test_chosen_and_uploaded_pictures_come_first(project, client, annotator):
    label, crops = cleaned(project, annotator)
    url = reverse("experts:label-pictures", args=[label.pk])
    for _ in range(2):
        client.post(url, {"add": crops[2].pk})
        client.post(url, {"files": [picture("guide.png", "red")]})
    chosen, uploaded, usual = selectors.label_pictures([label])[label.pk]
    assert (chosen, uploaded.name, usual) == (crops[2], "guide.png", crops[0])
    assert selectors.project_crops(project).count() == 3
    for crop in (chosen, uploaded):
        client.post(url, {"remove": crop.pk})
    assert selectors.label_pictures([label])[label.pk] == crops == list(Crop.objects.order_by("pk"))


def test_refused_pictures_add_nothing(project, client, labels):
    url = reverse("experts:label-pictures", args=[labels[CLOWN].pk])
    cases = {
        "notes.png: It is damaged": {
            "files": [picture("a.png", "red"), SimpleUploadedFile("notes.png", b"text")]
        },
        "at most 12": {"files": [picture(f"{i}.png", (i, 0, 0)) for i in range(13)]},
        "no longer has this label": {"add": shoal(project, 1)[0].pk},
    }
    for message, body in cases.items():
        assert message in client.post(url, body).text
    assert (labels[CLOWN].references.count(), Crop.objects.count()) == (0, 1)


def test_queries_do_not_grow_with_labels(project, client, annotator):
    label, _ = cleaned(project, annotator)

    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(reverse("experts:labels", args=[project.pk]))
            client.get(reverse("experts:label", args=[label.pk]))
        return len(made)

    before = queries()
    cleaned(project, annotator, 9), cleaned(project, annotator)
    assert queries() == before
