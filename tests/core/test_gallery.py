from itertools import pairwise

import numpy as np
import pytest

from annotator.core import gallery
from annotator.core.annotation import Coverage, Origin, Track
from annotator.core.appearance import naming
from annotator.core.gallery import Suggestion
from annotator.core.vision.propagation import PropagatedStep

SIZE = (640, 480)
MIDDLE, AT_EDGE, ELSEWHERE = (300, 200, 40, 20), (0, 200, 40, 20), (100, 100, 40, 20)


def track(start, stop, box=MIDDLE, certainty=0.8, origins=Origin.MACHINE):
    return Track.of(range(start, stop), [box] * (stop - start), certainty=certainty, origins=origins)


def ranges(fish):
    return Coverage.of_frames(fish.frames).ranges


def test_a_long_doubtful_track_is_offered_before_a_short_sure_one():
    assert gallery.track_worth(100, 0.3) > gallery.track_worth(10, 0.99) > gallery.track_worth(10, 0.5)


@pytest.mark.parametrize(("confirmed", "tiles"), [(0, 8), (8, 8), (15, 15), (5000, 24)])
def test_pages_grow_as_fish_are_named(confirmed, tiles):
    assert gallery.page_size(confirmed) == tiles


@pytest.mark.parametrize("length", [1, 2, 32, 33, 5000])
def test_a_loop_shows_both_ends_and_no_frame_twice(length):
    rows = gallery.loop_rows(length)
    assert (rows[0], rows[-1], len(set(rows))) == (0, length - 1, min(length, gallery.LOOP_FRAMES))


def names(unfamiliar=False, **chances):
    return naming.Suggestion(tuple(chances)[:3], tuple(chances.values())[:3], unfamiliar, chances)


@pytest.mark.parametrize(
    ("given", "detector", "species", "guesses"),
    [
        (naming.Suggestion(), None, None, ""),
        (naming.Suggestion(), "d", "d", "d"),
        (names(a=0.6, b=0.3), None, "a", "ab"),
        (names(a=0.3, b=0.2), None, "a", "ab"),
        (names(True, a=0.6), None, None, "a"),
        (names(True, a=0.9), None, "a", "a"),
        (names(True, a=0.9), "d", "d", "da"),
        (names(a=0.5, b=0.2, c=0.1), "d", "d", "dab"),
        (names(a=0.9, d=0.05), "d", "a", "ad"),
    ],
)
def test_a_detectors_name_stands_unless_peoples_names_are_sure_of_another(given, detector, species, guesses):
    said = gallery.suggest_for_tile(track(0, 5), given, detector)
    assert (said.species, said.guesses) == (species, tuple(guesses))
    assert 0 <= said.species_chance <= 1


@pytest.mark.parametrize(
    ("fish", "chance"),
    [
        (track(0, 5, certainty=0.2), 0.2),
        (track(0, 5, certainty=np.nan), 1),
        (track(0, 2, certainty=0.2, origins=[Origin.MACHINE, Origin.DRAWN]), 1),
    ],
)
def test_only_a_detectors_doubt_crosses_a_tile_out(fish, chance):
    assert gallery.suggest_for_tile(fish, naming.Suggestion()).fish_chance == pytest.approx(chance)


def test_a_page_has_the_largest_species_first_and_the_least_sure_last():
    page = [(0.4, "a", 1), (0.9, None, 0), (0.9, "b", 1), (0.6, "a", 0.9), (0.1, "b", 1), (0.9, "a", 0.9)]
    groups = gallery.arrange_page([Suggestion(*tile) for tile in page])
    assert [(group.is_fish, group.species, group.tiles) for group in groups] == [
        (True, "a", [5, 3]),
        (True, "b", [2]),
        (True, None, [1]),
        (False, None, [4, 0]),
    ]
    assert gallery.arrange_page([]) == []


