import io
import random
import re
import zipfile
from contextlib import suppress
from datetime import datetime, time, timedelta

import pytest

from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.core.tables.deployments import parse_degrees, read_deployments, split_position
from annotator.core.tables.species import read_species
from tests.spreadsheets import as_bytes, workbook


@pytest.fixture
def file(tmp_path):
    def make(content):
        (tmp_path / "t").write_bytes(as_bytes(content))
        return SourceFile("t", tmp_path / "t")

    return make


CLEAN = (
    "Deployment,Site,Latitude,Depth,Date,Time,Period start (s),Period end (s)\n"
    "10,Cape,-33.5,12.5,2023-03-21,14:30,90,3690\n"
)
HEADER = ["OpCode", "Site", "Lat", "Depth\n(m)", "Date", "Time", "Period start", "Period end"]
ROW = [10, "Cape", -33.5, 12.5, datetime(2023, 3, 21), time(14, 30), time(0, 1, 30), timedelta(seconds=3690)]
SAVED = {
    "clean": CLEAN,
    "european": "Sample list\n\n"
    "SAMPLE;Location;LAT.;depth_m;Date;Time;Period start (minutes);period_end_min\n"
    ";;;\n10;Cape;33,5 S;12,5 m;21.03.2023;14h30;1,5;61:30\n\n",
    "american": "name\tsite\tlat\tdepth\tdate\tperiod start\tperiod end\tcam\n"
    "10\tCape\tS 33° 30'\t12.5\t3/21/23 2:30 PM\t90 s\t1:01:30\tNA\n",
    "excel": workbook(Notes=[["Name"], ["x"]], Drops=[["Survey"], [], HEADER, [], ROW]),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_deployments_read_the_same_however_they_were_saved(file, content):
    [entry] = read_deployments(file(content)).entries
    assert entry.name == "10"
    assert entry.values == {
        **{"site": "Cape", "latitude": -33.5, "depth": 12.5, "started_at": "2023-03-21T14:30:00"},
        **{"period_start": 90, "period_end": 3690},
    }


@pytest.mark.parametrize(
    ("cells", "order", "first"),
    [
        (["03/04/2024"], "day", "2024-04-03"),
        (["03/04/2024"], "month", "2024-03-04"),
        (["03/04/2024", "21/04/2024"], "", "2024-04-03"),
        (["03/04/2024", "04/21/2024"], "", "2024-03-04"),
        (["03/03/2024"], "", "2024-03-03"),
        (["2024-03-04"], "day", "2024-03-04"),
        (["20240304"], "", "2024-03-04"),
        (["4-Sept-24"], "", "2024-09-04"),
        (["Monday, March 4th, 2024 12:05 am"], "", "2024-03-04T00:05:00"),
        (["2024-03-04T08:30:15+08:00"], "", "2024-03-04T08:30:15"),
    ],
)
def test_dates(file, cells, order, first):
    content = "name;date\n" + "".join(f"a;{cell}\n" for cell in cells)
    assert read_deployments(file(content), order).entries[0].values["started_at"] == first


@pytest.mark.parametrize(
    ("header", "cells", "start", "zone"),
    [
        ("date_time", "2024-03-04T08:30:00+08:00", "08:30", "+08:00"),
        ("date_time", "2024-03-04 08:30:00 -0330", "08:30", "-03:30"),
        ("date_time", "2024-03-04T08:30:00.000Z", "08:30", "UTC"),
        ("date;time", "2024-03-04;8:30 am UTC+8", "08:30", "+08:00"),
        ("date;time", "2024-03-04T08:30+08:00;08:30", "08:30", "+08:00"),
        ("date;time", "2024-03-04;14:30-15:30", "14:30", None),
        ("date;time", "2024-03-04;14:30-05:00", "14:30", "-05:00"),
        ("Date time (UTC)", "2024-03-04 08:30", "08:30", "UTC"),
        ("date;time;Time (UTC)", "2024-03-04;08:30;00:30", "08:30", None),
        ("date;Time zone", "2024-03-04 08:30;australia/perth", "08:30", "Australia/Perth"),
        ("date;timezone", "2024-03-04T00:30Z;Australia/Perth", "08:30", "Australia/Perth"),
        ("date;UTC offset", "2024-03-04 08:30;8", "08:30", "+08:00"),
        ("date;UTC offset", "2024-03-04 08:30;9,5", "08:30", "+09:30"),
        ("date;UTC offset", "2024-03-04 08:30;05:45:00", "08:30", "+05:45"),
        ("date;zone", "2024-03-04 08:30;Sanctuary", "08:30", None),
    ],
)
def test_time_zones(file, header, cells, start, zone):
    [entry] = read_deployments(file(f"name;{header}\na;{cells}")).entries
    assert (entry.values["started_at"], entry.values.get("time_zone")) == (f"2024-03-04T{start}:00", zone)


@pytest.mark.parametrize(
    ("header", "cells", "start", "zone", "kept"),
    [
        ("timestamp;year;month;day", "2021-03-01;1998;8;18", "1998-08-18", None, "timestamp year month day"),
        ("timestamp;year;month;day", "04/03/1998 09:15;1998;3;4", "1998-03-04T09:15:00", None, None),
        ("Day;Month;Year;Time", "4.0;March;1998.0;9:15", "1998-03-04T09:15:00", None, "Day Month Year"),
        ("year;month;day", "1998;3;", None, None, None),
        ("timestamp;year", "2021-03-01;1998", None, None, "timestamp year"),
        ("timestamp;year", "1998-03-01;1998", "1998-03-01", None, None),
        ("timestamp", "1998-03-01 09:15", "1998-03-01T09:15:00", None, ""),
        (
            "timestamp;Date time (UTC)",
            "2021-03-01;1998-03-04 09:15",
            "1998-03-04T09:15:00",
            "UTC",
            "timestamp",
        ),
        ("date;year;month;day", "1998-03-04;1997/98;3;Monday", "1998-03-04", None, "year month day"),
        ("time", "2024-03-21T09:00:00Z", "2024-03-21T09:00:00", "UTC", ""),
        ("time (UTC)", "21/03/2024 09:00", "2024-03-21T09:00:00", "UTC", ""),
        ("time", "2024-03-21", "2024-03-21", None, ""),
        ("timestamp;time", "2025-01-01;2024-03-21 09:00", "2024-03-21T09:00:00", None, None),
    ],
)
def test_the_date_comes_from_the_columns_that_hold_it(file, header, cells, start, zone, kept):
    listing = read_deployments(file(f"name;{header}\na;{cells}"))
    [entry] = listing.entries
    assert (entry.values.get("started_at"), entry.values.get("time_zone")) == (start, zone)
    assert kept is None or listing.kept == kept.split()


@pytest.mark.parametrize("cell", ["1 250,5", "1\u202f250,5", "1'250.5", "1,250.5", "1.250,5", "１２５０．５"])
def test_a_number_that_can_mean_only_one_thing_is_read(file, cell):
    assert read_deployments(file(f"name;depth\na;{cell}")).entries[0].values == {"depth": 1250.5}


def test_a_markdown_fence_is_no_row(file):
    assert [entry.name for entry in read_deployments(file("```csv\nname,site\na,b\n```\n")).entries] == ["a"]


def test_other_columns_are_kept_from_a_workbook(file):
    header = ["Drop", "Lat", "Long", "GPS", "Period", "Checked\non", "Notes", None]
    row = ["a", 1, 2, "Garmin\xa0GPS", "Before", datetime(2024, 3, 4), "x" * 3000]
    listing = read_deployments(file(workbook(Drops=[header, row])))
    assert (listing.kept, listing.ignored) == (["GPS", "Period", "Checked on", "Notes"], [])
    assert list(listing.entries[0].others.values()) == ["Garmin GPS", "Before", "2024-03-04", "x" * 3000]


@pytest.mark.parametrize(
    ("text", "value"),
    [("-33,865", -33.865), ("33°51.9'S", -33.865), ("s33 51 54", -33.865), ("−0 30", -0.5), ("1e-05", 1e-5)],
)
def test_degrees(text, value):
    assert parse_degrees(text, "latitude") == value


@pytest.mark.parametrize("text", ["-33.5,115.25", "-33,5; 115,25", "33°30'S 115°15'E", "S33.5, E115.25"])
def test_a_position_in_one_cell(text):
    assert list(map(parse_degrees, split_position(text), ["latitude", "longitude"])) == [-33.5, 115.25]


def zipped(size):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(size))
    return file.getvalue()


