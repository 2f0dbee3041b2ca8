from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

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
