import json
from dataclasses import replace

import numpy as np
import pytest
import shapely

from annotator.core.annotation import Track
from annotator.core.errors import InputError
from annotator.core.formats.interface import ClipEvent
from annotator.core.same_fish import make_anchor
from tests.core.formats.helpers import clip, objects, read_text, write

ROW = "1,a.png,0,10,20,30,50,1,-1"


def test_a_polygon_may_start_with_a_negative_number(tmp_path):
    _, (track,), warnings = read_text(
        tmp_path, "a.csv", f"{ROW},goby,1,(poly) -5 10 20 10 20 30,(kp) head 1 2"
    )
    assert track.contours[0].tolist() == [[-5, 10], [20, 10], [20, 30]]
    assert "Keypoints were skipped" in warnings


@pytest.mark.parametrize(
    ("comment", "rate"),
    [("# metadata,fps: 5,x: 1", 5), ('"# metadata";"Fps: 29.97"', 29.97), ("# metadata,fps: null", None)],
)
def test_the_rate_is_read_or_what_was_assumed_is_said(tmp_path, comment, rate):
    reading, _, warnings = read_text(tmp_path, "a.csv", f"{comment}\n{ROW}")
    assert (reading.annotation_rate, "assumed" in warnings) == (rate, rate is None)


@pytest.mark.parametrize(
    ("comment", "times", "rate"),
    [
        ("#meta fps=5", {5: "00:00:01.000000"}, 5),
        ("", {5: "00:00:01.000000", 10: "00:00:02.000000", 15: "00:00:03.000000"}, 5),
        ("", {0: "00:00:00.000000", 7: "0:00:00.233567", 3000: "0:01:40.100000"}, 29.97002997),
        ("", {5: "00:01.0", 11: "00:02.2"}, 5),  # as Excel saves them
        ("", {5: "00:00:01.001000", 6: "00:00:01.201200"}, 4.995),
        ("", {5: "00:00:01.001000", 501: "00:01:40.200100"}, 5),  # the times of the nearest frames
        ("# metadata,fps: 30", {5: "00:00:01.000000", 10: "00:00:02.000000"}, 5),
        ("# metadata,fps: 29.97", {300: "00:00:10.010000", 600: "00:00:20.020000"}, 29.97),
        ("# metadata,fps: 5", {5: "14:30:01.000000", 10: "14:30:02.000000"}, 5),  # times of day
        ("", {5: "14:30:01.000000", 10: "14:30:02.000000"}, None),
        ("", {0: "00:00:00.000000"}, None),
    ],
)
def test_the_rate_rests_on_the_header_and_the_times(tmp_path, comment, times, rate):
    rows = "".join(f"\n1,{time},{frame},10,20,30,50,1,-1,goby,1" for frame, time in times.items())
    reading, _, warnings = read_text(tmp_path, "a.csv", comment + rows)
    assert (reading.annotation_rate, "assumed" in warnings) == (
        rate and pytest.approx(rate, rel=1e-4),
        rate is None,
    )


def test_dive_with_no_fps_goes_by_the_times_at_which_boxes_were_drawn(tmp_path):
    features = [{"frame": n, "flick": n * 705_600_000 // 5, "bounds": [0, 0, 9, 9]} for n in (5, 12)]
    text = json.dumps({"version": 2, "tracks": {"1": {"features": features}}})
    assert read_text(tmp_path, "a.json", text)[0].annotation_rate == 5


def test_a_spreadsheets_error_in_the_first_cell_is_no_comment(tmp_path):
    with pytest.raises(InputError, match="line 2: the track id is '#N/A'"):
        read_text(tmp_path, "a.csv", f"{ROW}\n#N/A{ROW[1:]}")


def test_a_track_takes_the_likeliest_class_of_its_last_frame(tmp_path):
    text = "1,,5,0,0,9,9,1,-1,cod,0.2,goby,0.7\n1,,2,0,0,9,9,1,-1,eel,0.9\n2,,0,0,0,9,9,0.5,-1"
    reading, tracks, _ = read_text(tmp_path, "a.csv", text)
    assert reading.rows.labels() == {"goby": 2, "": 1}
    assert [track.certainty.tolist() for track in tracks] == [[0.5], [0.9, 0.7]]


@pytest.mark.parametrize("name", ["reef.csv", "reef_tracks.csv", "reef.viame.csv"])
def test_the_video_is_named_by_the_file(tmp_path, name):
    assert read_text(tmp_path, name, ROW)[0].names[-1] == "reef"


def dive(*features, **track):
    return {"version": 2, "tracks": {"7": {"features": features, "confidencePairs": [["goby", 1]], **track}}}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", f"{ROW}\n2,a,0,1,2", "line 2: this row has 5 cells"),
        ("a.csv", f"1,a,0,x,2,3,4,1,-1\n{ROW}", "line 1: left is 'x'"),
        ("a.csv", f"{ROW},goby", "the score of 'goby' is empty"),
        ("a.csv", f"{ROW},goby,1,(poly) 1 x", r"\(poly\) needs numbers"),
        ("a.json", json.dumps(dive({"frame": -1})), r"track 7.features\[0\].frame: expected"),
        ("a.json", json.dumps(dive({"frame": 3})), "track 7: the feature on frame 3 has no bounds"),
        ("a.json", json.dumps(dive() | {"version": 3}), "only versions 1 and 2"),
    ],
)
def test_a_bad_record_is_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, name, text)


