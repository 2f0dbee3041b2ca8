import re

import pytest
from django.template import Context, Template

from annotator.common.charts import axis_ticks


def draw(tag, series):
    return Template("{% " + tag + ' series title="T" x="X" y="Y" %}').render(Context({"series": series}))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([], [0, 1]),
        ([0, 0], [0, 1]),
        ([2], [0, 1, 2]),
        ([7, 1], [0, 2, 4, 6, 8]),
        ([0.3], [0, 0.1, 0.2, 0.3]),
        ([11000], [0, 5000, 10000, 15000]),
    ],
)
def test_ticks_are_round_and_reach_the_largest_value(values, expected):
    assert axis_ticks(values) == expected


def test_bars_are_in_proportion_and_a_rare_case_still_shows():
    page = draw("bar_chart", [("a", 4000), ("b", 0), ("c", 1000), ("d", 1)])
    assert re.findall(r'<rect[^>]* height="([\d.]+)%"', page) == ["100.0", "25.0", "0.8"]


def test_a_line_breaks_at_a_gap():
    assert 'd="M12.5 100.0L37.5 0.0h0M87.5 50.0h0"' in draw("line_chart", list(enumerate([0, 2, None, 1])))


@pytest.mark.parametrize("tag", ["bar_chart", "line_chart"])
def test_labels_stay_text_and_an_empty_series_is_legal(tag):
    assert "<b>" not in draw(tag, [("<b>", 1)])
    assert 'role="img"' in draw(tag, [])
