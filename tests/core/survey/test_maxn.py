import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.annotation import Annotation, Coverage, Scope, Track
from annotator.core.clock import FrameClock
from annotator.core.keyframes import Keyframes
from annotator.core.survey.groups import SampleColumn, group_by_date, group_means
from annotator.core.survey.maxn import AnalysedWindow, MaxNPeak, find_maxn, track_counts
from annotator.core.survey.samples import (
    PlannedStretch,
    SampleDeployment,
    SamplePart,
    SurveySample,
    count_annotation,
)
from annotator.core.survey.taxa import SurveyTaxon, species_richness
from annotator.core.survey.timeline import (
    WHOLE_DEPLOYMENT,
    AnalysedPeriod,
    DeploymentFile,
    format_clock,
    lay_out_files,
)
from tests.paths import ROOT

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)
TEN_SECONDS = FrameClock.steady(100, 10)


def fish(taxon, *frames, counts=1):
    return Track.of(frames, [[0, 0, 1, 1]] * len(frames), counts=counts, taxon=taxon)


def sample(*annotations, period=WHOLE_DEPLOYMENT, clock=TEN_SECONDS, days=None, stretches=(), **place):
    """Files of ten seconds, at ten frames a second."""
    times = [NOON + timedelta(days=day) for day in days] if days else [None] * len(annotations)
    placed = lay_out_files(
        [DeploymentFile(n, str(n), clock, n * clock.duration, at) for n, at in enumerate(times)], period
    )
    parts = [
        SamplePart(p, a and count_annotation(a, [p.window])[p.window], stretches)
        for p, a in zip(placed, annotations, strict=True)
    ]
    return SurveySample(SampleDeployment(1, "drop", **place), parts, period)


def seen(*tracks, looked=((0, 100),), **scope):
    return Annotation(tracks, Coverage.of(looked), **scope)


@pytest.mark.parametrize(
    "case", json.loads((ROOT / "tests/cases/maxn.json").read_text()), ids=lambda c: c["name"]
)
def test_maxn_is_what_the_editor_shows(case):
    tracks = [
        Keyframes(
            fish(each["taxon"], *(k["frame"] for k in rows), counts=[k.get("count", 1) for k in rows]),
            np.array([k.get("outside", False) for k in rows]),
        ).dense()
        for each in case["tracks"]
        for rows in [each["keyframes"]]
    ]
    expected = {each["taxon"]: MaxNPeak(each["maxn"], each["frame"], each["first"]) for each in case["peaks"]}
    assert find_maxn(track_counts(tracks), AnalysedWindow(*case.get("window", ()))) == expected


