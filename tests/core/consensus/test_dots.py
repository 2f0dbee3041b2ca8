"""People who count by dots: pairing their dots in a school, and what having no dot means."""

from dataclasses import replace

import numpy as np
import pytest

from annotator.core.annotation import Marking, Track
from annotator.core.consensus import fuse
from annotator.core.survey.maxn import find_maxn, track_counts
from tests.core.consensus.scenes import says

A, B = "Chromis viridis", "Dascyllus aruanus"
ROW = [(100 + 40 * n, 300) for n in range(10)]


def dots(points, frame=40, taxon=A):
    return [Track.of([frame], [[x, y, 0, 0]], taxon=taxon) for x, y in points]


def counter(name, tracks, marking=Marking.PEAKS, **options):
    opinion = says(name, *(replace(track, key=str(n)) for n, track in enumerate(tracks)), **options)
    return replace(opinion, annotation=replace(opinion.annotation, marking=marking))


def merged_maxn(*opinions):
    peaks = find_maxn(track_counts(fuse(opinions).annotation.tracks))
    return {taxon: peak.maxn for taxon, peak in peaks.items()}


@pytest.mark.parametrize("people", [2, 3])
@pytest.mark.parametrize("aim", [4, 8, 15])
@pytest.mark.parametrize("seed", range(3))
def test_people_who_dot_the_same_dense_school_count_it_once(seed, aim, people):
    chance = np.random.default_rng(seed)
    school = chance.uniform(300, 700, (150, 2))
    opinions = [counter(f"p{n}", dots(school + chance.normal(0, aim, school.shape))) for n in range(people)]
    assert merged_maxn(*opinions) == {A: 150}


def test_careful_people_who_each_missed_another_fish_are_not_paired_out_of_step():
    first, second = counter("first", dots(ROW[:-1])), counter("second", dots(np.add(ROW[1:], 2)))
    places = sorted(track.boxes[0, 0] for track in fuse([first, second]).annotation.tracks)
    assert places == pytest.approx([x for x, _ in ROW], abs=2)


def test_dots_of_two_species_are_not_paired_across_a_school():
    first = counter("first", dots(ROW) + dots([(100, 340)], taxon=B))
    second = counter("second", dots([*ROW, (140, 360)]))
    assert merged_maxn(first, second) == {A: 11, B: 1}


@pytest.mark.parametrize(
    ("marking", "frame", "kept"),
    [
        (Marking.PEAKS, 40, True),
        (Marking.PEAKS, 60, True),
        (Marking.WHOLE_FRAMES, 40, False),
        (Marking.WHOLE_FRAMES, 60, True),
        (Marking.EVERY_FISH, 40, False),
        (Marking.EVERY_FISH, 60, False),
    ],
)
def test_what_two_people_say_of_their_counting_decides_on_a_species_that_they_left_out(marking, frame, kept):
    others = dots([(100, 600), (300, 600)], frame, B)
    found = merged_maxn(
        counter("first", dots(ROW), marking),
        counter("second", dots(ROW), marking),
        counter("third", dots(ROW) + others),
    )
    assert found == ({A: 10, B: 2} if kept else {A: 10})


def test_marking_every_fish_on_some_frames_leaves_the_others_only_watched():
    best = fuse([counter("first", dots(ROW), Marking.WHOLE_FRAMES)]).annotation
    assert (best.coverage.as_lists(), best.watched.as_lists()) == ([[40, 41]], [[0, 100]])


def test_a_frame_marked_again_in_full_replaces_every_species_on_it_and_no_other_frame():
    earlier = dots(ROW[:3]) + dots([(100, 600)], taxon=B) + dots(ROW[:5], frame=60)
    later = counter("first", dots(ROW[:2]), Marking.WHOLE_FRAMES, key="later", recency=1)
    tracks = fuse([counter("first", earlier), later]).annotation.tracks
    assert sorted((int(track.frames[0]), track.taxon) for track in tracks) == [(40, A)] * 2 + [(60, A)] * 5
