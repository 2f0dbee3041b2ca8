from dataclasses import replace

import numpy as np
import pytest

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.demo import ANNOTATOR_PROFILES, AnnotatorProfile, Reef, simulate_annotator
from annotator.core.geometry.boxes import bounding_box, iou

SIZE = (960, 540)


@pytest.fixture(scope="module")
def truth():
    return Reef(1, 100).truth()


def crossing():
    x = np.arange(41.0) * 5
    tracks = [
        Track.of(range(41), [(at, 50, 30, 20) for at in path], taxon=taxon)
        for path, taxon in ((x, "Dascyllus aruanus"), (x[::-1], "Zebrasoma scopas"))
    ]
    return Annotation(tuple(tracks), Coverage.whole(41))


def f1(work, truth):
    found = {
        (true.key, frame)
        for true in truth.tracks
        for track in work.tracks
        for frames, a, b in [np.intersect1d(true.frames, track.frames, return_indices=True)]
        for frame in frames[iou(true.boxes[a], track.boxes[b]) > 0.7]
    }
    return 2 * len(found) / (work.object_count + truth.object_count)


def test_a_flawless_person_copies_the_truth(truth):
    work = simulate_annotator(truth, AnnotatorProfile(), 0, SIZE)
    assert work.coverage == truth.coverage
    for ours, true in zip(work.tracks, truth.tracks, strict=True):
        assert ours.taxon == true.taxon
        assert np.allclose(ours.boxes, true.boxes)
        assert np.allclose(ours.contours[-1], true.contours[-1])


def test_profiles_run_from_careful_to_useless(truth):
    scores = [
        np.mean(
            [f1(simulate_annotator(truth, ANNOTATOR_PROFILES[name], seed, SIZE), truth) for seed in range(3)]
        )
        for name in ("careful", "typical", "careless", "spammer")
    ]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > 0.9
    assert scores[-1] < 0.05


@pytest.mark.parametrize("name", ANNOTATOR_PROFILES)
def test_work_is_well_formed_and_repeatable(truth, name):
    work, again = (simulate_annotator(truth, ANNOTATOR_PROFILES[name], 7, SIZE) for _ in range(2))
    assert len({track.key for track in work.tracks}) == len(work.tracks) > 0
    assert len(work.coverage) == round(100 * ANNOTATOR_PROFILES[name].coverage)
    for track, twin in zip(work.tracks, again.tracks, strict=True):
        assert np.array_equal(track.boxes, twin.boxes)
        assert work.coverage.contains(track.frames).all()
        if ANNOTATOR_PROFILES[name].contours:
            assert np.allclose(track.boxes, [bounding_box(contour) for contour in track.contours])
        else:
            assert set(track.contours) == {None}


@pytest.mark.parametrize("name", ANNOTATOR_PROFILES)
def test_an_empty_truth_a_click_and_a_gap_are_all_accepted(name):
    assert simulate_annotator(Annotation(), ANNOTATOR_PROFILES[name], 0, SIZE).tracks == ()
    odd = Annotation((Track.of([3], [5, 5, 0, 0]), Track.of([0, 90], [[1, 1, 9, 9]] * 2)), Coverage.whole(99))
    frames = {
        frame
        for seed in range(20)
        for t in simulate_annotator(odd, ANNOTATOR_PROFILES[name], seed, SIZE).tracks
        for frame in t.frames
    }
    assert frames == {0, 3, 90}


def test_jitter_wanders_rather_than_flickers():
    error = (
        simulate_annotator(crossing(), AnnotatorProfile(jitter=0.1), 0, SIZE).tracks[0].boxes
        - crossing().tracks[0].boxes
    )
    assert 0 < np.abs(np.diff(error, axis=0)).mean() < 0.3 * np.abs(error).mean()


def test_a_person_has_the_same_bias_on_every_fish():
    work = simulate_annotator(crossing(), AnnotatorProfile(bias=0.1), 0, SIZE)
    errors = np.vstack([a.boxes - b.boxes for a, b in zip(work.tracks, crossing().tracks, strict=True)])
    assert errors.any()
    assert np.allclose(errors, errors[0])


def test_a_swap_follows_the_other_fish_out_of_a_crossing():
    work = simulate_annotator(crossing(), AnnotatorProfile(swap=1), 0, SIZE)
    assert [track.boxes[[0, 20, 40], 0].tolist() for track in work.tracks] == [[0, 100, 0], [200, 100, 200]]


def test_fish_that_never_meet_are_never_swapped():
    one, other = crossing().tracks
    apart = replace(crossing(), tracks=(one, replace(other, boxes=other.boxes + np.array([0, 99, 0, 0]))))
    assert np.allclose(
        simulate_annotator(apart, AnnotatorProfile(swap=1), 0, SIZE).tracks[0].boxes, one.boxes
    )


@pytest.mark.parametrize(
    ("profile", "shows"),
    [
        (AnnotatorProfile(miss=1), lambda work: not work.tracks),
        (AnnotatorProfile(false=5), lambda work: len(work.tracks) > 2),
        (AnnotatorProfile(split=1), lambda work: len(work.tracks) >= 4 and work.object_count <= 82),
        (AnnotatorProfile(confusion=1), lambda work: work.tracks[0].taxon == "Zebrasoma scopas"),
    ],
    ids=["miss", "false", "split", "confusion"],
)
def test_each_kind_of_mistake_shows(profile, shows):
    assert shows(simulate_annotator(crossing(), profile, 1, SIZE))


def test_a_track_starts_late_and_ends_early_except_at_the_ends_of_the_clip():
    whole, other = crossing().tracks
    work = simulate_annotator(
        replace(crossing(), tracks=(whole, other.take(slice(5, 35)))), AnnotatorProfile(trim=50), 1, SIZE
    )
    assert len(work.tracks[0]) == 41
    assert 5 < work.tracks[1].frames[0] < work.tracks[1].frames[-1] < 34
