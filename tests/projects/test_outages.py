import errno
import sqlite3

import pytest
from django.db import IntegrityError, InterfaceError, OperationalError, connection, transaction
from django.db.transaction import TransactionManagementError

from annotator.common.outages import Outage, diagnose_outage
from annotator.core.annotation import Annotation, Track
from annotator.groundtruth import services, store
from annotator.groundtruth.models import GroundTruthKind
from tests.groundtruth.tab import Tab, at


def failing(error, on=""):
    def execute(run, sql, *rest):
        if on in sql:
            raise error
        return run(sql, *rest)

    return connection.execute_wrapper(execute)


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (OperationalError("server closed the connection"), 503, "database is not answering"),
        (InterfaceError("connection already closed"), 503, "database is not answering"),
        (OSError(errno.ENOSPC, "No space left on device"), 507, "disk is full"),
        (IntegrityError("a bug"), 500, "Something went wrong"),
    ],
)
def test_an_edit_that_meets_an_outage_is_told_why_and_can_be_sent_again(
    video, annotator, error, status, words
):
    tab = Tab(services.start_ground_truth(annotator, video))
    tab.http.raise_request_exception = False
    edit = tab.prepare({"key": "a", "put": [at(1, 5)]})
    with failing(error, on='UPDATE "groundtruth_groundtruth"'):
        reply = tab.send(edit)
    assert (reply.status_code, words in reply.text, tab.paths()) == (status, True, {})
    assert (tab.send(edit).json()["revision"], tab.paths()) == (1, {"a": {1: 5}})


def test_a_page_needs_no_database_to_say_that_there_is_none(client, admin):
    client.force_login(admin)
    client.raise_request_exception = False
    with failing(OperationalError("connection refused")):
        page = client.get("/")
    assert (page.status_code, page["Retry-After"]) == (503, "2")
    assert "database is not answering" in page.text
    assert client.get("/", follow=True).context["user"] == admin


@pytest.mark.parametrize(
    ("statement", "outage"),
    [("INSERT INTO t VALUES (zeroblob(99999))", Outage.DISK), ("SELECT missing FROM t", None)],
)
def test_sqlites_full_disk_is_told_from_a_mistake(statement, outage):
    small = sqlite3.connect(":memory:")
    small.executescript("CREATE TABLE t (x); PRAGMA max_page_count = 3")
    with pytest.raises(sqlite3.OperationalError) as raised:
        small.execute(statement)
    small.close()
    wrapped = OperationalError()
    wrapped.__cause__ = raised.value
    assert diagnose_outage(wrapped) is outage


@pytest.mark.parametrize(("kind", "outage"), [(OperationalError, Outage.DISK), (IntegrityError, None)])
def test_a_full_disk_is_known_behind_the_error_of_tidying_up(video, admin, monkeypatch, kind, outage):
    def refuse(*arguments):
        cause = sqlite3.OperationalError()
        cause.sqlite_errorcode = sqlite3.SQLITE_FULL
        with transaction.atomic(savepoint=False):
            raise kind from cause

    monkeypatch.setattr(store, "insert_tracks", refuse)
    annotation = Annotation([Track.of([0], [[1, 1, 5, 5]])])
    with pytest.raises(TransactionManagementError) as caught, transaction.atomic():
        store.write_ground_truth(video, annotation, author=admin, kind=GroundTruthKind.PLAYED)
    assert diagnose_outage(caught.value) == outage
