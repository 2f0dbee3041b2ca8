from datetime import datetime, timedelta

import numpy as np
import pytest

from annotator.core.stills import original_name
from annotator.core.stills.timing import clock_from_times, sequence_order

HASH = "0123456789abcdef0123456789abcdef"


def times(*seconds):
    return [None if each is None else datetime(2024, 5, 6) + timedelta(seconds=each) for each in seconds]


@pytest.mark.parametrize(
    ("name", "original"),
    [
        (f"train/IMG_1_jpg.rf.{HASH}.jpg", "train/IMG_1.jpg"),
        (f"IMG_1_jpeg_jpg.rf.{HASH}.txt", "IMG_1.txt"),
        (f"IMG_1_jpg.rf.{HASH}_jpg.rf.{HASH}.jpg", "IMG_1.jpg"),
        ("as_jpg.png", "as_jpg.png"),
    ],
)
def test_roboflows_renaming_is_undone(name, original):
    assert original_name(name) == original


@pytest.mark.parametrize(
    ("names", "seconds", "order"),
    [
        (["f10.jpg", "f2.jpg", "f1.jpg"], [None] * 3, [2, 1, 0]),
        (["G0001.jpg", "G9998.jpg", "G9999.jpg"], [20, 0, 10], [1, 2, 0]),
        (["b2.jpg", "b1.jpg", "b3.jpg"], [0, 0, 0], [1, 0, 2]),
        (["1.jpg", "2.jpg", "3.jpg"], [9, None, 0], [0, 1, 2]),
    ],
)
def test_times_give_the_order_and_names_settle_the_rest(names, seconds, order):
    assert sequence_order(names, times(*seconds)) == order


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        ([0, 60, 120], [0, 60, 120]),
        ([0, 60, 43_200, 43_260], [0, 60, 43_200, 43_260]),
        ([0, 0, 1, 1], [0, 0.5, 1, 1.5]),
        ([0, 0, 600, 600], [0, 0.5, 600, 600.5]),
        ([None, 10, None, 30], [0, 10, 20, 30]),
        ([5, 5, 5], None),
        ([0, 10, 5], None),
        ([0, None, None, None, 40], None),
    ],
)
def test_each_picture_is_shown_at_its_own_time(seconds, expected):
    clock = clock_from_times(times(*seconds))
    assert (clock and clock.seconds(np.arange(len(seconds))).tolist()) == pytest.approx(expected)
