import io
import os
import zipfile

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse
from PIL import Image

from annotator.common import storage
from annotator.config import environment
from annotator.core.errors import InputError
from annotator.site.backup.restorer import restore_backup
from annotator.site.backup.writer import write_backup
from annotator.videos.files import read_frames
from annotator.videos.stills import discard_stills
from tests.core.video.clips import number_on, numbered
from tests.deploy.stack import s3_store
from tests.deploy.visitor import Visitor
from tests.exchange.files import lifeclef
from tests.factories import make_stills


@pytest.fixture(scope="module")
def store():
    with s3_store() as started:
        yield started


@pytest.fixture
def use_store(store, settings, monkeypatch):
    def use(**changes):
        for name, value in {**store[0], **changes}.items():
            monkeypatch.setenv(name, value)
        settings.STORAGES = {**settings.STORAGES, "default": environment.storage_settings()}

    return use


def number_in(jpeg):
    return number_on(np.asarray(Image.open(io.BytesIO(jpeg))))


def test_two_workers_with_their_own_folders_carry_on_each_others_work(servers, store, tmp_path):
    settings, bucket = store
    with servers.site(**settings) as services:
        services.start("worker", "first", own_data=True)
        admin = Visitor(services).set_up()
        video = admin.add_video(tmp_path / "dive.mp4")
        admin.wait_for_jobs()

        services.start("worker", "second", own_data=True)
        services.wait("first", "second")
        others = [admin.add_video(tmp_path / f"other-{n}.mp4", first=40 * n) for n in (1, 2, 3)]
        admin.wait_for_jobs()
        assert [number_in(admin.get(f"/api/videos/{pk}/frames/7/").content) for pk in others] == [47, 87, 127]

        services.stop("first")  # so the second must read what the first made, and what the web server took in
        marks = lifeclef(tmp_path / "dive.xml", *((frame, 30, "Zebrasoma scopas") for frame in range(9, 14)))
        admin.result(
            admin.api("POST", "projects/1/imports/", files={"files": (marks.name, marks.read_bytes())})
        )
        options = {"format": "coco", "source": "admin", "videos": [video], "images": True}
        report = admin.result(admin.api("POST", "projects/1/exports/", json=options))
        export = zipfile.ZipFile(io.BytesIO(admin.get(report["download"]).content))
        frames = [number_in(export.read(name)) for name in sorted(export.namelist()) if name.endswith(".jpg")]
        assert frames == list(range(30))
        crops_go_in_and_come_out(admin)

        stored = bucket.Object(f"videos/{video}/playback.mp4").get()["Body"].read()
        part = admin.get(f"/api/videos/{video}/playback/", headers={"Range": "bytes=100-199"})
        assert (part.status_code, part.content) == (206, stored[100:200])
        assert admin.get(f"/api/videos/{video}/original/").content == (tmp_path / "dive.mp4").read_bytes()
        local = {path.name for path in services.folder.glob("**/data/media/*")}
        assert local == {"backups", "copies", "unfinished"}


def crops_go_in_and_come_out(admin):
    picture = io.BytesIO()
    Image.fromarray(numbered(5)).save(picture, "PNG")
    batch = admin.api("POST", "projects/1/crop-batches/", json={"name": "fish", "folders": "ignored"})
    part = {"data": {"part": 0, "paths": "a.png"}, "files": {"files": ("a.png", picture.getvalue())}}
    admin.api("POST", f"crop-batches/{batch['id']}/parts/", **part)
    admin.result(admin.api("POST", f"crop-batches/{batch['id']}/finish/"))
    admin.post(reverse("species:act", args=[1]), {"action": "export"})
    admin.wait_for_jobs()
    crops = zipfile.ZipFile(io.BytesIO(admin.get(reverse("species:download", args=[1])).content))
    assert number_in(crops.read("unidentified/a-1.jpg")) == 5
    assert number_in(admin.get(reverse("species:picture", args=[1])).content) == 5


def test_a_copy_follows_the_stored_file(use_store, tmp_path):
    use_store()
    for text in ("old", "new"):
        (tmp_path / "file").write_text(text)
        assert (
            storage.local_path(storage.store_file("outer/inner/file", tmp_path / "file")).read_text() == text
        )
    storage.delete_folder("outer")
    with pytest.raises(FileNotFoundError):
        storage.local_path("outer/inner/file")


def test_pictures_are_kept_in_the_store_and_a_lost_one_can_be_added_again(
    project, use_store, annotator, client
):
    use_store()
    video = make_stills(project, count=2)
    client.force_login(annotator)
    url = f"/api/videos/{video.pk}/frames/1/"
    assert Image.open(io.BytesIO(client.get(url).content)).size == (200, 300)
    default_storage.delete(video.pictures.last().file.name)
    assert "has gone" in client.get(url).json()["detail"]
    make_stills(project, count=2)
    assert [pixels[0, 0, 0] for _, pixels in read_frames(video)] == [0, 10]
    stored = video.pictures.first().file.name
    discard_stills(video)
    assert not default_storage.exists(stored)


def test_copies_that_are_long_unused_make_room(use_store, settings):
    use_store()
    settings.MAX_COPIES_BYTES = 25
    names = [default_storage.save(f"room/{n}", ContentFile(b"0123456789")) for n in range(4)]
    paths = [storage.local_path(name) for name in names[:2]]
    for path, last_used in zip(paths, (2, 1), strict=True):
        os.utime(path, (last_used, 0))
    paths.append(storage.local_path(names[2]))
    assert [path.exists() for path in paths] == [True, False, True]
    storage.local_path(names[0])
    paths.append(storage.local_path(names[3]))  # over the limit, but all are in use
    assert [path.exists() for path in paths] == [True, False, True, True]


def test_a_backup_reads_the_store_and_a_restore_fills_it(transactional_db, use_store, tmp_path):
    use_store()
    names = [default_storage.save(name, ContentFile(name.encode())) for name in ("top", "kept/deep/récif")]
    write_backup(tmp_path / "backup.zip")
    default_storage.delete(names[1])
    restore_backup(tmp_path / "backup.zip")
    assert [storage.local_path(name).read_text() for name in names] == names


@pytest.mark.parametrize("name", ["SHOALMARK_S3_BUCKET", "SHOALMARK_S3_SECRET_KEY"])
def test_a_wrong_bucket_or_key_is_refused_at_start(use_store, name):
    use_store(**{name: "mistyped"})
    with pytest.raises(InputError, match="cannot be opened"):
        storage.check_storage()
