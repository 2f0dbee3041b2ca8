import csv
import io
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command

from annotator.projects.models import Project
from annotator.videos.deployment_table import DEPLOYMENT_COLUMNS
from annotator.videos.models import Period
from annotator.videos.periods import set_periods
from annotator.videos.signals import timeline_changed
from tests.spreadsheets import confirm, preview

START = datetime(2024, 4, 3, 8, 30, tzinfo=UTC)


@pytest.fixture
def url(client, project, admin):
    client.force_login(admin)
    return f"/projects/{project.pk}/deployments/import/"


def import_text(client, url, content):
    confirm(client, url, preview(client, url, content))


def download(client, url):
    content = client.get(url.replace("import", "download")).content
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def periods(project):
    rows = Period.objects.filter(deployment__project=project)
    return list(rows.values_list("deployment__name", "name", "number", "start", "end"))


def test_a_name_is_the_same_however_a_program_spelt_it(client, url, project):
    for name in ("10", "Re\u0301cif"):
        project.deployments.create(name=name)
    import_text(client, url, "OpCode,Depth\n10.0,4\nRÉCIF,5")
    assert sorted(project.deployments.values_list("depth", flat=True)) == [4, 5]


def test_a_table_updates_and_adds_deployments(client, url, project):
    known = project.deployments.create(name="A1", site="Cape", depth=3, started_at=START)
    content = "OpCode,Site,Depth,Date\na1,,12.5,03/04/2024\nB2,Bay,,05/04/2024"
    assert "choose the order of dates" in preview(client, url, content).text
    confirm(client, url, preview(client, url, content, date_order="day"))
    assert list(project.deployments.values_list("name", "site", "depth", "started_at")) == [
        ("A1", "Cape", 12.5, START),
        ("B2", "Bay", None, datetime(2024, 4, 5, tzinfo=UTC)),
    ]
    assert project.deployments.get(name="A1") == known


@pytest.mark.parametrize(
    ("row", "message"), [("b,-4,,", "line 3: Depth (m) is '-4.0'"), ("b,,60,30", "must end after it starts")]
)
def test_one_bad_row_stops_the_import(client, url, project, row, message):
    page = preview(client, url, f"Name,Depth,Period start (s),Period end (s)\na,1,,\n{row}")
    assert message in page.context["problem"]
    assert not project.deployments.exists()


def test_the_download_imports_back(client, url, project):
    project.deployments.create(name="-1; é", site="=A1", camera="007", latitude=-1e-5, longitude=115.1234567)
    others = {"Time in": "09:15", "=Boat": "+Tern", "Period": "after", "Location": "West", "GPS": ""}
    second = project.deployments.create(
        name="b", depth=1250, started_at=START, time_zone="-03:30", columns=others
    )
    set_periods(second, [("", 0, 3600.125), ("", 4000, None), ("Dusk", 5000, 6000)])

    def stored():
        filled = [
            {name: text for name, text in each.columns.items() if text} for each in project.deployments.all()
        ]
        return list(project.deployments.values("name", *DEPLOYMENT_COLUMNS)), filled, periods(project)

    before = stored()
    content = client.get(url.replace("import", "download")).content
    assert preview(client, url, content).context["plan"].unchanged == 2
    project.deployments.all().delete()
    confirm(client, url, preview(client, url, content))
    assert stored() == before


