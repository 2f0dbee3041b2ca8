"""No score includes what flatters a model, every score names it, and challenges keep their answers."""

from dataclasses import replace
from datetime import timedelta
from importlib import import_module

import numpy as np
import pytest
from django.apps import apps
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from annotator.assist.detectors import UNTRAINED_DETECTOR
from annotator.assist.fair_truth import frames_learned_by_makers
from annotator.assist.models import DetectorPass, DetectorRecord
from annotator.assist.preannotation import preannotate, publish_detector_run, write_imported_run
from annotator.assist.selectors import fully_analysed_ids
from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video
from annotator.challenges.hidden_footage import hidden_frames
from annotator.core import learning
from annotator.core.annotation import Annotation, Coverage, Origin, Track
from annotator.core.progress import no_progress
from annotator.core.vision.detection import DetectorResult
from annotator.evaluation.models import Evaluation
from annotator.evaluation.services import run_source_choices
from annotator.groundtruth.models import GroundTruthKind
from annotator.learning import scoring, store, training
from annotator.learning.models import ONNX, TrainedModel
from annotator.learning.verdicts import compare_with_detector_in_use
from annotator.projects.services import create_project
from annotator.videos.footage_marks import FootageMarks
from tests.best.work import submit
from tests.challenges import hosting
from tests.factories import ingest_file, make_video
from tests.learning.shoal import FRAMES, YELLOW, write_clip
from tests.learning.test_stills import SPLITS, RecordingModel, add_set
from tests.learning.test_training import add_crop

WHOLE = [(0, FRAMES)]


def fish(y=10, nudge=0, **columns):
    return Track.of(range(FRAMES), [[20 + nudge, y, 36, 20]] * FRAMES, taxon=YELLOW, **columns)


class LaneModel:
    """Stands for a trained model. It finds one fish in each of its lanes, whatever the footage."""

    kind, species, searches_sets = "network", (YELLOW,), True

    def __init__(self, *lanes):
        self.lanes = lanes

    def arrays(self):
        return {"lanes": np.array(self.lanes)}

    def detect(self, footage, start, stop, progress):
        tracks = tuple(fish(y, certainty=0.9, origins=Origin.MACHINE) for y in self.lanes)
        return DetectorResult(Annotation(tracks, Coverage.of(WHOLE)).clip(Coverage.span(start, stop)), [])


@pytest.fixture
def add_video(project, tmp_path):
    def add(name, seed, annotated=True, into=project):
        video = ingest_file(into, write_clip(tmp_path / f"{name}.mp4", seed))
        if annotated:
            submit(video, "ana", fish(), fish(60), looked=WHOLE)
            consolidate_video(video)
        return video

    return add


@pytest.fixture
def add_model(project, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "_restore_model", lambda file: LaneModel(*file.arrays["lanes"].tolist()))

    def add(*lanes, learned=()):
        seen = FootageMarks(project).marks_of({video.pk for video in learned})
        learning.save(LaneModel(*lanes), tmp_path / "reef.safetensors", seen)
        return store.add_model(project, tmp_path / "reef.safetensors")

    return add


@pytest.fixture
def evaluate(client, admin, project, run_jobs):
    client.force_login(admin)

    def post(title, **fields):
        sources = {name: source for source, name in run_source_choices(project).items()}
        client.post(reverse("evaluation:index", args=[project.pk]), {"source": sources[title], **fields})
        run_jobs()
        return Evaluation.objects.first()

    return post


def propose(model, *videos, **stretch):
    for video in videos:
        preannotate(video, detector=store.load_detector(model), **stretch)


def accept_proposals(video, name="bo", nudge=0):
    accepted = fish(nudge=nudge, origins=Origin.ACCEPTED, lineage="detector:1")
    submit(video, name, accepted, looked=WHOLE, kind=GroundTruthKind.DRAWN)
    consolidate_video(video)


def scored(evaluation):
    return sorted(evaluation.videos.values_list("video__name", flat=True))


