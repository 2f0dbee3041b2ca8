import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing

import psycopg2
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from annotator.core.errors import InputError
from annotator.jobs.models import Job
from annotator.projects.models import Project, User
from annotator.site.backup import services, writer
from annotator.site.backup.restorer import restore_backup
from annotator.site.backup.writer import write_backup
from annotator.videos.files import original_path
from annotator.videos.models import Video
from tests import servers
from tests.factories import make_video
from tests.paths import ROOT
from tests.site import contents
from tests.site.everything import PERSON

pytestmark = pytest.mark.django_db(transaction=True)

EMPTY = {
    "assist.Chunk": "holds a detector's run only until it ends",
    "best.PendingVideo": "marks a video only until it is merged again",
    "best.PendingProject": "and this a project",
    "projects.User_groups": "Django's groups are not used",
    "projects.User_user_permissions": "nor are its permissions",
}


@pytest.fixture
def wipe(settings):
    def wipe(files=True):
        call_command("flush", interactive=False, inhibit_post_migrate=True)
        if files:
            shutil.rmtree(settings.MEDIA_ROOT)
            settings.MEDIA_ROOT.mkdir()

    return wipe


def assert_same(found, expected):
    assert [name for name in found | expected if found.get(name) != expected.get(name)] == []


def test_a_project_that_used_every_feature_moves_to_postgresql_and_back(full, original, tmp_path, wipe):
    before = original.contents
    assert {table for table, rows in before["rows"].items() if not rows} == set(EMPTY)
    with servers.postgresql() as url:
        environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "tests.settings",
            "SHOALMARK_TEST_DATABASE_URL": url,
        }
        command = [sys.executable, "-m", "tests.site.elsewhere", original.backup, PERSON, tmp_path]
        done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    after = json.loads((tmp_path / "found.json").read_text())
    for table, next_id in after["next"].items():
        assert all(row["id"] < next_id for row in before["rows"][table]), table
    for part in ("rows", "files", "exports"):
        assert_same(after[part], before[part])
    wipe()
    restore_backup(tmp_path / "again.zip")
    assert_same(contents.rows(), before["rows"])


@pytest.fixture
def small(project, tmp_path):
    """A backup of a project with one stored file, one original in place, and one video that has gone."""
    (tmp_path / "dive.mp4").write_bytes(b"stands for footage")
    video = make_video(project, source_path=str(tmp_path / "dive.mp4"))
    video.playback.save("videos/récif #1.mp4", ContentFile(b"stands for its copy"))
    make_video(project, "gone").delete()
    call_command("backup", tmp_path / "small.zip", "--no-originals")
    return tmp_path / "small.zip"


def test_nothing_is_restored_over_data_or_backed_up_over_a_file(small):
    before = contents.rows(), small.read_bytes()
    with pytest.raises(CommandError, match="this installation already has"):
        call_command("restore", small)
    with pytest.raises(CommandError, match="already exists"):
        call_command("backup", small)
    assert (contents.rows(), small.read_bytes()) == before
    assert small.stat().st_mode & 0o077 == 0


def test_files_that_are_in_place_stay_and_ids_are_not_used_twice(small, wipe):
    video = Video.objects.get()
    wipe(files=False)
    default_storage.delete(video.playback.name)
    default_storage.save(video.playback.name, ContentFile(b"another's"))
    with pytest.raises(InputError, match="already has a different"):
        restore_backup(small)
    with default_storage.open(video.playback.name, "wb") as file:
        file.write(b"stands for its copy")
    restore_backup(small)
    assert list(contents.files()) == [video.playback.name]
    assert make_video(Project.objects.get(), "new").pk == video.pk + 2


@pytest.mark.parametrize("flags", [[], ["--originals"]])
def test_originals_in_server_folders_come_along_unless_left_out(small, tmp_path, wipe, flags):
    call_command("backup", tmp_path / "whole.zip", *flags)
    (tmp_path / "dive.mp4").unlink()
    wipe()
    assert "dive.mp4" in restore_backup(small).warnings[0]
    wipe()
    assert restore_backup(tmp_path / "whole.zip").warnings == []
    assert original_path(Video.objects.get()).read_bytes() == b"stands for footage"


def rewritten(path, member, change):
    target = path.with_name("changed.zip")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return target.read_bytes()


