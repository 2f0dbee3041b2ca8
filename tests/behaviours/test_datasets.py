import csv
import io
import json
import zipfile
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.behaviours import presets
from annotator.behaviours.models import Dataset, PresenceTable
from annotator.best.services import consolidate_video
from annotator.core.video import write_video
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.services import create_project
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import ingest_file, make_video

SPECIES = "Dascyllus reticulatus"
PAIRS = {"kind": "pair", "species": SPECIES, "min_frames": 10, "timespan": 5}


def pairs(*spans, x=0, **columns):
    return [swim(*span, x=x, y=y, taxon=SPECIES, **columns) for span in spans for y in (0, 100)]


def with_pairs(video):
    submit(video, "first", *pairs((0, 20), (50, 70)))
    consolidate_video(video)
    return video


@pytest.fixture
def send(client, expert, project):
    client.force_login(expert)

    def post(path, **body):
        url = f"/api/projects/{project.pk}/behaviour/{path}/"
        return client.post(url, {"rule": PAIRS, **body}, "application/json")

    return post


def verdicts(video, *rows):
    rows = rows or [(0, 20, True), (50, 70, False)]
    return [{"video": video.pk, "start": a, "stop": b, "accepted": accepted} for a, b, accepted in rows]


@pytest.fixture
def saved(send, video):
    return send("datasets", label="Pairing", samples=verdicts(with_pairs(video))).json()


def test_a_rule_is_counted_and_sampled_within_a_period(send, project):
    for day in (1, 2):
        with_pairs(make_video(project, f"day {day}", recorded_at=datetime(2011, 3, day, 12, tzinfo=UTC)))
    with_pairs(make_video(project, "undated", deployment=project.deployments.create(name="Elsewhere")))
    assert send("count").json() == {"count": 6, "videos": 3, "searched": 3, "undated": 0}
    found = send("matches", sampling={"since": "2011-03-02", "order": "time", "number": 1}).json()
    assert (found["count"], found["undated"]) == (2, 1)
    [sample] = found["samples"]
    assert (sample["video"]["name"], sample["start"], sample["stop"]) == ("day 2", 0, 20)
    assert [track["frames"] for track in sample["tracks"]] == [list(range(20))] * 2


def test_detected_tracks_are_searched_by_certainty(send, video):
    tracks = pairs((0, 20), certainty=0.9) + pairs((50, 70), certainty=0.2)
    submit(video, None, *tracks, kind=GroundTruthKind.DETECTED)
    assert send("count").json()["searched"] == 0
    assert send("count", source="detector").json()["count"] == 2
    found = send("matches", source="detector", rule=PAIRS | {"min_certainty": 0.5}).json()
    assert [(each["start"], len(each["tracks"])) for each in found["samples"]] == [(0, 2)]


def test_consolidation_makes_the_table_that_rules_read_and_a_rule_can_too(send, video):
    with_pairs(video)
    made = bytes(PresenceTable.objects.get().rows)
    PresenceTable.objects.all().delete()
    assert send("count").json()["count"] == 2
    assert bytes(PresenceTable.objects.get().rows) == made