@pytest.mark.parametrize("strict", ["", "on"])
def test_copies_and_chapters_of_what_a_deleted_model_learned_from_are_left_out(
    add_video, add_model, evaluate, client, strict
):
    taught = add_video("dive part 1", 0)
    model = add_model(10, learned=[taught])
    propose(model, add_video("dive part 2", 1), add_video("copy", 0), add_video("new", 2))
    store.delete_model(model)
    evaluation = evaluate("Model 1", strict=strict)
    assert scored(evaluation) == ["new"] and evaluation.scores["detectors"] == ["Model 1"]
    page = client.get(evaluation.get_absolute_url()).text
    assert f"Footage that Model 1 learned from was left out ({3 if strict else 2} videos" in page


def test_a_commands_model_is_named_and_is_not_scored_on_its_training(
    project, add_video, add_model, evaluate, client, tmp_path, run_jobs
):
    taught = add_video("taught", 0)
    add_model(10, learned=[taught])
    call_command("preannotate", project.name, "--model", tmp_path / "reef.safetensors")
    assert "reef.safetensors learned from was left out" in evaluate("reef.safetensors").job.error
    run = taught.ground_truths.get(kind=GroundTruthKind.DETECTED)
    client.post(reverse("evaluation:score-ground-truth", args=[taught.pk]), {"ground_truth": run.pk})
    run_jobs()
    assert "No fish is left" in Evaluation.objects.first().job.error
    assert frames_learned_by_makers(taught) == Coverage.of(WHOLE)


def test_each_model_of_a_mixed_run_answers_for_its_own_frames(
    project, add_video, add_model, evaluate, client, tmp_path
):
    video, other = add_video("mixed", 0), add_video("other", 1, annotated=False)
    propose(add_model(10, learned=[other]), video)
    propose(add_model(10, 60, learned=[video]), video, start=20)
    assert "by Model 1 and Model 2" in client.get(reverse("videos:detail", args=[video.pk])).text
    assert not fully_analysed_ids(project, "Model 2")
    call_command(
        "export_annotations",
        project.name,
        "--format",
        "dwca",
        "--source",
        "detector",
        "--out",
        tmp_path / "dwc",
    )
    assert "Shoalmark: Model 1 and Model 2" in next((tmp_path / "dwc").rglob("occurrence.*")).read_text()
    for title in ("Model 1", "Model 1 and Model 2 together"):
        scores = evaluate(title).scores
        assert (scores["true"], scores["recall"], scores["detectors"]) == (40, 0.5, ["Model 1"])
    assert evaluate("Model 2").scores is None


def test_imported_proposals_are_not_scored_on_a_data_sets_training_pictures(project, evaluate):
    photos = add_set(project, splits=SPLITS)
    publish_detector_run(write_imported_run(photos, Annotation((), Coverage.whole(6)), "a.json", no_progress))
    evaluation = evaluate("Imported proposals")
    assert evaluation.videos.get().coverage == [[4, 6]]
    assert "may have learned from was left out (4 pictures" in evaluation.notes[0]
    assert any("Nothing records what" in line for line in evaluation.notes)


@pytest.mark.parametrize("nudge", [0, 1])
def test_a_truth_accepted_from_a_model_scores_it_only_where_somebody_worked_unaided(
    add_video, add_model, evaluate, nudge
):
    video, taught = add_video("accepted", 0, annotated=False), add_video("taught", 1, annotated=False)
    model = add_model(10, learned=[taught])
    propose(model, video)
    accept_proposals(video, nudge=nudge)
    propose(model, video)
    assert "accepting the proposals of Model 1 was left out" in evaluate("Model 1").job.error
    blind = [each.clip(Coverage.span(0, 10)) for each in (fish(), fish(60))]
    submit(video, "cy", *blind, looked=[(0, 10)], blind=True)
    consolidate_video(video)
    assert evaluate("Model 1").videos.get().coverage == [[0, 10]]


