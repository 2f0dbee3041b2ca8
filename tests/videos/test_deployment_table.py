from datetime import UTC, datetime

import pytest

from annotator.videos.deployment_table import DEPLOYMENT_COLUMNS
from tests.spreadsheets import confirm, preview

START = datetime(2024, 4, 3, 8, 30, tzinfo=UTC)


@pytest.fixture
def url(client, project, admin):
    client.force_login(admin)
    return f"/projects/{project.pk}/deployments/import/"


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
    project.deployments.create(name="b", depth=1250, started_at=START, period_start=0, period_end=3600.125)
    before = list(project.deployments.values("name", *DEPLOYMENT_COLUMNS))
    content = client.get(url.replace("import", "download")).content
    assert preview(client, url, content).context["plan"].unchanged == 2
    project.deployments.all().delete()
    confirm(client, url, preview(client, url, content))
    assert list(project.deployments.values("name", *DEPLOYMENT_COLUMNS)) == before
