import pytest
from django.db import OperationalError

from annotator.common.storage import scratch_path
from annotator.core.errors import InputError
from annotator.jobs.runner import MAX_CRASHES
from annotator.videos import adding, files, uploads
from annotator.videos.models import Upload, Video


@pytest.fixture
def received(project, admin, footage):
    content = footage().read_bytes()
    upload = uploads.begin_upload(project, admin, name="dive.mp4", size=len(content))
    uploads.append_chunk(upload, 0, content)
    return upload, content


@pytest.mark.parametrize("model", [Video, Upload])
def test_an_upload_outlasts_losing_the_database_once_its_file_is_stored(received, monkeypatch, model):
    upload, content = received
    save = model.save

    def away(row, **options):
        if model is Upload or row.original:
            raise OperationalError
        save(row, **options)

    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(model, "save", away)
        uploads.finish_upload(upload)
    assert uploads.finish_upload(upload) == Video.objects.get()
    assert files.original_path(upload.video).read_bytes() == content
    assert {path.suffix for path in scratch_path("").iterdir()} <= {".lock"}


def test_a_file_that_keeps_killing_the_server_is_refused(received, monkeypatch):
    upload, _ = received

    def die(path):
        left.update({each: each.read_bytes() for each in scratch_path("").iterdir()})
        raise SystemExit

    monkeypatch.setattr(adding, "probe_video", die)
    for _ in range(MAX_CRASHES):
        left = {}
        with pytest.raises(SystemExit):
            uploads.finish_upload(upload)
        for path, content in left.items():  # a real crash tidies nothing
            path.write_bytes(content)
    with pytest.raises(InputError, match="stopped 3 times while opening it"):
        uploads.finish_upload(upload)
    assert not Upload.objects.exists()
