import zipfile

import pytest

from annotator.core.challenges import fish
from annotator.core.challenges.faults import FileRefused
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes

SPECIES = {"Chromis chrysura": ["Stout chromis"]}
EMPTY = "<video/>"


def box(species="Chromis chrysura", w=5):
    return f'<object fish_species="{species}" x="1" y="1" w="{w}" h="5"/>'


@pytest.fixture
def zipped(tmp_path):
    def write(files, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(tmp_path / "run.zip", "w", method) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return SourceFile("run.zip", tmp_path / "run.zip")

    return write


def read(source, videos=("a", "b"), notes=None):
    return fish.read_fish_run([source], dict.fromkeys(videos, 10), SPECIES, notes or Notes())


def faults(source):
    with pytest.raises(FileRefused) as refusal:
        read(source)
    return refusal.value.lines


def test_files_are_found_in_any_folder_and_others_are_skipped(zipped):
    fishes = f'<video><frame id="9">{box("stout CHROMIS")}{box("NULL", 50)}</frame></video>'
    files = {
        "run/A.XML": fishes,
        "x/north/b.xml": EMPTY,
        "south/b.xml": fishes,
        "__MACOSX/._a.xml": "",
        "t.xml": "?",
    }
    notes = Notes()
    run = read(zipped(files), ("a", "north/b", "south/b"), notes)
    assert [track.taxon for track in run["a"].tracks] == ["Chromis chrysura", None]
    assert (run["north/b"].object_count, run["south/b"].object_count) == (0, 2)
    assert notes.lines() == [
        "Files that are not for a test video were skipped (1 file, t.xml).",
        "Fish with no species count only toward F1 (2 objects).",
    ]


def test_every_fault_is_given_by_file_and_line(zipped):
    lines = [
        "<video>",
        '<frame id="10">',
        box(w="wide"),
        box("Chromis chrysurella"),
        box(w=-1),
        "</frame></video>",
    ]
    assert faults(zipped({"a.xml": "\n".join(lines), "b.xml": "<video>\n<frame id='0'>"})) == [
        "a.xml, line 2: there is no frame 10; they run from 0 to 9",
        'a.xml, line 3: w="wide" is not a number such as 12 or 12.5',
        "a.xml, line 4: 'Chromis chrysurella' is not in species.csv; did you mean Chromis chrysura?",
        "a.xml, line 5: a box's width and height cannot be negative, but are -1 and 5",
        "b.xml, line 2: broken XML: the file ends before </frame>",
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.xml": EMPTY}, "Missing: b.xml."),
        ({"a.xml": EMPTY, "b.xml": EMPTY, "old/a.xml": EMPTY}, "a.xml is for the same video"),
        ({"a.xml": EMPTY, "b.xml": "<annotations/>"}, "starts with <video>"),
        ({"a.xml": EMPTY, "b.xml": '<!DOCTYPE v [<!ENTITY e "x">]><video/>'}, "entities"),
    ],
)
def test_a_run_must_be_whole_and_plain(zipped, files, cause):
    assert cause in faults(zipped(files))[0]


def test_a_bad_zip_is_refused(zipped, monkeypatch):
    files = {"a.xml": EMPTY, "b.xml": EMPTY}
    assert "ordinary (deflate)" in faults(zipped(files, zipfile.ZIP_BZIP2))[0]
    source = zipped(files, zipfile.ZIP_STORED)
    source.path.write_bytes(source.path.read_bytes().replace(b"<video/>", b"<wideo/>"))
    assert "damaged" in faults(source)[0]
    source.path.write_bytes(b"PK")
    assert "not a zip" in faults(source)[0]
    monkeypatch.setattr(fish, "MAX_XML_BYTES", 10)
    assert "MB of XML" in faults(zipped(files))[0]