def test_every_column_of_a_real_sheet_is_downloaded_again(client, url, project, samples):
    path = samples / "stereo/eventmeasure/2023-03_SwC_stereo-BRUVs_Metadata.csv"
    call_command("import_table", project.name, "deployments", path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        given = list(csv.DictReader(file))
    rows = {row["Deployment"]: row for row in download(client, url)}
    read = {"sample", "latitude_dd", "longitude_dd", "date_time", "site", "depth"}
    others = [name for name in given[0] if name not in read]
    assert list(rows["35"])[-27:] == others
    assert (rows["35"]["Date and time"], rows["35"]["Depth (m)"]) == ("2023-03-14 23:36:00", "39.6")
    for row in given:
        assert [rows[row["sample"]][name] for name in others] == [row[name].strip() for name in others]


def test_other_columns_are_updated_like_the_rest(client, url, project):
    import_text(client, url, "Name,Status,Notes,Notes,,Spare\na,Fished,?,Total,x,\nb,No-take,,,,")
    import_text(client, url, "name,STATUS,notes,Boat\na,No-take,NA,Tern")
    assert list(project.deployments.get(name="a").columns.items()) == [
        *[("Status", "No-take"), ("Notes", "?"), ("Notes (2)", "Total"), ("Column 5", "x")],
        *[("Spare", ""), ("Boat", "Tern")],
    ]
    assert [(row["Status"], row["Boat"]) for row in download(client, url)] == [
        ("No-take", "Tern"),
        ("No-take", ""),
    ]


def test_a_column_can_be_removed_again(client, url, project):
    import_text(client, url, "Name,Status,Wrong,Boat\na,Fished,x,Tern\nb,No-take,y,")
    assert client.get(f"/projects/{project.pk}/deployments/").text.count("Remove columns") == 1
    client.post(url.replace("import", "columns"), {"columns": ["Wrong"]})
    assert list(download(client, url)[0].items())[-2:] == [("Status", "Fished"), ("Boat", "Tern")]


@pytest.mark.parametrize(
    ("known", "written", "zone"),
    [
        ("", "2024-04-03T08:30:00+08:00", "+08:00"),
        ("Australia/Perth", "2024-04-03T08:30:00+08:00", "Australia/Perth"),
        ("Australia/Perth", "2024-04-03T08:30:00+10:00", "+10:00"),
        ("Australia/Perth", "2024-04-03 08:30", "Australia/Perth"),
    ],
)
def test_a_zone_is_kept(client, url, project, known, written, zone):
    project.deployments.create(name="a", time_zone=known)
    import_text(client, url, f"Name,Date\na,{written}")
    assert project.deployments.values_list("started_at", "time_zone").get() == (START, zone)


PERIODS = "Name,Depth,Period,Period start (s),Period end (s),Notes\n"


def test_each_row_of_a_deployment_is_a_period(client, url, project):
    page = preview(client, url, PERIODS + "a,5,One,0,60,murky\nb,,,,,\na,,Two,90,150,clear\na,5,One,0,60,")
    assert "One 0:00 to 1:00; Two 1:30 to 2:30" in page.text and "It repeats line 2." in page.text
    confirm(client, url, page)
    assert periods(project) == [("a", "One", 1, 0, 60), ("a", "Two", 2, 90, 150)]
    assert project.deployments.get(name="a").columns == {"Notes": "murky; clear"}
    second = Period.objects.get(name="Two")
    import_text(client, url, PERIODS + "A,,two,,160,\nA,,Three,200,260,")
    assert periods(project) == [("a", "One", 1, 0, 60), ("a", "Two", 2, 90, 160), ("a", "Three", 3, 200, 260)]
    assert Period.objects.get(name="Two") == second


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,5,One,0,60,\na,6,Two,60,90,", "line 3: a is also on line 2, and Depth (m) differs"),
        ("a,,One,0,60,\na,,one,60,90,", "line 3: a has two periods called one"),
        ("a,,One,0,60,\na,,Two,90,60,", "line 3: The analysed period must end after it starts"),
        ("Unsorted,,,0,60,", "line 2: Unsorted videos share no period"),
    ],
)
def test_rows_that_cannot_be_periods_are_refused(client, url, rows, message):
    assert message in preview(client, url, PERIODS + rows).context["problem"]


def test_new_periods_are_announced_for_deployments_with_footage(client, url, video, monkeypatch):
    heard = []
    monkeypatch.setattr(timeline_changed, "receivers", [*timeline_changed.receivers, heard.append])
    import_text(client, url, PERIODS + f"{video.deployment.name},,,0,1,\nEmpty,,,0,1,")
    assert heard == [video.deployment]


def test_the_command_imports_both_tables(db, tmp_path, capsys):
    table = tmp_path / "table.csv"
    table.write_text("Genus,Species\nCoris,julis\nCoris,julis")
    call_command("import_table", "New", "species", table)
    assert "1 added, 0 changed, 1 skipped" in capsys.readouterr().out
    table.write_text("OpCode;Date\nA1;03/04/2024")
    with pytest.raises(CommandError, match=r"table\.csv, line 2: .*--date-order"):
        call_command("import_table", "New", "deployments", table)
    call_command("import_table", "New", "deployments", table, date_order="month")
    project = Project.objects.get(name="New")
    assert project.taxa.filter(name="Coris julis").exists()
    assert project.deployments.get().started_at == datetime(2024, 3, 4, tzinfo=UTC)


@pytest.mark.parametrize("content", [None, "Name,Depth\na,1\nb,-1"])
def test_a_table_that_the_command_refuses_leaves_nothing(db, tmp_path, content):
    if content:
        (tmp_path / "drops.csv").write_text(content)
    with pytest.raises(CommandError, match=r"drops\.csv"):
        call_command("import_table", "New", "deployments", tmp_path / "drops.csv")
    assert not Project.objects.filter(name="New").exists()
