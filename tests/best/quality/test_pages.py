import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotator.best.quality.dashboard import DashboardSummary
from annotator.best.services import consolidate_project, consolidate_video
from annotator.projects.models import User
from tests.best.quality.crowd import FISH, gold_video, open_video
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video


@pytest.fixture
def get(client, admin):
    def get(name, subject, user=admin):
        client.force_login(user)
        response = client.get(reverse(f"quality:{name}", args=[subject.pk]))
        assert response.status_code == 200
        return response.json() if name.startswith("api") else response.text

    return get


def test_people_see_their_own_figures_and_no_trace_of_gold(project, get):
    consolidate_video(gold_video(project, "secret-clip"))
    lazy = User.objects.get(username="lazy")
    figures = get("api-own", project, lazy)
    assert set(figures) == {"miss_rate", "false_rate", "precision", "weight", "objects"}
    assert (figures["miss_rate"], figures["false_rate"], figures["objects"]) == (0.75, 0, 200)  # of 160
    page = get("own", project, lazy)
    assert "75%" in page
    assert not [word for word in ("gold", "secret-clip", "spam") if word in page.lower()]


def test_an_admin_sees_everyone_with_gold_and_agreement_apart(project, annotator, get, client):
    gold_video(project), open_video(project)
    consolidate_project(project)
    rows = {row["name"]: row for row in get("api-everyone", project)}
    assert list(rows)[:2] == ["spam-1", "spam-2"]
    assert (rows["spam-1"]["overall"]["weight"], rows["spam-1"]["gold"]["false_rate"]) == (0, 1)
    assert (rows["careful"]["videos"], rows["lazy"]["agreement"]["objects"]) == (2, 0)
    assert rows["annotator"]["overall"]["weight"] is None
    page = client.get(reverse("quality:everyone", args=[project.pk]))
    assert "no weight" in page.text and page.context["gold_videos"]


def test_empty_pages_say_what_to_do(project, video, get):
    assert "no gold yet" in get("everyone", project)
    assert "No figures yet" in get("own", project)
    assert "Nothing to count yet" in get("dashboard", project)
    assert "Nothing to count yet" in get("video", video)


def test_the_dashboard_adds_up_surveyed_frames_of_current_versions(project, video, get):
    submit(video, "a", FISH[0], looked=[(0, 30)])
    consolidate_video(video)
    submit(video, "b", *FISH[:2], looked=[(0, 30)])
    submit(make_video(project, "other"), "a", swim(0, 5), looked=[(0, 10)])
    make_video(project, "untouched")
    consolidate_project(project)
    whole = get("api-dashboard", project)
    assert [whole[key] for key in ("videos", "consolidated", "frames", "surveyed_frames")] == [3, 2, 300, 40]
    assert (whole["by_objects"], whole["by_coverage"][:4]) == ([15, 5, 20], [15, 0, 5, 20])
    assert (whole["agreement"], whole["open_disputes"]) == (pytest.approx(2 / 3), 1)
    assert get("api-video", video)["by_objects"] == [10, 0, 20]


def test_coverage_waits_for_the_size_of_a_video_with_no_file(project, get):
    video = make_video(project, width=0, height=0, frame_count=0)
    submit(video, "a", swim())
    consolidate_video(video)
    assert "100 frames are left out" in get("video", video)
    project.videos.update(width=320, height=240, frame_count=100)
    consolidate_project(project)
    assert get("api-video", video)["by_coverage"][:3] == [80, 0, 20]


def test_a_crowded_frame_widens_the_bars_and_loses_no_frame():
    bars = DashboardSummary(1, 1, 0, 0, 0, None, 0, [3] * 301, []).object_bars
    assert (bars[:2], len(bars), sum(n for _, n in bars)) == ([("0", 3), ("1-20", 60)], 16, 903)


@pytest.mark.parametrize("page", ["dashboard", "everyone", "own"])
def test_no_page_reads_objects_or_asks_more_as_the_project_grows(project, get, page):
    counts = []
    get(page, project)
    for name in "ab":
        video = open_video(project, name)
        submit(video, f"only-on-{name}", swim())
        consolidate_project(project)
        with CaptureQueriesContext(connection) as queries:
            get(page, project)
        assert not [query for query in queries if "bestobject" in query["sql"]]
        counts.append(len(queries))
    assert counts[0] == counts[1]
