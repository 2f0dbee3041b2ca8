from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest

from annotator.core.annotation import Coverage, Scope, Track
from annotator.core.clock import FrameClock
from annotator.core.passage.crossings import (
    Chapter,
    Crossing,
    FishPath,
    Line,
    merge_crossings,
    reduce_tracks,
    track_crossings,
)
from annotator.core.passage.hours import Footage, Passage

LINE, CLOCK = Line(100, 50, 100, 150), FrameClock.steady(100, 10)


def swim(*corners, start=20, steps=10, **fields):
    """A fish that swims straight from each point to the next."""
    points = np.vstack([np.linspace(a, b, steps, endpoint=False) for a, b in pairwise(corners)])
    boxes = np.c_[points - 10, np.full_like(points, 20)]
    return Track.of(start + np.arange(len(boxes)), boxes, **fields)


def crossings(*files, gap=0):
    return track_crossings(
        Chapter(n, n * (10 + gap), CLOCK, LINE, reduce_tracks(tracks, LINE, CLOCK))
        for n, tracks in enumerate(files)
    )


LEFT, RIGHT, LOW_LEFT, LOW_RIGHT = (55, 100), (155, 100), (55, 200), (155, 200)


@pytest.mark.parametrize(
    ("corners", "expected"),
    [
        ([LEFT, RIGHT], [(25, True)]),
        ([RIGHT, LEFT], [(26, False)]),
        ([LEFT, RIGHT, LEFT], []),  # turns back
        ([LEFT, RIGHT, LEFT, RIGHT], [(45, True)]),  # dithers, and goes on
        ([LEFT, (100, 100), LEFT], []),  # touches it
        ([LOW_LEFT, LOW_RIGHT], []),  # beyond its end
        ([LEFT, RIGHT, LOW_RIGHT, LOW_LEFT], []),  # comes back round its end
        ([LEFT, RIGHT, LEFT, LOW_LEFT, LOW_RIGHT], []),  # turns back, then goes round
        ([LEFT, RIGHT, LOW_RIGHT, LOW_LEFT, LEFT, RIGHT], [(65, True)]),  # circles through it
    ],
)
def test_a_track_counts_once_by_where_it_starts_and_ends(corners, expected):
    assert [(each.frame, each.forward) for each in crossings([swim(*corners)])] == expected


def test_a_reduced_track_crosses_as_the_whole_one_does():
    random = np.random.default_rng(0)
    tracks = [swim(*random.uniform(0, 200, (6, 2)), steps=13, start=5) for _ in range(200)]
    whole = [FishPath(None, t.frames.tolist(), list(map(tuple, t.boxes)), t.counts.tolist()) for t in tracks]
    expected = [each.key for each in track_crossings([Chapter(0, 0, CLOCK, LINE, whole)])]
    assert len(expected) > 30
    assert [each.key for each in crossings(tracks)] == expected


def test_a_fish_is_followed_over_a_chapters_cut():
    up_to, on_from = swim(LEFT, (102, 100), start=90, taxon="Salmo"), swim((102, 100), RIGHT, start=0)
    (found,) = crossings([up_to], [on_from])
    assert (found.video, found.frame, found.seconds, found.taxon) == (1, 0, 10, "Salmo")
    assert crossings([up_to], [on_from], gap=60) == []
    there, back = swim(LEFT, RIGHT, start=90), swim((150, 100), LEFT, start=0)
    assert crossings([there], [back]) == []
    assert len(crossings([there], [back], gap=60)) == 2
    assert len(crossings([there], [swim((150, 55), (50, 55), start=0)])) == 2  # another fish


def logged(person, seconds, forward=True, taxon=None):
    return Crossing(f"{person}{seconds}", 0, int(10 * seconds), seconds, forward, taxon, logged_by=(person,))


@pytest.mark.parametrize(
    ("observers", "expected"),
    [
        ([[logged("a", 3.1)]], [("Salmo", ("a",))]),
        ([[logged("a", 3, taxon="Esox")], [logged("b", 2)]], [("Salmo", ("a", "b"))]),
        ([[logged("a", 2.6), logged("a", 2.9)]], [("Salmo", ("a",)), (None, ("a",))]),
        ([[logged("a", 2.6, forward=False)]], [("Salmo", ()), (None, ("a",))]),
        ([[logged("a", 8, taxon="Esox")], [logged("b", 9)]], [("Salmo", ()), ("Esox", ("a", "b"))]),
        (
            [[logged("a", 8, taxon="Esox")], [logged("b", 9, taxon="Perca")]],
            [("Salmo", ()), (None, ("a", "b"))],
        ),
    ],
)
def test_a_fish_counts_once_however_many_saw_it(observers, expected):
    merged = merge_crossings(crossings([swim(LEFT, RIGHT, taxon="Salmo")]), observers)
    assert [(each.taxon, each.logged_by) for each in merged] == expected


def test_a_schools_track_stands_for_as_many_logged_fish_as_it_holds():
    presses = [logged("a", 2 + n / 10) for n in range(4)]
    merged = merge_crossings(crossings([swim(LEFT, RIGHT, counts=3)]), [presses])
    assert sum(each.number for each in merged) == 4


def passage(zone, *footage, crossings=()):
    return Passage("Weir", "Camera 1", "Up", "Down", zone, list(footage), list(crossings))


def hour_long(video, utc, **fields):
    start = datetime.fromisoformat(utc).replace(tzinfo=UTC).timestamp()
    return Footage(video, "", FrameClock.steady(3600, 1), 0, start, **fields)


def test_an_hour_that_nobody_watched_is_not_a_zero():
    first = hour_long(
        0, "2024-05-01T00:00", watched=Coverage.span(0, 600), marked=Coverage.of([(300, 900), (2000, 2001)])
    )
    seen = [logged("a", 1), logged("a", 250)]
    found = passage("Asia/Kolkata", first, hour_long(1, "2024-05-01T02:30"), crossings=seen)
    assert [
        (found.format_time(h.start), h.filmed, h.surveyed, h.count(True), h.count(False), h.unsurveyed[True])
        for h in found.hours([None])
    ] == [
        ("2024-05-01T05:00:00+05:30", 1800, 900, 1, 0, 0),
        ("2024-05-01T06:00:00+05:30", 1800, 0, 1, None, 1),
        ("2024-05-01T07:00:00+05:30", 0, 0, None, None, 0),
        ("2024-05-01T08:00:00+05:30", 3600, 0, None, None, 0),
    ]


def test_the_hour_that_the_clocks_repeat_is_two_hours():
    found = passage("Europe/Oslo", hour_long(0, "2024-10-27T00:30"))
    assert [found.format_time(hour.start)[11:] for hour in found.hours([])] == [
        "02:00:00+02:00",
        "02:00:00+01:00",
    ]


def test_work_that_sought_one_species_surveys_no_other():
    only = {"marked": Coverage.whole(3600), "scope": Scope.LISTED, "scope_taxa": frozenset({"Salmo"})}
    found = passage("", hour_long(0, "2024-05-01T00:00", **only))
    assert [found.hours([taxon])[0].count(True) for taxon in ("Salmo", "Esox")] == [0, None]
