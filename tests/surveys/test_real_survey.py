import pytest

from annotator.videos.models import Period
from benchmarks.campaign import gather_export, length_rows, maxn_values
from tests.exchange.files import exported, imported, run
from tests.exchange.test_eventmeasure_import import periods, places
from tests.surveys.bay import table


def test_a_real_survey_gives_its_published_maxn_and_every_length(samples, project, tmp_path):
    export = gather_export(samples, tmp_path / "export")
    report = imported(export)
    assert "Imported 2,283 lengths and 144 3D points" in report and "describes 32 deployments" in report
    assert Period.objects.count() == project.deployments.count() == 32
    assert periods(deployment__name="10") == [("1", pytest.approx(1522.638), pytest.approx(5122.651))]
    assert places("10")["Left_MAH00355"] == ("Left", True, pytest.approx(81122 / 59.94006))
    run("consolidate")
    exported(tmp_path, "maxn")
    rows = table(tmp_path / "maxn.csv", "deployment", "species", "maxn", "partial")
    assert (len(rows), sum(int(row[2]) for row in rows)) == (461, 5216)
    assert ("10", "Coris auricularis", "71", "false") in rows
    assert {row[3] for row in rows} == {"false"}
    staged = table(tmp_path / "maxn_by_stage.csv", "stage", "deployment", "species", "maxn", "partial")
    assert staged == [("AD", *row) for row in rows]  # every counted fish of this campaign is an adult

    assert "461 MaxN values, 2,283 lengths and 139 3D points" in exported(tmp_path / "checkem", "checkem")
    for compare in (maxn_values, length_rows):
        wanted, found = compare(export, tmp_path / "checkem")
        # One deployment of the export puts this shark in another family than the rest do.
        ((*given,),), ((*taken,),) = wanted - found, found - wanted
        assert given[:4] == ["35", "Odontaspididae", "Furgaleus", "macki"]
        assert taken == ["35", "Triakidae", *given[2:]]
