import pytest

from annotator.core.consensus import fuse, rulings
from annotator.core.consensus.crop_names import IdentifiedCrop, name_fish_from_crops
from tests.core.consensus.scenes import says, swim

ANCESTRY = {"A a": ["A"], "A b": ["A"]}
ON_THE_FISH, ELSEWHERE = [10, 0, 40, 20], [200, 200, 40, 20]


@pytest.mark.parametrize(
    ("crop", "ruled", "expected"),
    [
        (IdentifiedCrop(5, ON_THE_FISH, ["A a"], 1, True), [], "A a"),
        (IdentifiedCrop(5, ELSEWHERE, ["A a"], 1, True), [], None),
        (IdentifiedCrop(5, ON_THE_FISH, ["A a", "A b"], 0.5, True), [], "A"),
        (IdentifiedCrop(5, ON_THE_FISH, ["A a"], 1, True), ["A b"], "A b"),
        (IdentifiedCrop(5, ON_THE_FISH, ["A a"], 1, True), [None], None),  # ruled unidentifiable
    ],
)
def test_a_crop_names_its_own_fish_unless_a_ruling_has(crop, ruled, expected):
    given = [rulings.ExpertRuling(swim(taxon=taxon), renames=True, number=1) for taxon in ruled]
    reviewed = rulings.apply_rulings(fuse([says("ana", swim())]), given)
    [fused] = name_fish_from_crops(reviewed, [crop], (), ANCESTRY)
    assert fused.track.taxon == expected
