import shutil
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotator.best.services import consolidate_video
from annotator.core.annotation import Track
from annotator.surveys.models import Tally
from annotator.surveys.selectors import best_samples
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import UNSORTED, Video, VideoState
from annotator.work.models import Plan, Stretch, Task
from tests.best.work import submit
from tests.exchange.files import exported, imported, run
from tests.factories import make_video
from tests.surveys.bay import period_form, table, write_bay

NOT_READY = "Not ready to publish"
ABOUT = {
    **{"title": "Bay <b>fish</b>", "description": "Two drops", "publisher": "A lab", "licence": "CC-BY-4.0"},
    **{"creators": "One, A.", "contact": "One, A.", "email": "a@example.org"},
    **{"identified_by": "A. One\nB. Two", "references": 'A guide, "second"'},
}


@pytest.fixture
def bay(project, tmp_path):
    imported(write_bay(tmp_path / "in")[0])
    run("consolidate")
    return project


def school(frame, count):
    return Track.of([frame], [[10, 10, 30, 20]], counts=count, taxon="Coris gaimard")


def test_a_survey_with_no_footage_gives_its_tables(bay, tmp_path):
    assert set(bay.videos.values_list("state", flat=True)) == {VideoState.NO_FILE}
    assert "3 MaxN values from 3 samples" in exported(tmp_path, "maxn")
    columns = (
        "deployment",
        "species",
        "family",
        "maxn",
        "video",
        "frame",
        "minutes",
        "first_arrival_minutes",
    )
    assert table(tmp_path / "maxn.csv", *columns) == [
        ("1", "Coris gaimard", "Labridae", "41", "L2", "120", "0.7", "0.1"),
        ("1", "Unidentified", "", "1", "L1", "480", "0.3", "0.3"),
        ("2", "Caranx spp", "Carangidae", "2", "L1", "60", "0.1", "0.1"),
    ]
    make_video(bay, "untouched")
    exported(tmp_path, "maxn", "--source", "ana")
    assert table(tmp_path / "samples.csv", "surveyed_minutes", "partial", "richness", "Coris gaimard") == [
        *(("1", "false", "1", "41"), ("1", "false", "1", "0"), ("1", "false", "0", "0")),
        ("0", "true", "NA", "NA"),
    ]
    exported(tmp_path, "maxn", "--video", "1/L1")
    assert table(tmp_path / "maxn.csv", "maxn", "period_minutes") == [("1", "0.5")] * 2


def test_points_find_uploaded_footage_but_not_another_deployments(project, tmp_path):
    ours = make_video(project, "L2", deployment=get_or_create_deployment(project, UNSORTED), frame_count=600)
    theirs = make_video(project, "L9")
    write_bay(tmp_path)
    imported(tmp_path, "--add-videos")
    ours.refresh_from_db()
    assert (ours.deployment.name, ours.offset, ours.ground_truths.count()) == ("1", 60, 1)
    assert not theirs.ground_truths.exists()
    imported(tmp_path, user="ben")
    assert project.videos.count() == 5


def test_a_count_survives_a_vote(project, video):
    for name in ("ana", "ben"):
        submit(video, name, school(5, 250))
    consolidate_video(video)
    assert best_samples(project)[0].maxns == {"Coris gaimard": 250}


def test_results_follow_the_period_and_the_frame_rate(bay, admin, client, django_capture_on_commit_callbacks):
    client.force_login(admin)
    period = bay.deployments.get(name="1").periods.get()
    url, row = reverse("surveys:period", args=[period.deployment_id]), f"period-{period.pk}"
    shown = period_form(client, url)
    for end in ("5", "0:10"):
        assert client.post(url, {**shown, f"{row}-end": end}).status_code == 400
    with django_capture_on_commit_callbacks(execute=True):
        client.post(url, {**shown, f"{row}-start": "0:05", f"{row}-end": "1:00"})
    sample = best_samples(bay)[0]
    assert (sample.maxn("Coris gaimard"), sample.is_partial) == (99, True)
    assert [50, 600] in [window[:2] for tally in Tally.objects.all() for window in tally.windows]
    Video.objects.update(frame_rate=20)  # which no tally knows of
    assert best_samples(bay)[0].maxn("Coris gaimard") == 1


