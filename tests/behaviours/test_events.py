import csv
import json

import pytest
from django.urls import reverse

from annotator.behaviours.events import judge_event, propose_event
from annotator.behaviours.models import Event, EventState
from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.core.annotation import Track
from annotator.core.same_fish import make_anchor
from annotator.exchange.exporter import ExportOptions, export_project
from annotator.groundtruth import services
from tests.factories import make_member, make_video


def fish(start=0, stop=50, x=10, size=20):
    return Track.of(range(start, stop), [[x + frame, 30, size, size] for frame in range(start, stop)])


def drawn(key, x):
    return {"key": key, "put": [{"frame": frame, "box": [x + frame, 30, 20, 20]} for frame in (0, 49)]}


def event(key="e", label="Chasing", start=10, stop=20, xs=()):
    anchored = [make_anchor(fish(start, stop, x)) for x in xs]
    return {"key": key, "start": start, "stop": stop, "label": label, "fish": anchored, "conflict_of": ""}


def edit(client, work, sequence=None, **change):
    work.refresh_from_db()
    client.force_login(work.author)
    one = {"sequence": sequence or work.revision + 1, "base_revision": work.revision, **change}
    url = reverse("groundtruth:api-edits", args=[work.pk])
    response = client.post(url, {"client": "tab", "edits": [one]}, "application/json")
    work.refresh_from_db()
    return response


def shown(client, user, work):
    client.force_login(user)
    return client.get(reverse("events:api-marked", args=[work.pk]))


def exported(project, folder, format="coco", **options):
    export_project(project, ExportOptions(format, **options), folder)
    table = folder / "events.csv"
    return list(csv.DictReader(table.read_text().splitlines())) if table.exists() else None


@pytest.fixture
def work(client, annotator, video):
    work = services.start_ground_truth(annotator, video)
    edit(client, work, tracks=[drawn("a", 10), drawn("b", 100)], cover=[[0, 100]])
    return work


def test_an_edit_sent_again_does_not_bring_back_a_deleted_event(client, annotator, work):
    edit(client, work, 2, put_events=[event(xs=[10])])
    assert shown(client, annotator, work).json()["marked"] == [event(xs=[10])]
    edit(client, work, 3, remove_events=["e"])
    edit(client, work, 2, put_events=[event()])
    assert shown(client, annotator, work).json()["marked"] == []


@pytest.mark.parametrize(
    "fault",
    [
        {"stop": 10},
        {"stop": 101},
        {"label": " "},
        {"label": "x" * 101},
        {"fish": [{"frames": [], "boxes": []}]},
        {"fish": [{"frames": [1, 2], "boxes": [[0, 0, 1, 1]]}]},
        {"fish": [{"frames": [1], "boxes": [[0, 0, 1]]}]},
    ],
)
def test_a_faulty_event_is_refused(client, work, fault):
    assert edit(client, work, put_events=[event() | fault]).status_code == 400
    assert not Event.objects.exists()


def test_annotators_are_blind_and_experts_see_confirmed_detections(client, project, video, expert, work):
    edit(client, work, put_events=[event()])
    services.submit_ground_truth(work)
    judge_event(propose_event(video, 0, 9, "Pairing", [fish()], 1), EventState.CONFIRMED, expert)
    propose_event(video, 30, 40, "Pairing", [fish()], 1)
    other = make_member(project, "other")
    assert shown(client, other, work).status_code == 404
    nothing = {"marked": [], "confirmed": [], "labels": []}
    assert shown(client, other, services.start_ground_truth(other, video)).json() == nothing
    elsewhere = services.start_ground_truth(other, make_video(project, "elsewhere"))
    assert shown(client, other, elsewhere).json()["labels"] == ["Chasing", "Pairing"]
    seen = shown(client, expert, work).json()
    assert [each["start"] for each in seen["marked"] + seen["confirmed"]] == [10, 0]
    assert shown(client, expert, services.fork_ground_truth(work, expert)).json()["marked"] == [event()]


def test_a_verdict_outlives_a_rerun_and_can_be_taken_back(client, project, video, expert):
    first = propose_event(video, 10, 30, "Pairing", [fish()], 2)
    client.force_login(expert)

    def rule(state):
        client.put(reverse("events:api-verdict", args=[first.pk]), {"state": state}, "application/json")

    def listed(state):
        page = client.get(reverse("events:api-list", args=[project.pk]), {"state": state, "label": "Pairing"})
        return [each["id"] for each in page.json()["results"]]

    rule("dismissed")
    assert propose_event(video, 12, 33, "Pairing", [fish(x=12)], 3) is None
    neighbour = propose_event(video, 10, 30, "Pairing", [fish(x=100)], 5)
    assert (listed("proposed"), listed("dismissed")) == ([neighbour.pk], [first.pk])
    rule("proposed")
    assert listed("proposed") == [neighbour.pk, first.pk]


def test_the_best_export_has_submitted_and_confirmed_events(client, project, video, expert, work, tmp_path):
    earlier = services.start_ground_truth(work.author, make_video(project, "a first video"))
    edit(client, earlier, tracks=[drawn("a", 10)], cover=[[0, 100]])
    edit(client, work, put_events=[event(label="=1+1", xs=[100]), event("f", "Haze", 90, 100)])
    for each in (earlier, work):
        services.submit_ground_truth(each)
        consolidate_video(each.video)
    edit(client, work, put_events=[event("g", "Draft")], remove_events=["f"])
    judge_event(
        propose_event(video, 0, 9, "Pairing", [fish(), fish(x=100)], 1.5), EventState.CONFIRMED, expert
    )
    propose_event(video, 30, 40, "Unjudged", [fish()], 1)

    rows = exported(project, tmp_path / "best")
    assert [list(row.values())[1:11] for row in rows] == [
        ["Pairing", "0", "8", "0", "0.36", "detected", expert.username, "1.5", "2", "2 3"],
        ["'=1+1", "10", "19", "0.4", "0.8", "marked", work.author.username, "", "1", "3"],
        ["Haze", "90", "99", "3.6", "4", "marked", work.author.username, "", "0", ""],
    ]
    data = json.loads((tmp_path / "best/annotations.json").read_text())
    assert [each["track_ids"] for each in data["events"]] == [[2, 3], [3], []]
    assert next(each["bbox"][0] for each in data["annotations"] if each["track_id"] == 3) == 100
    assert exported(project, tmp_path / "xml", "lifeclef") == rows
    own = exported(project, tmp_path / "own", source=work.author.username)
    assert [row["label"] for row in own] == ["'=1+1", "Draft"]


def test_releases_and_projects_without_events_export_none(project, video, expert, work, tmp_path, run_jobs):
    services.submit_ground_truth(work)
    consolidate_video(video)
    release = freeze_release(
        project, [video.best_ground_truths.get()], expert, title="First", creators=["Reef group"]
    )
    run_jobs()

    def written(name, **options):
        assert exported(project, tmp_path / name, **options) is None
        return (tmp_path / name / "annotations.json").read_bytes()

    assert b"events" not in written("none")
    before = written("before", release=release.pk)
    judge_event(propose_event(video, 0, 9, "Pairing", [fish()], 1), EventState.CONFIRMED, expert)
    assert written("after", release=release.pk) == before
