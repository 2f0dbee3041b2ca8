import pytest

from annotator.core.consensus import fuse
from tests.core.consensus.scenes import says, swim

ANCESTRY = {"A a": ("A", "F"), "A b": ("A", "F"), "B a": ("B", "F"), "A": ("F",), "Z z": ("Z", "G")}


def named(*names):
    return fuse([says(str(n), swim(taxon=name)) for n, name in enumerate(names)], ancestry=ANCESTRY).accepted[
        0
    ]


@pytest.mark.parametrize(
    ("names", "winner"),
    [
        (["A a", "A b"], "A"),
        (["A a", "B a"], "F"),
        (["A a", "A b", "B a"], "A"),
        (["A a", "A b", "Z z"], "A"),
        (["A a", "A a", "A b"], "A a"),
        (["A a", "A", "F"], "A a"),
        (["A", "B a"], "F"),
        (["A a", "Z z"], "A a"),
        (["A a", "unlisted", "unlisted"], "unlisted"),
    ],
)
def test_the_narrowest_name_that_clearly_wins(names, winner):
    assert named(*names).track.taxon == named(*reversed(names)).track.taxon == winner


def test_a_name_and_its_genus_do_not_disagree():
    assert named("A a", "A").names == {"A a": 1}
    assert named("A a", "A b").names == {"A a": 0.5, "A b": 0.5}
