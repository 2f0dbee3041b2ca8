import io
import os
import zipfile

import pytest
from rest_framework.test import APIClient

from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Taxon, User
from annotator.projects.services import create_project
from annotator.videos.models import Deployment, Video
from tests.exchange.files import imported, lifeclef
from tests.factories import make_member, make_video


@pytest.fixture
def api(admin):
    client = APIClient()
    client.force_authenticate(admin)
    return client


@pytest.fixture
def finish(api, run_jobs):
    def finished(response):
        assert response.status_code == 202, response.json()
        run_jobs()
        return api.get(f"/api/jobs/{response.json()['id']}/").json()

    return finished


def upload(api, project, *paths, **options):
    files = [io.BytesIO(path.read_bytes()) for path in paths]
    for file, path in zip(files, paths, strict=True):
        file.name = path.name
    return api.post(f"/api/projects/{project.pk}/imports/", {"files": files, **options})


def export(api, project, **options):
    return api.post(f"/api/projects/{project.pk}/exports/", options, format="json")


def test_many_files_go_in_and_come_back_as_a_zip_or_one_file(api, finish, project, tmp_path):
    videos = [make_video(project, name) for name in ("a#1", "récif")]
    paths = [lifeclef(tmp_path / f"{video.name}.xml", (0, 1, "Chaetodon Lununatus")) for video in videos]
    report = finish(upload(api, project, *paths, author="ana"))["result"]
    assert [(line["name"], line["match"], line["objects"]) for line in report["names"]] == [
        ("Chaetodon lunulatus", "misspelling", 2)
    ]
    both = api.get(finish(export(api, project, format="lifeclef", source="ana"))["result"]["download"])
    assert zipfile.ZipFile(io.BytesIO(both.getvalue())).namelist() == ["a#1.xml", "récif.xml"]
    job = finish(export(api, project, format="lifeclef", source="ana", videos=[videos[0].pk]))
    one = api.get(job["result"]["download"])
    assert one["Content-Disposition"] == 'attachment; filename="a#1.xml"'
    assert b'fish_species="Chaetodon lunulatus"' in one.getvalue()


def test_a_preview_stores_nothing_and_is_confirmed_once(api, finish, project, video, tmp_path):
    names = ("New fish", "Zebrasoma scopas")
    paths = [
        lifeclef(tmp_path / f"{name}.xml", (0, 1, names[0]), (100, 1, names[1])) for name in ("clip", "far")
    ]
    before = [model.objects.count() for model in (Taxon, User, Video, Deployment)]
    preview = finish(upload(api, project, *paths, author="ana", add_videos=True, preview=True))
    report = preview["result"]
    assert [(line["id"], line["objects"], line["skipped"]) for line in report["videos"]] == [
        (video.pk, 1, 1),
        (None, 2, 0),
    ]
    assert [(line["name"], line["match"]) for line in report["names"]] == [
        (names[0], "new"),
        (names[1], "exact"),
    ]
    assert [model.objects.count() for model in (Taxon, User, Video, Deployment)] == before
    assert not GroundTruth.with_hidden.exists()

    first, second = (finish(api.post(f"/api/imports/{preview['id']}/confirm/")) for _ in range(2))
    assert (first["id"], GroundTruth.objects.count()) == (second["id"], 2)
    assert "Imported 3 objects" in first["result"]["summary"]
    again = finish(upload(api, project, *paths, author="ana", preview=True))["result"]
    assert "Nothing will be added" in again["summary"]


def test_a_failed_preview_cannot_be_confirmed(api, finish, project, video, tmp_path):
    preview = finish(upload(api, project, lifeclef(tmp_path / "clip.xml", (-1, 1, "x")), preview=True))
    assert api.post(f"/api/imports/{preview['id']}/confirm/").status_code == 400


def test_a_bad_upload_fails_under_its_own_name(api, finish, project, video, tmp_path):
    job = finish(upload(api, project, lifeclef(tmp_path / "clip.xml", (-1, 1, "x"))))
    assert job["state"] == "failed"
    assert job["error"].startswith("clip.xml, line 2: ")
    assert not GroundTruth.with_hidden.exists()


def test_another_projects_videos_and_people_cannot_be_named(api, project, video, tmp_path):
    elsewhere = create_project("Elsewhere")
    make_member(elsewhere, "stranger")
    assert export(api, project, format="coco", videos=[make_video(elsewhere).pk]).status_code == 400
    assert upload(api, project, lifeclef(tmp_path / "clip.xml"), author="Stranger").status_code == 400
    assert not project.jobs.exists()


def test_an_old_export_is_removed_and_says_so(api, finish, project, video, tmp_path, settings):
    imported(lifeclef(tmp_path / "clip.xml", (0, 1, "x")))
    old = finish(export(api, project, format="coco", source="ana"))["result"]["download"]
    for path in (settings.MEDIA_ROOT / "exchange").glob("*/*"):
        os.utime(path, (0, 0))
    new = finish(export(api, project, format="coco", source="ana"))["result"]["download"]
    assert "kept for 7 days" in api.get(old).json()["detail"]
    assert b"annotations" in api.get(new).getvalue()