def test_a_synonym_finds_its_species(send, project, video):
    with_pairs(video)
    project.taxa.filter(name=SPECIES).update(name="Dascyllus novus", synonyms=[SPECIES])
    assert send("count").json()["count"] == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"rule": PAIRS | {"min_certainty": 0.9, "max_certainty": 0.1}}, "certainty range"),
        ({"rule": {"kind": "shoal"}}, "kind"),
        ({"sampling": {"since": "2011-03-02", "until": "2011-03-01"}}, "ends before"),
        ({"sampling": {"number": 10**6}}, "number"),
    ],
)
def test_a_bad_query_is_explained(send, body, cause):
    response = send("matches", **body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_dataset_outlives_consolidation_and_can_still_be_edited(client, send, video, saved):
    url = f"/api/behaviour-datasets/{saved['id']}/"
    before, excerpts = client.get(url).json(), client.get(f"{url}excerpts/").json()["results"]
    assert [(each["start"], len(each["tracks"])) for each in excerpts] == [(0, 2), (50, 2)]
    store.discard_ground_truths(list(video.ground_truths.all()))
    for name in ("second", "third", "fourth"):
        submit(video, name, *pairs((30, 45), x=100))
        consolidate_video(video)
    assert [each["start"] for each in send("matches").json()["samples"]] == [30]
    assert client.get(url).json() == before
    assert client.get(f"{url}excerpts/").json()["results"] == excerpts

    changed = saved | {"samples": verdicts(video, (0, 20, False), (30, 45, True))}
    assert client.put(url, changed, "application/json").status_code == 200
    kept, added = client.get(url).json()["samples"]
    assert kept == before["samples"][0] | {"accepted": False}
    assert (added["start"], added["accepted"], added["taxa"]) == (30, True, [SPECIES] * 2)
    assert client.get(f"{url}excerpts/", {"sample": kept["id"]}).json()["results"] == excerpts[:1]


def test_a_save_over_somebody_elses_is_refused(client, video, saved):
    url, body = f"/api/behaviour-datasets/{saved['id']}/", saved | {"samples": verdicts(video)}
    assert client.put(url, body | {"label": "First"}, "application/json").status_code == 200
    assert "since you opened" in client.put(url, body, "application/json").json()["detail"]
    assert Dataset.objects.get().label == "First"


def test_only_this_projects_matches_can_be_saved(send, video):
    elsewhere = with_pairs(make_video(create_project("Elsewhere")))
    for samples in (verdicts(elsewhere), verdicts(with_pairs(video), (0, 21, True))):
        assert send("datasets", label="Pairing", samples=samples).status_code == 400
    assert not Dataset.objects.exists()


def exported(client, run_jobs, url, **options):
    client.post(f"{url}export/", options)
    run_jobs()
    return zipfile.ZipFile(io.BytesIO(b"".join(client.get(f"{url}download/").streaming_content)))


def rows(archive, name):
    return list(csv.DictReader(io.StringIO(archive.read(name).decode())))


def test_an_export_has_tables_trajectories_and_exact_clips(client, send, project, run_jobs, tmp_path):
    columns = np.indices((48, 80, 3))[1]
    write_video(tmp_path / "ramp.mp4", (np.uint8(255) * (columns < n) for n in range(70)), 10)
    video = with_pairs(ingest_file(project, tmp_path / "ramp.mp4"))
    url = send("datasets", label="=Pairing", samples=verdicts(video)).json()["url"]
    archive = exported(client, run_jobs, url, clips="")

    first, second = rows(archive, "samples.csv")
    assert (first["label"], first["verdict"], second["verdict"]) == ("'=Pairing", "accepted", "discarded")
    ends = ("first_frame", "last_frame", "start_seconds", "end_seconds")
    assert [second[column] for column in ends] == ["50", "69", "5", "7"]
    objects = rows(archive, "trajectories.csv")
    assert len(objects) == 80
    assert [objects[-1][column] for column in ("species", "frame", "x", "w")] == [SPECIES, "69", "138", "40"]
    whole = json.loads(archive.read("dataset.json"))
    assert whole["rule"].items() >= PAIRS.items()
    assert whole["samples"][1]["tracks"][0]["frames"] == list(range(50, 70))
    with av.open(io.BytesIO(archive.read(second["clip"]))) as clip:
        white = [(frame.to_ndarray(format="gray")[20] > 128).sum() for frame in clip.decode(video=0)]
    assert white == list(range(50, 70))


def test_a_video_with_no_footage_is_exported_without_clips(client, run_jobs, saved):
    archive = exported(client, run_jobs, saved["url"], clips="")
    assert [row["clip"] for row in rows(archive, "samples.csv")] == ["", ""]
    assert "2 clips could not be made" in client.get(saved["url"]).text


def test_an_export_goes_with_a_change_and_with_its_dataset(client, run_jobs, video, saved):
    exported(client, run_jobs, saved["url"])
    body = saved | {"samples": verdicts(video, (0, 20, False))}
    client.put(f"/api/behaviour-datasets/{saved['id']}/", body, "application/json")
    assert client.get(f"{saved['url']}download/").status_code == 400
    client.post(f"{saved['url']}delete/")
    assert not Dataset.objects.exists()
    assert default_storage.listdir("behaviour-datasets") == ([], [])


def test_presets_are_edited_and_restored(client, send, project):
    url, name = f"/projects/{project.pk}/behaviour/presets/", f"Pairing {SPECIES}"
    send("presets", name=name.lower())
    send("presets", name="Mine")
    assert len(presets.project_presets(project).rules) == 7
    assert presets.project_presets(project).rules[3]["rule"]["timespan"] == 5
    client.post(url, {"remove": "Solitary Chromis margaritifer"})
    table = {"form-0-species": "Zebrasoma scopas", "form-0-pairing": "Feeding", "form-1-solitary": "Normal"}
    client.post(url, {"form-TOTAL_FORMS": 3, "form-INITIAL_FORMS": 2, **table})
    assert len(presets.project_presets(project).rules) == 6
    assert presets.project_presets(project).meanings == [
        {"species": "Zebrasoma scopas", "solitary": "", "pairing": "Feeding"}
    ]
    client.post(url, {"restore": ""})
    now = presets.project_presets(project)
    timespans = {each["name"]: each["rule"]["timespan"] for each in now.rules}
    assert (len(timespans), timespans[name], timespans["Mine"], len(now.meanings)) == (7, 25, 5, 10)


def test_no_page_asks_more_for_more_rows(client, send, project, video, saved):
    def queries(dataset):
        with CaptureQueriesContext(connection) as asked:
            for url in (f"/projects/{project.pk}/behaviour/", dataset["url"], f"{dataset['url']}edit/"):
                assert client.get(url).status_code == 200
            send("count")
        return len(asked)

    few = queries(saved)
    videos = [with_pairs(make_video(project, name)) for name in "ab"]
    larger = send("datasets", label="More", samples=[row for each in videos for row in verdicts(each)])
    assert queries(larger.json()) == few
