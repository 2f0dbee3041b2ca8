from dataclasses import replace

import pytest

from annotator.core.errors import InputError
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, User
from annotator.site.demo import CLIPS, DESCRIPTION, REFERENCE_AUTHOR, create_demo
from annotator.site.demo_games import open_games
from games.flash.overview import gold_advice, missing
from games.models import Arcade

pytestmark = pytest.mark.django_db

SMALL = [replace(clip, reef=replace(clip.reef, frame_count=8, width=128, height=72)) for clip in CLIPS]


def test_the_demo_has_marked_clips_simulated_work_and_a_best_ground_truth():
    fractions = []
    project = create_demo(lambda fraction, message="": fractions.append(round(fraction, 9)), SMALL)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert project.plans.get().stretches.get().video.name == SMALL[-1].name
    assert project.taxa.count() == 15  # every generated species is among the starters
    assert "not a real site" in project.deployments.get().site
    assert all(user.is_simulated and not user.has_usable_password() for user in User.objects.all())
    for video, clip in zip(project.videos.all(), SMALL, strict=True):
        assert (video.state, video.is_generated, video.frame_count) == ("ready", True, 8)
        reference = video.ground_truths.get(shared=True, kind="imported")
        assert video.ground_truths.filter(kind="detected").exists() == clip.proposals
        assert reference.author.username == REFERENCE_AUTHOR
        assert store.read(reference).object_count == clip.reef.truth().object_count
        inputs = {each["ground_truth"] for each in video.best_ground_truths.get().inputs}
        assert len(inputs) == len(clip.profiles)
        assert reference.pk not in inputs


def test_a_finished_demo_stays_as_people_left_it():
    project = create_demo(clips=SMALL[:1])
    Project.objects.update(name="Mine")
    project.videos.update(name="renamed")
    store.discard(GroundTruth.objects.all())
    assert create_demo(clips=SMALL[:1]) == project
    assert [video.name for video in project.videos.all()] == ["renamed"]
    assert not GroundTruth.objects.exists()


@pytest.mark.parametrize("stop_at", [0.15, 0.31, 0.42, 0.48, 0.7])
def test_an_interrupted_demo_is_finished_with_nothing_doubled(stop_at):
    def interrupt(fraction, message=""):
        if fraction >= stop_at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        create_demo(interrupt, SMALL[1:])
    project = create_demo(clips=SMALL[1:])
    assert Project.objects.get().description == DESCRIPTION
    assert [(video.state, video.best_ground_truths.count()) for video in project.videos.all()] == [
        ("ready", 1)
    ] * 2
    assert GroundTruth.with_hidden.count() == GroundTruth.objects.count() == 7


def test_simulated_work_is_never_credited_to_a_person():
    person = User.objects.create(username="simulated-careful")
    with pytest.raises(InputError, match="simulated-careful"):
        create_demo(clips=SMALL[:1])
    assert not person.memberships.exists()


def test_the_demo_is_playable_with_no_worker_and_a_closed_link_stays_closed():
    project = create_demo(clips=SMALL[:1])
    clip = replace(SMALL[0], name="gold", reef=replace(SMALL[0].reef, rate=5))
    assert open_games(project, clip=clip).open
    assert (missing(project), gold_advice(project)) == ([], "")
    Arcade.objects.update(open=False)
    assert not open_games(project, clip=clip).open