def test_a_truth_accepted_from_an_earlier_model_scores_a_later_one(add_video, add_model, evaluate):
    video, taught = add_video("accepted", 0, annotated=False), add_video("taught", 1, annotated=False)
    propose(add_model(10, learned=[taught]), video)
    accept_proposals(video)
    propose(add_model(12, learned=[taught]), video)
    assert evaluate("Model 2").scores["f1"] == 1


def test_models_are_compared_where_neither_is_flattered(project, add_video, add_model):
    first, second = add_video("first", 0), add_video("second", 1)
    accepted = add_video("accepted", 2, annotated=False)
    old, new = add_model(10, learned=[first]), add_model(10, 60, learned=[second])
    store.promote_model(project, old)
    propose(old, accepted)
    accept_proposals(accepted)
    new.report = scoring.score_trained_model(new, no_progress)
    assert new.report["flattered"] == "Model 1"
    assert "proposals of Model 1, which raises" in compare_with_detector_in_use(new, old).text
    add_video("neutral", 3)
    new.report = scoring.score_trained_model(new, no_progress)
    assert [each["name"] for each in new.report["videos"]] == ["neutral"]
    assert [line.rpartition(" ")[2] for line in new.report["left_out"]] == [
        "second).",
        "first).",
        "accepted).",
    ]
    assert compare_with_detector_in_use(new, old).text.startswith("Model 2 is better than Model 1")
    own = scoring.score_trained_model(old, no_progress)
    assert {each["name"] for each in own["videos"]} == {"second", "neutral"}


def test_a_model_that_does_not_say_what_it_learned_is_not_said_to_be_on_unseen_footage(add_video, add_model):
    add_video("any", 0)
    report = scoring.score_trained_model(add_model(10), no_progress)
    assert "Nothing records what Model 1" in report["notes"][0]
    assert "not seen" not in scoring.summarise_report(report)


def test_an_admin_says_what_an_onnx_file_learned_from(
    project, add_video, add_model, evaluate, client, monkeypatch, run_jobs
):
    taught, photos, model = add_video("taught", 0), add_set(project, splits=SPLITS), add_model(10)
    propose(model, taught, add_video("new", 1))
    detector = store.load_detector(model)
    TrainedModel.objects.update(kind=ONNX)
    monkeypatch.setattr(
        store, "load_detector", lambda row: replace(detector, seen=frozenset(row.seen) or None)
    )
    url = reverse("learning:learned-from", args=[model.pk])
    assert client.post(url, {"videos": [make_video(create_project("Other")).pk]}).status_code == 400
    for video in (taught, photos):
        client.post(url, {"videos": [video.pk]})
    run_jobs()
    model.refresh_from_db()
    assert {each["name"]: each["objects"] for each in model.report["videos"]} == {"new": 60, "photos": 4}
    assert scored(evaluate("Model 1")) == ["new"] and "so far: photos, taught" in client.get(url).text
    client.post(url, {"forget": ""})
    assert scored(evaluate("Model 1")) == ["new", "taught"]


def test_a_light_model_is_not_scored_on_the_motion_detectors_accepted_boxes(project, add_video, add_model):
    taught, accepted = add_video("taught", 0), add_video("accepted", 1, annotated=False)
    preannotate(accepted)
    accept_proposals(accepted)
    store.promote_model(project, add_model(60, learned=[taught]))
    model = add_model(10, learned=[taught])
    assert not scoring.score_trained_model(model, no_progress)["notes"]
    model.kind = "light"
    assert "Model 2 is flattered" in scoring.score_trained_model(model, no_progress)["notes"][0]
    add_video("neutral", 2)
    assert [each["name"] for each in scoring.score_trained_model(model, no_progress)["videos"]] == ["neutral"]


def test_training_keeps_back_work_that_was_done_without_proposals(project, add_video):
    videos = [add_video(f"clip-{seed}", seed) for seed in range(3)]
    [usual] = training.choose_recordings_to_hold(project)
    accept_proposals(next(video for video in videos if video.pk in usual.videos))
    [held] = training.choose_recordings_to_hold(project)
    assert held.videos != usual.videos


def side(name, f1, named_f1=None, ncs=None):
    return {"name": name, "f1": f1, "named_f1": named_f1, "ncs": ncs}


