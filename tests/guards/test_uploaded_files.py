"""What a file says is data: its paths lead nowhere, and it never comes back as a page."""

import json
import sys
import zipfile
from contextlib import contextmanager
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotator.core.video import write_video
from annotator.exchange.options import ImportOptions
from annotator.exchange.services import queue_import
from annotator.species.crops import uploads
from tests.core.video.clips import numbered
from tests.exchange.files import coco, lifeclef
from tests.factories import ingest_file
from tests.species.crops import noise

BAIT = "bait-of-the-guard-tests"
SCRIPT = b"<html><script>alert(1)</script>"
_watching = []


def _audit(event, arguments):
    touches = event in ("open", "os.mkdir", "os.scandir", "os.listdir") and BAIT in str(arguments[0])
    if _watching and (touches or event in ("urllib.Request", "http.client.connect")):
        _watching[0].append((event, arguments[0]))
        raise PermissionError(event)


@pytest.fixture(scope="session")
def watch():
    sys.addaudithook(_audit)

    @contextmanager
    def watching():
        _watching.append([])
        try:
            yield _watching[0]
        finally:
            _watching.clear()

    return watching


def zipped(files):
    with zipfile.ZipFile(content := BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def pointing_at(place, folder):
    """Uploads that name `place` wherever their format has room for a path."""
    document = json.loads(coco(folder / "clip.json", [0], [0]).read_text())
    document["images"][0] |= {"file_name": f"{place}/0.jpg", "coco_url": f"{place}/0.jpg"}
    xml = lifeclef(folder / "clip.xml", (0, 1, "Chromis")).read_text()
    yolo = {"data.yaml": f"path: {place}\ntrain: {place}/list.txt\nnames: [fish]\n"}
    mot = {
        "clip/seqinfo.ini": f"[Sequence]\nname=clip\nimDir={place}\n",
        "clip/gt/gt.txt": "1,1,1,1,9,9,1,1,1\n",
    }
    return [
        ("clip.json", json.dumps(document).encode()),
        ("clip.xml", f'<!DOCTYPE video [<!ENTITY e SYSTEM "{place}">]><video>&e;</video>'.encode()),
        ("clip.csv", f"1,{place}/0.jpg,0,1,1,9,9,1,-1,Chromis,1\n".encode()),
        ("yolo.zip", zipped(yolo | {"labels/train/clip_000000.txt": "0 0.5 0.5 0.1 0.1\n"})),
        ("mot.zip", zipped(mot)),
        ("slip.zip", zipped({f"{place}/clip.xml": xml})),
    ]


def test_no_path_or_address_in_an_import_is_followed(project, video, admin, run_jobs, tmp_path, watch):
    (bait := tmp_path / BAIT).mkdir()
    places = [str(bait), f"{'../' * 12}{bait}", bait.as_uri()]
    uploads = [SimpleUploadedFile(*each) for place in places for each in pointing_at(place, tmp_path)]
    with watch() as touched:
        jobs = [queue_import(project, admin, [upload], ImportOptions(video="clip")) for upload in uploads]
        run_jobs()
    assert touched == [] and not any(bait.iterdir())
    assert project.jobs.filter(pk__in=[job.pk for job in jobs], state="done").count() >= len(jobs) / 2


def test_a_zip_of_crops_is_not_unpacked_and_its_pictures_are_made_anew(
    client, project, admin, run_jobs, tmp_path, watch
):
    files = {f"{tmp_path}/{BAIT}/a.png": noise(0) + SCRIPT, f"../../{BAIT}/b.html": SCRIPT, "c.svg": SCRIPT}
    batch = project.crop_batches.create(name="crops.zip", folders="ignored")
    with watch() as touched:
        uploads.store_upload_part(batch, 0, [SimpleUploadedFile("crops.zip", zipped(files))], ["crops.zip"])
        uploads.import_upload(batch)
    client.force_login(admin)
    response = client.get(reverse("species:picture", args=[project.crops.get().pk]))
    assert touched == []
    assert response["Content-Type"] == "image/jpeg" and SCRIPT not in response.getvalue()


def test_a_video_that_is_also_a_page_is_only_ever_saved(client, project, admin, tmp_path):
    write_video(path := tmp_path / "clip.mp4", map(numbered, range(2)), 25)
    path.write_bytes(path.read_bytes() + SCRIPT)
    video = ingest_file(project, path.rename(tmp_path / "clip.html"))
    client.force_login(admin)
    response = client.get(reverse("videos:api-original", args=[video.pk]))
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"].startswith("attachment")


def test_the_watch_notices(watch, tmp_path):
    with watch() as touched, pytest.raises(PermissionError):
        (tmp_path / BAIT).read_text()
    assert len(touched) == 1