@given(
    st.lists(st.tuples(st.integers(0, 299), st.integers(1, 5))), st.integers(0, 149), st.integers(150, 300)
)
def test_cutting_a_recording_into_files_changes_no_result(points, start, stop):
    files = [seen(*(fish("a", at % 100, counts=n) for at, n in points if at // 100 == i)) for i in range(3)]
    whole = sample(*files, period=AnalysedPeriod(start / 10, stop / 10))
    totals = [sum(n for at, n in points if at == frame) for frame in range(start, stop)]
    assert (whole.maxn("a"), whole.is_partial) == (max(totals), False)
    assert whole.surveyed == pytest.approx((stop - start) / 10)
    if any(totals):
        found = whole.results["a"]
        times = np.argmax(totals) / 10, np.flatnonzero(totals)[0] / 10
        assert (found.maxn, found.seconds, found.arrival) == pytest.approx((max(totals), *times))


@pytest.mark.parametrize(
    ("files", "taxon", "maxn", "partial"),
    [
        ([seen()], "a", 0, False),
        ([None], "a", None, True),
        ([seen(looked=())], "a", None, True),
        ([seen(), None], "a", 0, True),
        ([seen(fish("a", 5), looked=[(0, 50)])], "a", 1, True),
        ([seen(scope=Scope.LISTED, scope_taxa={"a"})], "a", 0, False),
        ([seen(scope=Scope.LISTED, scope_taxa={"a"})], "b", None, True),
        ([seen(fish("b", 5), scope=Scope.LISTED, scope_taxa={"a"})], "b", 1, True),
        ([seen(scope=Scope.IDENTIFIABLE)], "a", 0, False),
        ([seen(scope=Scope.IDENTIFIABLE)], None, None, True),
    ],
)
def test_zero_is_told_from_not_surveyed(files, taxon, maxn, partial):
    assert (sample(*files).maxn(taxon), sample(*files).is_partial_for(taxon)) == (maxn, partial)


def test_a_missing_file_leaves_a_period_partial():
    assert sample(seen(), period=AnalysedPeriod(0, 20)).is_partial


def test_frames_beyond_the_plan_are_called_the_annotators_choice():
    drawn = [PlannedStretch(0, 20, "Random sample", "Reef", 0.2)]
    planned = "Random sample (Reef; chance 0.2): 1 stretch"
    assert sample(seen(), stretches=drawn).selection == f"All frames; {planned}"
    assert sample(seen(looked=[(0, 20)]), stretches=drawn).selection == planned
    assert sample(seen(looked=[(0, 30)]), stretches=drawn).selection == f"{planned}; Annotators' own choice"


@pytest.mark.parametrize(
    ("period", "maxn", "seconds", "length"),
    [
        ((0, 1.5), 1, 0.9, 1.5),  # it ends in the gap
        ((2, 3.5), 2, 1.0, 1.5),  # it starts in the gap
        ((0.5, None), 2, 2.5, 3.5),
        ((None, None), 2, 3.0, 4.0),
    ],
)
def test_dropped_frames_keep_their_time(period, maxn, seconds, length):
    """Ten frames a second, of which those from 1 s to 3 s were lost."""
    clock = FrameClock.from_times(np.r_[0:10, 30:40] / 10, 5)
    marks = seen(fish("a", 9), fish("a", 10, counts=2), looked=[(0, 20)])
    whole = sample(marks, period=AnalysedPeriod(*period), clock=clock)
    for each in (whole, *whole.by_video()):
        found = each.maxn("a"), each.results["a"].seconds, each.seconds, each.surveyed
        assert (found, each.is_partial) == (pytest.approx((maxn, seconds, length, length)), False)


def test_a_column_groups_whatever_its_letter_case():
    values = ["Fished", "No-take", "fished ", ""]
    samples = [sample(seen(fish("a", 1, counts=n)), columns={"Status": v}) for n, v in enumerate(values, 1)]
    groups = SampleColumn("Status", samples).group([*samples, sample(seen())])
    means = group_means(groups, lambda each: each.maxn("a"))
    assert means == [("Fished", 2, 2, 1), ("No-take", 2, 1, None), ("Not given", 2, 2, 2)]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([None], 0),
        (["Labridae"], 1),
        (["Labridae", "Coris gaimard"], 1),
        (["Coris spp", "Coris gaimard"], 1),
        (["Coris spp", "Coris sp."], 1),
        (["Coris sp1", "Coris gaimard", "Parma spp"], 3),
    ],
)
def test_richness_counts_no_fish_twice(names, expected):
    listed = [
        SurveyTaxon("Labridae", "family", family="Labridae"),
        SurveyTaxon("Coris gaimard", family="Labridae"),
    ]
    assert species_richness(names, {each.name: each for each in listed}) == expected


def test_means_count_zeros_and_leave_out_what_was_not_surveyed():
    samples = [
        sample(seen(fish("a", 1, counts=4)), seen(fish("a", 1, counts=2)), site="Reef", days=[0, 2]),
        sample(seen(), site="Reef", days=[0]),
        sample(None, site="Reef", days=[0]),
    ]
    by_site = SampleColumn("Site", samples).group(samples)
    assert group_means(by_site, lambda each: each.maxn("a")) == [("Reef", 2, 2, 2)]
    assert group_means(group_by_date(samples), lambda each: each.maxn("a")) == [
        ("2024-03-01", 2, 2, 2),
        ("2024-03-03", 2, 1, None),
    ]


def test_a_time_that_rounds_up_carries():
    assert [format_clock(59.96), format_clock(3599.6, 0), format_clock(61.5, 3)] == [
        "1:00.0",
        "1:00:00",
        "1:01.500",
    ]
