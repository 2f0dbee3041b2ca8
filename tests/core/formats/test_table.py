import csv

import pytest

from annotator.core.errors import InputError
from annotator.core.formats.csvfile import header_with, open_table, write_table
from annotator.core.formats.interface import SourceFile


def read(tmp_path, content):
    path = tmp_path / "fish.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_table(SourceFile(path.name, path), header_with("op_code", "length"), "a header") as table:
        return [
            (code, *table.numbers(rest, ["length"])) for code, *rest in table.records("op_code", "length")
        ]


SAVED = {
    "clean": "op_code,length\na,1.125\nb,2.5\n",
    "Windows": "\ufeffop_code,length\r\na,1.125\r\nb,2.5",
    "old Mac": "op_code,length\ra,1.125\rb,2.5\r",
    "tabs, other order and spelling": "Length \tnote\tOp Code\n1.125\t\ta\n2.5\tx\t b\n",
    "decimal commas, proved by a later row": "op_code;length\na;1,125\nb;2,5\n",
    "quoted decimal commas": 'op_code,length\na,"1,125"\nb,"2,5"\n',
    "a title and empty rows": 'Survey "A, 2024\n\nop_code,length,,\n,,\na,1.125,,\n\nb,2.5\n',
    "two files joined": "op_code,length\na,1.125\nop_code,length\nb,2.5\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == [("a", 1.125), ("b", 2.5)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "fish.csv: the file is empty"),
        ("a,1\n", "expected a header"),
        ("op_code,length,Length\n", "line 1: the header needs one column called length, and has 2"),
        ('Title\nop_code,length\n"a\nb",1\n\nc,long\n', "line 6: length is 'long'"),
        ("op_code,length\na,nan\n", "line 2: length is 'nan'"),
        ("op_code,length\na\n", "line 2: length is empty"),
        ("op_code,length\na,2,5\n", "line 2: this row has 3 cells"),
        ("op_code;length\na;1,234\nb;7\n", "line 2: '1,234' could be 1.234 or 1234"),
        ("op_code;length\na;2,5\nb;1.234\n", "line 3: some numbers have a comma and some a point"),
        ('op_code,length\n"a,1\nb,2\n', "line 2: a quote"),
    ],
)
def test_a_bad_table_names_the_line_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "a.csv", ["=a"], [["=1+1", " @x", "-1+1", "-1", "a,b", -2.5, 3.0, None]])
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows == [["'=a"], ["'=1+1", "' @x", "'-1+1", "-1", "a,b", "-2.5", "3", ""]]
