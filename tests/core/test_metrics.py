import pytest

from annotator.core.annotation import Annotation, Track
from tests.box_matches import BoxMatchCounts, count_box_matches


def fish(*stays):
    """One track for each (frames, x): a 30x30 box that stays at x."""
    return Annotation(tuple(Track.of(frames, [[x, 0, 30, 30]] * len(frames)) for frames, x in stays))


@pytest.mark.parametrize(
    ("truth", "run", "f1", "idf1"),
    [
        (fish(), fish(), 0, 0),
        (fish(([0], 0)), fish(), 0, 0),
        (fish(([0, 1], 0)), fish(([0, 1], 3)), 1, 1),
        (fish(([0], 0)), fish(([0], 10)), 0, 0),  # an IoU of exactly a half
        (fish(([0], 0)), fish(([1], 0)), 0, 0),
        (fish(([0], 0)), fish(([0], 0), ([0], 1)), 2 / 3, 2 / 3),
        (fish(([0, 1, 2, 3], 0)), fish(([0], 0), ([1, 2, 3], 0)), 1, 0.75),
    ],
)
def test_scores_are_the_same_either_way_round(truth, run, f1, idf1):
    for scores in (count_box_matches(truth, run), count_box_matches(run, truth)):
        assert (scores.f1, scores.idf1) == pytest.approx((f1, idf1))


def test_tallies_add_up_over_videos():
    whole = sum(
        [
            count_box_matches(fish(([0], 0)), fish(([0], 0))),
            count_box_matches(fish(([0, 1, 2], 0)), fish(([9], 0))),
        ],
        BoxMatchCounts(),
    )
    assert (whole.precision, whole.recall, whole.mean_iou) == (0.5, 0.25, 1)
