from tests.exchange.files import exported, imported, run
from tests.surveys.bay import table


def test_a_real_survey_gives_its_published_maxn(samples, project, tmp_path):
    imported(samples / "formats" / "eventmeasure")
    run("consolidate")
    exported(tmp_path, "maxn")
    rows = table(tmp_path / "maxn.csv", "deployment", "species", "maxn", "partial")
    assert (len(rows), sum(int(row[2]) for row in rows)) == (461, 5216)
    assert ("10", "Coris auricularis", "71", "false") in rows
    assert {row[3] for row in rows} == {"false"}
    staged = table(tmp_path / "maxn_by_stage.csv", "stage", "deployment", "species", "maxn", "partial")
    assert staged == [("AD", *row) for row in rows]  # every counted fish of this campaign is an adult
