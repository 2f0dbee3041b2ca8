"""Rows written in plain SQL, for the hottest paths: `save` and `bulk_create` cost several times more.

The models have an `id` that the database gives. No signal is sent, and no model's own `save` runs.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model


def columns_of(model: type[Model]) -> list[Any]:
    return [field for field in model._meta.fields if not field.primary_key]


def insert_values(model: type[Model], rows: Sequence[Sequence[Any]]) -> None:
    """Each row has the database's values for `columns_of(model)`. Many rows take several statements."""
    connection, fields = connections[DEFAULT_DB_ALIAS], columns_of(model)
    names = ", ".join(f'"{field.column}"' for field in fields)
    statement = f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES '
    places = f"({', '.join(['%s'] * len(fields))})"
    at_once = max(connection.ops.bulk_batch_size(fields, rows), 1)
    with connection.cursor() as cursor:
        for start in range(0, len(rows), at_once):
            part = rows[start : start + at_once]
            cursor.execute(statement + ", ".join([places] * len(part)), list(chain.from_iterable(part)))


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
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        statement = f'UPDATE "{row._meta.db_table}" SET {assignments} WHERE id = %s'
        cursor.execute(statement, [*_stored(row, fields, adding=False), row.pk])
