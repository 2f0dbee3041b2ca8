from dataclasses import replace

import numpy as np
import pytest

from annotator.core.annotation import Track
from annotator.core.consensus import fuse
from tests.core.consensus.scenes import best, says, spans, spliced, swim


def east(start=0, stop=60, **options):
    return swim(start, stop, x=0, dx=4, **options)


def west(start=0, stop=60, **options):
    return swim(start, stop, x=240, dx=-4, **options)


def headings(tracks):
    return sorted(round((track.boxes[-1, 0] - track.boxes[0, 0]) / 59) for track in tracks)


SWAPPED = spliced(east(0, 30), west(30, 60)), spliced(west(0, 30), east(30, 60))


def test_identity_survives_a_crossing_even_where_the_other_fish_fits_better():
    result = fuse([says("a", east(), west(y=4)), says("b", east(y=4), west())])
    assert headings(result.annotation.tracks) == [-4, 4]
    assert all(set(fish.track.boxes[:, 1]) == {2} and len(set(fish.sources)) == 1 for fish in result.accepted)


@pytest.mark.parametrize("careful", ["a", "z", "ab"])
def test_one_persons_identity_swap_is_undone(careful):
    tracks = best(says("m", *SWAPPED), *(says(name, east(), west()) for name in careful))
    assert (headings(tracks), spans(tracks)) == ([-4, 4], [[[0, 60]]] * 2)


def test_two_fish_that_cross_stay_two_when_each_person_saw_one():
    tracks = best(says("a", east()), says("b", west()))
    assert [track.boxes.tolist() for track in tracks] == [east().boxes.tolist(), west().boxes.tolist()]


def test_a_track_drawn_in_pieces_is_one_fish():
    pieces = [says(name, swim(0, 20), swim(20, 45), swim(45, 60)) for name in "ab"]
    assert spans(best(*pieces, says("c", swim(0, 60)))) == [[[0, 60]]]


def test_a_fish_starts_and_ends_where_most_people_say():
    result = fuse([says("a", swim(0, 50)), says("b", swim(5, 55)), says("c", swim(10, 60))])
    assert spans(result.annotation.tracks) == [[[5, 55]]]
    assert spans(lost.track for lost in result.rejected) == [[[0, 5], [55, 60]]]
    assert result.rejected[0].track.key == result.accepted[0].track.key


def test_a_fish_is_handed_over_between_neighbouring_stretches():
    first, second = {"looked": [(0, 30)]}, {"looked": [(30, 60)]}
    assert spans(best(says("a", swim(0, 30), **first), says("b", swim(30, 60), **second))) == [[[0, 60]]]
    differently_named = (
        says("a", swim(0, 30, taxon="A"), **first),
        says("b", swim(30, 60, taxon="B"), **second),
    )
    assert len(best(*differently_named)) == 2


def test_one_persons_leap_to_another_fish_does_not_join_them():
    one, other = swim(0, 20), swim(20, 40, y=300)
    assert len(best(says("a", one, other), says("b", one, other), says("c", spliced(one, other)))) == 2


def test_a_box_that_wanders_off_and_returns_is_not_a_second_fish():
    wandering = spliced(swim(0, 30), swim(30, 34, y=90), swim(34, 60))
    (track,) = best(says("a", wandering), says("b", swim(0, 60)))
    assert track.boxes.tolist() == swim(0, 60).boxes.tolist()


def random_tracks(rng):
    """Crowded, overlapping, with gaps, clicks and contours."""
    tracks = []
    for key in range(rng.integers(0, 7)):
        frames = np.flatnonzero(rng.random(30) < rng.uniform(0.1, 1))
        boxes = np.abs(rng.integers(0, 3, 4) * 15 + rng.normal(0, 2, (len(frames), 4)))
        boxes[:, 2:] *= rng.random() > 0.2
        contours = [box[:2] + rng.random((5, 2)) * 30 if rng.random() < 0.2 else None for box in boxes]
        columns = {
            "origins": rng.integers(0, 2),
            "occluded": rng.random() < 0.3,
            "counts": rng.integers(1, 3),
        }
        taxon = [None, "A", "B"][rng.integers(3)]
        tracks.append(Track.of(frames, boxes, contours, taxon=taxon, key=f"k{key}", **columns))
    return [track for track in tracks if len(track)]


def facts(track):
    contours = [None if contour is None else contour.tolist() for contour in track.contours]
    columns = track.frames, track.boxes, track.origins, track.occluded, track.counts
    return track.key, track.taxon, contours, [column.tolist() for column in columns]


@pytest.mark.parametrize("seed", range(25))
def test_one_person_alone_is_taken_exactly_as_given(seed):
    given = random_tracks(np.random.default_rng(seed))
    tracks = best(says("a", *given, looked=[(5, 15)]))
    assert sorted(map(facts, tracks), key=str) == sorted(map(facts, given), key=str)


@pytest.mark.parametrize("seed", range(40))
def test_order_does_not_matter_and_every_mark_is_used_once(seed):
    rng = np.random.default_rng(seed)
    opinions = [
        says(name, *random_tracks(rng), looked=[sorted(rng.integers(0, 31, 2))], gold=rng.random() < 0.1)
        for name in "abcdefghij"[: rng.integers(2, 11)]
    ]
    shuffled = [
        replace(opinion, annotation=replace(opinion.annotation, tracks=opinion.annotation.tracks[::-1]))
        for opinion in reversed(opinions)
    ]
    one, other = fuse(opinions), fuse(shuffled)
    assert [facts(t) for t in one.annotation.tracks] == [facts(t) for t in other.annotation.tracks]

    used = [
        (source.opinion, source.track, frame)
        for fish in one.accepted + one.rejected
        for frame, sources in zip(fish.track.frames, fish.sources, strict=True)
        for source in sources
    ]
    assert sorted(used) == sorted(
        (o.key, t.key, f) for o in opinions for t in o.annotation.tracks for f in t.frames
    )
    assert all((fish.support <= fish.looked).all() for fish in one.accepted + one.rejected)
