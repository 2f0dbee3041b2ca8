import numpy as np
import pytest

from annotator.core.appearance import embedder
from annotator.core.appearance.naming import Namer, Suggestion, choose_examples, cut_view
from tests.naming.tank import KINDS, box_of, dot_on, picture


def features(*boxes, seed=0):
    return embedder(None).embed([cut_view(picture(seed), np.array(box, float)) for box in boxes])


def test_with_no_examples_nothing_is_suggested():
    assert Namer(features(), [], []).suggest(features(box_of("red")), [1]) == [Suggestion()]
    assert Namer(features(box_of("red")), ["red"], [1]).suggest(features(), []) == []


@pytest.mark.parametrize("mark", [box_of, dot_on])
def test_one_example_of_each_names_the_next_on_another_video(mark):
    namer = Namer(features(*map(box_of, KINDS)), KINDS, [1] * 3)
    found = namer.suggest(features(*(mark(kind, 1) for kind in KINDS), seed=1), [2] * 3)
    assert tuple(each.names[0] for each in found) == KINDS
    assert all(sum(each.chances) < 1 and len(each.names) == 3 for each in found)


def test_a_new_kind_of_fish_is_unfamiliar():
    namer = Namer(features(box_of("yellow"), box_of("red")), ["yellow", "red"], [1, 1])
    assert namer.suggest(features(box_of("barred")), [1])[0].unfamiliar


def test_a_secret_example_has_no_effect_on_its_own_video():
    known = features(*map(box_of, KINDS), box_of("red", 1))
    asked = features(*(box_of(kind, 1) for kind in KINDS), seed=1)
    namer = Namer(known, [*KINDS, "yellow"], [1, 1, 2, 2], secret=[False, True, True, False])
    without = Namer(known[[0, 1, 3]], ["yellow", "barred", "yellow"], [1, 1, 2])
    for found, expected in zip(namer.suggest(asked, [2] * 3), without.suggest(asked, [2] * 3), strict=True):
        assert (found.names, found.unfamiliar) == (expected.names, expected.unfamiliar)
        assert found.chance_of == pytest.approx(expected.chance_of, abs=1e-4)
    assert "red" in namer.suggest(asked, [3] * 3)[2].names
    assert Namer(known[:1], ["yellow"], [1], secret=True).suggest(asked[:1], [1]) == [Suggestion()]


@pytest.mark.parametrize(
    "box", [[-50, -50, 0, 0], [320, 240, 0, 0], [900, 10, 20, 20], [10, 10, 0, 30], [-1e6, -1e6, 2e6, 2e6]]
)
def test_any_mark_can_be_described(box):
    assert np.isfinite(features(box)).all()


@pytest.mark.parametrize(
    ("names", "sources", "most", "chosen"),
    [
        ([], [], 3, []),
        ([1, 2], [1, 1], 3, [0, 1]),
        ([7, 1, 1, 1, 1], [1, 1, 1, 1, 1], 3, [0, 3, 4]),  # the rare one stays, with the newest of the rest
        ([1, 1, 1, 1], [1, 2, 2, 2], 2, [0, 3]),  # each source has a turn
    ],
)
def test_examples_are_shared_out(names, sources, most, chosen):
    assert choose_examples(np.array(names, int), np.array(sources, int), most).tolist() == chosen
