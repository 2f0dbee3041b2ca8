"""Lengths in EventMeasure's, VIAME's and DIVE's files, and a campaign's metadata sheet."""

import json

import pytest
from django.core.management import CommandError

from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.exchange.waiting_marks import place_waiting_marks
from annotator.lengths.models import Measurement
from annotator.lengths.selectors import fish_lengths
from annotator.projects.models import User
from tests.exchange.files import exported, imported, run, zipped
from tests.lengths.tank import WRASSE, Tank
from tests.surveys.bay import table, write_bay

WHERE = "OpCode|ImagePtPair|FilenameLeft|FrameLeft|Time"
FISH = "Range|RMS|Family|Genus|Species|Number|Stage"
LENGTHS = f"""{WHERE}|Length|Precision|{FISH}
1|0|L2.MP4|120|1.2|250.5|2.5|1500|1.25|Labridae|Coris|gaimard|3|AD
1|1|L2.MP4|121|1.2|90|1|1500|25|Labridae|Coris|gaimard|1|J
1|2|L3.MP4|10|2.02|300|1|1500|1|Sparidae|Pagrus|pagrus|1|
1|3|L2.MP4|122|1.2|100|1|1500|1|Labridae|Coris|gaimard||
2|0|L1.MP4|70|0.12|400|1|1500|-1||||1|
"""
POINTS_3D = f"{WHERE}|{FISH}\n2|1|L1.MP4|80|0.13|2000|1|Carangidae|Caranx|spp|40|AD\n"
PIXELS = "OpCode|ImagePtPair|Index|Lx|Ly|Rx|Ry\n1|0|1|200|100|1|1\n1|0|0|150|100|1|1\n2|1|0|7|8|1|1\n"
METADATA = (
    "sample|latitude_dd|longitude_dd|date_time|status\n1|-34.1|114.9|2023-03-14T09:30:00+08:00|Fished\n"
)


def write_campaign(folder, **changed):
    write_bay(folder)
    tables = {"Lengths": LENGTHS, "3DPoints": POINTS_3D, "ImagePtPair": PIXELS, "Metadata": METADATA}
    for kind, text in (tables | changed).items():
        (folder / f"Bay_{kind}.txt").write_text(text.replace("|", "\t"))
    return folder


def test_every_row_of_a_campaign_is_written_or_counted_under_a_reason(project, tmp_path):
    folder = write_campaign(tmp_path / "in", Lengths=LENGTHS.replace("25|Labridae", "25|Sparidae"))
    report = imported(
        zipped(tmp_path / "in.zip", {path.name: path.read_bytes() for path in folder.iterdir()})
    )
    assert "Coris gaimard is given as Labridae and Sparidae, and Labridae was taken" in report
    assert "Imported 4 lengths and 1 3D point" in report
    assert "Lengths with no Number were skipped (1 length, line 5 of their file)" in report
    assert Measurement.objects.get(frame=120).points == [[150, 100], [200, 100]]
    assert project.taxa.get(name="Pagrus pagrus").family == "Sparidae"

    report = exported(tmp_path, "checkem")
    assert "Exported 3 MaxN values, 2 lengths and 1 3D point" in report
    assert "RMS is over 20 mm (1 length)" in report and "not counted (1 length)" in report
    columns = ("opcode", "species", "number", "length_mm", "range_mm", "rms_mm", "precision_mm")
    assert table(tmp_path / "Reef_length.csv", *columns) == [
        ("1", "gaimard", "3", "250.5", "1500", "1.25", "2.5"),
        ("2", "spp", "1", "400", "1500", "", "1"),
        ("2", "spp", "40", "", "2000", "1", ""),
    ]
    first, *_ = table(tmp_path / "Reef_metadata.csv", "latitude_dd", "date_time", "status")
    assert first == ("-34.1", "2023-03-14T09:30:00+08:00", "Fished")


def test_a_second_import_keeps_rejections_and_takes_corrections(project, tmp_path):
    imported(write_campaign(tmp_path), "--preview")
    assert not Measurement.objects.exists() and not project.deployments.exists()
    imported(tmp_path)
    Measurement.objects.filter(frame=120).update(rejected_by=User.objects.get(username="ana"))
    project.deployments.filter(name="1").update(latitude=-35, longitude=None)
    report = imported(write_campaign(tmp_path, Lengths=LENGTHS.replace("|400|", "|410|")))
    assert "No marks were added" in report and "differs from what is set" in report
    lengths = fish_lengths(project)
    assert sorted(each.length_mm or 0 for each in lengths.kept) == [0, 300, 410]
    assert sorted(each.length_mm for each in lengths.rejected) == [90, 250.5]
    assert project.deployments.values_list("latitude", "longitude").get(name="1") == (-35, 114.9)


def test_a_bad_length_stops_the_import_and_a_bad_sheet_does_not(project, tmp_path):
    with pytest.raises(CommandError, match=r"Bay_Lengths.txt, line 2: Length is 'big'"):
        imported(write_campaign(tmp_path, Lengths=LENGTHS.replace("250.5", "big")))
    assert not project.videos.exists()
    report = imported(write_campaign(tmp_path, Metadata="sample|date\n1|03/04/2023\n"))
    assert "Metadata file was not read" in report and "could be 3 April 2023 or" in report
    assert Measurement.objects.count() == 5