def test_a_damaged_or_foreign_backup_is_refused_and_leaves_nothing(small, wipe):
    whole, videos = small.read_bytes(), writer.table_member("videos.video")

    def manifest(old, new):
        return rewritten(small, writer.MANIFEST_NAME, lambda text: text.replace(old, new, 1))

    cases = [
        (b"", "damaged"),
        (whole[: len(whole) // 2], "damaged"),
        (whole.replace(b"stands for its", b"stands for our"), "damaged"),
        (manifest(b'"files":["videos/', b'"files":["../'), "damaged"),
        (manifest(b'"format":1', b'"format":2'), "version that made it"),
        (manifest(b'"fingerprint"', b'"thumbprint"'), "version that made it"),
        (rewritten(small, videos, lambda text: b""), "should have"),
        (rewritten(small, videos, lambda text: b"[1,\n"), "refused a row of videos.video"),
    ]
    wipe()
    for content, message in cases:
        small.write_bytes(content)
        with pytest.raises(InputError, match=message):
            restore_backup(small)
        assert not Project.with_deleted.exists() and not contents.files()


def test_an_interrupted_restore_leaves_nothing(small, tmp_path, wipe):
    write_backup(tmp_path / "whole.zip", originals=True)
    wipe()

    def interrupt(fraction, message=""):
        if contents.files():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        restore_backup(tmp_path / "whole.zip", interrupt)
    assert not Project.with_deleted.exists() and not contents.files()


def test_work_goes_on_during_a_backup_which_holds_one_moment(small, project, tmp_path, wipe):
    def work(fraction, message=""):
        video = make_video(project, f"added-{Video.objects.count()}")
        video.playback.save(f"videos/{video.pk}.mp4", ContentFile(b"copy"))
        project.taxa.create(name=video.name)

    write_backup(tmp_path / "busy.zip", work)
    added = Video.objects.count()
    wipe()
    restore_backup(tmp_path / "busy.zip")
    videos = Video.objects.filter(name__startswith="added")
    assert 0 < videos.count() < added - 1
    assert videos.count() == Project.objects.get().taxa.filter(name__startswith="added").count()
    assert all(video.playback.read() == b"copy" for video in videos)


def test_the_site_admin_downloads_the_latest_backup(small, client, run_jobs, tmp_path, wipe):
    client.force_login(User.objects.create_superuser("owner"))
    for _ in range(2):
        client.post("/backup/", {"no_originals": "on"})
        client.post("/backup/")
        run_jobs()
    assert "Left out: 1 original" in client.get("/backup/").text
    assert default_storage.listdir(writer.BACKUPS_FOLDER)[1] == [f"{services.backup_jobs().get().pk}.zip"]
    (tmp_path / "got.zip").write_bytes(b"".join(client.get("/backup/download/").streaming_content))
    wipe()
    restore_backup(tmp_path / "got.zip")
    assert (User.objects.get().username, Job.objects.count(), len(contents.files())) == ("owner", 0, 1)


def test_a_backup_made_in_the_browser_holds_the_originals_and_is_private(small, client, run_jobs, settings):
    settings.ACCEL_REDIRECT = "/_media"
    client.force_login(User.objects.create_superuser("owner"))
    client.post("/backup/")
    run_jobs()
    (stored,) = (settings.MEDIA_ROOT / writer.BACKUPS_FOLDER).iterdir()
    assert stored.stat().st_mode & 0o077 == 0
    assert client.get("/backup/download/").getvalue() == stored.read_bytes()  # nginx could not read it
    with zipfile.ZipFile(stored) as archive:
        assert archive.read(writer.original_member(Video.objects.get().pk)) == b"stands for footage"


def test_a_backup_of_nothing_is_refused_and_creates_nothing(tmp_path):
    done = servers.run_command(tmp_path, "backup", str(tmp_path / "reef.zip"))
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert f"nothing to back up in {tmp_path / 'data'}" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_backup_of_an_unused_installation_is_refused(tmp_path):
    with pytest.raises(CommandError, match="no account and no project"):
        call_command("backup", tmp_path / "reef.zip")
    assert list(tmp_path.iterdir()) == []


def test_a_backup_of_an_empty_postgresql_database_is_refused_and_adds_no_table(tmp_path):
    with servers.postgresql() as url, closing(psycopg2.connect(url)) as database:
        done = servers.run_command(tmp_path, "backup", str(tmp_path / "reef.zip"), DATABASE_URL=url)
        assert done.returncode == 1 and "nothing to back up in the database postgres" in done.stderr
        with database.cursor() as cursor:
            cursor.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
            assert cursor.fetchall() == []
