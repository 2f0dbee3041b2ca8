import json
import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.groundtruth import store
from annotator.groundtruth.services import start_ground_truth
from annotator.groundtruth.store import read_submission
from annotator.projects.services import create_project
from tests.groundtruth.tab import Tab, at


def test_a_track_comes_back_as_it_was_sent(tab, project):
    taxon = project.taxa.first().pk
    keyframes = [
        at(
            0,
            -3.125,
            contour=[0.1, 0, 10, 0, 5, 1 / 3],
            occluded=True,
            count=4,
            attributes={"sex": "<b>f</b>"},
        ),
        at(5, origin=3, certainty=0.0),
        at(6, outside=True),
    ]
    tab.edit("a", put=keyframes, taxon=taxon, attributes={"note": "récif"})
    fields = {"key": "a", "taxon": taxon, "attributes": {"note": "récif"}, "lineage": "", "conflict_of": ""}
    assert tab.tracks() == [
        {**fields, "number": 1, "sides": None, "client": tab.name, "keyframes": keyframes}
    ]


def test_edits_sent_again_after_a_lost_reply_apply_once(tab):
    edits = [tab.prepare({"key": "a", "put": [at(0, x)]}) for x in (1, 2, 3)]
    tab.send(*edits[:2])
    assert tab.send(*edits).json()["revision"] == 3
    assert tab.send(edits[0]).json()["revision"] == 3  # a straggler from the network
    assert tab.paths() == {"a": {0: 3}}


def test_an_edit_made_before_the_last_was_acknowledged_is_no_conflict(tab):
    tab.edit("a", put=[at(0, 1)])
    assert tab.edit("a", put=[at(4, 2)])["conflicts"] == []
    assert tab.paths() == {"a": {0: 1, 4: 2}}


def test_an_edit_refused_for_an_expired_sign_in_applies_after_signing_in(tab, annotator):
    edit = tab.prepare({"key": "a", "put": [at(0, 1)]})
    tab.http.logout()
    assert tab.send(edit).status_code == 401
    tab.http.force_login(annotator)
    tab.send(edit)
    assert tab.paths() == {"a": {0: 1}}


def test_a_deleted_track_can_be_put_back(tab):
    tab.edit("a", put=[at(0), at(3)])
    tab.edit("a", delete=True)
    assert tab.paths() == {}
    tab.edit("a", put=[at(1, 5)])
    assert tab.paths() == {"a": {1: 5}}
    tab.edit("a", remove=[1])
    assert tab.paths() == {}


def test_the_stored_extent_and_counts_follow_any_run_of_edits(tab, truth):
    chance = random.Random(1)
    tab.edit("a", put=[at(9)])
    for _ in range(60):
        put = [at(f, outside=chance.random() < 0.3) for f in chance.sample(range(20), chance.randint(1, 2))]
        tab.edit("a", put=put, remove=chance.sample(range(20), chance.choice([0, 1, 6])))
        track, frames = truth.tracks.get(), sorted(truth.keyframes.values_list("frame", flat=True))
        assert (track.first_frame, track.last_frame) == (frames[0], frames[-1])
        assert (track.keyframe_count, track.object_count) == (
            len(frames),
            store.read_ground_truth(truth).object_count,
        )


def test_an_edit_makes_as_many_queries_in_a_large_ground_truth_as_in_a_small_one(tab):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            tab.edit("a", put=[at(5, 1)])
        return len(captured)

    tab.edit("a", put=[at(5)])
    small = queries()
    tab.send(tab.prepare(*({"key": key, "put": [at(f) for f in range(100)]} for key in "abcdef")))
    assert queries() == small