@pytest.mark.parametrize(
    ("own", "is_worse", "words"),
    [
        (
            side("Model 2", 0.5, 0.4, 0.3),
            True,
            "worse than Model 1, which is in use, at finding fish (F1 0.50 a",
        ),
        (side("Model 2", 0.8, 0.2, 0.3), True, "0.20 against 0.40). It is better at finding fish"),
        (side("Model 2", 0.8), True, "It names no species, and Model 1 does."),
        (side("Model 2", 0.699, 0.4, 0.3), False, "is as good as Model 1"),
        (side("Model 3", 0.1), False, "Model 2 has not been compared with Model 1"),
    ],
)
@pytest.mark.parametrize("holder", [0, 1])
def test_the_verdict_comes_from_either_models_report(own, is_worse, words, holder):
    models = TrainedModel(number=2), TrainedModel(number=1)
    models[holder].report = {"at": "2024", "sides": [own, side("Model 1", 0.7, 0.4, 0.3)]}
    verdict = compare_with_detector_in_use(*models)
    assert verdict.is_worse == is_worse and words in verdict.text


def test_no_model_learns_from_an_open_challenges_test_and_an_earlier_one_stays_here(
    project, admin, add_video, add_model, monkeypatch, tmp_path
):
    given, hidden = add_video("given", 0), add_video("dive part 1", 1)
    earlier, client = add_model(10, learned=[given, hidden]), hosting.client_of(admin)
    challenge = hosting.draft(
        admin, hosting.release_of(admin, [current_version(given), current_version(hidden)]), keep="recording"
    )
    for entry in challenge.entries.all():
        page = hosting.act(admin, challenge, "move", group=entry.group, to_test="given" not in entry.path)
    assert "Model 1</a> learned from some of the test videos" in page
    hosting.publish(admin, challenge)
    download = reverse("learning:download", args=[earlier.pk])
    assert client.get(download).status_code == 400
    assert "cannot be downloaded until the deadline" in client.get(earlier.get_absolute_url()).text

    for video in (given, hidden, add_video("dive part 2", 2), add_video("copy", 1)):
        add_crop(project, f"In {video.name}", video, frame=3)
    network = RecordingModel()
    monkeypatch.setattr(learning, "fit", network.fit)
    outcome = training.train_model(project, tmp_path / "later", no_progress)
    assert set(network.taught) == {"given"} and network.crops == {"In given"}
    assert "open challenge tests on (3 videos)" in outcome.notes[0]
    later = store.add_model(project, tmp_path / "later")
    assert client.get(reverse("learning:download", args=[later.pk])).getvalue()

    elsewhere = create_project("Elsewhere", starter_species=False)
    copy = add_video("renamed", 1, annotated=False, into=elsewhere)
    add_video("dive part 3", 4, annotated=False, into=elsewhere)
    assert set(hidden_frames(elsewhere)) == {copy.pk}

    project.challenges.update(deadline=timezone.now() - timedelta(minutes=1))
    training.train_model(project, tmp_path / "after", no_progress)
    assert len(network.taught) == 4 and client.get(download).getvalue()


def test_runs_stored_by_an_earlier_release_are_credited(project, add_model):
    videos = [make_video(project, name) for name in "abc"]
    model = add_model(10, learned=videos[:1])
    for video, name in zip(videos, ("Model 1", UNTRAINED_DETECTOR.name, "theirs.csv"), strict=True):
        submit(video, None, fish(), kind=GroundTruthKind.DETECTED, submitted=False, name=name)
    import_module("annotator.assist.migrations.0004_attribute_stored_runs").attribute_stored_runs(apps, None)
    assert [each.name for each in DetectorPass.objects.all()] == ["Model 1", "Motion detector", "theirs.csv"]
    keys = {store.load_detector(model).key, UNTRAINED_DETECTOR.key}
    assert set(DetectorRecord.objects.values_list("key", flat=True)) == keys
    assert [bool(frames_learned_by_makers(video)) for video in videos] == [True, False, False]
