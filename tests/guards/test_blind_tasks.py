"""While someone has a blind task on a video, nothing hands them the detector's work on it."""

import re
from dataclasses import asdict

import pytest
from django.urls import reverse
from pytest_django.asserts import assertTemplateNotUsed

from annotator.behaviours.events import propose_event
from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.core.behaviour.rules import Rule, RuleKind
from annotator.exchange.exporter import ExportOptions
from annotator.exchange.services import queue_export
from annotator.groundtruth.models import GroundTruthKind
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video
from tests.species.crops import make_crop

REFUSAL = "Your task on clip is done blind"


@pytest.fixture
def worked(video, admin, annotator, client):
    for name in ("admin", "annotator"):
        submit(video, name, swim())
    submit(video, None, swim(), kind=GroundTruthKind.DETECTED, submitted=False)
    client.force_login(admin)
    return consolidate_video(video)


def blindfold(video, user):
    return video.ground_truths.create(author=user, blind=True, task_start=0, task_stop=50)


def post(client, name, project, **body):
    return client.post(reverse(name, args=[project.pk]), body, "application/json")


def test_only_their_own_work_and_other_videos_can_be_exported(
    worked, client, project, video, admin, run_jobs
):
    release = freeze_release(project, [worked], admin, title="Survey", creators=["Reef group"])
    run_jobs()
    others = [{"source": "best"}, {"source": "detector"}, {"source": "annotator"}, {"release": release.pk}]
    earlier = [queue_export(project, admin, ExportOptions("coco", **each)) for each in others]
    run_jobs()
    downloads = [reverse("exchange:api-download", args=[job.pk]) for job in earlier]
    task = blindfold(video, admin)
    assert all(REFUSAL in client.get(url).text for url in downloads)
    assert REFUSAL in post(client, "exchange:api-exports", project, format="coco", source="detector").text
    for allowed in ({"source": "admin"}, {"videos": [make_video(project, "other").pk]}):
        assert post(client, "exchange:api-exports", project, format="coco", **allowed).status_code == 202
    task.delete()
    assert {client.get(url).status_code for url in downloads} == {200}


@pytest.mark.parametrize("source", ["detector", "best"])
def test_behaviours_and_crops_show_nothing_of_that_video(worked, client, project, video, admin, source):
    search = {"rule": asdict(Rule(RuleKind.SOLITARY, min_frames=1)), "source": source}
    samples = [{"video": video.pk, "start": 0, "stop": 20, "accepted": True}]
    dataset = post(
        client, "behaviours:api-datasets", project, label="Alone", samples=samples, **search
    ).json()
    propose_event(video, 0, 10, "Alone", [swim()], 1)
    crop = make_crop(project, video=video, frame=0, box=[1, 1, 9, 9])
    pages = [
        ("behaviours:api-dataset", dataset["id"]),
        ("behaviours:api-excerpts", dataset["id"]),
        ("species:moment", crop.pk),
        ("species:download", project.pk),
    ]

    def seen():
        matches = post(client, "behaviours:api-matches", project, **search).json()["count"]
        events = client.get(reverse("events:api-list", args=[project.pk])).json()["count"]
        return [matches, events, *(REFUSAL not in client.get(reverse(n, args=[pk])).text for n, pk in pages)]

    assert all(seen())
    blindfold(video, admin)
    assert not any(seen())


def test_an_expert_sees_nobody_elses_fish_in_the_browser(worked, client, video, admin, annotator):
    of_video = ("best:play", "best:review", "best:api-disputes", "best:api-rulings", "releases:compare")
    of_video += ("clicks:heatmap", "surveys:video", "quality:video", "quality:api-video")
    urls = [reverse(name, args=[video.pk]) for name in of_video]
    urls += [reverse(name, args=[worked.pk]) for name in ("best:api-tracks", "best:api-objects")]
    of_deployment = ("surveys:deployment", "surveys:check", "surveys:api-maxn-frames", "surveys:guided")
    urls += [reverse(name, args=[video.deployment_id]) for name in of_deployment]
    own, other = (
        reverse("groundtruth:api-tracks", args=[video.ground_truths.get(author=author).pk])
        for author in (admin, annotator)
    )
    task = blindfold(video, admin)
    assert [url for url in urls if REFUSAL not in client.get(url).text] == []
    assert (client.get(own).status_code, client.get(other).status_code) == (200, 404)
    page = reverse("videos:detail", args=[video.pk])
    assert "done blind" in client.get(page).text and "Objects over time" not in client.get(page).text
    task.delete()
    assert "Objects over time" in client.get(page).text
    assert [url for url in urls if REFUSAL in client.get(url).text] == []
    assert client.get(other).status_code == 200


def test_the_videos_page_links_to_nothing_that_refuses(worked, client, video, admin):
    blindfold(video, admin)
    page = client.get(reverse("videos:detail", args=[video.pk]))
    links = set(re.findall(r'<a [^>]*href="(/(?!api/)[^"#]*)', page.text))
    assert len(links) > 10
    assert [link for link in links if REFUSAL in client.get(link).text] == []
    assertTemplateNotUsed(page, "exchange/video_panel.html")


def test_the_projects_disputes_leave_that_video_out(client, project, video, admin, annotator):
    other = make_video(project, "other")
    for each in (video, other):
        submit(each, "admin", swim())
        submit(each, "annotator")
        consolidate_video(each)
    client.force_login(admin)

    def listed():
        rows = client.get(reverse("best:api-project-disputes", args=[project.pk])).json()["results"]
        shown = client.get(reverse("best:disputes", args=[project.pk])).context["disputes"]
        assert {row["video"] for row in rows} == {each.best.video_id for each in shown}
        return {row["video"] for row in rows}

    assert listed() == {video.pk, other.pk}
    blindfold(video, admin)
    assert listed() == {other.pk}