def test_two_tabs_coverage_and_scope_merge(tab, truth, project):
    taxon = project.taxa.first().pk
    other = Tab(truth)
    tab.send(tab.prepare(cover=[[0, 50]], scope="listed", scope_taxa=[taxon]))
    other.send(other.prepare(cover=[[50, 100]], uncover=[[10, 20]]))
    summary = tab.get().json()
    assert summary["coverage"] == [[0, 10], [20, 100]]
    assert (summary["scope"], summary["scope_taxa"]) == ("listed", [taxon])


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("keyframe", "cause"),
    [
        (at(100), "no frame 100"),
        (at(-1), "frame"),
        (at(0, "nan"), "finite"),
        (at(0, 1e300), "finite"),
        ({"frame": 0, "box": [0, 0, -1, 1]}, "negative"),
        ({"frame": 0, "box": [0, 0, 1]}, "x, y, w, h"),
        (at(0, contour=[0, 0, 1, 1]), "3 to 5000"),
        (at(0, contour=[0] * 7), "3 to 5000"),
        (at(0, contour=[0] * 10_002), "3 to 5000"),
        (at(0, certainty="nan"), "ertainty"),
        (at(0, origin=9), "origin"),
        (at(0, attributes={"a": "x" * 2000}), "2000"),
        (at(0, attributes={"a": "\0"}), "Null"),
        (at(0, attributes=nested(11)), "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_keyframe_is_named_and_nothing_in_the_request_applies(tab, keyframe, cause):
    response = tab.send(
        tab.prepare({"key": "a", "put": [at(0)]}), tab.prepare({"key": "b", "put": [keyframe]})
    )
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert tab.paths() == {}


@pytest.mark.parametrize("fields", [{"cover": [[0, 101]]}, {"tracks": [{"key": "unknown", "taxon": None}]}])
def test_an_edit_that_does_not_fit_undoes_those_before_it(tab, fields):
    assert tab.send(tab.prepare({"key": "a", "put": [at(0)]}), tab.prepare(**fields)).status_code == 400
    assert (tab.paths(), tab.get().json()["revision"]) == ({}, 0)


def test_another_projects_species_is_refused(tab):
    foreign = create_project("Elsewhere").taxa.first().pk
    assert tab.send(tab.prepare({"key": "a", "taxon": foreign, "put": [at(0)]})).status_code == 400
    assert tab.send(tab.prepare(scope_taxa=[foreign])).status_code == 400


@pytest.mark.parametrize(
    ("number", "status"), [("NaN", 400), ("1e999", 400), ("0" + " " * 3_000_000, 413)], ids=range(3)
)
def test_a_number_that_is_not_finite_or_a_request_too_large_is_refused(tab, number, status):
    body = json.dumps({"client": "c", "edits": [tab.prepare({"key": "a", "put": [at(0, "X")]})]})
    response = tab.http.post(f"{tab.url}edits/", body.replace('"X"', number), content_type="application/json")
    assert response.status_code == status


def test_a_fish_whose_species_has_left_the_list_is_kept(tab, project):
    kept, gone = project.taxa.values_list("pk", flat=True)[:2]
    tab.edit("old", taxon=kept, put=[at(0)])
    project.taxa.filter(pk=gone).delete()
    changes = {"key": "old", "taxon": gone}, {"key": "new", "taxon": gone, "put": [at(0)]}
    edit = tab.prepare(*changes, scope_taxa=[kept, gone])
    reply = tab.post("edits/", {"client": tab.name, "edits": [edit], "skip_unlisted_taxa": True})
    assert (reply.json()["unlisted_taxa"], tab.get().json()["scope_taxa"]) == ([gone], [kept])
    assert {track["key"]: track["taxon"] for track in tab.tracks()} == {"old": kept, "new": None}


def test_watching_on_leaves_work_submitted_and_counts_from_the_next_submission(tab, truth):
    tab.send(tab.prepare({"key": "a", "put": [at(0)]}, watched=[[0, 5]]))
    tab.post("submit/")
    assert tab.send(tab.prepare(watched=[[5, 9]]), tab.prepare(reject=["p"])).json()["state"] == "submitted"
    assert tab.get("proposals/rejections/").json() == {"rejected": ["p"]}
    assert read_submission(truth).coverage.as_lists() == [[0, 5]]
    tab.post("submit/")
    assert read_submission(truth).coverage.as_lists() == [[0, 9]]
    assert tab.send(tab.prepare(cover=[[9, 10]]), tab.prepare(watched=[[20, 21]])).json()["state"] == "draft"


def test_only_an_expert_sets_a_period_by_an_edit(tab, expert, video):
    period = {"name": "", "before": None, "after": {"start": 1, "end": 61}, "known": 0}
    assert "Only an expert" in tab.send(tab.prepare(period=period)).json()["detail"]
    experts = Tab(start_ground_truth(expert, video))
    experts.send(experts.prepare(period=period))
    assert list(video.deployment.periods.values_list("start", "end")) == [(1, 61)]


def test_no_browser_may_store_an_answer(tab):
    assert {tab.get(path)["Cache-Control"] for path in ("", "tracks/", "events/")} == {"no-store"}
