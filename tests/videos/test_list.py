import json
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.assist.models import Findings
from annotator.best.review.selectors import current_disputes
from annotator.best.review.services import give_ruling
from annotator.best.services import consolidate_video
from annotator.groundtruth.models import GroundTruthKind
from annotator.videos.periods import set_periods
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video


def fish(count):
    return [swim(y=50 * row) for row in range(count)]


def detect(video, likely, **options):
    run = submit(video, None, *fish(likely), kind=GroundTruthKind.DETECTED, submitted=False, **options)
    Findings.objects.create(ground_truth=run, likely=likely)


@pytest.fixture
def videos(project, admin, annotator):
    names = ("agreed", "disputed", "empty", "glimpsed", "proposed", "untouched")
    made = {name: make_video(project, name) for name in names}
    submit(made["agreed"], "annotator", *fish(3))
    detect(made["agreed"], 4)
    submit(made["disputed"], "annotator", *fish(2))
    submit(made["disputed"], "second", *fish(1))
    submit(made["empty"], "second")
    submit(made["glimpsed"], "second", looked=[(0, 25)])
    detect(made["glimpsed"], 0, looked=[(0, 50)])
    detect(made["proposed"], 1)
    for name in names[:4]:
        consolidate_video(made[name])
    return made


@pytest.fixture
def listed(client, project, admin):
    def get(user=admin, **query):
        client.force_login(user)
        return client.get(f"/projects/{project.pk}/videos/", query)

    return get


def names(page):
    return " ".join(row.video.name for row in page.context["rows"])


def figures(page):
    found = {row.video.name: row.figures for row in page.context["rows"]}
    return {name: (each.fish, each.watched_share, each.disputes) for name, each in found.items()}


@pytest.mark.parametrize("view", ["", "table"])
def test_each_video_shows_its_fish_work_and_disputes(videos, listed, view):
    page = listed(view=view)
    assert figures(page) == {
        "agreed": (3, 1, 0),
        "disputed": (2, 1, 1),
        "empty": (0, 1, 0),
        "glimpsed": (None, 0.25, 0),
        "proposed": (1, 0, None),
        "untouched": (None, 0, None),
    }
    assert all(text in page.text for text in ("3 fish", "1 fish proposed", "25%", "1 open", "Finished"))


def test_filters_and_orders(videos, listed):
    cases = [
        ({"fish": "some"}, "agreed disputed proposed"),
        ({"fish": "none"}, "empty"),
        ({"fish": "unknown"}, "glimpsed untouched"),
        ({"work": "finished", "fish": "some"}, "agreed disputed"),
        ({"work": "started"}, "glimpsed"),
        ({"work": "waiting", "q": "prop"}, "proposed"),
        ({"disputes": "open"}, "disputed"),
        ({"sort": "-fish"}, "agreed disputed proposed empty glimpsed untouched"),
        ({"sort": "fish"}, "empty proposed disputed agreed glimpsed untouched"),
        ({"sort": "-work"}, "disputed agreed empty glimpsed proposed untouched"),
        ({"sort": "-disputes"}, "disputed agreed empty glimpsed proposed untouched"),
        ({"sort": "-name", "disputes": "none"}, "untouched proposed glimpsed empty agreed"),
        ({"sort": "fingerprint", "work": "waiting"}, "proposed untouched"),
        *(({name: "gone"}, "") for name in ("deployment", "state", "fish", "where")),
    ]
    assert [(query, names(listed(**query))) for query, _ in cases] == cases


def test_a_ruling_closes_its_dispute_at_once(videos, listed, admin):
    give_ruling(videos["disputed"], admin, "accept", dispute=current_disputes(videos["disputed"]).get().key)
    assert names(listed(disputes="open")) == ""


def test_an_annotator_sees_only_their_own_work_and_the_detectors(videos, listed, annotator):
    assert figures(listed(annotator)) == {
        "agreed": (4, 1, None),
        "disputed": (None, 1, None),
        "empty": (None, 0, None),
        "glimpsed": (None, 0, None),
        "proposed": (1, 0, None),
        "untouched": (None, 0, None),
    }
    assert names(listed(annotator, disputes="open")) == ""


def test_neither_figures_nor_filters_nor_order_tell_of_a_blind_task(videos, listed, admin):
    blind = ("agreed", "disputed", "empty", "proposed")
    for name in blind:
        videos[name].ground_truths.create(author=admin, blind=True, task_start=0, task_stop=50)
    assert {figures(listed())[name] for name in blind} == {(None, 0, None)}
    assert names(listed(fish="some")) == names(listed(fish="none")) == names(listed(disputes="open")) == ""
    assert names(listed(disputes="none")) == "glimpsed untouched"
    assert names(listed(sort="fish")) == names(listed())


def test_work_is_measured_against_the_frames_that_count(project, listed):
    first, _ = (make_video(project, name) for name in ("first", "later"))
    make_video(project, "right", camera="Right")
    set_periods(first.deployment, [("", 1, 2)])
    submit(first, "second", looked=[(20, 50)])
    page = listed()
    assert [row.figures.work for row in page.context["rows"]] == ["finished", "", ""]
    assert "Outside the period" in page.text and "Not counted" in page.text


def test_the_deployments_own_columns_filter_and_sort(project, listed):
    tables = [{"Status": "Fished", "Vis": "10"}, {"Status": "<No-take>", "Vis": "9.5"}, {"Status": "Fished"}]
    for name, columns in zip(("drop10", "drop2", "drop3"), tables, strict=True):
        make_video(project, name, deployment=project.deployments.create(name=name, columns=columns))
    fished, no_vis = json.dumps(["Status", "Fished"]), json.dumps(["Vis", ""])
    assert names(listed()) == "drop2 drop3 drop10"
    assert names(listed(where=fished)) == "drop3 drop10"
    assert names(listed(where=[fished, no_vis, ""])) == "drop3"
    page = listed(sort="column:Vis", view="table")
    assert names(page) == "drop2 drop10 drop3"
    assert "Status: &lt;No-take&gt;" in page.text and "<No-take>" not in page.text


def test_a_date_is_the_deployments_in_local_time_and_a_conflict_shows(project, listed):
    start = datetime(2024, 6, 1, 6, tzinfo=UTC)
    home = project.deployments.create(name="a", started_at=start, time_zone="+08:00")
    make_video(project, "unset", deployment=home, recorded_at=datetime(2016, 1, 1, tzinfo=UTC))
    make_video(project, "older", recorded_at=datetime(2020, 1, 1, tzinfo=UTC))
    page = listed(sort="date")
    assert names(page) == "older unset"
    assert "1 Jun 2024, 06:00" in page.text and "Camera differs" in page.text


def test_more_videos_take_no_more_queries(videos, project, listed):
    def count():
        with CaptureQueriesContext(connection) as queries:
            listed(sort="-fish", view="table")
        return len(queries)

    count()
    before = count()
    for number in range(3):
        video = make_video(project, deployment=project.deployments.create(name=str(number)))
        submit(video, "second", swim())
        detect(video, 1)
        consolidate_video(video)
    assert count() == before
