import pytest

from annotator.core.consensus import fuse, rulings
from annotator.core.consensus.identified import Identified, name_fish
from tests.core.consensus.scenes import says, swim

ANCESTRY = {"A a": ["A"], "A b": ["A"]}
ON_THE_FISH, ELSEWHERE = [10, 0, 40, 20], [200, 200, 40, 20]


@pytest.mark.parametrize(
    ("crop", "ruled", "expected"),
    [
        (Identified(5, ON_THE_FISH, ["A a"], 1, True), [], "A a"),
        (Identified(5, ELSEWHERE, ["A a"], 1, True), [], None),
        (Identified(5, ON_THE_FISH, ["A a", "A b"], 0.5, True), [], "A"),
        (Identified(5, ON_THE_FISH, ["A a"], 1, True), ["A b"], "A b"),
        (Identified(5, ON_THE_FISH, ["A a"], 1, True), [None], None),  # ruled unidentifiable
    ],
)
def test_a_crop_names_its_own_fish_unless_a_ruling_has(crop, ruled, expected):
    given = [rulings.Ruling(swim(taxon=taxon), renames=True, number=1) for taxon in ruled]
    reviewed = rulings.apply(fuse([says("ana", swim())]), given)
    [fused] = name_fish(reviewed, [crop], (), ANCESTRY)
    assert fused.track.taxon == expected
