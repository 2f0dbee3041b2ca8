import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.core.annotation import Scope, Track
from annotator.core.errors import InputError
from annotator.core.formats import interface
from tests.core.formats.helpers import clip, objects, read, write

FISH = '<object fish_species="Récif" h="4" w="3" x="-1" y="2.5"/>'


def xml(*lines):
    return "\n".join(
        ['<video id="other" location="NPP3" camera="2">', '<frame id="7">', *lines, "</frame></video>"]
    )


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a#1.xml"


@pytest.mark.parametrize("fish", [FISH, FISH.replace("fish_species", 'species_id="14" species_name')])
def test_both_dialects_give_the_box_as_written(path, fish):
    path.write_text(xml(fish))
    reading, tracks, warnings = read(path)
    assert objects(tracks) == [(7, (-1, 2.5, 3, 4), "Récif")]
    assert (reading.names, reading.scope, warnings) == (("a#1",), Scope.IDENTIFIABLE, "")
    assert reading.metadata == {"site": "NPP3", "camera": "2"}


@pytest.mark.parametrize(
    ("declared", "codec"), [("utf-8", "utf-8-sig"), ("utf-16", "utf-16"), ("windows-1252", "cp1252")]
)
def test_files_saved_on_windows_read_the_same(path, declared, codec):
    path.write_text(f'<?xml version="1.0" encoding="{declared}"?>\n{xml(FISH)}', codec, newline="\r\n")
    assert read(path)[1][0].taxon == "Récif"


def test_shapes_we_lack_are_skipped_with_a_warning(path):
    path.write_text(xml(FISH, "<line/>"))
    _, tracks, warnings = read(path)
    assert len(tracks) == 1
    assert "skipped (1 element, line 4)" in warnings


BAD = {
    "text for a number": (xml(FISH.replace('"3"', '"3,5"')), 'line 3: w="3,5" is not a number'),
    "nan": (xml(FISH.replace('"3"', '"nan"')), "line 3: a box's numbers"),
    "negative size": (xml(FISH.replace('"3"', '"-3"')), "line 3: .* negative"),
    "no x": (xml(FISH, FISH.replace('x="-1"', "")), "line 4: <object> has no x"),
    "negative frame": (xml().replace('"7"', '"-1"'), "line 2: a frame number"),
    "fractional frame": (xml().replace('"7"', '"1.5"'), "line 2: a frame number"),
    "object outside a frame": (f"<video>\n{FISH}</video>", "line 2: <object> is out of place"),
    "unclosed": (xml("<object x='1' y='1' w='1' h='1'>"), "line 4: broken XML: mismatched tag"),
    "truncated": (xml(FISH)[:-8], "line 4: broken XML: the file ends before </video>"),
    "entity": ('<!DOCTYPE video [<!ENTITY a "b">]>\n<video id="&a;"/>', "line 1: XML entities"),
    "external DTD": ('<!DOCTYPE video SYSTEM "absent.dtd"><video/>', "line 1: XML entities"),
    "deep": (xml("<a>" * 100), "line 3: elements are nested"),
    "long tag": (xml(FISH.replace("Récif", "x" * 4_000_000)), "line 3: a single tag"),
    "long name": (xml(FISH.replace("Récif", "x" * 200)), "line 3: a species name"),
    "crowded": (xml(*[FISH] * 2001), "line 2003: frame 7 has more than"),
    "unknown encoding": ('<?xml version="1.0" encoding="nope"?><video/>', "line 1: unknown encoding"),
    "other XML": ("<html/>", "is not COCO JSON, LifeCLEF XML, "),
    "empty": ("", "the file is empty"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_names_itself_and_its_line(path, case):
    path.write_text(BAD[case][0])
    with pytest.raises(InputError, match=rf"^a#1\.xml.*{BAD[case][1]}"):
        read(path)


def test_a_file_over_the_limit_is_refused_unread(path, monkeypatch):
    monkeypatch.setattr(interface, "MAX_FILE_BYTES", 10)
    path.write_text(xml(FISH))
    with pytest.raises(InputError, match="larger than"):
        read(path)


def test_export_writes_null_and_says_what_it_cannot_hold(tmp_path):
    track = Track.of([0, 1], [[1, 2, 3, 4]] * 2, [np.array([[1.0, 2], [4, 2], [4, 6]]), None])
    [path], notes = write("lifeclef", tmp_path, clip(track, looked=[(0, 5)], metadata={"site": "NPP3"}))
    assert '<object fish_species="NULL" h="4" w="3" x="1" y="2"/>' in path.read_text()
    assert '<video id="reef" location="NPP3" surveyed=' in path.read_text()
    assert all(text in notes for text in ("contours (1 object)", "track identities"))


@pytest.mark.parametrize("name", ["../up", "..", "a\\b", "récif 测试 #1"])
def test_no_video_name_leads_out_of_the_folder(tmp_path, name):
    [path], _ = write("lifeclef", tmp_path, clip(name=name))
    assert path.resolve().parent == tmp_path


SIZES = st.floats(0, 500)
OBJECTS = st.tuples(
    st.integers(0, 5),
    st.tuples(st.floats(-50, 50), st.floats(-50, 50), SIZES, SIZES),
    st.sampled_from(["Naso minor", "=1+1", "<b>x</b>", "a \"b\" & 'c'"]),
)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(OBJECTS, max_size=25))
def test_writing_reading_and_linking_never_add_drop_move_or_rename_a_box(tmp_path_factory, rows):
    tracks = [Track.of([frame], [box], taxon=name) for frame, box, name in rows]
    [path], _ = write("lifeclef", tmp_path_factory.mktemp("xml"), clip(*tracks))
    assert objects(read(path)[1]) == sorted(rows)
