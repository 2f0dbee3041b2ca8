from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotator.groundtruth.models import GroundTruth
from annotator.work import services
from annotator.work.models import Plan, Stretch
from tests.factories import make_video
from tests.work.doing import do, make_plan, take

SETTINGS = {"name": "Survey", "people": 2, "most": 3, "blind_percent": 10}
SAMPLE = {**SETTINGS, "way": "random", "seconds": 1, "each": 2, "strata": "site-date", "seed": 7}


@pytest.fixture
def post(client, admin):
    client.force_login(admin)
    return lambda name, subject, /, **data: client.post(
        reverse(f"work:{name}", args=[subject.pk]), data, follow=True
    )


def spans():
    return list(Stretch.objects.values_list("start", "stop"))


def test_a_sample_is_previewed_and_then_records_how_it_was_drawn(post, project):
    for site in ("North", "South"):
        deployment = project.deployments.create(name=site, site=site)
        for day in (1, 2):
            make_video(
                project, str(day), deployment=deployment, recorded_at=datetime(2024, 6, day, tzinfo=UTC)
            )
    assert "8 stretches, 8 s of video" in post("sample", project, **SAMPLE).text
    assert "No playable video" in post("sample", project, **SAMPLE, since="2025-01-01", create="").text
    assert not Plan.objects.exists()
    assert "seed 7" in post("sample", project, **SAMPLE, sites="South", until="2024-06-01", create="").text
    recorded = Stretch.objects.values_list("method", "stratum", "chance")
    assert list(recorded) == [("random", "South, 2024-06-01", 0.5)] * 2
    assert "would bias it" in post("drop", Stretch.objects.first()).text


def test_stretches_are_chosen_by_time_or_frame_and_never_doubled(post, video):
    post("add-from-video", video, videos=video.pk, first="0:01", last="49")
    post("add", Plan.objects.get(), videos=video.pk, seconds=1)
    assert spans() == [(25, 50), (0, 25), (50, 75), (75, 100)]


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"first": "soon"}, "neither a frame"),
        ({"last": "100"}, "frames 0 to 99"),
        ({"seconds": "nan"}, "number"),
    ],
)
def test_a_bad_stretch_is_refused_and_makes_no_plan(post, video, given, reason):
    assert reason in post("add-from-video", video, videos=video.pk, **given).text
    assert not Plan.objects.exists()


def test_too_many_stretches_are_refused(post, project):
    video = make_video(project, frame_count=10**9)
    assert "may hold 5,000" in post("add-from-video", video, videos=video.pk, seconds=1).text


def test_pausing_changing_and_removing_lose_no_work(post, project, video, annotator, expert):
    plan = make_plan(video)
    task = take(annotator, project)
    post("pause", plan, paused="yes")
    assert (take(annotator, project), take(expert, project)) == (task, None)
    assert "cannot be fewer" in post("plan", plan, **{**SETTINGS, "most": 1}).text
    post("pause", plan, paused="no")
    post("plan", plan, **{**SETTINGS, "people": 1})
    assert "worked on this stretch" in post("drop", task.stretch).text
    post("remove", plan)
    do(task.ground_truth, 10)
    assert (spans(), take(expert, project)) == ([(0, 50)], None)
    assert GroundTruth.objects.get().state == "submitted"


def test_pages_make_no_more_queries_for_more_rows(client, project, video, admin):
    plan = make_plan(video, seconds=1)
    client.force_login(admin)

    def queries():
        do(take(admin, project).ground_truth)
        with CaptureQueriesContext(connection) as captured:
            for name, subject in (("tasks", project), ("plans", project), ("plan", plan)):
                assert client.get(reverse(f"work:{name}", args=[subject.pk])).status_code == 200
        return len(captured)

    few = queries()
    services.add_stretches(plan, [(make_video(project, name), 0, 100) for name in "abc"], 1)
    assert queries() == few
