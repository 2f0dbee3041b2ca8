"""Samples for each period, from the counted camera, with the deployments' other columns."""

import json
from datetime import UTC, datetime
from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from annotator.best.review.selectors import current_disputes
from annotator.best.services import consolidate_project
from annotator.core.annotation import Track
from annotator.surveys.models import ReleasedSurvey
from annotator.surveys.selectors import best_samples
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import UNSORTED
from annotator.videos.periods import delete_period, set_periods
from annotator.videos.placement import set_counted_camera
from tests.best.work import submit
from tests.exchange.files import exported
from tests.factories import make_video
from tests.surveys.bay import period_form, table

CORIS = "Coris gaimard"


def school(frame, count, taxon=CORIS, x=10):
    return Track.of([frame], [[x, 10, 30, 20]], counts=count, taxon=taxon)


def spans(deployment):
    return list(deployment.periods.values_list("name", "start", "end"))


@pytest.fixture
def drop(project):
    """Two chapters of 4 s from each of two cameras. The left one saw 2 fish at 1 s, 9 at 3 s and 5 at 6 s."""
    left, right = ([make_video(project, f"GX0{n}0001", camera=side) for n in (1, 2)] for side in "LR")
    submit(left[0], "ana", school(25, 2), school(75, 9))
    submit(left[1], "ana", school(50, 5))
    submit(right[1], "ana", school(0, 40))
    consolidate_project(project)
    return left[0].deployment


def test_each_period_is_a_sample_even_if_they_overlap(drop, tmp_path):
    set_periods(drop, [("A", 0, 2), ("B", 5, 8), ("", 2.5, 7), ("Late", 60, 120)])
    for source in ("best", "ana"):
        exported(tmp_path, "maxn", "--source", source)
        assert table(tmp_path / "maxn.csv", "period", "maxn", "first_arrival_minutes", "partial") == [
            *(("A", "2", "0.0167", "false"), ("0:02 to 0:07", "9", "0.0083", "false")),
            ("B", "5", "0.0167", "false"),
        ]
        assert table(tmp_path / "samples.csv", "period", CORIS)[-1] == ("Late", "NA")
    assert [row[0] for row in table(tmp_path / "videos.csv", "maxn")] == ["2", "9", "5", "5"]


def test_only_the_counted_camera_counts(drop, project, expert, client):
    (sample,) = best_samples(project)
    assert (sample.maxns, sample.seconds, sample.results[CORIS].arrival) == ({CORIS: 9}, 8, 1)
    client.force_login(expert)
    assert "Work on 1 video is left out" in client.get(reverse("surveys:table", args=[project.pk])).text
    other = drop.videos.filter(recording__camera__name="R").last()
    assert "This camera is not counted" in client.get(reverse("surveys:video", args=[other.pk])).text
    set_counted_camera(other.camera)
    (sample,) = best_samples(project)
    assert (sample.maxns, sample.is_partial, sample.results[CORIS].arrival) == ({CORIS: 40}, True, 4)


def test_the_table_leads_to_each_periods_page(drop, project, expert, client):
    set_periods(drop, [("<b>A</b>", 0, 2), ("B", 5, 8), ("Late", 60, 120)])
    client.force_login(expert)
    for by in ("", "video"):
        page = client.get(reverse("surveys:table", args=[project.pk]), {"by": by})
        assert "<b>A" not in page.text
        shown = [client.get(line["url"]).context["sample"].maxn(CORIS) for line in page.context["lines"]]
        assert shown == ([2, 5] if by else [2, 5, None])


def test_a_dispute_unsettles_only_its_own_periods(project, video):
    set_periods(video.deployment, [("A", 0, 2), ("B", 2, 4)])
    agreed = school(10, 6), school(60, 1)
    submit(video, "ana", *agreed), submit(video, "ben", *agreed)
    submit(video, "cy", *agreed, school(60, 1, x=200))
    consolidate_project(project)
    # Over the whole video, the six would have hidden this doubt.
    assert [each.unsettled for each in best_samples(project)] == [{}, {CORIS: (1, 2)}]
    assert current_disputes(video).filter(decides_maxn=True).count() == 1


