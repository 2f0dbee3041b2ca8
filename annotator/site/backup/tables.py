"""Every installed model's rows, to and from lines of JSON that mean the same on SQLite and PostgreSQL."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.db import connection, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast

Table = type[models.Model]
Row = tuple[Any, ...]

# Migrating makes the first two again. Groups are unused, and the rest describe one running server.
EXCLUDED_TABLES = (
    *("contenttypes.contenttype", "auth.permission", "auth.group"),
    *("sessions.session", "jobs.pulse", "projects.tally"),
)
_PLAIN_FIELDS = (
    *(models.IntegerField, models.FloatField, models.BooleanField, models.ForeignKey),
    *(models.CharField, models.TextField, models.FileField, models.JSONField),
)


def last_migrations() -> dict[str, str]:
    return dict(MigrationLoader(None).graph.leaf_nodes())


def backed_up_tables(registry: Apps = apps) -> dict[str, Table]:
    def wanted(model: Table) -> bool:
        linked = [field.related_model for field in model._meta.fields if field.related_model]
        return not any(each._meta.label_lower in EXCLUDED_TABLES for each in (model, *linked))

    every = registry.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in every if wanted(model) and not model._meta.proxy}


def column_names(table: Table) -> list[str]:
    return [field.attname for field in table._meta.fields]


class DatabaseSnapshot:
    """The database as it was at one moment. Nobody waits for it, and its own thread can go on writing."""

    def __init__(self, database: BaseDatabaseWrapper) -> None:
        self._database = database

    def _one(self, sql: str, *given: Any) -> int:
        with self._database.cursor() as cursor:
            cursor.execute(sql, given)
            found = cursor.fetchone()
        return int((found and found[0]) or 0)

    def count(self, table: Table) -> int:
        return self._one(f"SELECT COUNT(*) FROM {self._database.ops.quote_name(table._meta.db_table)}")

    def last_id(self, table: Table) -> int:
        """The last that was handed out. Packed columns hold ids, so a deleted row's must not come again."""
        if not table._meta.auto_field:
            return 0
        if self._database.vendor == "sqlite":
            return self._one("SELECT seq FROM sqlite_sequence WHERE name = %s", table._meta.db_table)
        sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s)::regclass)"
        return self._one(sql, table._meta.db_table, table._meta.auto_field.column)

    def read(self, rows: models.QuerySet[Any, Any]) -> Iterator[Row]:
        compiler = rows.query.get_compiler(connection=self._database)
        yield from compiler.results_iter(tuple_expected=True, chunked_fetch=True, chunk_size=100)

    def lines(self, table: Table) -> Iterator[str]:
        # JSON travels as its text, which tells its null from SQL's.
        selected = [
            Cast(field.name, models.TextField()) if isinstance(field, models.JSONField) else field.attname
            for field in table._meta.fields
        ]
        encode = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode
        return map(encode, self.read(table._base_manager.order_by("pk").values_list(*selected)))


def _as_text(value: object) -> str:
    """As a field's `to_python` reads it."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


@contextmanager
def open_snapshot() -> Iterator[DatabaseSnapshot]:
    database = connection.copy("snapshot")
    try:
        with database.cursor() as cursor:
            sqlite = database.vendor == "sqlite"
            cursor.execute("BEGIN DEFERRED" if sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SELECT COUNT(*) FROM django_migrations")  # the first read fixes the moment
        yield DatabaseSnapshot(database)
    finally:
        database.close()


def insert_rows(table: Table, attnames: Sequence[str], lines: Iterable[bytes]) -> None:
    """Plain SQL, since saving a model would stamp it with the present time."""
    named = {field.attname: field for field in table._meta.fields}
    fields, quote = [named[name] for name in attnames], connection.ops.quote_name
    coded = [(place, field) for place, field in enumerate(fields) if not isinstance(field, _PLAIN_FIELDS)]
    names = ", ".join(quote(str(field.column)) for field in fields)
    statement = f"INSERT INTO {quote(table._meta.db_table)} ({names}) VALUES "
    places = f"({', '.join(['%s'] * len(fields))})"
    rows = map(json.loads, lines)
    with connection.cursor() as cursor:
        while some := list(islice(rows, 999 // len(fields))):
            for row in some:
                for place, field in coded:
                    row[place] = field.get_db_prep_save(field.to_python(row[place]), connection)
            cursor.execute(statement + ", ".join([places] * len(some)), list(chain.from_iterable(some)))


def set_last_id(table: Table, last: int) -> None:
    if not last or not table._meta.auto_field:
        return
    name = table._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [name, last])
        else:
            given = [name, table._meta.auto_field.column, last]
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", given)
