from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.jobs.models import Job
from annotator.site.models import Deletion
from annotator.surveys.models import Tally
from annotator.surveys.tallies import RECOUNT_JOB
from annotator.videos.models import UNSORTED, Video
from annotator.videos.periods import set_periods
from annotator.videos.selectors import video_dates
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video


@pytest.fixture
def act(as_admin, project):
    def post(action, videos, **fields):
        ids = ",".join(str(video.pk) for video in videos)
        return as_admin.post(
            f"/projects/{project.pk}/videos/{action}/", {"videos": ids, **fields}, follow=True
        )

    return post


def at(day, hour=0, minute=0, second=0):
    return datetime(2024, 6, day, hour, minute, second, tzinfo=UTC)


def dates(project, videos):
    found = video_dates(project)
    return [found[video.pk].when for video in videos]


def test_all_that_match_means_those_that_were_shown(as_admin, project, act):
    matching = [make_video(project, f"dive {number}") for number in range(26)]
    make_video(project, "other")
    page = as_admin.get(f"/projects/{project.pk}/videos/delete/", {"all": 1, "list": "q=dive&page=2"})
    chosen = page.context["chosen"]
    assert chosen.videos == matching and "Delete 26 videos" in page.text
    make_video(project, "dive that came later")
    done = act("delete", chosen.videos, list=chosen.list_query, all=1)
    assert done.redirect_chain == [(f"/projects/{project.pk}/videos/?q=dive&page=2", 302)]
    assert [video.name for video in project.videos.all()] == ["dive that came later", "other"]


@pytest.mark.parametrize("action", ["move", "date", "delete"])
def test_with_nothing_ticked_the_list_says_so(as_admin, project, action):
    make_video(project)
    assert "Tick some videos" in as_admin.get(f"/projects/{project.pk}/videos/{action}/", follow=True).text


def test_moving_keeps_cameras_apart_and_can_be_repeated(project, act):
    videos = [make_video(project, name, camera=side) for side in ("Left", "Right") for name in ("1", "2")]
    for _ in range(2):
        assert "Moved 4 videos to Drop 2." in act("move", videos, new_name="Drop 2").text
    moved = project.videos.order_by("pk").values_list("deployment__name", "recording__camera__name", "offset")
    assert list(moved) == [("Drop 2", side, offset) for side in ("Left", "Right") for offset in (0, 4)]


def test_after_a_large_move_a_job_counts_the_fish_again(project, act, run_jobs):
    videos = [make_video(project, str(number)) for number in range(31)]
    submit(videos[0], "admin", swim())
    run_jobs()
    consolidate_video(videos[0])
    home = project.deployments.create(name="With a period")
    set_periods(home, [("", 1, 2)])
    act("move", videos, deployment=home.pk)

    def tallied():
        return [window[:2] for window in Tally.objects.get(best=videos[0].best_ground_truths.first()).windows]

    assert tallied() == [[0, None]]
    run_jobs()
    assert tallied() == [[25, 50]]
    assert project.jobs.get(kind=RECOUNT_JOB).state == "done"


def test_a_clash_of_names_moves_nothing(project, act):
    videos = [make_video(project, deployment=project.deployments.create(name=name)) for name in "ab"]
    assert "Nothing was changed" in act("move", videos, new_name="c").text
    assert "Either choose" in act("move", videos).text
    assert [each.videos.count() for each in project.deployments.exclude(name="Test site")] == [1, 1]


@pytest.mark.parametrize(
    ("known", "time", "first"),
    [
        (None, "06:30", at(1, 6, 30)),
        (at(9, 7), "", at(1, 7)),
        (at(9, 7), "06:30", at(1, 6, 30)),
        (None, "", at(1)),
    ],
)
def test_a_whole_deployment_gets_the_date_as_its_own(project, act, known, time, first):
    home = project.deployments.create(name="a", started_at=known)
    videos = [make_video(project, name, deployment=home) for name in ("1", "2")]
    for _ in range(2):
        act("date", videos, day="2024-06-01", time_of_day=time)
        assert dates(project, videos) == [first, first.replace(second=4)]


