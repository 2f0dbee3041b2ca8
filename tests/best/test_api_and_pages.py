import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertTemplateNotUsed

from annotator.best.services import consolidate_video
from annotator.videos.models import VideoState
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video


@pytest.fixture(autouse=True)
def signed_in(client, expert):
    client.force_login(expert)


def test_a_script_consolidates_and_reads_support_and_sources(client, video, run_jobs):
    first = submit(video, "a", swim(0, 20, taxon="Chromis viridis", key="one"))
    second = submit(video, "b", swim(10, 20, x=4, key="two"))
    taxon = video.project.taxa.get(name="Chromis viridis").pk
    queued = client.post(f"/api/videos/{video.pk}/consolidate/")
    run_jobs()
    assert (queued.status_code, client.get(f"/api/jobs/{queued.json()['id']}/").json()["state"]) == (
        202,
        "done",
    )

    (best,) = client.get(f"/api/videos/{video.pk}/best/").json()["results"]
    assert (best["version"], best["people"], best["coverage"]) == (1, 2, [[0, 100]])
    (track,) = client.get(f"/api/best/{best['id']}/tracks/").json()["results"]
    assert (track["taxon"], track["spans"], track["disputed"]) == (taxon, [[0, 20]], [[0, 10]])
    assert [source["number"] for source in track["sources"]] == [1, 1]

    alone, agreed = client.get(f"/api/best/{best['id']}/objects/?start=9&stop=11").json()["tracks"][0][
        "objects"
    ]
    assert (alone["support"], alone["looked"], len(alone["sources"])) == (1, 2, 1)
    assert 0.5 <= alone["confidence"] < agreed["confidence"]
    assert (agreed["frame"], agreed["box"]) == (10, [22, 0, 40, 20])
    assert agreed["sources"] == [
        {"ground_truth": first.pk, "track": "one", "taxon": taxon},
        {"ground_truth": second.pk, "track": "two", "taxon": None},
    ]


@pytest.mark.parametrize("query", ["start=-1", "start=x", f"stop={10**30}"])
def test_a_bad_window_is_refused(client, video, query):
    submit(video, "a", swim())
    assert client.get(f"/api/best/{consolidate_video(video).pk}/objects/?{query}").status_code == 400


def test_the_list_tells_what_is_out_of_date(client, video, run_jobs):
    url = f"/projects/{video.project_id}/best/"
    assert "Nothing to merge yet" in client.get(url).text
    submit(video, "a", swim())
    assert "Not consolidated" in client.get(url).text
    client.post(f"{url}consolidate/")
    run_jobs()
    assert "Up to date" in client.get(url).text
    submit(video, "b", swim())
    assert "Out of date" in client.get(url).text


def test_the_list_takes_no_more_queries_for_more_videos(client, project):
    counts = []
    for names in ("a", "bcd"):
        for name in names:
            video = make_video(project, name)
            submit(video, name, swim())
            consolidate_video(video)
        with CaptureQueriesContext(connection) as queries:
            client.get(f"/projects/{project.pk}/best/")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_video_with_no_file_shows_its_figures_and_no_player(client, project):
    video = make_video(project, state=VideoState.NO_FILE, frame_count=0)
    submit(video, "a", swim())
    consolidate_video(video)
    page = client.get(f"/videos/{video.pk}/best/")
    assert "1 track, 20 objects" in page.text
    assertTemplateNotUsed(page, "parts/screen.html")


@pytest.mark.parametrize(
    ("back", "followed"), [("/videos/1/", True), ("//elsewhere.invalid/", False), ("x", False)]
)
def test_the_button_returns_only_to_our_own_pages(client, video, back, followed):
    response = client.post(f"/videos/{video.pk}/best/consolidate/", {"next": back})
    assert response.url == (back if followed else f"/projects/{video.project_id}/best/")
