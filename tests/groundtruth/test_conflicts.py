from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest
from django.db import connection

from annotator.groundtruth.selectors import track_numbers
from tests.groundtruth.tab import Tab, at


@pytest.fixture
def other(tab, truth):
    """A second tab. Both show the tracks a and b."""
    for key in "ab":
        tab.edit(key, put=[at(0, 1), at(5, 1)])
    tab.refresh()
    return Tab(truth).refresh()


def test_edits_to_different_tracks_merge(tab, other):
    tab.edit("a", put=[at(0, 2)])
    assert other.edit("b", put=[at(0, 3)])["conflicts"] == []
    assert tab.paths() == {"a": {0: 2, 5: 1}, "b": {0: 3, 5: 1}}


def test_two_edits_to_one_track_are_named_and_both_kept(tab, other):
    tab.edit("a", put=[at(0, 2)])
    edits = [other.prepare({"key": "a", "put": [at(frame, 3)]}) for frame in (0, 9)]
    (conflict,) = other.send(*edits).json()["conflicts"]
    assert conflict["conflict_of"] == "a"
    assert other.send(*edits).json()["conflicts"] == [conflict]
    assert tab.paths() == {"a": {0: 2, 5: 1}, "b": {0: 1, 5: 1}, conflict["key"]: {0: 3, 5: 1, 9: 3}}
    assert {t["key"] for t in other.tracks(since=other.base, client=other.name)} == {"a", conflict["key"]}


def test_editing_after_catching_up_is_no_conflict(tab, other):
    tab.edit("a", put=[at(0, 2)])
    assert other.refresh().edit("a", put=[at(0, 3)])["conflicts"] == []


def test_editing_a_track_deleted_elsewhere_keeps_all_of_it(tab, other):
    tab.edit("a", delete=True)
    (conflict,) = other.edit("a", put=[at(9, 3)])["conflicts"]
    assert tab.paths() == {"b": {0: 1, 5: 1}, conflict["key"]: {0: 1, 5: 1, 9: 3}}


def test_deleting_a_track_edited_elsewhere_keeps_it(tab, other):
    tab.edit("a", put=[at(0, 2)])
    assert other.edit("a", delete=True)["conflicts"] == [{"key": "a", "conflict_of": "a"}]
    assert tab.paths()["a"] == {0: 2, 5: 1}


def test_deleting_in_both_tabs_is_no_conflict(tab, other):
    tab.edit("a", delete=True)
    assert other.edit("a", delete=True)["conflicts"] == []


def test_a_conflict_must_be_settled_before_submitting(tab, other):
    tab.edit("a", put=[at(0, 2)])
    (conflict,) = other.edit("a", put=[at(0, 3)])["conflicts"]
    assert "two tabs" in other.post("submit/").json()["detail"]
    other.refresh().send(
        other.prepare({"key": "a", "delete": True}, {"key": conflict["key"], "conflict_of": ""})
    )
    assert other.post("submit/").json()["state"] == "submitted"


def test_a_tab_hears_of_others_changes_and_not_its_own(tab, other):
    tab.edit("a", delete=True)
    tab.edit("c", put=[at(0)])
    other.edit("b", delete=True)
    other.edit("d", put=[at(0)])
    news = other.get("tracks/", since=other.base, client=other.name).json()
    assert ([track["key"] for track in news["tracks"]], news["deleted"]) == (["c"], ["a"])


def test_an_edit_from_ahead_of_a_restored_database_overwrites_nothing(tab, other):
    other.base = 99
    (conflict,) = other.edit("a", put=[at(0, 3)])["conflicts"]
    assert (tab.paths()["a"][0], tab.paths()[conflict["key"]][0]) == (1, 3)


def test_requests_that_race_apply_once_each(transactional_db, truth):
    """Each client's edits are sent twice at once, as by a reloaded page and the one before it."""

    def work(tab):
        for frame in range(8):
            tab.edit(tab.name, put=[at(frame)])
        connection.close()

    tabs = [Tab(truth) for _ in range(4)]
    for tab, name in zip(tabs, "aabb", strict=True):
        tab.name = name
    with ThreadPoolExecutor(len(tabs)) as pool:
        list(pool.map(work, tabs))
    assert tabs[0].get().json()["revision"] == 16
    assert list(truth.tracks.values_list("keyframe_count", flat=True)) == [8, 8]


SPLIT = ({"key": "tail", "whole": True, "put": [at(5, 1)]}, {"key": "a", "remove": [5]})
MERGE = ({"key": "a", "put": [at(5, 7)]}, {"key": "b", "delete": True})


def versions(tab):
    """The one conflict's two sides, each as its tracks' paths in order."""
    (sides,) = {repr(t["sides"]): t["sides"] for t in tab.tracks() if t["conflict_of"]}.values()
    paths = tab.paths()
    return [sorted((paths[key] for key in side if key in paths), key=repr) for side in sides]


