from datetime import UTC, datetime

import pytest

from annotator.core.clock import FrameClock
from annotator.core.errors import InputError
from annotator.core.survey.dates import date_files, parse_time_zone
from annotator.core.survey.timeline import DeploymentFile


def stored(text):
    return text and datetime.fromisoformat(text).replace(tzinfo=UTC)


def dates(times, started_at=None, zone="", recording=None):
    """Two files, an hour apart."""
    clock = FrameClock.steady(1, 1)
    files = [DeploymentFile(n, "", clock, 3600 * n, stored(at), recording) for n, at in enumerate(times)]
    return date_files(files, stored(started_at), zone)


@pytest.mark.parametrize(
    ("times", "started_at", "expected", "conflict"),
    [
        ([None, None], None, [None, None], False),
        (["2024-06-01 23:30", None], None, ["2024-06-01 23:30", "2024-06-02 00:30"], False),
        ([None, "2024-06-01 09:00"], None, [None, "2024-06-01 09:00"], False),
        ([None, None], "2024-06-01 08:00", ["2024-06-01 08:00", "2024-06-01 09:00"], False),
        (["2024-06-01 07:55", None], "2024-06-01 08:00", ["2024-06-01 08:00", "2024-06-01 09:00"], False),
        (["2016-01-03 00:04", None], "2024-06-01 08:00", ["2024-06-01 08:00", "2024-06-01 09:00"], True),
        (["2024-06-01 16:00", None], "2024-06-01 08:00", ["2024-06-01 08:00", "2024-06-01 09:00"], True),
        (["2024-06-01 23:30", None], "2024-06-01", ["2024-06-01 23:30", "2024-06-02 00:30"], False),
        (["2024-05-01 23:30", None], "2024-06-01", ["2024-06-01 00:00", "2024-06-01 01:00"], True),
    ],
)
def test_the_deployments_date_wins_and_a_conflict_is_told(times, started_at, expected, conflict):
    found = dates(times, started_at)
    assert [(each.when, each.conflict) for each in found] == [(stored(at), conflict) for at in expected]


def test_chapters_that_share_one_time_are_dated_by_their_places():
    times = ["2024-06-01 08:00"] * 2
    assert [each.when.hour for each in dates(times, recording=1)] == [8, 9]
    assert [each.when.hour for each in dates(times)] == [8, 8]
    assert [each.when.hour for each in dates([None, times[0]], recording=1)] == [7, 8]


def test_a_zone_keeps_the_local_time_and_day():
    first, _ = dates(["2024-06-01 06:00", None], zone="+08:00")
    assert (first.when.isoformat(), first.day) == ("2024-06-01T06:00:00+08:00", "2024-06-01")


def test_an_hour_is_an_hour_when_summer_time_begins():
    _, second = dates([None, None], "2024-03-31 00:30", "Europe/London")
    assert second.when.isoformat() == "2024-03-31T02:30:00+01:00"


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        (" ", ""),
        ("australia/perth", "Australia/Perth"),
        ("America/New York", "America/New_York"),
        ("UTC+8", "+08:00"),
        ("-0330", "-03:30"),
        ("Z", "UTC"),
    ],
)
def test_a_zone_is_read(text, zone):
    assert parse_time_zone(text) == zone


@pytest.mark.parametrize("text", ["Perth time", "+15", "+08:75", "../../etc/passwd", "Australia"])
def test_what_is_no_zone_is_refused(text):
    with pytest.raises(InputError, match="not a time zone"):
        parse_time_zone(text)
