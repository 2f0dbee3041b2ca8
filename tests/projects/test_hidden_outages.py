import sqlite3

import pytest
from django.db import IntegrityError, OperationalError, transaction
from django.db.transaction import TransactionManagementError

from annotator.core.annotation import Annotation, Track
from annotator.groundtruth import inserting, store
from annotator.groundtruth.models import Kind
from annotator.projects.outages import Outage, outage_behind


@pytest.mark.parametrize(("kind", "outage"), [(OperationalError, Outage.DISK), (IntegrityError, None)])
def test_a_full_disk_is_known_behind_the_error_of_tidying_up(video, admin, monkeypatch, kind, outage):
    def refuse(rows):
        cause = sqlite3.OperationalError()
        cause.sqlite_errorcode = sqlite3.SQLITE_FULL
        with transaction.atomic(savepoint=False):
            raise kind from cause

    monkeypatch.setattr(inserting, "insert", refuse)
    annotation = Annotation([Track.of([0], [[1, 1, 5, 5]])])
    with pytest.raises(TransactionManagementError) as caught, transaction.atomic():
        store.write(video, annotation, author=admin, kind=Kind.PLAYED)
    assert outage_behind(caught.value) == outage
