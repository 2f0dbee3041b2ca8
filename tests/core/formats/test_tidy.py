import csv

import pytest

from annotator.core.annotation import Track
from annotator.core.errors import InputError
from tests.core.formats.helpers import clip, objects, read_text, write


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y,w,h,species\n3,1.5,2,3,4,goby",
        "My survey\n\nLabel;Frame;X;Y;Width;Height\ngoby;3;1,5;2;3;4\n;;;;;",
        '"","frame","x","y","w","h","species","score","occluded"\n"1",3,1.5,2,3,4,"goby",NA,FALSE',
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text):
    reading, tracks, warnings = read_text(tmp_path, "reef.csv", text)
    assert (reading.names, objects(tracks), warnings) == (("reef",), [(3, (1.5, 2, 3, 4), "goby")], "")


def test_rows_with_no_size_are_clicks_and_unread_columns_are_named(tmp_path):
    _, tracks, warnings = read_text(tmp_path, "a.csv", "frame,x,y,taxa\n0,5,6,goby")
    assert (objects(tracks), warnings) == ([(0, (5, 6, 0, 0), "")], "These columns were not read: taxa.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,x,y,w\n0,1,1,1", "line 1: boxes need both"),
        ("frame,x,y,w,h\n0,1,1,1,", "line 2: h is empty"),
        ("video,frame,x,y\n,0,1,1", "line 2: video is empty"),
        ("frame,x,y,count\n0,1,1,0", "count must be a whole number"),
        ("frame,x,y,occluded\n0,1,1,half", "write true or false"),
        ("frame,x,y,polygon\n0,1,1,1 2 3", "polygon must be JSON"),
        ("video,frame,x,y\na,1,1,1\nTotal,1,1,1", "line 3: this is a row of totals"),
        ("frame,x,y", "no rows"),
    ],
)
def test_a_bad_row_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, "a.csv", text)


@pytest.mark.parametrize("name", ["csv", "viame"])
def test_a_spreadsheet_runs_no_species_and_still_sees_negative_numbers(tmp_path, name):
    (path,), _ = write(name, tmp_path, clip(Track.of([0], [[-3.5, 0, 5, 5]], taxon="=1+1")))
    *_, row = csv.reader(path.read_text().splitlines())
    assert {"'=1+1", "-3.5"} <= set(row)
