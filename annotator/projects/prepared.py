"""Queries that are built once, for the few that run on every click, answer or autosave.

Django takes several times longer to build a small query, and PostgreSQL to plan it, than it takes to run.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import count
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, QuerySet, Value
from django.db.models.base import ModelState
from django.db.models.query import (
    FlatValuesListIterable,
    ModelIterable,
    NamedValuesListIterable,
    ValuesIterable,
)
from django.db.models.sql import UpdateQuery
from django.db.models.utils import create_namedtuple_class
from django.http import Http404

from annotator.projects.writing import execute

Row = TypeVar("Row")

LONGEST_LIST = 25  # each length of a list is a statement of its own, so a longer one is not prepared
_LISTS = (list, tuple, set)
_TYPES = {int: "bigint", float: "double precision", str: "text", datetime: "timestamptz"}
_numbers = count()
_planned: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()  # for each connection to PostgreSQL


class _Slot(Value):
    """The place of one argument. Its `value` only gives its type."""

    def __init__(self, value: object, position: int) -> None:
        super().__init__(value)
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Slots(Expression):
    """The right side of an `in` lookup."""

    def __init__(self, slots: Sequence[_Slot]) -> None:
        super().__init__(slots[0].output_field)
        self.slots = slots

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return f"({', '.join(['%s'] * len(self.slots))})", list(self.slots)


def _stand_ins(arguments: Sequence[Any]) -> Iterator[Any]:
    positions = count()
    for each in arguments:
        if isinstance(each, _LISTS):
            yield _Slots([_Slot(item, next(positions)) for item in each])
        else:
            yield None if each is None else _Slot(each, next(positions))


def _shape(arguments: Sequence[Any]) -> tuple[int | None, ...]:
    return tuple(
        [len(each) if isinstance(each, _LISTS) else None if each is None else -1 for each in arguments]
    )


def _values(arguments: Sequence[Any]) -> list[Any]:
    given = [each for each in arguments if each is not None]
    return [item for each in given for item in (each if isinstance(each, _LISTS) else [each])]


class _Statement:
    def __init__(self, sql: str, parameters: Sequence[Any]) -> None:
        self.sql, self.parameters = sql, parameters
        self.slots = [each for each in parameters if isinstance(each, _Slot)]
        self.name = f"prepared_{next(_numbers)}"
        self.call = f"EXECUTE {self.name}" + (
            f"({', '.join(['%s'] * len(self.slots))})" if self.slots else ""
        )

    def run(self, arguments: Sequence[Any]) -> tuple[list[Any], int]:
        """The rows that it gives, and the number that it changed."""
        connection, values = connections[DEFAULT_DB_ALIAS], _values(arguments)
        if connection.vendor == "postgresql":
            self._plan(connection)
            return execute(connection, self.call, [values[slot.position] for slot in self.slots])
        filled = [
            each.output_field.get_db_prep_value(values[each.position], connection)
            if isinstance(each, _Slot)
            else each
            for each in self.parameters
        ]
        return execute(connection, self.sql, filled)

    def _plan(self, connection: Any) -> None:
        connection.close_if_health_check_failed()
        if connection.connection and self.name in _planned.get(connection.connection, ()):
            return
        numbers = count(1)
        with connection.cursor() as cursor, connection.wrap_database_errors:
            places = tuple(
                f"${next(numbers)}::{next(_TYPES[kind] for kind in _TYPES if isinstance(each.value, kind))}"
                if isinstance(each, _Slot)
                else cursor.mogrify("%s", [each]).decode()
                for each in self.parameters
            )
            cursor.cursor.execute(f"PREPARE {self.name} AS {self.sql % places}")
        _planned.setdefault(connection.connection, set()).add(self.name)


def _model_maker(described: dict[str, Any], select: Sequence[Any]) -> Callable[[Sequence[Any]], Any]:
    """Fills in an object and its `select_related` ones as unpickling does, with no `__init__` or signal."""
    model, columns = described["model"], described["select_fields"]
    names, own = [select[at][0].target.attname for at in columns], slice(columns[0], columns[-1] + 1)
    key = columns[names.index(model._meta.pk.attname)]
    related = [(each, _model_maker(each, select)) for each in described.get("related_klass_infos", ())]

    def make(row: Sequence[Any]) -> Any:
        if row[key] is None:
            return None
        made, state = object.__new__(model), ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        vars(made).update(zip(names, row[own], strict=True), _state=state)
        for link, make_other in related:
            link["local_setter"](made, other := make_other(row))
            if other is not None:
                link["remote_setter"](other, made)
        return made

    return make


def _row_maker(queryset: Any, compiler: Any) -> Callable[[Sequence[Any]], Any]:
    """What the queryset's own iterable does to each row."""
    kind = queryset._iterable_class
    if kind is FlatValuesListIterable:
        return lambda row: row[0]
    if kind is NamedValuesListIterable:
        return create_namedtuple_class(*queryset._fields)._make
    if kind is ValuesIterable:
        return lambda row: dict(zip(queryset._fields, row, strict=True))
    if kind is not ModelIterable:
        return tuple
    make_model = _model_maker(compiler.klass_info, compiler.select)

    def make(row: Sequence[Any]) -> Any:
        made = make_model(row)
        for name, column in compiler.annotation_col_map.items():
            setattr(made, name, row[column])
        return made

    return make


def _reader(queryset: QuerySet[Any, Row]) -> Callable[[Sequence[Any]], list[Row]]:
    compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
    statement, make = _Statement(*compiler.as_sql()), _row_maker(queryset, compiler)
    converters = compiler.get_converters([column for column, *_ in compiler.select])

    def read(arguments: Sequence[Any]) -> list[Row]:
        rows, _ = statement.run(arguments)
        return list(map(make, compiler.apply_converters(rows, converters) if converters else rows))

    return read


class PreparedQuery(Generic[Row]):
    """Decorates a function that builds a QuerySet, and gives the rows.

    Its arguments are numbers, text, times, lists of those, or None. It runs once, on stand-ins. So it may
    only pass them to lookups or ask whether they are None, and it must not read the clock or the database.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Row]]) -> None:
        self._build = build
        self._readers: dict[object, Callable[[Sequence[Any]], list[Row]]] = {}

    def __call__(self, *arguments: object) -> list[Row]:
        shape = _shape(arguments)
        if shape not in self._readers:
            if any(length == 0 or (length or 0) > LONGEST_LIST for length in shape):
                return list(self._build(*arguments))
            self._readers[shape] = _reader(self._build(*_stand_ins(arguments)))
        return self._readers[shape](arguments)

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
        self._statements: dict[object, _Statement] = {}

    def __call__(self, *arguments: object) -> int:
        shape = _shape(arguments)
        if shape not in self._statements:
            rows, values = self._build(*_stand_ins(arguments))
            query: Any = rows.query.chain(UpdateQuery)
            query.add_update_values(values)
            self._statements[shape] = _Statement(*query.get_compiler(DEFAULT_DB_ALIAS).as_sql())
        return self._statements[shape].run(arguments)[1]
