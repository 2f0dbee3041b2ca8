import time
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.jobs import runner
from annotator.jobs.models import Job
from annotator.jobs.services import apply_job_action, enqueue_job


@pytest.fixture
def queue(project, monkeypatch):
    """`queue(handler)` queues a job that runs that function."""
    monkeypatch.setattr(runner, "REPORT_SECONDS", 0)

    def make(handler, **options):
        monkeypatch.setitem(runner.job_handlers, handler.__name__, handler)
        return enqueue_job(handler.__name__, project, **{"title": "A job", "input": {}, **options})

    return make


def fresh(job):
    return Job.objects.get(pk=job.pk)


def nothing(job, progress):
    return {"summary": "Nothing to it"}


def test_a_job_keeps_its_result(queue, run_jobs):
    job = queue(nothing)
    run_jobs()
    assert (fresh(job).state, fresh(job).result) == ("done", {"summary": "Nothing to it"})


def test_a_job_that_is_moved_up_runs_first(queue, run_jobs):
    order = []

    def note(job, progress):
        order.append(job.input["n"])

    jobs = [queue(note, input={"n": n}) for n in range(3)]
    apply_job_action(jobs[2], "raise")
    run_jobs()
    assert order == [2, 0, 1]


def test_a_paused_job_resumes_from_its_checkpoint(queue, run_jobs):
    done = []

    def count(job, progress):
        for n in range(job.checkpoint.get("next", 0), 4):
            done.append(n)
            job.checkpoint["next"] = n + 1
            if n == 1:
                apply_job_action(fresh(job), "pause")
            progress(n / 4)

    job = queue(count)
    run_jobs()
    assert (fresh(job).state, done) == ("paused", [0, 1])
    apply_job_action(job, "resume")
    run_jobs()
    assert (fresh(job).state, done) == ("done", [0, 1, 2, 3])


def test_a_cancelled_job_stops(queue, run_jobs):
    def cancel_self(job, progress):
        apply_job_action(fresh(job), "cancel")
        progress(0.5)
        return {"reached": "the end"}

    job = queue(cancel_self)
    run_jobs()
    assert (fresh(job).state, fresh(job).result) == ("cancelled", {})


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("clip.mp4: no picture"), "clip.mp4: no picture"),
        (OSError(28, "No space left on device"), "disk is full"),
        (OSError(13, "Permission denied"), "Permission denied"),
        (KeyError("internal"), "The server's log"),
    ],
)
def test_a_failed_job_says_why_and_can_be_retried(queue, run_jobs, error, shown):
    errors = [error]

    def fail_once(job, progress):
        if errors:
            raise errors.pop()

    job = queue(fail_once)
    run_jobs()
    assert fresh(job).state == "failed"
    assert shown in fresh(job).error
    apply_job_action(job, "retry")
    run_jobs()
    assert (fresh(job).state, fresh(job).error) == ("done", "")


def test_a_finished_job_cannot_be_paused(queue, run_jobs):
    job = queue(nothing)
    run_jobs()
    with pytest.raises(InputError, match="it is done"):
        apply_job_action(job, "pause")


def test_the_same_waiting_job_is_queued_once(queue):
    assert queue(nothing, key="v1") == queue(nothing, key="v1") != queue(nothing, key="v2")


def test_jobs_with_one_key_take_turns(queue, run_jobs):
    Job.objects.filter(pk=queue(nothing, key="v1").pk).update(state="running", claim="another worker")
    second, other = queue(nothing, key="v1"), queue(nothing, key="v2")
    run_jobs()
    assert (fresh(second).state, fresh(other).state) == ("queued", "done")


@pytest.mark.django_db(transaction=True)
def test_each_running_job_beats(queue, run_jobs, monkeypatch):
    monkeypatch.setattr(runner, "HEARTBEAT_SECONDS", 0.01)

    def until_it_beats(job, progress):
        deadline = time.monotonic() + 10
        while fresh(job).heartbeat_at == job.heartbeat_at and time.monotonic() < deadline:
            time.sleep(0.01)
        return {"beat": fresh(job).heartbeat_at > job.heartbeat_at}

    jobs = [queue(until_it_beats), queue(until_it_beats)]
    run_jobs()
    assert [fresh(job).result for job in jobs] == [{"beat": True}] * 2


def test_a_job_whose_worker_dies_is_queued_again_but_not_for_ever(queue):
    job, states = queue(nothing), []
    for silence in (1, 100, 100, 100):
        last_beat = timezone.now() - timedelta(seconds=silence)
        Job.objects.update(state="running", claim="a worker", heartbeat_at=last_beat)
        runner.recover_abandoned_jobs()
        states.append(fresh(job).state)
    assert states == ["running", "queued", "queued", "failed"]


def test_people_see_only_their_own_jobs_and_admins_all(queue, client, project, admin, annotator):
    queue(nothing, title="<b>Theirs</b>", user=admin)
    queue(nothing, title="Mine", user=annotator)
    client.force_login(annotator)
    assert [job["title"] for job in client.get(f"/api/projects/{project.pk}/jobs/").json()["results"]] == [
        "Mine"
    ]
    client.force_login(admin)
    page = client.get(f"/projects/{project.pk}/jobs/").text
    assert "Mine" in page
    assert "&lt;b&gt;Theirs" in page


@pytest.mark.parametrize(("outages", "state"), [(2, "done"), (3, "failed")])
def test_a_job_starts_again_after_losing_the_database_but_not_for_ever(queue, run_jobs, outages, state):
    def cut_off(job, progress):
        if job.crashes < outages:
            raise OperationalError

    job = queue(cut_off)
    run_jobs()
    assert (fresh(job).state, "database stopped answering" in fresh(job).error) == (state, state == "failed")


@pytest.mark.parametrize(("state", "jobs"), [("queued", 1), ("running", 2)])
def test_a_waiting_job_that_starts_before_the_commit_is_queued_again(
    queue, django_capture_on_commit_callbacks, state, jobs
):
    queue(nothing, key="v1")
    with django_capture_on_commit_callbacks(execute=True):
        queue(nothing, key="v1")
        Job.objects.update(state=state)
    assert Job.objects.count() == jobs


def test_a_long_job_runs_urgent_ones_in_place_and_carries_on(queue, run_jobs):
    order = []

    def note(job, progress):
        order.append(job.input["n"])
        if job.input["n"] == "fails":
            raise InputError("No")

    def long(job, progress):
        order.append("begun")
        for name, priority in (("later", -2), ("fails", 0), ("first", 1)):
            queue(note, input={"n": name}, priority=priority)
        runner.run_urgent_jobs(job)
        progress(0.5)
        order.append("ended")

    job = queue(long, priority=-2)
    run_jobs()
    assert order == ["begun", "first", "fails", "ended", "later"]
    assert fresh(job).state == "done"
    assert not Job.objects.exclude(claim="").exists()


def test_a_long_job_stops_for_a_more_urgent_one_of_its_own_kind(queue, run_jobs):
    order = []

    def long(job, progress):
        order.append(job.input["n"])
        if order == ["old"]:
            queue(long, input={"n": "raised"}, priority=5)
        runner.run_urgent_jobs(job)

    queue(long, input={"n": "old"})
    run_jobs()
    assert order == ["old", "raised", "old"]
