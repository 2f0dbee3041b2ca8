import random
from contextlib import suppress

import pytest

from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from tests.surveys.bay import write_bay


def read(points, *companions):
    beside = {path.name.lower(): SourceFile(path.name, path) for path in companions}
    source, notes = SourceFile(points.name, points, beside=beside), Notes()
    readings = formats.detect_format(source).read(source, notes)
    return {each.names[0]: each for each in readings}, "\n".join(notes.lines())


def test_companions_give_the_files_their_places_and_the_period(tmp_path):
    readings, warnings = read(*write_bay(tmp_path))
    assert {name: (r.coverage.ranges, r.placement.offset, len(r.rows)) for name, r in readings.items()} == {
        "1/L1": (((300, 600),), 0, 3),
        "1/L2": (((0, 300),), 60, 2),
        "2/L1": (((0, 600),), 0, 1),
        "3/L9": (((0, 600),), 0, 0),
    }
    assert readings["1/L2"].placement.deployment.periods == (("", 30, 90),)
    assert (readings["1/L1"].names, readings["1/L2"].names) == (("1/L1",), ("1/L2", "L2"))
    assert warnings == "Points with no Number were skipped (1 point, line 7)."


def test_a_row_of_totals_is_no_point(tmp_path):
    files = write_bay(tmp_path)
    for path in files:
        path.write_text(path.read_text().rstrip("\n") + "\nTotal\n")
    assert sum(len(reading.rows) for reading in read(*files)[0].values()) == 6


def test_points_alone_give_the_rate_the_offsets_and_the_start(tmp_path):
    readings, warnings = read(write_bay(tmp_path)[0])
    second = readings["1/L2"]
    assert (second.video_rate, second.placement.offset) == pytest.approx((10, 60))
    assert second.placement.deployment.periods == (("1", pytest.approx(30), None),)
    assert (readings["1/L1"].coverage.ranges, second.coverage.ranges) == (((300, 600),), ((0, 181),))
    assert "the effort runs to the last point" in warnings


def periods_of(folder, points, periods=None):
    """Points are (frame, period, seconds into it), and periods (name, first frame, last frame), at 10 fps."""
    rows = ["OpCode,Filename,Frame,Time,Period,PeriodTime,ImageCol,ImageRow,Family,Genus,Species,Number"]
    rows += [
        f"D,a.mp4,{n},{n / 600},{name},{into / 60},1,1,Labridae,Coris,julis,1" for n, name, into in points
    ]
    (folder / "D_Points.csv").write_text("\n".join(rows))
    rows = ["OpCode,Period,FilenameStart,FrameStart,TimeStart,FilenameEnd,FrameEnd,TimeEnd,HasEnd"]
    for name, first, last in periods or ():
        rows.append(
            f"D,{name},a.mp4,{first},{first / 600},a.mp4,{last or 0},{(last or 0) / 600},{int(bool(last))}"
        )
    (folder / "D_Period.csv").write_text("\n".join(rows))
    readings, _ = read(folder / "D_Points.csv", folder / "D_Period.csv")
    found = readings["D/a"].placement.deployment.periods
    return [(name, round(start, 3), end and round(end, 3)) for name, start, end in found]


@pytest.mark.parametrize(
    ("points", "periods", "expected"),
    [
        ([(50, "A", 5)], [("B", 200, 299), ("A", 0, 99)], [("A", 0, 10), ("B", 20, 30)]),
        ([(50, "A", 5)], [("A", 0, 99), ("A", 200, 299)], [("A", 0, 10), ("A (2)", 20, 30)]),
        ([(50, "", 0)], [("", 0, 99), ("", 200, 299)], [("1", 0, 10), ("2", 20, 30)]),
        ([(50, "A", 5)], [("A", 0, None), ("B", 200, None)], [("A", 0, 5.1), ("B", 20, None)]),
        ([(250, "B", 5)], [("A", 0, None), ("B", 200, 299)], [("A", 0, 20), ("B", 20, 30)]),
        ([(50, "A", 5), (150, "", 0), (250, "B", 5)], None, [("A", 0, 5.1), ("B", 20, None)]),
        ([(50, "1.0", 2), (150, "", 0)], None, [("1", 3, 5.1)]),
    ],
)
def test_each_period_stays_apart_and_takes_in_no_point_of_another(tmp_path, points, periods, expected):
    assert periods_of(tmp_path, points, periods) == expected


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("frame,id,bb_left,bb_top,bb_width,bb_height\n1,1,5,5,9,9\n", "mot"),
        ("Tracks of the reef\n1,1,5,5,9,9\n", "mot"),
        ("OpCode\tImagePtPair\tIndex\tLx\tLy\tRx\tRy\n10\t0\t0\t1.5\t4.5\t1.5\t4.5\n", None),
        ("system,sample,latitude,longitude,date,site,depth\n1,35,-34.1,114.9,14/03/2023,,39.6\n", None),
        ("n,site,a,b,c,d,e,f,g\n1,reef,1,2,3,4,5,6,7\n", None),
    ],
)
def test_another_table_of_numbers_is_not_taken_for_boxes(tmp_path, text, name):
    (tmp_path / "a.txt").write_text(text)
    source = SourceFile("a.txt", tmp_path / "a.txt")
    found = [each.name for each in formats.FORMATS.values() if each.recognises(source, source.head())]
    assert found == ([name] if name else [])


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (0, "\t40\t", "\t2.5\t", "Points.txt, line 5: Number must be a whole number"),
        (0, "\t360\t", "\tx\t", "line 3: Frame is 'x'"),
        (0, "Genus", "Kind", "one column called Genus"),
        (1, "1.49833", "0.2", "Period.txt, line 2: the period ends before it starts"),
        (2, "600\t10", "600\t0", "MovieSeq.txt, line 2: Rate must be"),
    ],
)
def test_a_fault_is_named(tmp_path, file, old, new, message):
    paths = write_bay(tmp_path)
    paths[file].write_text(paths[file].read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read(*paths)


def test_damaged_files_are_read_or_refused(tmp_path):
    rng = random.Random(1)
    for _ in range(150):
        paths = write_bay(tmp_path)[: rng.randint(1, 3)]
        path = rng.choice(paths)
        cells = path.read_text().split("\t")
        for _ in range(3):
            cells[rng.randrange(len(cells))] = rng.choice(
                ["", "0", "-1", "1e308", "9999999", "nan", '"', "\n", "\0"]
            )
        path.write_text("\t".join(cells))
        with suppress(InputError):
            read(*paths)
