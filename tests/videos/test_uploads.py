from datetime import timedelta

import pytest
from django.utils import timezone

from annotator.common.storage import scratch_path
from annotator.jobs.models import Job
from annotator.videos import files, uploads
from annotator.videos.models import Upload, Video
from tests.factories import ingest_file


@pytest.fixture
def sender(as_admin, project):
    class Sender:
        def begin(self, name, size, **more):
            body = {"name": name, "size": size, **more}
            return as_admin.post(f"/api/projects/{project.pk}/uploads/", body, "application/json").json()

        def put(self, upload, offset, piece):
            return as_admin.put(f"/api/uploads/{upload['id']}/?offset={offset}", piece).json()

        def finish(self, upload):
            return as_admin.post(f"/api/uploads/{upload['id']}/finish/").json()

        def send(self, name, data):
            upload = self.begin(name, len(data))
            self.put(upload, 0, data)
            return self.finish(upload)

    return Sender()


def test_an_upload_survives_repeats_strays_and_starting_again(sender, footage, run_jobs):
    data = footage().read_bytes()
    upload = sender.begin("récif #1.mp4", len(data), fingerprint="a")
    for offset in (0, 0, 2000):
        assert sender.put(upload, offset, data[offset : offset + 1000])["received"] == 1000
    assert "only 1000 of" in sender.finish(upload)["detail"]
    assert sender.begin("récif #1.mp4", len(data), fingerprint="other")["received"] == 0
    assert sender.begin("récif #1.mp4", len(data), fingerprint="a") == {**upload, "received": 1000}
    sender.put(upload, 1000, data[1000:])
    assert sender.finish(upload)["id"] == sender.finish(upload)["id"]
    assert Job.objects.count() == 1
    run_jobs()
    video = Video.objects.get()
    assert (video.name, video.state, files.original_path(video).read_bytes()) == ("récif #1", "ready", data)


def test_a_hopeless_upload_is_refused_before_it_is_sent(sender, project, footage, settings, monkeypatch):
    ingest_file(project, footage())
    assert "over the limit of 64.0" in sender.begin("a.mp4", settings.MAX_UPLOAD_BYTES + 1)["detail"]
    assert "is empty" in sender.begin("a.mp4", 0)["detail"]
    assert 'is called "dive"' in sender.begin("dive.mov", 12345)["detail"]
    monkeypatch.setattr(files, "free_bytes", lambda: 1024)
    assert "of disk free" in sender.begin("a.mp4", 2048)["detail"]
    assert not Upload.objects.exists()


def test_a_piece_may_not_pass_its_own_limit_or_the_files_end(sender):
    upload = sender.begin("a.mp4", uploads.CHUNK_BYTES + 10)
    assert "A piece may have" in sender.put(upload, 0, bytes(uploads.CHUNK_BYTES + 1))["detail"]
    assert sender.put(upload, 0, bytes(uploads.CHUNK_BYTES))["received"] == uploads.CHUNK_BYTES
    assert "within the file" in sender.put(upload, uploads.CHUNK_BYTES, bytes(11))["detail"]


def test_an_upload_that_is_no_video_leaves_nothing_behind(sender):
    assert sender.send("page.mp4", b"<html>hello</html>")["detail"].startswith("page.mp4: not a video")
    assert (Video.objects.count(), Upload.objects.count(), list(scratch_path("").iterdir())) == (0, 0, [])


def test_a_name_with_a_path_in_it_is_only_a_name(sender, footage):
    assert sender.send("../../dive.mp4", footage().read_bytes())["file_name"] == "dive.mp4"
    assert Video.objects.get().original.name.startswith("videos/")


def test_uploading_a_video_again_gives_the_same_video(sender, project, footage):
    video = ingest_file(project, footage())
    assert sender.send("dive.mp4", files.original_path(video).read_bytes())["id"] == video.pk
    assert not Job.objects.exists()


def test_an_abandoned_upload_is_dropped_after_a_week(sender):
    old = sender.begin("old.mp4", 100)
    sender.put(old, 0, bytes(50))
    Upload.objects.update(touched_at=timezone.now() - timedelta(days=8))
    sender.begin("new.mp4", 100)
    assert (Upload.objects.get().name, list(scratch_path("").iterdir())) == ("new.mp4", [])
