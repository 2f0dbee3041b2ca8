"""Taking turns at long work, among all the processes and machines that share the database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections
from filelock import FileLock


@contextmanager
def exclusive_lock(name: str) -> Iterator[None]:
    """Waits for whoever holds this name. A holder that dies lets go."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA / "locks" / name):
            yield
        return
    # The lock lasts as long as its connection, so it has its own, which the work cannot close.
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as own:
        with own.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [name])
        yield
