import random
import zipfile

import pytest
from django.core.management import CommandError

from annotator.core.errors import InputError
from annotator.core.formats import archives
from annotator.core.formats.interface import SourceFile
from annotator.exchange.reader import read_files
from annotator.groundtruth.models import GroundTruth
from tests.exchange.files import exported, imported, lifeclef, zipped
from tests.factories import make_video

XML = b'<video><frame id="0"><object fish_species="goby" x="1" y="1" w="5" h="5"/></frame></video>'


def read(path):
    return read_files([SourceFile(path.name, path)])


@pytest.mark.parametrize("name", ["lifeclef", "coco", "csv", "cvat", "viame", "dive", "mot", "yolo"])
def test_a_zipped_export_is_recognised_whatever_it_is_called(project, tmp_path, name):
    for video in ("récif #1", "north"):
        make_video(project, video, frame_count=3)
        imported(lifeclef(tmp_path / f"{video}.xml", (0, 1, "goby"), (1, 2, "goby")))
    exported(out := tmp_path / "out", name, "--source", "ana")
    members = {f"set/{path.relative_to(out)}": path.read_bytes() for path in out.rglob("*") if path.is_file()}
    clutter = {"__MACOSX/set/._north.xml": b"\0\5", "LICENCE.txt": "Free to use", "north.mp4": b"\0"}
    assert "4 objects in 2 tracks on 2 videos" in imported(
        zipped(tmp_path / "download", members | clutter), user="ben"
    )


def test_a_file_with_a_plain_name_goes_by_the_name_of_its_zip(video, tmp_path):
    imported(zipped(tmp_path / "clip.zip", {"gt/gt.txt": "1,1,5,5,9,9,1,1,1", "gt/labels.txt": "goby"}))
    assert video.ground_truths.get().tracks.get().taxon.name == "goby"


def test_a_bad_member_is_named_and_nothing_is_stored(project, video, tmp_path):
    make_video(project, "other")
    path = zipped(tmp_path / "a.zip", {"clip.xml": XML, "in/other.xml": XML.replace(b'x="1"', b'x="left"')})
    with pytest.raises(CommandError, match=r"a\.zip/in/other\.xml, line 1"):
        imported(path)
    assert not GroundTruth.with_hidden.exists()


def test_a_members_path_is_only_a_name(tmp_path):
    (tmp_path / "in").mkdir()
    names = ["../up.xml", f"{tmp_path}/rooted.xml", "folder\\windows.xml"]
    files = read(zipped(tmp_path / "in/a.zip", dict.fromkeys(names, XML)))
    assert sorted(file.readings[0].names for file in files) == [("rooted",), ("windows",)]
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "a.zip"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({}, "holds no annotations"),
        ({"a.xml": XML, "./a.xml": XML}, "two files of this name"),
        ({"xl/workbook.xml": "<a/>"}, "Excel workbook"),
        ({"a/" * 600 + "a.xml": XML}, "a name of more than"),
        ({f"{n}.xml": b" " * 6 * 1024**2 for n in range(3)}, "would expand to more than 16 MB"),
    ],
)
def test_what_cannot_be_imported_is_said(tmp_path, members, message):
    with pytest.raises(InputError, match=message):
        read(zipped(tmp_path / "a.zip", members))


@pytest.mark.parametrize("most", [3000, 100])
def test_too_many_members_are_refused_before_any_is_read(tmp_path, monkeypatch, most):
    monkeypatch.setattr(archives, "MAX_MEMBERS", most)
    with pytest.raises(InputError, match=r"has more than .* files"):
        read(zipped(tmp_path / "a.zip", {f"{n}.xml": "" for n in range(3001)}, zipfile.ZIP_STORED))


def test_nesting_is_limited_and_inner_archives_share_the_allowance(tmp_path):
    def wrapped(**members):
        return zipped(tmp_path / "a.zip", {f"{name}.zip": data for name, data in members.items()})

    twice = wrapped(inner=zipped(tmp_path / "b.zip", {"a.xml": XML}).read_bytes()).read_bytes()
    with pytest.raises(InputError, match="nested more than 2 deep"):
        read(wrapped(middle=twice))
    large = zipped(tmp_path / "b.zip", {"a.xml": b" " * 9 * 1024**2}).read_bytes()
    with pytest.raises(InputError, match="would expand"):
        read(wrapped(one=large, two=large))


def test_a_password_or_an_unusual_packing_is_named(tmp_path):
    with pytest.raises(InputError, match="standard compression"):
        read(zipped(tmp_path / "a.zip", {"a.xml": XML}, zipfile.ZIP_BZIP2))
    data = bytearray(zipped(tmp_path / "a.zip", {"a.xml": XML}).read_bytes())
    data[data.index(b"PK\x01\x02") + 8] |= 1
    (tmp_path / "a.zip").write_bytes(data)
    with pytest.raises(InputError, match="needs a password"):
        read(tmp_path / "a.zip")


def test_a_damaged_archive_gives_its_own_fish_or_is_refused_by_name(tmp_path):
    path = zipped(tmp_path / "a.zip", {"é/a.xml": XML})
    whole, chance, refusals = path.read_bytes(), random.Random(9), []
    for _ in range(400):
        data = bytearray(whole[: chance.randrange(1, len(whole))] if chance.random() < 0.1 else whole)
        data[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(data)
        try:
            assert read(path)[0].readings[0].rows.labels() == {"goby": 1}
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 400
    assert all(each.startswith("a.zip") for each in refusals)
