import numpy as np
import pytest
from PIL import Image

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.vision.likeness import compare_pictures, describe_picture
from games.flash.bonus import rules
from games.flash.rules.clips import ClipReference, ReferenceSource

SIZE = (640, 480)
STEPS = np.arange(36)
PATH = np.column_stack([100 + 12 * STEPS, 240 + 60 * np.sin(STEPS / 6)])
BOXES = np.hstack([PATH - (25, 15), np.tile((50, 30), (len(PATH), 1))])
NOISE = np.random.default_rng(0).normal(size=PATH.shape)


def late(pictures):
    return PATH[np.maximum(STEPS - pictures, 0)]


@pytest.mark.parametrize(
    ("line", "least", "most"),
    [
        pytest.param(PATH, 1, 1, id="exact"),
        pytest.param(late(2), 1, 1, id="a third of a second late"),
        pytest.param(late(2) + 6 * NOISE, 0.85, 1, id="late and shaky"),
        pytest.param(np.where(STEPS[:, None] < 18, PATH, np.nan), 0.35, 0.6, id="lifted halfway"),
        pytest.param(late(12), 0, 0.05, id="two seconds late"),
        pytest.param(PATH[::-1], 0, 0, id="the right shape backwards"),
        pytest.param(np.tile(PATH[18], (36, 1)), 0, 0, id="resting on the path"),
        pytest.param(PATH[18] + 100 * NOISE, 0, 0.02, id="scribbling about"),
        pytest.param(PATH + 40 * NOISE, 0, 0.1, id="scribbling along the path"),
        pytest.param(PATH * np.nan, 0, 0, id="no line"),
    ],
)
def test_a_line_earns_what_it_deserves(line, least, most):
    assert least <= rules.line_match(line, BOXES, SIZE)[0] <= most


@pytest.mark.parametrize(
    ("rows", "boxes", "lengths"),
    [
        pytest.param(STEPS, BOXES, [36], id="swimming"),
        pytest.param(STEPS, BOXES[[0] * 36], [], id="resting"),
        pytest.param(STEPS[:4], BOXES, [], id="brief"),
        pytest.param(STEPS[STEPS != 15], BOXES, [15, 20], id="hidden for a moment"),
    ],
)
def test_only_a_fish_that_swims_in_view_is_offered(rows, boxes, lengths):
    drawn = Annotation((Track.of(rows, boxes[rows]),), Coverage.whole(36))
    swims = rules.find_swims(ClipReference.from_layers([(ReferenceSource.DRAWN, drawn)], STEPS, SIZE), SIZE)
    assert [len(swim.positions) for swim in swims] == lengths


@pytest.mark.parametrize(
    ("likenesses", "chosen", "match"),
    [([2, 6, 4], 1, 1), ([2, 6, 4], 2, 0.25), ([2, 6, 4], 0, 0), ([3, 3], 1, 1)],
)
def test_a_choice_is_scored_against_the_others(likenesses, chosen, match):
    assert rules.choice_match(likenesses, chosen) == match


def test_keypoints_know_a_pattern_that_has_turned_round():
    def pattern(seed):
        blots = np.random.default_rng(seed).integers(0, 256, (16, 16, 3), np.uint8)
        return np.asarray(Image.fromarray(blots).resize((64, 64), Image.Resampling.BICUBIC))

    turned, other = (
        compare_pictures(describe_picture(pattern(1)), describe_picture(each))
        for each in (pattern(1)[:, ::-1], pattern(2))
    )
    assert turned.keypoints > 20 > 2 * other.keypoints


def test_colour_decides_where_there_are_no_keypoints():
    red, reddish, blue = (
        describe_picture(np.full((3, 3, 3), colour, np.uint8))
        for colour in ((220, 20, 20), (215, 22, 20), (20, 20, 220))
    )
    assert compare_pictures(red, reddish).keypoints == 0
    assert compare_pictures(red, reddish).value > compare_pictures(red, blue).value
