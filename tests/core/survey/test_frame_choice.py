import numpy as np
import pytest

from annotator.core.annotation import Coverage, Track
from annotator.core.appearance.naming import Suggestion
from annotator.core.survey.frame_choice import Dot, FrameGuide, ProposedBoxes, with_detectors_name
from annotator.core.survey.guided import MissRate, draw_random_frame

RATE = 25


def group(start, fish, name=None, certainty=0.9):
    """Fish that are side by side for ten frames, each with what is suggested for it."""
    suggestion = Suggestion((name,), (0.95,), unfamiliar=False) if name else Suggestion()
    frames = range(start, start + 10)
    return [
        (Track.of(frames, [[30 * n, 0, 20, 20]] * 10, certainty=certainty), suggestion) for n in range(fish)
    ]


def dots(*names, y=10):
    return [Dot([30 * n + 10, y, 0, 0], name) for n, name in enumerate(names)]


def guide(proposals, counted=None, judged=None):
    boxes = ProposedBoxes.from_tracks([track for track, _ in proposals])
    return FrameGuide(boxes, [suggestion for _, suggestion in proposals], counted or {}, judged)


CASES = {
    "no proposals": ([], {}, None),
    "only what is surely no fish": (group(0, 1, certainty=0.01), {}, None),
    "with no names, the fullest": (group(0, 1) + group(100, 3), {}, 100),
    "a new species before more of one whose peak is found": (
        group(0, 4, "a") + group(100, 3, "a") + group(200, 1, "b"),
        {5: dots(*"aaaa")},
        200,
    ),
    "a species again once its best frame was not it": (
        group(0, 4, "a") + group(100, 3, "a") + group(200, 1, "b"),
        {5: dots(*"bbbb")},
        100,
    ),
    "a fuller frame of a shoal that the detector undercounts": (
        group(0, 4, "a") + group(100, 6, "a") + group(200, 2, "a"),
        {5: [*dots(*"aaaa"), Dot([300, 200, 0, 0], "a", 36)]},
        100,
    ),
}


@pytest.mark.parametrize(("proposals", "counted", "start"), CASES.values(), ids=CASES)
def test_the_next_frame(proposals, counted, start):
    frame = guide(proposals, counted).next_frame(RATE)
    assert frame is None if start is None else start <= frame < start + 10


@pytest.mark.parametrize("seed", range(3))
def test_no_frame_is_offered_twice_and_the_offers_end(seed):
    chance, counted = np.random.default_rng(seed), {}
    proposals = group(0, 2, "a", chance.uniform(0.5, 1)) + group(chance.integers(15), 1)
    while (frame := guide(proposals, counted).next_frame(RATE, passed_over=[3])) is not None:
        assert frame not in (3, *counted)
        counted[frame] = dots(*chance.choice(["a", "b"], chance.integers(4)))
    assert counted


def test_dots_follow_what_the_person_has_said_of_their_tracks():
    proposals = group(0, 4, "a")
    renamed_and_rejected = {2: [dots("b")[0], *dots(*"aaaa")[2:]]}
    offered = guide(proposals, renamed_and_rejected).dots_on(7, marked=dots(*"aaaa")[3:])
    assert [(dot.track, dot.name, dot.box) for dot in offered] == [
        (0, "b", [10, 10, 0, 0]),
        (2, "a", [70, 10, 0, 0]),
    ]
    assert [dot.track for dot in guide(proposals, judged={0: None, 1: None}).dots_on(7)] == [2, 3]


def test_a_fish_like_nothing_so_far_is_dotted_without_a_name():
    [(track, _)] = group(0, 1)
    strange = Suggestion(("a",), (0.3,), unfamiliar=True)
    assert [
        guide([(track, with_detectors_name(strange, name))]).dots_on(0)[0].name for name in (None, "b")
    ] == [None, "b"]


def test_random_frames_are_even_over_the_sample():
    among = Coverage.of([(0, 10), (100, 130)])
    drawn = np.array([draw_random_frame(among, str(seed)) for seed in range(2000)])
    assert set(drawn) == set(among.frames()) and (drawn < 10).mean() == pytest.approx(0.25, abs=0.03)
    assert draw_random_frame(Coverage(), "") is None


@pytest.mark.parametrize(
    ("higher", "frames", "interval"),
    [(0, 10, (0, 0.3085)), (1, 10, (0.0025, 0.4450)), (5, 10, (0.1871, 0.8129)), (10, 10, (0.6915, 1))],
)
def test_the_miss_rate_has_the_exact_binomial_interval(higher, frames, interval):
    assert MissRate(higher, frames).interval == pytest.approx(interval, abs=1e-4)
