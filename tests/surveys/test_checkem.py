"""CheckEM's count, length and metadata files."""

from datetime import UTC, datetime

import pytest

from annotator.core.survey.checkem import checkem_taxon
from annotator.core.survey.taxa import SurveyTaxon
from annotator.videos.models import Video
from tests.exchange.files import exported, imported
from tests.lengths.tank import Tank
from tests.surveys.bay import table, write_bay

TAXON = ("family", "genus", "species")


def written(folder, kind, *columns):
    (path,) = folder.glob(f"*_{kind}.csv")
    return table(path, *columns)


@pytest.mark.parametrize(
    ("name", "rank", "family", "cells"),
    [
        ("Coris auricularis", "species", "Labridae", "Labridae,Coris,auricularis"),
        ("Coris auricularis", "species", "", "Unknown,Coris,auricularis"),
        ("Coris", "genus", "Labridae", "Labridae,Coris,spp"),
        ("Coris sp. 1", "genus", "Labridae", "Labridae,Coris,sp1"),
        ("Coris spp.", "genus", "Labridae", "Labridae,Coris,spp"),
        ("Gadus cf. morhua", "species", "Gadidae", "Gadidae,Gadus,cf. morhua"),
        ("Bothidae", "family", "", "Bothidae,Unknown,spp"),
        ("Labridae sp1", "family", "", "Labridae,Unknown,sp1"),
        ("Perciformes sp.", "genus", "", "Unknown,Unknown,Perciformes sp."),
        ("Small silver fish", "species", "", "Unknown,Unknown,Small silver fish"),
        ("SUS", "genus", "", "SUS,SUS,SUS"),
    ],
)
def test_names_are_split_as_checkem_has_them(name, rank, family, cells):
    assert ",".join(checkem_taxon(SurveyTaxon(name, rank, family=family))) == cells


def test_counts_and_metadata_are_written_for_each_sample(project, tmp_path):
    imported(write_bay(tmp_path / "in")[0])
    project.deployments.filter(name="1").update(
        started_at=datetime(2023, 3, 14, 9, 30, tzinfo=UTC),
        time_zone="Australia/Perth",
        columns={"Status": "No-take", "Successful.length": "Yes", "Sample": "x", "Bait": "=1+1"},
    )
    report = exported(tmp_path, "checkem")
    assert "Exported 3 MaxN values and 0 lengths from 3 samples" in report
    assert (
        "CheckEM needs date_time: give it in the table of deployments (2 samples, first at sample 2)"
        in report
    )
    assert written(tmp_path, "count", "opcode", *TAXON, "count") == [
        ("1", "Labridae", "Coris", "gaimard", "41"),
        ("1", "Unknown", "Unknown", "spp", "1"),
        ("2", "Carangidae", "Caranx", "spp", "2"),
    ]
    columns = ("opcode", "date_time", "status", "successful_count", "successful_length", "bait")
    assert written(tmp_path, "metadata", *columns) == [
        ("1", "2023-03-14T09:30:00+08:00", "No-take", "Yes", "No", "'=1+1"),
        ("2", "", "", "Yes", "No", ""),
        ("3", "", "", "Yes", "No", ""),
    ]
    assert all(name for (name,) in written(tmp_path, "metadata", "observer_count"))


def test_each_period_of_a_deployment_is_a_sample(project, samples, tmp_path):
    imported(samples / "reports/em-periods")
    exported(tmp_path, "checkem")
    assert written(tmp_path, "metadata", "opcode", "period") == [("DAY1", "dropA"), ("DAY1", "dropB")]


@pytest.mark.parametrize("kind", ["video", "set"])
def test_a_measured_fish_is_written_though_nothing_was_counted(project, tmp_path, kind):
    tank = Tank(project)
    tank.measure("ann", 400)
    tank.measure("ann", 400, frame=9, z=9000)
    Video.objects.update(kind=kind)
    assert "Rejected, and left out: Range is over 8,000 mm (1 length)" in exported(tmp_path, "checkem")
    ((opcode, species, length, range_mm, same),) = written(
        tmp_path, "length", "opcode", "species", "length_mm", "range_mm", "range"
    )
    assert (opcode, species, float(length), same) == ("tank", "auricularis", pytest.approx(400), range_mm)
    columns = ("observer_length", "successful_count", "successful_length")
    assert written(tmp_path, "metadata", *columns) == [("ann", "No", "Yes")]