REFUSED = [
    ("name;date\n\na;03/04/2024\nb;", "line 3: '03/04/2024' could be 3 April 2024 or 4 March 2024; choose"),
    ("name;date\na;21/04/2024\nb;04/21/2024", "line 3: the date '04/21/2024' does not have the day first"),
    ("name;date\na;March 2024\nb;", "line 2: the date is 'March 2024'"),
    ("name;date\na;45372", "the date is '45372'; format the column as dates"),
    ("name;date;time\na;2024-03-04;25:00", "the time is '25:00'"),
    ("name;date;time\na;2024-03-04;08:30-09:30", "could end in a time zone or be a start and an end"),
    ("name;time zone\na;Perth time", "line 2: “Perth time” is not a time zone"),
    ("name;time\na;08:00", "has no date"),
    ("name;site\na;#REF!", "line 2: a cell holds #REF!, from a formula that failed"),
    ("name;depth\na;1,250,5", "which is not a number"),
    ("name;depth\na;12 50", "which is not a number"),
    ("name;year;month;day\na;21;3;4", "line 2: the year is '21'"),
    ("name;year;month;day\na;2021;2;30", "line 2: the date is '2021-2-30'"),
    ("name;depth\na;1,250\nb;3", "line 2: '1,250' could be 1.250 or 1250"),
    ("name;lat\na;115.2", "beyond 90°"),
    ("name;lat\na;33.5 E", "not N or S"),
    ("name;lat\na;-33.5 N", "sign and letter disagree"),
    ("name;lat\na;33 75", "not degrees, minutes and seconds"),
    ("name;period end\na;60", "could be seconds or minutes"),
    ("name;period end\na;1:00", "could be hours or minutes"),
    ("site;depth\na;1", "expected a header with a column called Deployment"),
    (b"\x89PNG\r\n\x1a\n" + bytes(600), "t: this is not text"),
    ("name;site\n", "no rows under the header"),
    ("name\n" + "a\n" * 50_001, "50,000 rows"),
    (workbook(Drops=[["name", "lat"], [], ["a", "north"]]), "sheet Drops, line 3: the latitude is 'north'"),
    (zipped(10), "not a readable Excel workbook"),
    (b"\xd0\xcf\x11\xe0" + bytes(600), "save it as .xlsx"),
    (zipped(101 * 1024**2), "unpacks to over 100 MB"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_refusal_names_its_cause(file, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_deployments(file(content))


@pytest.mark.parametrize(
    "content",
    [
        "Species list\nSpecies\nCoris  auricularis",
        "Species\n\nScientific_Name;Name\nCoris auricularis;King wrasse",
        "GENUS,SPECIES\nCoris,auricularis",
        "Genus,Species\nCoris,Auricularis",
        "Genus,Species\nCoris,Coris auricularis",
        "Genus,Species\nCoris,C. auricularis",
    ],
)
def test_a_species_name(file, content):
    assert [entry.name for entry in read_species(file(content)).entries] == ["Coris auricularis"]


def test_names_above_the_species(file):
    rows = [
        "Sparidae,Boops,boops",
        "Labridae,Coris,Coris",
        "Labridae,Unknown,spp",
        "Labridae,Unknown,Unknown",
    ]
    entries = read_species(file("\n".join(["Family,Genus,Species", *rows, "Total,,4"]))).entries
    assert [entry.name for entry in entries] == ["Boops boops", "Coris", "Labridae spp", "Labridae", ""]


@pytest.mark.parametrize("rank", ["Species.", "sp.", "ｓｐｅｃｉｅｓ", "Sub-species"])
def test_a_rank_however_it_is_typed(file, rank):
    assert read_species(file(f"taxon,rank\nA b,{rank}")).entries[0].values == {"rank": "species"}


def test_synonyms_and_lsids(file):
    content = 'taxon,synonyms,scientificNameID\nA b,"C d (E, 1839), F g",urn:lsid:marinespecies.org:taxname:7'
    [entry] = read_species(file(content)).entries
    assert entry.values == {"synonyms": ["C d (E, 1839)", "F g"], "aphia_id": 7}


def test_a_damaged_file_is_read_or_refused(file):
    rng = random.Random(0)
    species = "Genus,Species,Rank,Synonyms,AphiaID\nCoris,julis,species,A b; C d,12\n"
    for content in [*SAVED.values(), species]:
        for _ in range(60):
            damaged = bytearray(as_bytes(content))
            for _ in range(rng.randint(1, 4)):
                damaged[rng.randrange(len(damaged))] = rng.choice(b'0159,;:."-/ \n\r\0e')
            with suppress(InputError):
                (read_species if content is species else read_deployments)(file(bytes(damaged)))
