from dataclasses import replace
from xml.etree import ElementTree

import pytest

from annotator.core.annotation import Scope, Track
from annotator.core.errors import InputError
from annotator.core.formats import cvat
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from tests.core.formats.data_sets import listed
from tests.core.formats.helpers import clip, objects, read, read_text, write

TEN_FRAMES = "<task><size>10</size></task>"


def box(frame, x=0, outside=0, more=""):
    return f'<box frame="{frame}" outside="{outside}" xtl="{x}" ytl="0" xbr="{x + 5}" ybr="5" {more}/>'


def document(*tracks, meta=TEN_FRAMES):
    body = "".join(f'\n<track id="0" label="goby">{shapes}</track>' for shapes in tracks)
    return f"<annotations><meta>{meta}</meta>{body}</annotations>"


STEP_3 = (
    "<task><start_frame>10</start_frame><stop_frame>19</stop_frame><frame_filter>step=3</frame_filter></task>"
)


@pytest.mark.parametrize(
    ("shapes", "meta", "expected"),
    [
        (box(0) + box(2, 10) + box(3, 99, 1), TEN_FRAMES, {0: 0, 1: 5, 2: 10}),
        (box(0) + box(2, 99, 1) + box(8, 3), TEN_FRAMES, {0: 0, 1: 0, 8: 3, 9: 3}),
        (box(9, 4) + box(7), TEN_FRAMES, {7: 0, 8: 2, 9: 4}),
        (box(10) + box(13, 3) + box(16, 9, 1), STEP_3, {10: 0, 13: 3}),
        (box(10) + box(16, 6), STEP_3, {10: 0, 13: 3, 16: 6, 19: 6}),
        (box(4), "", {4: 0}),
    ],
)
def test_a_track_is_on_the_frames_that_cvat_shows_it_on(tmp_path, shapes, meta, expected):
    _, tracks, _ = read_text(tmp_path, "a.xml", document(shapes, meta=meta))
    assert {frame: box[0] for frame, box, _ in objects(tracks)} == expected


def test_polygons_move_between_keyframes_and_one_point_is_a_click(tmp_path):
    polygons = '<polygon frame="7" points="0,0;4,0;4,4"/><polygon frame="9" points="2,0;6,0;6,4"/>'
    _, (fish, click), _ = read_text(tmp_path, "a.xml", document(polygons, '<points frame="9" points="3,4"/>'))
    assert sorted(fish.contours[1].tolist()) == [[1, 0], [5, 0], [5, 4]]
    assert click.boxes.tolist() == [[3, 4, 0, 0]]


