"""Rows written in plain SQL, for the hottest paths: `save` and `bulk_create` cost several times more.

The models have an `id` that the database gives. No signal is sent, and no model's own `save` runs.
"""

from collections.abc import Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model


def execute(connection: Any, statement: str, values: Sequence[Any]) -> tuple[list[Any], int]:
    """The rows that it gives, and the number that it changed.

    Django's own cursor costs as much as a small query does, so it is used only while queries are watched.
    """
    connection.close_if_health_check_failed()
    connection.validate_no_broken_transaction()
    direct = connection.connection and not connection.queries_logged and not connection.execute_wrappers
    open_cursor = connection.create_cursor if direct else connection.cursor
    with connection.wrap_database_errors, closing(open_cursor()) as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else [], cursor.rowcount


def columns_of(model: type[Model]) -> list[Any]:
    return [field for field in model._meta.fields if not field.primary_key]


def insert_values(model: type[Model], rows: Sequence[Sequence[Any]]) -> None:
    """Each row has the database's values for `columns_of(model)`. Many rows take several statements."""
    connection, fields = connections[DEFAULT_DB_ALIAS], columns_of(model)
    names = ", ".join(f'"{field.column}"' for field in fields)
    statement = f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES '
    places = f"({', '.join(['%s'] * len(fields))})"
    at_once = max(connection.ops.bulk_batch_size(fields, rows), 1)
    for start in range(0, len(rows), at_once):
        part = rows[start : start + at_once]
        execute(connection, statement + ", ".join([places] * len(part)), list(chain.from_iterable(part)))


def _stored(row: Model, fields: Sequence[Any], *, adding: bool) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(field.pre_save(row, adding), connection) for field in fields]


def insert(rows: Sequence[Model]) -> None:
    """Unsaved rows of one model. They do not learn their ids."""
    if rows:
        fields = columns_of(type(rows[0]))
        insert_values(type(rows[0]), [_stored(row, fields, adding=True) for row in rows])


def update(row: Model, *names: str) -> None:
    """These fields of a saved row, or else all of them."""
    fields: list[Any] = [row._meta.get_field(name) for name in names] or columns_of(type(row))
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    statement = f'UPDATE "{row._meta.db_table}" SET {assignments} WHERE id = %s'
    execute(connections[DEFAULT_DB_ALIAS], statement, [*_stored(row, fields, adding=False), row.pk])
