"""What only PostgreSQL does: row locks, and connections that outlive a request."""

import os
import subprocess
import sys
from contextlib import closing

import psycopg2
import pytest
from django.db.utils import ConnectionHandler

from annotator.config import environment
from tests.paths import ROOT
from tests.servers import postgresql

BUSIEST = (
    "tests/groundtruth/test_reading.py",
    "tests/games/test_bonus.py",
    "tests/games/test_flash_play.py",
    "tests/games/test_lobby.py",
    "tests/games/match",
)


@pytest.fixture(scope="module")
def url():
    with postgresql() as started:
        yield started


def test_the_busiest_routes_pass_their_tests_on_postgresql(url):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *BUSIEST]
    given = {**os.environ, "SHOALMARK_TEST_DATABASE_URL": url}
    done = subprocess.run(command, cwd=ROOT, env=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]


def test_a_connection_is_kept_between_requests_until_the_server_ends_it(
    url, monkeypatch, tmp_path, django_db_blocker
):
    monkeypatch.setenv("DATABASE_URL", url)
    connection = ConnectionHandler({"default": environment.database_settings(tmp_path)})["default"]

    def request():
        connection.close_if_unusable_or_obsolete()
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_backend_pid()")
            return cursor.fetchone()[0]

    with django_db_blocker.unblock(), closing(connection), closing(psycopg2.connect(url)) as other:
        first = request()
        assert request() == first
        other.cursor().execute("SELECT pg_terminate_backend(%s, 10000)", [first])
        assert request() != first
