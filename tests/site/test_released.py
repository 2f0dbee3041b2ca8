"""What users stored with each release opens whole."""

import sqlite3
import tarfile
from contextlib import closing, nullcontext

import pytest

from tests import servers
from tests.paths import SAMPLES
from tests.servers import run_command

PROJECT = "Demo reef (generated footage)"
RELEASES = sorted(path.name for path in (SAMPLES / "released").glob("*/"))
# Hidden projects for a deleted video and for the site's own jobs, and the copy of that video's deployment.
SCAFFOLDING = {"e5ff211": {"projects_project": 2, "videos_deployment": 1}}

pytestmark = pytest.mark.parametrize("release", RELEASES)


def assert_same_exports(released, out, **settings):
    for expected in (released / "exports").iterdir():
        arguments = PROJECT, "--format", expected.name, "--out", str(out / expected.name)
        done = run_command(out, "export_annotations", *arguments, **settings)
        assert done.returncode == 0, done.stderr
        for file in expected.iterdir():
            assert (out / expected.name / file.name).read_bytes() == file.read_bytes(), file.name


def row_counts(data):
    with closing(sqlite3.connect(data / "shoalmark.sqlite3")) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: database.execute(f'SELECT COUNT(*) FROM "{name}"').fetchone()[0] for (name,) in tables}


def test_a_data_folder_keeps_every_row_and_gives_the_same_exports(samples, release, tmp_path):
    released, data = samples / "released" / release, tmp_path / "data"
    with tarfile.open(released / "data.tar.gz") as archive:
        archive.extractall(data, filter="data")
    before = row_counts(data)
    assert_same_exports(released, tmp_path)
    after = row_counts(data)
    lost = {table: before[table] - after[table] for table in before if after[table] < before[table]}
    assert lost == SCAFFOLDING.get(release, {})


@pytest.mark.parametrize("database", [nullcontext, servers.postgresql], ids=["SQLite", "PostgreSQL"])
def test_a_backup_gives_the_same_exports(samples, release, database, tmp_path):
    released = samples / "released" / release
    with database() as url:
        settings = {"DATABASE_URL": url} if url else {}
        done = run_command(tmp_path, "restore", str(released / "backup.zip"), **settings)
        assert done.returncode == 0, done.stderr
        assert_same_exports(released, tmp_path, **settings)