def test_a_projects_tasks_are_videos_whose_frames_start_again(tmp_path):
    tasks = "".join(f"<task><id>{n}</id><size>10</size><source>v{n}.MP4</source></task>" for n in (1, 2))
    text = document(box(19), meta=f"<project><tasks>{tasks}</tasks></project>")
    (tmp_path / "a.xml").write_text(text.replace('id="0"', 'task_id="2"'))
    readings = cvat.read_cvat(SourceFile("a.xml", tmp_path / "a.xml"), Notes())
    assert [(each.names[0], each.rows.frames.tolist()) for each in readings] == [("v1", []), ("v2", [9])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (document('<box frame="1"/>'), "line 2: <box> has no xtl"),
        (document(box(-1)), "line 2: a frame number"),
        (document('<polygon frame="1" points="a"/>'), "line 2: <polygon> needs points"),
        (document(meta="<task><size>many</size></task>"), "<size> must be a whole number"),
        (document(box(0), meta="<task><size>9000000</size></task>"), "more than 2,000,000 objects"),
        ('<annotations><image id="0"/></annotations>', "<image> has no name"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, "a.xml", text)


def test_every_track_but_one_on_the_last_frame_is_ended_and_attributes_are_declared(tmp_path):
    tracks = [Track.of(frames, [[0, 0, 5, 5]] * 2, counts=2) for frames in ([0, 3], [8, 9])]
    root = ElementTree.parse(write("cvat", tmp_path, clip(*tracks))[0][0]).getroot()
    shapes = [[(each.get("frame"), each.get("outside")) for each in track] for track in root.iter("track")]
    assert shapes == [[("0", "0"), ("1", "1"), ("3", "0"), ("4", "1")], [("8", "0"), ("9", "0")]]
    assert {each.get("keyframe") for each in root.iter("box")} == {"1"}
    used = {each.get("name") for each in root.iterfind("track/box/attribute")}
    assert (
        used == {each.text for each in root.iterfind("meta//attribute/name")} == {"count", "shoalmark_track"}
    )


POINT = '<points frame="0" outside="0" points="1,2"><attribute name="a">b</attribute></points>'


@pytest.mark.parametrize(
    "skeleton",
    [
        f'<track id="1" label="head">{POINT}</track>',
        f'<skeleton frame="0">{POINT}</skeleton>',
        f'<skeleton><track id="1" label="head">{POINT}</track></skeleton>',
    ],
)
def test_a_skeleton_is_skipped_however_it_is_nested(tmp_path, skeleton):
    _, (track,), warnings = read_text(tmp_path, "a.xml", document(skeleton, box(9), skeleton))
    assert (objects([track]), track.object_attributes) == ([(9, (0, 0, 5, 5), "goby")], (None,))
    assert warnings == "Skeletons were skipped (2 shapes, first at line 2)."


def test_the_frames_and_fish_that_were_looked_for_come_back(tmp_path):
    reef = clip(Track.of([1], [[0, 0, 5, 5]]), looked=[(0, 3), (7, 8)])
    reef = replace(reef, annotation=replace(reef.annotation, scope=Scope.IDENTIFIABLE))
    for name in ("cvat", "cvat-images"):
        (path,), warnings = write(name, tmp_path / name, reef)
        reading = read(path)[0]
        assert (reading.coverage.ranges, reading.scope, warnings) == (
            ((0, 3), (7, 8)),
            Scope.IDENTIFIABLE,
            "",
        )


IMAGES = """<annotations><meta><task><name>dive</name><mode>{mode}</mode></task></meta>
<image id="10" name="north/a.jpg" subset="Validation" width="64" height="48">
  <box label="goby" occluded="1" xtl="1" ytl="2" xbr="4" ybr="8"><attribute name="sex">f</attribute></box>
  <mask label="eel" rle="0, 3, 2, 1" left="20" top="30" width="3" height="2"/>
  <tag label="murky"><attribute name="how">very</attribute></tag>
</image>
<image id="13" name="b.jpg" width="48" height="64"/></annotations>"""


def test_cvat_for_images_lists_its_pictures_and_traces_masks(tmp_path):
    reading, (goby, eel), warnings = read_text(tmp_path, "a.xml", IMAGES.format(mode="annotation"))
    assert listed(reading) == [("north/a.jpg", "val", True), ("b.jpg", "", True)]
    assert [each.size for each in reading.pictures] == [(64, 48), (48, 64)]
    assert (objects([goby]), goby.object_attributes) == ([(0, (1, 2, 3, 6), "goby")], ({"sex": "f"},))
    assert sorted(eel.contours[0].tolist()) == [[20, 30], [20, 31], [22, 31], [22, 32], [23, 30], [23, 32]]
    assert (eel.object_attributes, "Tags on whole pictures were skipped" in warnings) == ((None,), True)


def test_a_video_task_exported_as_images_is_on_the_videos_frames(tmp_path):
    reading, tracks, _ = read_text(tmp_path, "a.xml", IMAGES.format(mode="interpolation"))
    assert (reading.names[0], reading.pictures, reading.coverage.frames().tolist()) == ("dive", (), [10, 13])
    assert [frame for frame, _, _ in objects(tracks)] == [10, 10]


@pytest.mark.parametrize(
    ("kind", "values", "declared", "written"),
    [
        ("yes_no", [True, None, False], ("checkbox", "false"), ["true", "false", "false"]),
        ("yes_no", [True, None, "maybe"], ("text", ""), ["true", "", "maybe"]),
        ("choice", ["a", None, "<z>"], ("select", "__undefined__\na\nb\n<z>"), ["a", "__undefined__", "<z>"]),
        ("number", [-3, None, 2_000_000], ("number", "-3\n2000000\n1"), ["-3", "", "2000000"]),
        ("number", [3, None, "long"], ("text", ""), ["3", "", "long"]),
        (None, [1.5, None, 2], ("number", "0\n1000000\n0.01"), ["1.5", "", "2"]),
    ],
)
def test_an_attribute_is_declared_to_fit_its_values_and_a_gap_stays_one(
    tmp_path, kind, values, declared, written
):
    own = [None if value is None else {"x": value} for value in values]
    fish = Track.of([7, 8, 9], [[1, 1, 5, 5]] * 3, object_attributes=own)
    kinds = {"x": {"kind": kind, "labels": ["a", "b"]}} if kind else {}
    (path,), _ = write("cvat", tmp_path, clip(fish, attribute_kinds=kinds))
    root = ElementTree.parse(path)
    found = root.find(".//attributes/attribute[name='x']")
    assert (found.findtext("input_type"), found.findtext("values")) == declared
    assert [each.text or "" for each in root.iterfind(".//box/attribute[@name='x']")] == written
    assert list(read(path)[1][0].object_attributes) == own
