"""Training on image sets and sequences, and what is kept back to score on."""

import numpy as np
import pytest
from django.core.management import call_command

from annotator.assist import services
from annotator.assist.selectors import latest_detector_run
from annotator.best.services import consolidate_video
from annotator.core import learning
from annotator.core.annotation import Annotation, Coverage
from annotator.core.learning.held_pictures import PictureRule, StillPicture, held_frames
from annotator.core.learning.model import read_model_file
from annotator.core.vision.detection import DetectorResult
from annotator.learning import scoring, selectors, store, training
from annotator.videos.stills import add_stills
from tests.best.work import submit
from tests.factories import make_stills, new_picture
from tests.learning.shoal import BLUE, YELLOW, add_clip, photograph
from tests.learning.test_training import add_crop

SPLITS = ["train"] * 4 + ["val", "test"]


def add_set(project, name="photos", count=6, first=0, labelled=None, **options):
    pictures, fish = zip(*(photograph(first + n, n) for n in range(count)), strict=True)
    video = make_stills(project, name, frames=pictures, **options)
    labelled = labelled or count
    submit(video, "ana", *(track for own in fish[:labelled] for track in own), looked=[(0, labelled)])
    consolidate_video(video)
    return video


class RecordingModel:
    """Stands for a network. It keeps what it was taught and what it was asked to search."""

    kind, species, searches_sets = "network", (), True

    def __init__(self):
        self.searched = []

    def fit(self, examples, crops, *_, **__):
        self.taught = {each.name: each.annotation.coverage.frames().tolist() for each in examples}
        self.crops = {crop.taxon for crop in crops}
        return self

    def arrays(self):
        return {"weights": np.zeros(1)}

    def detect(self, footage, start, stop, progress):
        self.searched += range(start, stop)
        return DetectorResult(Annotation((), Coverage.span(start, stop)), [])


@pytest.fixture
def network(monkeypatch):
    model = RecordingModel()
    monkeypatch.setattr(learning, "fit", model.fit)
    monkeypatch.setattr(learning, "load", lambda *_: model)
    return model


@pytest.fixture
def train(project, admin, run_jobs):
    def run():
        job = training.queue_training(project, admin, "quick")
        run_jobs()
        job.refresh_from_db()
        assert job.state == "done", job.error
        return project.trained_models.first()

    return run


def test_a_split_is_kept_by_button_and_command(project, network, train, client, admin, tmp_path):
    video = add_set(project, splits=SPLITS)
    add_crop(project, "On a training picture", video, frame=0)
    add_crop(project, "On a test picture", video, frame=5)
    model = train()
    assert network.taught == {"photos": [0, 1, 2, 3]} and network.crops == {"On a training picture"}
    assert network.searched == [4, 5] and model.report["objects"] == 4
    assert "8 objects in 4 pictures" in model.origin
    client.force_login(admin)
    assert "Motion detector" not in client.get(model.get_absolute_url()).text
    call_command("train", project.name, "--out", tmp_path / "model")
    assert network.taught == {"photos": [0, 1, 2, 3]}


def test_with_no_split_the_button_holds_some_pictures_out(project, network, train, tmp_path):
    add_set(project, count=22, labelled=20)
    train()
    assert network.searched and sorted(network.taught["photos"] + network.searched) == list(range(20))
    call_command("train", project.name, "--out", tmp_path / "model")
    assert network.taught == {"photos": list(range(20))}


def test_a_split_gives_way_only_when_it_leaves_nothing_to_learn_from(project, network, train):
    add_set(project, "valid", splits=["val"] * 6)
    assert training.SPLIT_IGNORED in train().notes and network.taught["valid"]
    add_set(project, "train", first=10, splits=["train"] * 6)
    assert training.SPLIT_IGNORED not in train().notes and set(network.taught) == {"train"}


def test_a_model_is_not_scored_on_a_copy_of_a_picture_that_it_learned_from(project, network, train):
    add_set(project, splits=SPLITS)
    model = train()
    project.videos.update(deleted=True)
    add_set(project, "again", count=7)
    network.searched.clear()
    scoring.score_trained_model(model, lambda *_: None)
    assert network.searched == [4, 5, 6]


def test_a_sequence_is_still_known_after_more_pictures_are_added(project):
    video = make_stills(project, kind="sequence")
    [before] = selectors.project_recordings(project)
    add_stills(project, video.name, [new_picture("stills_9999.png", np.ones((240, 320, 3), np.uint8))])
    assert selectors.project_recordings(project)[0].is_among(before.marks)


def test_altered_copies_of_a_picture_stay_on_one_side():
    pictures = [StillPicture(n, f"IMG_{n // 3}_jpg.rf.{n:032x}.jpg", "", "") for n in range(3000)]
    held = held_frames(pictures, PictureRule.BY_NAME, linked=False).contains(range(3000)).reshape(-1, 3)
    assert (held == held[:, :1]).all() and 0.12 < held.mean() < 0.18
    assert not held_frames(pictures, PictureRule.BY_NAME, linked=True)


def test_the_light_model_learns_names_from_a_set_and_says_that_it_cannot_search_one(
    project, tmp_path, capsys
):
    photos, clip = add_set(project), add_clip(project, tmp_path, 3, annotated=False)
    call_command("train", project.name, "--out", tmp_path / "model")
    assert not read_model_file(tmp_path / "model").searches_sets
    call_command("preannotate", project.name, "--model", tmp_path / "model")
    said = capsys.readouterr()
    assert "cannot find fish in them" in said.err and "Image sets left out: 1" in said.out
    assert latest_detector_run(photos) is None
    assert {YELLOW, BLUE} <= set(latest_detector_run(clip).tracks.values_list("taxon__name", flat=True))


def test_a_promoted_network_is_offered_for_sets(project, admin, network, train, client, run_jobs):
    video = add_set(project, splits=SPLITS)
    client.force_login(admin)
    model = train()
    assert services.queue_all_videos(project, admin) == 0
    store.promote_model(project, model)
    assert 'id="find-fish"' in client.get(f"/videos/{video.pk}/").text
    assert services.queue_all_videos(project, admin) == 1
    run_jobs()
    assert latest_detector_run(video).coverage == [[0, 6]]