@pytest.mark.parametrize("version", [1, 2])
def test_dive_fills_in_only_after_a_feature_that_interpolates(tmp_path, version):
    features = ({"frame": n, "bounds": [n, 0, n + 5, 5], "interpolate": n != 2} for n in (0, 2, 6))
    document = dive(*features)
    _, tracks, _ = read_text(tmp_path, "a.json", json.dumps(document if version == 2 else document["tracks"]))
    assert objects(tracks) == [(n, (n, 0, 5, 5), "goby") for n in (0, 1, 2, 6)]


def test_dive_gets_events_as_groups_of_tracks_numbered_through_the_export(tmp_path):
    fish = Track.of([2, 3, 4], [[0, 0, 9, 9]] * 3)
    chase = ClipEvent(2, 4, (0.1, 0.2), "chase", "marked", "ana", None, (make_anchor(fish),))
    second = clip(fish, name="b", events=(chase, replace(chase, fish=())))
    paths, warnings = write("dive", tmp_path, clip(fish), second)
    document = json.loads(paths[1].read_text())
    assert [(each["id"], each["begin"], each["end"]) for each in document["tracks"].values()] == [(2, 2, 4)]
    (group,) = document["groups"].values()
    assert (group["confidencePairs"], group["members"]) == ([["chase", 1]], {"2": {"ranges": [[2, 3]]}})
    assert "events with no track" in warnings


def assert_as_dive_expects(track, expected):
    label, score = expected["confidencePairs"][0]
    assert (track.taxon or "unknown", np.nan_to_num(track.certainty[-1], nan=1)) == (label, score)
    assert track.attributes == expected["attributes"]
    assert track.frames.tolist() == [feature["frame"] for feature in expected["features"]]
    for n, feature in enumerate(expected["features"]):
        x, y, w, h = track.boxes[n]
        corners = np.sort(np.reshape(feature["bounds"], (2, 2)), axis=0)
        assert np.round([[x, y], [x + w, y + h]]).tolist() == corners.tolist()
        note = {"note": "; ".join(feature["notes"])} if "notes" in feature else {}
        assert (track.object_attributes[n] or {}) == feature.get("attributes", {}) | note
        shapes = [each["geometry"] for each in feature.get("geometry", {"features": []})["features"]]
        rings = [each["coordinates"][0] for each in shapes if each["type"] == "Polygon"]
        if len(rings) > 1:
            assert shapely.Polygon(track.contours[n]).area == sum(shapely.Polygon(r).area for r in rings)
        else:
            assert ([] if track.contours[n] is None else [track.contours[n].tolist()]) == rings


@pytest.mark.parametrize("case", range(7))
def test_dives_own_cases_read_the_same_from_csv_and_from_json(samples, tmp_path, case):
    rows, expected, *_ = json.loads((samples / "formats/viame/dive_viame.spec.json").read_text())[case]
    in_order = sorted(expected.values(), key=lambda track: track["begin"])
    for name, text in (("a.csv", "\n".join(rows)), ("a.json", json.dumps(expected))):
        for track, wanted in zip(read_text(tmp_path, name, text)[1], in_order, strict=True):
            assert_as_dive_expects(track, wanted)