@pytest.mark.parametrize("regrouping_is_first", [True, False])
@pytest.mark.parametrize(
    ("regrouping", "key", "regrouped", "fish"),
    [(SPLIT, "a", [{0: 1}, {5: 1}], 1), (MERGE, "a", [{0: 1, 5: 7}], 2), (MERGE, "b", [{0: 1, 5: 7}], 2)],
)
def test_a_split_or_a_merge_is_one_whole_side_of_a_conflict(
    tab, other, project, regrouping, key, regrouped, fish, regrouping_is_first
):
    if not regrouping_is_first:
        tab.edit(key, taxon=project.taxa.first().pk)
    other.send(other.prepare(*regrouping, together=True))
    if regrouping_is_first:
        tab.edit(key, taxon=project.taxa.first().pk)
    renamed = [{0: 1, 5: 1}] * fish
    assert versions(tab) == ([regrouped, renamed] if regrouping_is_first else [renamed, regrouped])


def test_a_version_that_is_split_later_takes_its_half_into_the_conflict(tab, other):
    tab.edit("a", put=[at(0, 2)])
    other.edit("a", put=[at(0, 3)])
    tab.send(tab.prepare(*SPLIT, together=True))
    assert versions(tab) == [[{0: 2}, {5: 1}], [{0: 3, 5: 1}]]


STEPS = {
    "delete": [{"key": "a", "delete": True}],
    "move": [{"key": "b", "put": [at(0, 2)]}],
    "merge": [{"key": "a", "put": [at(9, 7)]}, {"key": "b", "delete": True}],
    "discard": [{"key": "a", "delete": True}],
}
ARRIVALS = [order for order in permutations(STEPS) if order.index("merge") < order.index("discard")]


@pytest.mark.parametrize("order", ARRIVALS, ids=" ".join)
def test_a_fish_moved_in_one_tab_and_merged_and_deleted_in_another_is_kept_once(tab, other, order):
    for step in order:
        sender = tab if step in ("delete", "move") else other
        assert sender.send(sender.prepare(*STEPS[step], together=step == "merge")).status_code == 200
    assert list(tab.paths().values()) == [{0: 2, 5: 1}]
    assert tab.tracks()[0]["conflict_of"]


def test_a_fish_that_a_merge_drew_into_a_conflict_is_edited_on_the_other_side_of_it(tab, other):
    tab.edit("a", put=[at(0, 2)])
    other.send(other.prepare(*MERGE, together=True))
    for frame in (0, 5):
        tab.edit("b", put=[at(frame, 3)])
    assert versions(tab) == [[{0: 2, 5: 1}, {0: 3, 5: 3}], [{0: 2, 5: 7}]]


def test_one_proposal_accepted_in_two_tabs_is_one_fish(tab, other):
    for each in (tab, other):
        assert each.edit("detector:1", whole=True, put=[at(2, origin=3)])["conflicts"] == []
    assert other.edit("detector:1", put=[at(2, 4)])["conflicts"] == []
    assert tab.paths().keys() == {"a", "b", "detector:1"}


def test_numbers_hold_still_and_are_never_given_twice(tab, other, truth):
    tab.edit("b", delete=True)
    tab.edit("c", number=3, put=[at(0)])
    other.edit("d", number=3, put=[at(0)])
    assert track_numbers(truth.pk) == {"a": 1, "b": 2, "c": 3, "d": 4}
    tab.edit("b", whole=True, put=[at(9)])
    assert {t["key"]: t["number"] for t in tab.tracks()} == track_numbers(truth.pk)
    assert track_numbers(truth.pk)["b"] == 2


def test_work_that_its_author_has_not_seen_is_not_submitted(tab, other):
    tab.edit("c", put=[at(0)])
    assert "another tab" in other.post("submit/", {"revision": other.base}).json()["detail"]
    assert other.post("submit/", {"revision": other.refresh().base}).json()["state"] == "submitted"


def event(label="Feeding", start=0):
    return {"key": "e", "label": label, "start": start, "stop": 9, "fish": []}


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        (event("Chasing"), event(start=3), [("Chasing", 3, False)]),
        (event("Chasing"), event("Chasing"), [("Chasing", 0, False)]),
        (event("Chasing"), event("Fleeing"), [("Chasing", 0, False), ("Fleeing", 0, True)]),
        (event("Chasing"), None, [("Chasing", 0, True)]),
        (None, event("Fleeing"), [("Fleeing", 0, True)]),
        (None, None, []),
    ],
)
def test_two_changes_to_one_event_are_both_made_or_both_kept(tab, other, first, second, left):
    tab.send(tab.prepare(put_events=[event()]))
    for each, after in ((tab, first), (other, second)):
        change = {"put_events": [after]} if after else {"remove_events": ["e"]}
        assert each.send(each.prepare(events_before=[event()], **change)).status_code == 200
    marked = tab.get("events/").json()["marked"]
    assert sorted((each["label"], each["start"], bool(each["conflict_of"])) for each in marked) == left