def test_an_event_keeps_its_id_while_periods_come_and_go(drop, tmp_path):
    def ids():
        exported(tmp_path, "dwca")
        return [row[0] for row in table(tmp_path / "event.csv", "eventID")]

    (whole,) = ids()
    set_periods(drop, [("B", 5, 8)])
    assert ids() == [whole]
    set_periods(drop, [("A", 0, 2), ("B", 5, 8)])
    first, second = ids()
    assert first != second == whole
    delete_period(drop.periods.get(name="B"))
    assert ids() == [first]


def test_a_start_time_is_given_once_its_zone_is_known(drop, project, expert, client, tmp_path):
    set_periods(drop, [("", 5, 8)])
    project.deployments.update(started_at=datetime(2024, 6, 1, 6, tzinfo=UTC))
    exported(tmp_path, "dwca")
    assert table(tmp_path / "event.csv", "eventDate") == [("2024-06-01",)]
    project.deployments.update(time_zone="Australia/Perth")
    drop.videos.update(recorded_at=datetime(2019, 1, 1, 9, tzinfo=UTC))
    assert "clock gives another date" in exported(tmp_path, "dwca")
    assert table(tmp_path / "event.csv", "eventDate") == [("2024-06-01T06:00:05+08:00",)]
    client.force_login(expert)
    assert "clock differs" in client.get(reverse("surveys:table", args=[project.pk])).text


@pytest.fixture
def campaign(project):
    rows = [("Fished", "Ana", 1), ("No-take", "Ana", 10), ("fished", "Ben", 3), ("No-take", "Ben", 20)]
    for number, (status, observer, fish) in enumerate(rows, 1):
        columns = {"Status": status, "Observer": observer, "MaxN": "=1+1"}
        home = project.deployments.create(name=f"D{number}", columns=columns)
        submit(make_video(project, deployment=home), "ana", school(5, fish))
    consolidate_project(project)
    return project


@pytest.mark.parametrize(
    ("where", "names"),
    [
        (["Status=Fished"], ["D1", "D3"]),
        (["Status=No-take", "Observer=Ben"], ["D4"]),
        (["Observer=Ana", "Observer=Ben", "Status=Fished"], ["D1", "D3"]),
        (["", "Gone=1"], ["D1", "D2", "D3", "D4"]),
    ],
)
def test_the_table_is_filtered_by_other_columns(campaign, expert, client, where, names):
    client.force_login(expert)
    page = client.get(reverse("surveys:table", args=[campaign.pk]), {"where": where})
    assert [line["sample"].name for line in page.context["lines"]] == names


def test_other_columns_group_the_table_and_the_plots(campaign, expert, client):
    client.force_login(expert)
    page, plots = (
        client.get(reverse(f"surveys:{name}", args=[campaign.pk]), {"group": "Status"}).context
        for name in ("table", "plots")
    )
    assert [line["sample"].name for line in page["lines"]] == ["D1", "D3", "D2", "D4"]
    assert page["means"]["rows"] == [("Fished", 2, [1, 2]), ("No-take", 2, [1, 15])]
    assert [bar["mean"] for bar in plots["figures"][1]["bars"]] == [
        ("Fished", 2, 2, 1),
        ("No-take", 15, 2, 5),
    ]


def test_other_columns_are_exported_and_hide_none_of_ours(campaign, tmp_path):
    exported(tmp_path, "maxn")
    for name, count in (("maxn.csv", "maxn"), ("videos.csv", "maxn"), ("samples.csv", CORIS)):
        assert table(tmp_path / name, "Status", "deployment_MaxN", count)[1] == ("No-take", "'=1+1", "10")


@pytest.fixture
def periods_page(drop, admin, client):
    set_periods(drop, [("A", 0.12345, 2), ("B", 5, 8)])
    client.force_login(admin)
    return reverse("surveys:period", args=[drop.pk])


def test_periods_are_added_once_renamed_and_removed(drop, periods_page, client):
    a, b = (f"period-{each.pk}" for each in drop.periods.all())
    edits = {f"{a}-name": "First", f"{b}-remove": "on", "new-name": "B", "new-start": "0:03"}
    sent = period_form(client, periods_page) | edits
    assert [client.post(periods_page, sent).status_code for _ in range(2)] == [302, 302]
    assert spans(drop) == [("First", 0.12345, 2), ("B", 3, None)]


def test_a_refused_row_saves_none(drop, periods_page, client):
    edits = {f"period-{drop.periods.first().pk}-end": "0:03", "new-name": "B"}
    assert "already has a period" in client.post(periods_page, period_form(client, periods_page) | edits).text
    assert spans(drop) == [("A", 0.12345, 2), ("B", 5, 8)]