def test_the_time_is_that_of_the_first_frame_even_if_the_clock_began_earlier(project, act):
    video = make_video(project, offset=600)
    act("date", [video], day="2024-06-01", time_of_day="06:30")
    assert dates(project, [video]) == [at(1, 6, 30)]


@pytest.mark.parametrize(
    ("time", "expected"), [("", [at(1, 23), at(1, 1), at(1)]), ("06:00", [at(1, 6), at(1, 8), at(1, 6)])]
)
def test_unsorted_videos_get_times_of_their_own(project, act, time, expected):
    home = project.deployments.create(name=UNSORTED)
    times = [at(20, 23), at(21, 1), None, at(25)]
    videos = [make_video(project, str(when), deployment=home, recorded_at=when) for when in times]
    for _ in range(2):
        act("date", videos[:3], day="2024-06-01", time_of_day=time)
        assert dates(project, videos) == [*expected, at(25)]


def test_part_of_a_deployment_is_dated_unless_it_has_a_date_of_its_own(project, act):
    videos = [make_video(project, f"day {day}", recorded_at=at(day, 8)) for day in (1, 20, 21)]
    act("date", videos[1:], day="2024-06-02")
    assert dates(project, videos) == [at(1, 8), at(2, 8), at(3, 8)]
    project.deployments.update(started_at=at(1, 8))
    assert "has a date of its own" in act("date", videos[1:], day="2024-06-10").text
    assert Video.objects.get(pk=videos[1].pk).recorded_at == at(2, 8)


def test_videos_deleted_together_come_back_together(as_admin, project, act):
    alone, *videos = (make_video(project, str(number)) for number in range(4))
    job = project.jobs.create(kind="any", input={"video": videos[1].pk})
    act("delete", [alone])
    act("delete", videos)
    assert "no longer here" in act("delete", videos).text
    assert not project.videos.exists() and not Job.objects.contains(job)
    assert all(each.job.due_at == each.kept_until for each in Deletion.objects.all())
    assert as_admin.get("/deleted/").text.count("Restore all 3 deleted together") == 1
    as_admin.post(f"/deleted/{Deletion.objects.first().pk}/restore/", {"together": ""})
    assert list(project.videos.values_list("name", "offset")) == [("1", 4), ("2", 8), ("3", 12)]
    assert Job.objects.contains(job) and Deletion.objects.get().video == alone
    assert Job.objects.filter(kind="site.purge").count() == 1


def test_a_released_video_is_left_out_of_a_deletion(as_admin, project, admin, act):
    released, other = make_video(project, "released"), make_video(project, "other")
    submit(released, "admin", swim())
    freeze_release(project, [consolidate_video(released)], admin, title="Survey", creators=["Reef group"])
    page = as_admin.get(f"/projects/{project.pk}/videos/delete/", {"videos": [released.pk, other.pk]})
    assert page.context["chosen"].videos == [other] and "a release never changes: released" in page.text
    assert "Nothing was deleted" in act("delete", [released, other]).text
    assert project.videos.count() == 2


@pytest.mark.parametrize("action", ["move", "date", "delete"])
def test_more_videos_take_no_more_queries(project, act, action):
    make_video(project, "stays")

    def count(deployments):
        homes = [project.deployments.create(name=f"{deployments}-{each}") for each in range(deployments)]
        videos = [make_video(project, f"{home.name}-{n}", deployment=home) for home in homes for n in "ab"]
        with CaptureQueriesContext(connection) as queries:
            page = act(action, videos, new_name=f"new {deployments}", day="2024-06-01")
        assert f"{action.title()}d {len(videos)} videos" in page.text
        return len(queries)

    count(1)
    assert count(2) == count(8)
