import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.core import linker


def linked(rows, **options):
    """Rows are (frame, x, label) of 10-pixel squares."""
    table = np.array(rows, dtype=np.int64).reshape(-1, 3)
    boxes = np.array([[x, 0, 10, 10] for x in table[:, 1]], dtype=float).reshape(-1, 4)
    return [track.tolist() for track in linker.link_by_overlap(table[:, 0], boxes, table[:, 2], **options)]


@pytest.mark.parametrize(
    ("rows", "tracks"),
    [
        pytest.param([], [], id="empty"),
        pytest.param([(2, 4, 0), (0, 0, 0), (1, 2, 0)], [[1, 2, 0]], id="any order"),
        pytest.param([(0, 0, 0), (1, 9, 0)], [[0], [1]], id="too far"),
        pytest.param([(0, 0, 0), (1, 0, 1)], [[0], [1]], id="another species"),
        pytest.param([(0, 0, 0), (4, 0, 0)], [[0, 1]], id="short gap"),
        pytest.param([(0, 0, 0), (5, 0, 0)], [[0], [1]], id="long gap"),
        pytest.param([(0, 0, 0), (0, 0, 0), (1, 0, 0)], [[0, 2], [1]], id="twins stay two"),
        pytest.param([(0, 0, 0), (0, 4, 0), (1, 5, 0), (1, 1, 0)], [[0, 3], [1, 2]], id="neighbours"),
        pytest.param([(0, 3, 0), (0, 7, 0), (1, 4, 0), (1, 0, 0)], [[0, 3], [1, 2]], id="best overall"),
    ],
)
def test_boxes_are_linked(rows, tracks):
    assert linked(rows) == tracks


def followed(steps, max_wait=3):
    """`steps` has the places along a line at which something is seen on each step."""

    def nearness(chains, waits, places):
        forecasts = np.array(
            [chain.last_position + chain.velocity * wait for chain, wait in zip(chains, waits, strict=True)]
        )
        return 1 - abs(forecasts[:, :1] - places) / 5

    return sorted(
        linker.link_by_forecast(
            enumerate(steps),
            position_of=lambda x: np.array([x, 0.0]),
            score_pairs=nearness,
            min_score=0.1,
            max_wait=lambda chain: max_wait,
            momentum=0,
        )
    )


@pytest.mark.parametrize(
    ("steps", "chains"),
    [
        pytest.param([[], []], [], id="empty"),
        pytest.param([[0, 15], [3, 12], [6, 9], [6, 9]], [[0, 3, 6, 9], [15, 12, 9, 6]], id="crossing"),
        pytest.param([[0], [4], [], [], [16]], [[0, 4, 16]], id="hidden while it swims on"),
        pytest.param([[0], [4], [], [], [], [20]], [[0, 4], [20]], id="hidden for too long"),
        pytest.param([[0], [9]], [[0], [9]], id="too far"),
    ],
)
def test_a_fish_is_looked_for_where_it_was_heading(steps, chains):
    assert followed(steps) == chains


ROWS = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 20), st.integers(0, 2)), max_size=60)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(ROWS)
def test_every_box_is_in_one_track_of_one_species_with_rising_frames(rows):
    tracks = linked(rows)
    assert sorted(row for track in tracks for row in track) == list(range(len(rows)))
    for track in tracks:
        assert len({rows[row][2] for row in track}) == 1
        assert (np.diff([rows[row][0] for row in track]) > 0).all()


def test_batching_does_not_change_the_tracks(monkeypatch):
    rows = np.random.default_rng(0).integers(0, [40, 60, 2], size=(600, 3)).tolist()
    at_once = linked(rows)
    monkeypatch.setattr(linker, "PAIRS_AT_ONCE", 7)
    assert linked(rows) == at_once