def test_a_page_left_open_undoes_nothing(drop, periods_page, client):
    sent = period_form(client, periods_page) | {f"period-{drop.periods.first().pk}-end": "0:03"}
    set_periods(drop, [("A", 1, 2), ("B", 6, 8), ("C", 7, 8)])
    client.post(periods_page, sent)
    assert spans(drop) == [("A", 1, 3), ("B", 6, 8), ("C", 7, 8)]


def swap(client, video, before, after, known):
    body = {"name": "", "before": before, "after": after, "known": known}
    return client.post(reverse("surveys:api-periods", args=[video.pk]), body, "application/json")


def test_the_editor_starts_a_period_on_a_frame_of_a_later_chapter(drop, expert, client):
    client.force_login(expert)
    video, here = drop.videos.filter(name="GX020001").first(), {"frame": 25, "start": 0, "end": 3600}
    for _ in range(2):
        assert swap(client, video, None, here, 0).json()["periods"] == [
            {"name": "", "start": 5, "end": 3605, "frames": [[25, 100]]}
        ]
    for stale in ((None, {**here, "frame": 0}, 0), ({"start": 1, "end": 2}, None, 1)):
        assert "changed elsewhere" in swap(client, video, *stale).json()["detail"]
    assert swap(client, video, here, {**here, "frame": 100}, 1).status_code == 400
    assert spans(drop) == [("", 5, 3605)]
    assert [swap(client, video, here, None, 1).json()["periods"] for _ in range(2)] == [[], []]


def test_an_unsorted_video_takes_no_period(project, expert, client):
    video = make_video(project, deployment=get_or_create_deployment(project, UNSORTED))
    client.force_login(expert)
    assert "in a deployment first" in swap(client, video, None, {"start": 0, "end": 1}, 0).json()["detail"]


@pytest.fixture
def release(drop, project, admin, client, run_jobs):
    set_periods(drop, [("A", 0, 2), ("B", 5, 8)])
    project.deployments.update(columns={"Status": "Fished"})
    consolidate_project(project)
    client.force_login(admin)
    videos = list(drop.videos.exclude(best_ground_truths=None).values_list("pk", flat=True))
    form = {"title": "First", "creators": "A lab", "videos": videos}
    client.post(reverse("releases:freeze", args=[project.pk]), form)
    run_jobs()
    return project.releases.get()


def test_a_release_keeps_its_periods_columns_and_camera(release, drop, project, tmp_path):
    set_periods(drop, [])
    set_counted_camera(drop.cameras.get(name="R"))
    project.deployments.update(columns={})
    exported(tmp_path, "maxn", "--release", "First")
    assert table(tmp_path / "maxn.csv", "period", "maxn", "Status") == [
        *(("A", "2", "Fished"), ("B", "5", "Fished"))
    ]


def test_a_survey_frozen_before_there_were_periods_gives_the_same_table(release, drop, tmp_path):
    first, second = drop.videos.filter(recording__camera__name="L").values_list("pk", flat=True)
    placed = [
        [[first, "GX010001", 100, 25.0, None, None, None], 0.0, [50, 175], "2024-03-01T00:00:00Z"],
        [[second, "GX020001", 100, 25.0, 2, None, None], 4.0, [0, 75], "2024-03-01T00:00:04Z"],
    ]
    files = [{"placed": each, "stretches": [], "unsettled": [[CORIS, [5, 11]]]} for each in placed]
    sample = {"place": [drop.pk, "Drop", "Reef", -33.5, 115.0, None], "period": [2.0, 7.0], "files": files}
    ReleasedSurvey.objects.update(
        content=json.dumps(json.loads(ReleasedSurvey.objects.get().content) | {"samples": [sample]})
    )
    import_module("annotator.surveys.migrations.0003_tally_windows").give_frozen_files_clocks(apps, None)
    exported(tmp_path, "maxn", "--release", "First")
    assert (tmp_path / "maxn.csv").read_text().splitlines() == [
        "deployment,site,date,species,family,maxn,video,frame,video_seconds,minutes,first_arrival_minutes,"
        "surveyed_minutes,period_minutes,partial,selection,unsettled",
        f"Drop,Reef,2024-03-01,{CORIS},,9,GX010001,75,3,0.0167,0.0167,0.0833,0.0833,false,All frames,5 to 11",
    ]
