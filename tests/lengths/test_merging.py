from itertools import permutations

import pytest

from annotator.core.lengths import LengthFigures, LengthMethod, LengthRules, measure_by_scale
from annotator.lengths.merging import DISAGREEMENT, MarkedFish, Measured, merge_measurements

ANN, BEN, CAT = 1, 2, 3
IMPORTED = LengthMethod.IMPORTED
BOX, DOT = (100, 80, 100, 40), (130, 103, 0, 0)


def by(person, length=300, *, frame=10, x=100, y=100, taxon="wrasse", **fields):
    points = fields.pop("points", ((x, y), (x + 100, y)))
    return {"person": person, "frame": frame, "points": points, "taxon": taxon, **fields} | {
        "figures": LengthFigures(length, 2000)
    }


def merged(rows, *fish):
    measured = [Measured(id=number, **row) for number, row in enumerate(rows)]
    marks = {each.frame: [one for one in fish if one.frame == each.frame] for each in fish}
    return merge_measurements(1, measured, marks, nearby_frames=12)


@pytest.mark.parametrize(
    ("rows", "fish", "lengths"),
    [
        ([], [], []),
        ([by(ANN), by(BEN, 310, x=104), by(CAT, 500, y=103)], [], [310]),
        ([by(ANN), by(BEN, 310, points=((200, 100), (100, 100)))], [], [305]),
        # One person is one vote, however often they measure.
        ([by(ANN), by(ANN, frame=12), by(ANN, frame=14), by(BEN, 320)], [], [310]),
        # Neighbours in a school stay apart, and each meets the other person's.
        ([by(ANN), by(ANN, 200, y=115), by(BEN, 310, y=103), by(BEN, 210, y=113)], [], [205, 305]),
        ([by(ANN), by(ANN, 310, x=101)], [], [305]),
        # Another fish has swum into its place, or it is long after.
        ([by(ANN), by(ANN, 150, frame=14)], [], [150, 300]),
        ([by(ANN), by(ANN, frame=14, taxon="bream")], [], [300, 300]),
        ([by(ANN), by(ANN, frame=40)], [], [300, 300]),
        # The track, or the mark that they set out from, tells that it is one fish.
        (
            [by(ANN), by(ANN, 310, frame=40, x=400)],
            [MarkedFish(7, 10, BOX, "wrasse"), MarkedFish(7, 40, (400, 80, 100, 40), "wrasse")],
            [305],
        ),
        ([by(ANN), by(BEN, 310, frame=40, x=400, mark=(10, DOT))], [MarkedFish(7, 10, DOT, "wrasse")], [305]),
        ([by(ANN, mark=(10, DOT)), by(BEN, 310, frame=40, x=400, mark=(10, DOT))], [], [305]),
        ([by(ANN), by(ANN, y=112)], [MarkedFish(7, 10, BOX, "wrasse", number=20)], [300, 300]),
        ([by(ANN), by(ANN, y=112)], [MarkedFish(7, 10, BOX, "wrasse")], [300, 300]),
        # Each row of a file is a fish, and two people may import one file.
        ([by(ANN, method=IMPORTED), by(ANN, method=IMPORTED)], [], [300, 300]),
        ([by(one, method=IMPORTED, points=()) for one in (ANN, ANN, BEN, BEN)], [], [300, 300]),
        # A better kind of measurement replaces a worse.
        ([by(ANN, 900, fault="RMS"), by(BEN)], [], [300]),
        ([by(ANN, 330, method=LengthMethod.SCALE), by(BEN)], [], [300]),
        ([by(ANN, None, method=IMPORTED, points=((100, 100), (200, 100))), by(BEN)], [], [300]),
    ],
)
def test_each_fish_has_one_length_in_any_order(rows, fish, lengths):
    for order in permutations(rows):
        found = merged(order, *fish)
        assert sorted(each.length_mm for each in found) == lengths
        assert not any(each.fault for each in found)
        assert sorted(pk for each in found for pk in each.measurements) == list(range(len(rows)))


def test_two_people_who_disagree_give_no_length():
    assert [each.fault for each in merged([by(ANN, 200), by(BEN, 400)])] == [DISAGREEMENT]


@pytest.mark.parametrize(
    ("rows", "fish", "taxon"),
    [
        ([by(ANN)], [MarkedFish(7, 10, BOX, "bream")], "bream"),
        ([by(ANN)], [MarkedFish(7, 10, BOX, None)], "wrasse"),
        ([by(ANN)], [MarkedFish(7, 10, (140, 95, 20, 10), "goby")], "wrasse"),
        ([by(ANN)], [MarkedFish(7, 10, DOT, "goby")], "wrasse"),
        ([by(ANN)], [MarkedFish(7, 10, DOT, "bream", called=frozenset(["wrasse"]))], "bream"),
        ([by(ANN, mark=(10, DOT))], [MarkedFish(7, 10, (140, 100, 0, 0), "bream")], "bream"),
        ([by(ANN), by(BEN), by(CAT, taxon="bream")], [], "wrasse"),
        ([by(ANN), by(BEN, taxon=None)], [], "wrasse"),
        ([by(ANN), by(BEN, taxon="bream")], [], None),
    ],
)
def test_the_species_is_the_marked_fishs_or_else_the_majoritys(rows, fish, taxon):
    assert [each.taxon for each in merged(rows, *fish)] == [taxon]


@pytest.mark.parametrize(
    ("figures", "fault"),
    [
        ((300, 8000, 20, 30), ""),
        ((300, 8001, 1, 1), "Range is over 8,000 mm"),
        ((None, 900, 21, None), "RMS is over 20 mm"),
        ((300, None, None, 31), "Precision is over 10% of the length"),
    ],
)
def test_the_field_manuals_rules(figures, fault):
    assert LengthRules().fault(LengthFigures(*figures)) == fault
    assert not LengthRules(None, None, None).fault(LengthFigures(*figures))


def test_close_laser_dots_give_a_less_precise_length():
    fish = [(0, 0), (300, 400)]
    close, far = (measure_by_scale(fish, [(9, 9), (9 + apart, 9)], apart) for apart in (10, 100))
    assert (close.length_mm, far.length_mm, far.range_mm) == (500, 500, None)
    assert LengthRules().fault(close) and not LengthRules().fault(far)
