"""Queries whose SQL is built once, for the few that run on every click, answer or autosave.

Django takes several times longer to build a small query than the database takes to run it.
"""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import QuerySet, Value
from django.db.models.sql import UpdateQuery
from django.http import Http404

Row = TypeVar("Row")


class _Slot(Value):
    """The place of one argument. Its `value` only gives its type."""

    def __init__(self, value: object, position: int) -> None:
        super().__init__(value)
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


def _slots(arguments: Sequence[object]) -> list[_Slot]:
    return [_Slot(value, position) for position, value in enumerate(arguments)]


def _filled(parameters: Sequence[Any], arguments: Sequence[object]) -> tuple[Any, ...]:
    return tuple(
        each.output_field.get_db_prep_value(arguments[each.position], connection)
        if isinstance(each, _Slot)
        else each
        for each in parameters
    )


class PreparedQuery(Generic[Row]):
    """Decorates a function that builds a QuerySet from numbers, text or times, and gives the rows.

    The function runs once, on stand-ins. So it may only pass its arguments to lookups, and it must not read
    the clock or the database.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Row]]) -> None:
        self._build = build
        self._built: tuple[QuerySet[Any, Row], Any, str, Sequence[Any]] | None = None

    def __call__(self, *arguments: object) -> list[Row]:
        if self._built is None:
            queryset = self._build(*_slots(arguments))
            compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
            sql, parameters = compiler.as_sql()
            self._built = queryset, compiler, sql, parameters
        queryset, shared, sql, parameters = self._built
        compiler, rows = copy(shared), queryset.all()
        compiler.connection = connections[DEFAULT_DB_ALIAS]  # this thread's
        compiler.as_sql = lambda: (sql, _filled(parameters, arguments))
        rows.query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]
        return list(rows)

    def first(self, *arguments: object) -> Row | None:
        return next(iter(self(*arguments)), None)

    def or_404(self, *arguments: object) -> Row:
        if (row := self.first(*arguments)) is None:
            raise Http404
        return row


class PreparedUpdate:
    """Likewise for a function that gives some rows of one table and their new values. It counts the rows."""

    def __init__(self, build: Callable[..., tuple[QuerySet[Any], dict[str, Any]]]) -> None:
        self._build = build
        self._built: tuple[str, Sequence[Any]] | None = None

    def __call__(self, *arguments: object) -> int:
        if self._built is None:
            rows, values = self._build(*_slots(arguments))
            query: Any = rows.query.chain(UpdateQuery)
            query.add_update_values(values)
            self._built = query.get_compiler(DEFAULT_DB_ALIAS).as_sql()
        sql, parameters = self._built
        with connection.cursor() as cursor:
            cursor.execute(sql, _filled(parameters, arguments))
            return cursor.rowcount