def test_the_table_says_how_stretches_were_chosen_and_leaves_out_gold(
    project, video, admin, client, tmp_path
):
    plan = Plan.objects.create(project=project, name="Spring", method="random", design={"seed": 7})
    work = submit(video, "ana", school(5, 3), looked=[(0, 25)])
    for method, done in [("random", work), ("gold", submit(video, "ben", looked=())), ("random", None)]:
        stretch = Stretch.objects.create(
            plan=plan,
            video=video,
            start=0,
            stop=25,
            method=method,
            stratum="Reef",
            chance=0.25,
            done=bool(done),
        )
        Task.objects.create(stretch=stretch, user=admin, ground_truth=done)
    consolidate_video(video)
    client.force_login(admin)
    page = client.get(reverse("surveys:table", args=[project.pk])).text
    assert ">Random sample (Reef; chance 0.25): 1 stretch<" in page
    assert "≥3" in page
    assert "lower bound" in exported(tmp_path, "maxn")
    assert table(tmp_path / "stretches.csv", "last_frame", "plan", "seed") == [("24", "Spring", "7")]


@pytest.mark.parametrize("name", ["table", "species", "plots", "lengths", "publish"])
def test_a_page_takes_no_more_queries_for_more_videos(project, admin, client, name):
    client.force_login(admin)

    def queries_with(*names):
        for each in names:
            video = make_video(project, each, deployment=get_or_create_deployment(project, each))
            submit(video, "ana", school(5, 3))
            consolidate_video(video)
        with CaptureQueriesContext(connection) as queries:
            url = reverse(f"surveys:{name}", args=[project.pk])
            assert client.get(url, {"species": "Coris gaimard"}).status_code == 200
        return len(queries)

    assert queries_with("a") == queries_with("b", "c")


def test_an_unsorted_video_that_gets_a_position_gets_a_deployment(project, admin, client):
    video = make_video(project, deployment=get_or_create_deployment(project, UNSORTED))
    submit(video, "ana")
    consolidate_video(video)
    client.force_login(admin)
    url, key = reverse("surveys:publish", args=[project.pk]), f"video-{video.pk}"
    given = {"save": "gaps", f"{key}-date": "2024-03-01", f"{key}-latitude": "0"}
    assert "needs both numbers" in client.post(url, given).text
    client.post(url, {**given, f"{key}-longitude": "0"})
    (sample,) = best_samples(project)
    assert (sample.place.name, sample.place.latitude, sample.date) == ("clip", 0, "2024-03-01")


def test_another_reader_finds_what_obis_and_gbif_require(bay, admin, client, independent, tmp_path):
    assert f"{NOT_READY}: there is no position for 1, 2, 3" in exported(tmp_path / "early", "dwca")
    bay.deployments.update(started_at=datetime(2024, 3, 1, tzinfo=UTC), latitude=-33.5, longitude=115)
    bay.taxa.filter(name="Coris gaimard").update(aphia_id=123)
    client.force_login(admin)
    client.post(reverse("surveys:publish", args=[bay.pk]), {"save": "dataset", **ABOUT})
    readiness = client.get(reverse("surveys:publish", args=[bay.pk])).context
    assert not readiness["missing"] and not readiness["gaps"]
    assert NOT_READY not in exported(tmp_path / "out", "dwca")
    ids = [table(tmp_path / each / "occurrence.csv", "occurrenceID") for each in ("early", "out")]
    assert ids[0] == ids[1]
    assert len(set(ids[0])) == 4

    found = independent("with_dwca.py", shutil.make_archive(tmp_path / "a", "zip", tmp_path / "out"))
    assert found["core"].endswith("/Event")
    assert found["dataset"]["title"] == ABOUT["title"]
    for tag in (
        "abstract",
        "creator",
        "metadataProvider",
        "associatedParty",
        "contact",
        "intellectualRights",
    ):
        assert found["dataset"][tag]
    assert [(e["eventDate"], e["decimalLatitude"], len(e["occurrences"])) for e in found["events"]] == [
        ("2024-03-01", "-33.5", n) for n in (1, 2, 1)
    ]
    coris, jack = (event["occurrences"][0] for event in found["events"][:2])
    expected = {
        "eventID": found["events"][0]["eventID"],
        "basisOfRecord": "MachineObservation",
        "occurrenceStatus": "present",
        "scientificNameID": "urn:lsid:marinespecies.org:taxname:123",
        "organismQuantity": "41",
        "identifiedBy": "A. One | B. Two",
        "identificationVerificationStatus": "ValidatedByHuman",
        "identificationReferences": ABOUT["references"],
    }
    assert {term: coris[term] for term in expected} == expected
    assert (jack["scientificName"], jack["identificationQualifier"], jack["taxonRank"]) == (
        "Caranx",
        "spp",
        "genus",
    )
