import math

import pytest

from annotator.core.errors import InputError
from tests.core.formats.helpers import objects, read


def mot(tmp_path, text, name="reef.txt"):
    (tmp_path / name).write_text(text)
    return read(tmp_path / name)


@pytest.mark.parametrize("rest", ["", ",-1", ",1,1,1.0", ",0.9,-1,-1,-1", ",1,-1,-1,-1,,"])
def test_frames_and_pixels_count_from_one_in_every_layout(tmp_path, rest):
    _, tracks, warnings = mot(tmp_path, f"1,7,1,1.1,10,20{rest}\n9,7,51,61,10,20{rest}\n")
    assert objects(tracks) == [(0, (0, 0.1, 10, 20), ""), (8, (50, 60, 10, 20), "")]
    assert (len(tracks), warnings) == (1, "")


@pytest.mark.parametrize(
    ("name", "rest", "kept"), [("a.txt", "1,1", 0), ("gt.txt", "-1,-1,-1", 0), ("a.txt", "-1,-1,-1", 1)]
)
def test_zero_in_column_seven_is_a_flag_in_ground_truth_and_a_score_in_results(tmp_path, name, rest, kept):
    _, tracks, warnings = mot(tmp_path, f"1,1,5,5,9,9,0,{rest}\n", name)
    assert (len(tracks), "flagged to be ignored" in warnings) == (kept, not kept)


def test_boxes_with_no_id_are_linked_and_keep_their_scores(tmp_path):
    _, tracks, _ = mot(tmp_path, "1,-1,5,5,9,9,0.5\n1,-1,50,5,9,9,31\n2,-1,6,5,9,9,0.75\n")
    assert tracks[0].certainty.tolist() == [0.5, 0.75]
    assert math.isnan(tracks[1].certainty.item())


def test_a_mostly_hidden_fish_is_occluded_and_classes_with_no_names_are_reported(tmp_path):
    _, (track,), warnings = mot(tmp_path, "1,1,5,5,9,9,1,3,0.2\n2,1,5,5,9,9,1,3,0.8\n")
    assert track.occluded.tolist() == [True, False]
    assert "no labels.txt" in warnings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,5,5,9,9\n", "line 1: MOT counts whole frames from 1"),
        ("1,1,x,5,9,9\n2,1,5,5,9,9\n", "line 1: left is 'x'"),
        ("1,1,5\n2,1,5,5,9,9\n", "line 1: this row has 3 cells"),
        ("1,1,5,5,9,9,1,1,1\n2,1,5,5,9,9\n", "line 2: this row has 6 cells, and the first row has 9"),
        ("1,1,5,5,-9,9\n", "line 1: a box's width and height cannot be negative"),
    ],
)
def test_a_bad_row_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        mot(tmp_path, text)


def test_the_real_sequence(samples):
    reading, tracks, _ = read(samples / "formats/mot/TUD-Campus/gt.txt")
    assert (len(reading.rows), len(tracks)) == (359, 8)
