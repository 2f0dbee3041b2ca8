import pickle

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.assist.models import Findings
from annotator.assist.preannotation import preannotate
from annotator.assist.selectors import latest_detector_run
from annotator.core.learning import model
from annotator.groundtruth.models import GroundTruthKind
from annotator.learning import selectors, store, training
from annotator.projects.services import create_project
from annotator.projects.taxa import get_or_create_taxon
from annotator.species.crops.store import new_crop
from annotator.species.models import Label
from tests.best.work import submit
from tests.factories import make_video
from tests.learning.shoal import BLUE, YELLOW, add_clip, write_blank_model


@pytest.fixture
def clips(project, tmp_path):
    return [add_clip(project, tmp_path, seed) for seed in range(2)]


@pytest.fixture
def signed_in(client, admin):
    client.force_login(admin)
    return client


@pytest.fixture
def train(project, admin, run_jobs):
    def run():
        job = training.queue_training(project, admin, "quick")
        run_jobs()
        job.refresh_from_db()
        assert job.state == "done", job.error
        return project.trained_models.first()

    return run


def add_crop(project, name, video=None, **fields):
    label, _ = Label.objects.get_or_create(project=project, taxon=get_or_create_taxon(project, name))
    new_crop(project, np.full((30, 40, 3), 200, np.uint8), label=label, video=video, **fields).save()


def names(run):
    return set(run.tracks.values_list("taxon__name", flat=True))


def sides(model):
    return [side["name"] for side in model.report["sides"]]


def test_a_model_is_scored_beside_the_current_one_on_what_neither_learned_from(project, clips, train):
    for video in clips:
        add_crop(project, f"Only in {video.name}", video)
    add_crop(project, "Uploaded fish")
    add_crop(project, "Doubted fish", doubtful=True)
    first = train()
    (held,) = (each["name"] for each in first.report["videos"])
    (taught,) = {video.name for video in clips} - {held}
    assert set(first.species) == {YELLOW, BLUE, f"Only in {taught}", "Uploaded fish"}
    own, motion = first.report["sides"]
    assert motion["name"] == "Motion detector" and own["f1"] > motion["f1"] and motion["ncs"] is None
    store.promote_model(project, first)
    second = train()
    assert sides(second) == ["Model 2", "Model 1"] and second.report["videos"][0]["name"] == held


def test_the_commands_move_a_model_that_has_seen_everything(
    project, clips, train, signed_in, run_jobs, tmp_path
):
    out = tmp_path / "new folder" / "reef.model"
    call_command("train", project.name, "--out", out)
    assert all(
        each.is_among(model.read_model_file(out).seen) for each in selectors.project_recordings(project)
    )

    elsewhere = add_clip(create_project("Elsewhere", starter_species=False), tmp_path, 5, annotated=False)
    call_command("preannotate", "Elsewhere", "--model", out)
    assert names(latest_detector_run(elsewhere)) >= {YELLOW, BLUE}

    with out.open("rb") as file:
        page = signed_in.post(f"/projects/{project.pk}/models/upload/", {"file": file})
    run_jobs()
    assert "Not scored" in signed_in.get(page.url).text
    assert signed_in.get(f"{page.url}download/").getvalue() == out.read_bytes()
    signed_in.post(f"{page.url}promote/")
    assert signed_in.post(f"{page.url}delete/").status_code == 400
    rival = train()
    assert sides(rival) == ["Model 2", "Motion detector"] and "flatter" in rival.report["notes"][0]

    project.taxa.filter(name=YELLOW).update(name="Renamed since")
    assert names(preannotate(clips[0])) >= {"Renamed since", BLUE}
    signed_in.post(f"/projects/{project.pk}/models/demote/")
    assert names(preannotate(clips[0])) == {None}


def test_one_recording_trains_with_no_score_and_a_lost_file_is_noted(project, clips, train, tmp_path):
    project.videos.update(recorded_at="2024-06-08T12:00Z")
    (tmp_path / "clip-1.mp4").unlink()
    model = train()
    assert "sides" not in model.report
    assert "in 1 video" in model.origin and "clip-1" in model.notes[0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good: b"", "damaged"),
        (lambda good: pickle.dumps({"weights": [1]}), "not a Shoalmark model"),
        (lambda good: good[:-9], "damaged"),
        (lambda good: good, "damaged"),  # it has no weights
    ],
)
def test_a_bad_file_is_refused_by_name(project, signed_in, tmp_path, spoil, cause):
    path = write_blank_model(tmp_path / "bad.model")
    path.write_bytes(spoil(path.read_bytes()))
    upload = SimpleUploadedFile(path.name, path.read_bytes())
    page = signed_in.post(f"/projects/{project.pk}/models/upload/", {"file": upload}, follow=True)
    assert "bad.model: " in page.text and cause in page.text
    assert not project.trained_models.exists()
    with pytest.raises(CommandError, match=f"bad.model: .*{cause}"):
        call_command("preannotate", project.name, "--model", path)


def test_with_nothing_to_learn_from_it_says_what_to_do(project, signed_in, tmp_path):
    with pytest.raises(CommandError, match="Annotate or import some, and consolidate"):
        call_command("train", project.name, "--out", tmp_path / "model")
    assert not list(tmp_path.iterdir())
    page = signed_in.post(f"/projects/{project.pk}/models/train/", follow=True)
    assert "nothing to learn from yet" in page.text and not project.jobs.exists()


def test_a_deleted_models_number_is_not_reused(project, tmp_path):
    first = store.add_model(project, write_blank_model(tmp_path / "blank"))
    storage, stored = first.file.storage, first.file.name
    store.delete_model(first)
    assert not storage.exists(stored)
    assert (
        store.add_model(project, tmp_path / "blank").name == "Model 2" and project.trained_models.count() == 1
    )


def test_the_page_takes_the_same_queries_however_much_it_lists(project, signed_in, tmp_path):
    counts = []
    for n in range(2):
        run = submit(make_video(project, f"unsure-{n}"), None, kind=GroundTruthKind.DETECTED, submitted=False)
        Findings.objects.create(ground_truth=run, likely=2 + n, species={})
        store.add_model(project, write_blank_model(tmp_path / "blank"))
        with CaptureQueriesContext(connection) as queries:
            page = signed_in.get(f"/projects/{project.pk}/models/").text
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert page.index("3 tracks of unknown species") < page.index("2 tracks of unknown species")
