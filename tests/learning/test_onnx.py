"""An uploaded ONNX file: its labels, and what it then proposes."""

from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from annotator.assist.preannotation import preannotate
from annotator.assist.selectors import latest_detector_run
from annotator.groundtruth.store import read_ground_truth
from annotator.learning import store, views
from annotator.learning.onnx_options import current_options
from annotator.projects.models import Taxon
from annotator.projects.taxa import get_or_create_taxon, rename_taxon, save_taxon
from tests.core.onnx.graphs import spot_finder, spots
from tests.factories import make_stills

FILE = spot_finder(["blue_tang", "Fish", "<b>crab</b>"]).SerializeToString()
TANG, CRAB = "Paracanthurus hepatus", "<b>crab</b>"


@pytest.fixture
def stills(project):
    save_taxon(Taxon(project=project, name=TANG, common_name="Blue tang"))
    return make_stills(project, frames=[spots((64, 64), (10, 10, 0), (30, 30, 1), (50, 50, 2))])


@pytest.fixture
def model(client, admin, project, stills):
    client.force_login(admin)
    sent = {"file": SimpleUploadedFile("reef.onnx", FILE)}
    page = client.post(reverse("learning:upload", args=[project.pk]), sent, follow=True)
    assert "&lt;b&gt;crab" in page.text and CRAB not in page.text
    return project.trained_models.get()


def proposed(video):
    tracks = read_ground_truth(latest_detector_run(video)).tracks
    return [track.taxon for track in sorted(tracks, key=lambda track: track.boxes[0, 0])]


def save_labels(client, model, species, revision=0, page=1, **more):
    fields = {"revision": revision, "threshold": 0.25, "tiled": "on", **more}
    for number, name in species.items():
        fields |= {f"use-{number}": "on", f"species-{number}": name}
    response = client.post(f"{reverse('learning:labels', args=[model.pk])}?page={page}", fields)
    model.refresh_from_db()
    return response


def test_labels_are_matched_and_follow_the_species_list(client, model, project, stills):
    assert not project.taxa.filter(name__in=[CRAB, "Fish"]).exists()
    store.promote_model(project, model)
    preannotate(stills)
    assert proposed(stills) == [TANG, None, CRAB]

    save_labels(client, model, {0: "blue tang", 1: get_or_create_taxon(project, "Chromis").name})
    tang = project.taxa.get(name=TANG)
    rename_taxon(tang, "Acanthurus hepatus")
    save_taxon(tang)
    project.taxa.get(name="Chromis").delete()
    assert "pre-annotated 0 of 1" in client.get(reverse("learning:list", args=[project.pk])).text
    assert preannotate(stills).name == "Model 1.1"
    assert proposed(stills) == ["Acanthurus hepatus", None]

    download = client.get(reverse("learning:download", args=[model.pk]))
    assert ".onnx" in download["Content-Disposition"] and download.getvalue() == FILE


def test_labels_are_saved_once_by_page_and_never_over_another_tabs(client, model, monkeypatch):
    def used():
        return current_options(model).for_search().species

    save_labels(client, model, {0: TANG, 1: "", 2: CRAB})
    assert model.name == "Model 1"
    assert "no label to propose" in save_labels(client, model, {}).text
    for _ in range(2):
        assert save_labels(client, model, {0: TANG, 1: "", 2: CRAB}, only_listed=1).status_code == 302
    assert (model.name, used()) == ("Model 1.1", {0: TANG, 1: None})
    assert "changed meanwhile" in save_labels(client, model, {2: CRAB}).text
    assert "errorlist" in save_labels(client, model, {2: CRAB}, revision=1, threshold="nan").text

    monkeypatch.setattr(views, "LABELS_PER_PAGE", 2)
    save_labels(client, model, {2: ""}, revision=1, page=2)
    assert used() == {0: TANG, 1: None, 2: None}


def test_the_command_takes_an_onnx_file(project, stills, tmp_path):
    (tmp_path / "reef.onnx").write_bytes(FILE)
    call_command("preannotate", project.name, model=tmp_path / "reef.onnx", stdout=StringIO())
    assert proposed(stills) == [TANG, None, CRAB]