def viame(path, *lengths, fps=25):
    rows = (f"1,,{n},{10 + n},20,60,40,1,{length},{WRASSE},1\n" for n, length in enumerate(lengths))
    path.write_text(f"# metadata,fps: {fps}\n{''.join(rows)}2,,0,100,100,150,120,1,-1,{WRASSE},1\n")
    return path


def lengths_in(folder):
    """Each measured object's frame and length."""
    if paths := list(folder.glob("*.json")):
        tracks = json.loads(paths[0].read_text())["tracks"].values()
        return [
            (f["frame"], f["fishLength"]) for each in tracks for f in each["features"] if "fishLength" in f
        ]
    (path,) = (each for each in folder.glob("*.csv") if each.name != "frames.csv")
    rows = (line.split(",") for line in path.read_text().splitlines() if line[0] != "#")
    return [(int(row[2]), float(row[8])) for row in rows if row[8] != "-1"]


@pytest.mark.parametrize("name", ["viame", "dive"])
def test_a_track_is_one_length_and_its_frames_keep_theirs(project, video, tmp_path, name):
    assert "Imported 1 length" in imported(viame(tmp_path / "clip.csv", 300, -1, 310, 900))
    exported(tmp_path / "out", name)
    assert lengths_in(tmp_path / "out") == [(0, 300), (2, 310), (3, 900)]
    imported(tmp_path / "out", user="bob")
    run("consolidate")
    (length,) = fish_lengths(project).kept
    assert (length.taxon, length.frame, length.length_mm, len(length.people)) == (WRASSE, 2, 310, 2)

    Measurement.objects.update(rejected_by=User.objects.get(username="ana"))
    assert "An expert rejected it (1 length)" in exported(tmp_path / "after", name)
    assert lengths_in(tmp_path / "after") == []


@pytest.mark.parametrize("name", ["viame", "dive"])
def test_a_length_that_was_measured_here_goes_out_on_its_fish(project, tmp_path, name):
    tank = Tank(project)
    (tmp_path / "tank-Left.csv").write_text(f"# metadata,fps: 25\n1,,5,160,108,220,132,1,-1,{WRASSE},1\n")
    imported(tmp_path / "tank-Left.csv")
    tank.measure("ana", 400)
    tank.measure("ana", 300, frame=50)
    for source in ("best", "ana"):
        assert "with no marked fish (1 length)" in exported(tmp_path / source, name, "--source", source)
        assert lengths_in(tmp_path / source) == [(5, pytest.approx(400))]


def test_two_parts_of_a_video_that_are_imported_apart_keep_their_lengths(project, video, tmp_path):
    for first, length in ((0, 300), (50, 400), (50, 410)):
        (tmp_path / "clip.csv").write_text(
            f"# metadata,fps: 25\n1,,{first},{length // 10},20,60,40,1,{length},{WRASSE},1\n"
        )
        imported(tmp_path / "clip.csv", "--frames", f"{first}-{first + 49}")
    assert [each.length_mm for each in fish_lengths(project).kept] == [300, 410]


def test_a_release_keeps_its_lengths(project, video, expert, run_jobs, tmp_path):
    imported(viame(tmp_path / "clip.csv", 300))
    freeze_release(project, [consolidate_video(video)], expert, title="First", creators=["Reef group"])
    run_jobs()
    Measurement.objects.all().delete()
    exported(tmp_path / "dive", "dive", "--release", "First")
    assert lengths_in(tmp_path / "dive") == [(0, 300)]
    exported(tmp_path, "checkem", "--release", "First")
    assert table(tmp_path / "Reef_length.csv", "opcode", "length_mm") == [(video.deployment.name, "300")]
    assert table(tmp_path / "Reef_metadata.csv", "observer_count", "observer_length") == [("ana", "ana")]


def test_lengths_in_metres_wait_for_their_unit(project, video, tmp_path):
    path = viame(tmp_path / "clip.csv", 0.3, 0.32, 0.34)
    assert "hardly in millimetres" in imported(path)
    assert not fish_lengths(project)
    imported(path, "--length-unit", "m")
    exported(tmp_path / "out", "viame")
    assert lengths_in(tmp_path / "out") == [(1, 320)]


@pytest.mark.parametrize(("unit", "true"), [("cm", 320), ("mm", 32)])
def test_lengths_that_could_be_centimetres_wait_for_their_unit_unless_we_wrote_them(
    project, video, tmp_path, unit, true
):
    path = viame(tmp_path / "clip.csv", 30, 32, 34)
    assert "32 could be in mm or in cm" in imported(path)
    assert not fish_lengths(project)
    imported(path, "--length-unit", unit)
    exported(tmp_path / "out", "viame")
    assert "Imported 1 length" in imported(tmp_path / "out", user="bob")
    assert [each.length_mm for each in fish_lengths(project).kept] == [true]


def test_a_detectors_lengths_are_nobodys(project, video, tmp_path):
    run("import_annotations", viame(tmp_path / "clip.csv", 300), "--proposals")
    assert not fish_lengths(project)


def test_lengths_move_with_their_marks_when_the_footage_comes(project, tmp_path):
    imported(viame(tmp_path / "clip.csv", -1, -1, 300, fps=5))
    video = project.videos.get()
    video.frame_rate, video.frame_count = 25, 100
    place_waiting_marks(video)
    assert Measurement.objects.values_list("frame", "mark_frame").get() == (10, 10)
