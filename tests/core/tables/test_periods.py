import pytest

from annotator.core.errors import InputError
from annotator.core.survey.timeline import AnalysedPeriod
from annotator.core.tables.periods import merge_periods

CASES = {  # what is stored, the table's rows, and the result, in which the stored ones come first
    "no rows": ([(0, 9, "")], [], [(0, 9, "")]),
    "nothing stored": ([], [(0, 9, ""), (9, 20, "")], [(0, 9, ""), (9, 20, "")]),
    "the only one moves": ([(0, 9, "A")], [(20, 30, "")], [(20, 30, "A")]),
    "an empty cell": ([(2, 9, "")], [(None, 30, "")], [(2, 30, "")]),
    "by name": ([(0, 9, "A"), (9, 20, "B")], [(10, 21, "b")], [(0, 9, "A"), (10, 21, "B")]),
    "another name": ([(0, 9, "A")], [(0, 9, "B")], [(0, 9, "A"), (0, 9, "B")]),
    "it gets a name": ([(0, 9, "")], [(1, 10, "A")], [(1, 10, "A")]),
    "a named one elsewhere": ([(0, 9, "")], [(20, 30, "A")], [(0, 9, ""), (20, 30, "A")]),
    "one is added before": ([(20, 30, "")], [(0, 9, ""), (20, 30, "")], [(20, 30, ""), (0, 9, "")]),
    "one of two moves": ([(0, 9, ""), (9, 20, "")], [(9, 20, ""), (1, 8, "")], [(1, 8, ""), (9, 20, "")]),
}


def as_periods(rows):
    return [AnalysedPeriod(*row) for row in rows]


@pytest.mark.parametrize(("stored", "rows", "merged"), CASES.values(), ids=CASES)
def test_a_table_changes_and_adds_periods(stored, rows, merged):
    assert merge_periods(as_periods(stored), as_periods(rows)) == as_periods(merged)


def test_a_row_that_could_be_either_period_is_refused():
    with pytest.raises(InputError, match="does not say which"):
        merge_periods(as_periods([(0, 9, "A"), (9, 20, "B")]), as_periods([(5, 15, "")]))
