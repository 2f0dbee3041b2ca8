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
    assert readings["1/L2"].placement.period == (30, 90)
    assert (readings["1/L1"].names, readings["1/L2"].names) == (("1/L1",), ("1/L2", "L2"))
    assert warnings == "Points with no Number were skipped (1 point, line 7)."


def test_points_alone_give_the_rate_the_offsets_and_the_start(tmp_path):
    readings, warnings = read(write_bay(tmp_path)[0])
    second = readings["1/L2"]
    assert (second.video_rate, second.placement.offset) == pytest.approx((10, 60))
    assert second.placement.period == (pytest.approx(30), None)
    assert (readings["1/L1"].coverage.ranges, second.coverage.ranges) == (((300, 600),), ((0, 181),))
    assert "the effort runs to the last point" in warnings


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