@pytest.mark.parametrize(
    ("fish", "parts", "kept"),
    [
        (track(10, 20), [(12, 14)], ((12, 15),)),
        (track(10, 20), [(18, 19), (10, 10)], ((10, 11), (18, 20))),
        (track(10, 20), [(30, 40)], ()),
        (track(0, 156), [(10, 20)], ((8, 23),)),  # its loop has every fifth frame
        (track(0, 156), [(0, 155)], ((0, 156),)),
    ],
)
def test_a_trim_keeps_the_frames_nearest_to_those_kept_of_the_loop(fish, parts, kept):
    assert ranges(gallery.keep_parts(fish, parts)) == kept


def test_a_join_fills_a_short_gap_and_leaves_a_long_one():
    joined = gallery.join_tracks([track(0, 5, (0, 0, 9, 9)), track(8, 10, (40, 0, 9, 9)), track(50, 52)])
    assert ranges(joined) == ((0, 10), (50, 52))
    assert joined.boxes[4:9, 0].tolist() == [0, 10, 20, 30, 40]
    assert set(joined.origins[5:8]) == {Origin.INTERPOLATED}


def test_where_joined_pieces_overlap_the_first_one_keeps_its_boxes():
    joined = gallery.join_tracks([track(3, 6, MIDDLE), track(0, 5, ELSEWHERE)])
    assert joined.boxes[:, 0].tolist() == [100] * 3 + [300] * 3


class StillFish:
    """Stands in for a propagator that sees the fish stay where it is, on frames 20 to 59."""

    def follow(self, start, until):
        frames = range(start.frame + 1, 60) if until > start.frame else range(start.frame - 1, 19, -1)
        return (PropagatedStep(frame, start.box, np.zeros((3, 2)), 0.9, False) for frame in frames)


@pytest.mark.parametrize(
    ("confirmed", "followed"),
    [([], (20, 60)), ([track(0, 100, ELSEWHERE)], (20, 60)), ([track(0, 25), track(31, 40)], (25, 31))],
)
def test_a_drawn_fish_is_followed_both_ways_up_to_any_confirmed_fish(confirmed, followed):
    fish = gallery.follow_drawn_fish(StillFish(), 30, np.array(MIDDLE, float), confirmed)
    assert ranges(fish) == (followed,)
    assert fish.frames[fish.origins == Origin.DRAWN].tolist() == [30]


def test_stretches_share_out_every_unseen_frame_once():
    random = np.random.default_rng(0)
    for _ in range(30):
        unseen = Coverage.of(np.sort(random.integers(0, 900, (random.integers(4), 2))))
        found = gallery.find_stretches([track(850, 1000)], [track(0, 1200, ELSEWHERE)], unseen, SIZE)
        spans = [(each.start, each.stop) for each in found]
        assert Coverage.of(spans) == unseen
        assert sum(stop - start for start, stop in spans) == len(unseen)
        assert all(0 < stop - start <= gallery.STRETCH_FRAMES for start, stop in spans)
        assert all(one.worth >= other.worth for one, other in pairwise(found))


@pytest.mark.parametrize(
    ("confirmed", "proposals", "first", "has_bad_end"),
    [
        ([], [], 0, False),
        ([], [track(220, 280)], 200, False),
        ([track(120, 180)], [], 100, True),
        ([track(120, 180, AT_EDGE)], [track(120, 180, AT_EDGE)], 0, False),
        ([track(120, 140, AT_EDGE)], [track(120, 180, AT_EDGE)], 100, False),  # the part trimmed off
        ([track(0, 300).clip(Coverage.of([(0, 230), (260, 300)]))], [], 200, True),
        ([track(150, 151, (300, 200, 0, 0))], [], 0, False),
    ],
)
def test_the_likeliest_stretch_has_a_proposal_left_over_or_a_fish_that_vanishes(
    confirmed, proposals, first, has_bad_end
):
    best = gallery.find_stretches(confirmed, proposals, Coverage.whole(300), SIZE)[0]
    assert (best.start, best.has_bad_end) == (first, has_bad_end)
