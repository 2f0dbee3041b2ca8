from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import apply_job_action
from annotator.projects.models import Project, User
from annotator.projects.services import create_project
from annotator.site import tasks
from annotator.site.demo import DEMO_DESCRIPTION, DEMO_NAME, UNFINISHED_DESCRIPTION, demo_path, start_demo
from annotator.site.demo_content import DEMO_CLIPS, REFERENCE_AUTHOR, add_annotated_clips, build_demo
from games.flash.overview import gold_advice, missing_requirements
from games.models import Arcade

pytestmark = pytest.mark.django_db

SMALL = [replace(clip, reef=replace(clip.reef, frame_count=8, width=128, height=72)) for clip in DEMO_CLIPS]
GOLD = replace(SMALL[0], name="gold", reef=replace(SMALL[0].reef, rate=5))


@pytest.fixture(autouse=True)
def small_job(monkeypatch):
    monkeypatch.setattr(tasks, "build_demo", partial(build_demo, clips=SMALL[:1], gold=GOLD))


def test_the_demo_has_marked_clips_simulated_work_and_a_best_ground_truth():
    fractions, project = [], start_demo().project
    add_annotated_clips(project, lambda fraction, message="": fractions.append(round(fraction, 9)), SMALL)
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
        assert store.read_ground_truth(reference).object_count == clip.reef.truth().object_count
        inputs = {each["ground_truth"] for each in video.best_ground_truths.get().inputs}
        assert len(inputs) == len(clip.profiles)
        assert reference.pk not in inputs


def test_the_printed_link_shows_the_progress_and_then_the_games(client, run_jobs):
    arcade = start_demo()
    assert client.get(demo_path(arcade)).context["job"].state == JobState.QUEUED
    assert client.get(arcade.path).status_code == client.get("/demo/another/").status_code == 404
    run_jobs()
    assert f'href="{arcade.path}"' in client.get(demo_path(arcade)).text
    assert client.get(arcade.path).status_code == 200
    assert (missing_requirements(arcade.project), gold_advice(arcade.project)) == ([], "")


def test_members_see_the_progress_until_soon_after_it_ends(client):
    project = start_demo().project

    def showing(*paths):
        return ['id="demo"' in client.get(path).text for path in paths]

    client.force_login(User.objects.create_user("outsider"))
    assert showing("/") == [False]
    client.force_login(User.objects.create_superuser("owner"))
    assert showing("/", f"/projects/{project.pk}/") == [True, True]
    Job.objects.update(state=JobState.DONE, finished_at=timezone.now() - timedelta(minutes=1))
    assert showing("/", f"/projects/{project.pk}/") == [False, False]


def test_a_finished_demo_stays_as_people_left_it(client, run_jobs):
    project = start_demo().project
    run_jobs()
    Project.objects.update(name="Mine")
    project.videos.filter(name=SMALL[0].name).update(name="renamed")
    store.discard_ground_truths(GroundTruth.objects.all())
    Arcade.objects.update(open=False)
    arcade = start_demo()
    run_jobs()
    assert (arcade.project, Arcade.objects.get().open) == (project, False)
    assert sorted(video.name for video in project.videos.all()) == ["gold", "renamed"]
    assert not GroundTruth.objects.exists()
    assert client.get(demo_path(arcade)).status_code == 404


@pytest.mark.parametrize("stop_at", [0.11, 0.23, 0.31, 0.36, 0.53, 0.73, 0.8, 0.9, 0.97])
def test_an_interrupted_demo_is_finished_with_nothing_doubled(stop_at):
    def interrupt(fraction, message=""):
        if fraction >= stop_at:
            raise KeyboardInterrupt

    project = start_demo().project
    with pytest.raises(KeyboardInterrupt):
        build_demo(project, interrupt, SMALL[1:], GOLD)
    assert not Arcade.objects.get().open
    build_demo(project, clips=SMALL[1:], gold=GOLD)
    versions = [video.best_ground_truths.count() for video in project.videos.filter(state="ready")]
    assert versions == [1, 1, 2]  # the gold clip is merged again once the expert has named its crops
    assert GroundTruth.with_hidden.count() == GroundTruth.objects.count() == 8
    assert (Arcade.objects.get().open, project.plans.get().stretches.count()) == (True, 1)


@pytest.mark.parametrize("state", [JobState.RUNNING, JobState.FAILED, JobState.CANCELLED])
def test_the_next_start_carries_on_at_once(state, run_jobs):
    start_demo()
    Project.objects.update(name="Mine")
    Job.objects.update(state=state, claim="a worker that has gone", heartbeat_at=timezone.now())
    start_demo()
    assert Job.objects.count() == Project.objects.count() == 1
    run_jobs()
    assert Arcade.objects.get().open


def test_a_paused_build_stays_paused():
    start_demo()
    apply_job_action(Job.objects.get(), "pause")
    start_demo()
    assert Job.objects.get().state == JobState.PAUSED


def test_a_demo_that_the_first_release_left_unfinished_is_finished(run_jobs):
    Arcade.objects.create(project=create_project(DEMO_NAME, description=UNFINISHED_DESCRIPTION))
    start_demo()
    run_jobs()
    assert (Project.objects.get().description, Arcade.objects.get().open) == (DEMO_DESCRIPTION, True)


def test_simulated_work_is_never_credited_to_a_person():
    person = User.objects.create(username="simulated-careful")
    with pytest.raises(InputError, match="simulated-careful"):
        add_annotated_clips(start_demo().project, clips=SMALL[:1])
    assert not person.memberships.exists()
