from datetime import UTC, datetime, timedelta, timezone
from random import Random

import pytest

from annotator.core.camera_files import (
    CameraFile,
    FileStart,
    StatedTimes,
    file_start,
    group_recordings,
    is_next_chapter,
    order_files,
    time_in_name,
)

SIX = datetime(2024, 6, 1, 6)
PERTH = timezone(timedelta(hours=8))


def at(minutes):
    return SIX.replace(tzinfo=UTC) + timedelta(minutes=minutes)


@pytest.mark.parametrize(
    "in_order",
    [
        [],
        ["GX010042.MP4", "GX020042.MP4", "GX100042.MP4", "GX010043.MP4"],
        ["GOPR0042", "GP010042", "GP020042", "GOPR0043", "GP010043"],
        ["gh010041.mp4", "GX010042", "gx020042", "GH010043"],
        ["D2_GX010042_left", "D2_GX020042_left", "D2_GX010043_left"],
        ["DJI_0009_001", "DJI_0009_002", "DJI_0010_001"],
        ["00009.MTS", "00010.MTS"],
        ["dive2", "Dive9", "dive10"],
        ["dive part 2", "dive part 10", "dive2"],
        [("GX019999", at(0)), ("GX029999", at(0)), ("GX010001", at(30))],
        [("GX010042", at(9)), ("GX020042", at(0))],
        [("GX010042", at(0)), "GX020042", ("GX010043", at(30))],
        [("b", at(0)), ("a", at(1))],
        [("a1", at(0)), "a2", ("a3", at(5))],
        [("a2", at(0)), ("a10", at(0))],
        [("b", None, 21600), ("a", None, 22000)],
        [("b", at(0), 21600), ("a", at(0), 22000)],
        [("b", None, 86000), ("a", None, 200)],
        [("C0001", None, 500), ("C0002", None, 0)],
    ],
)
def test_files_are_put_in_the_order_filmed_however_they_come(in_order):
    files = [CameraFile(each) if isinstance(each, str) else CameraFile(*each) for each in in_order]
    for seed in range(8):
        shuffled = Random(seed).sample(files, len(files))
        assert [shuffled[n] for n in order_files(shuffled)] == files


def test_chapters_make_one_recording_and_so_does_a_name_that_was_given():
    names = ["GX010042", "GX020042", "GX010043", "clip 1", "clip 2"]
    files = [*map(CameraFile, names), CameraFile("y", recording="z"), CameraFile("z", recording="z")]
    assert group_recordings(files) == [[0, 1], [2], [3], [4], [5, 6]]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (CameraFile("DJI_0002.MP4", at(10)), True),
        (CameraFile("DJI_0002.MP4", at(11)), False),
        (CameraFile("DJI_0003.MP4", at(10)), False),
        (CameraFile("DJI_0002.MP4"), False),
        (CameraFile("DJI_0002.MP4", timecode=200), True),
    ],
)
def test_a_numbered_file_is_a_chapter_if_it_starts_as_the_one_before_ends(later, expected):
    assert is_next_chapter(CameraFile("DJI_0001.MP4", at(0), 86000, 600.6), later) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("weir_20240601_060000.mp4", SIX),
        ("2024-06-01 06.00.00", SIX),
        ("cam3-2024_06_01-06_00_00", SIX),
        ("2024-06-01_06h00m00s", SIX),
        ("DJI_20240601060000_0001_D", SIX),
        ("PXL_20240601_060000123", SIX),
        ("20240601T0600", SIX),
        ("2024-06-01 at 6.00.00", None),
        ("2024-06-01 at 06.00.00 PM", SIX.replace(hour=18)),
        ("CAM_20240601T060000.000Z", SIX.replace(tzinfo=UTC)),
        ("20240601T060000+0800", SIX.replace(tzinfo=PERTH)),
        ("20240601-060000-0700", SIX),
        ("20240601_060000_Zone2", SIX),
        ("reef_20240601_0003", None),
        ("20241301_060000", None),
        ("20240601_250000", None),
        ("GX010042", None),
        ("sub_0a38e6a3#201108200950_7", datetime(2011, 8, 20, 9, 50)),
    ],
)
def test_times_in_names(name, expected):
    found = time_in_name(name)
    assert (found, found and found.tzinfo) == (expected, expected and expected.tzinfo)


EVE = datetime(2024, 5, 31, 22)


@pytest.mark.parametrize(
    ("name", "stated", "expected"),
    [
        ("a", StatedTimes(), FileStart()),
        ("a", StatedTimes(created=SIX), FileStart(SIX)),
        ("weir_20240601_060000", StatedTimes(created=datetime(2025, 3, 3)), FileStart(SIX)),
        ("a", StatedTimes(SIX.replace(tzinfo=PERTH), EVE), FileStart(SIX.replace(tzinfo=PERTH))),
        ("a", StatedTimes(created=datetime(1970, 1, 2, 0, 1)), FileStart(None, 60)),
        ("a", StatedTimes(created=datetime(2016, 1, 1, 3)), FileStart(None, 10800)),
        ("a", StatedTimes(created=datetime(2025, 1, 1, 9)), FileStart(datetime(2025, 1, 1, 9))),
        ("a", StatedTimes(created=SIX, timecode=3600), FileStart(SIX, 3600)),
        ("GX010042", StatedTimes(None, SIX, 21580, True), FileStart(SIX, 21580)),
        ("GX010042", StatedTimes(None, EVE, 21580, True), FileStart(SIX.replace(tzinfo=PERTH), 21580)),
        ("GX020042", StatedTimes(None, SIX, 22500, True), FileStart(None, 22500)),
    ],
)
def test_the_start_is_chosen_among_the_times_that_a_file_states(name, stated, expected):
    found = file_start(name, stated)
    assert (found, str(found.time)) == (expected, str(expected.time))
