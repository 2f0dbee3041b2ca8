"""Copies rows, with all that hangs from them, in one SQL statement a table. It reads the schema as it is."""

from functools import cache

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, models
from django.db.models import F, Func, Max, Q

from annotator.projects.models import NOT_DELETED, Attribute, User
from annotator.species.models import Cluster
from annotator.videos.models import Video

VARIABLE = (models.CharField, models.IntegerField)  # what a copy can change, to be unique
UNIQUE_WHEN = (None, NOT_DELETED, Q(counted=True), ~Q(name=""))  # the conditions that copies may meet


@cache
def tables():
    ours = (model for model in apps.get_models(True) if model.__module__.startswith(("annotator", "games")))
    return [model for model in ours if model._meta.pk.is_relation or model._meta.auto_field]


def _links(model):
    return [field for field in model._meta.concrete_fields if field.is_relation]


def _is_part_of(link):
    """Whether a row goes with the one that it points at. A track does not go with its taxon."""
    rule, target = link.remote_field.on_delete, link.related_model
    if link.model is Cluster:
        return True
    return rule is models.CASCADE or target is Video or (target is User and rule is models.PROTECT)


@cache
def _unique_sets(model):
    meta = model._meta
    names = [[field.name] for field in meta.concrete_fields if field.unique and field is not meta.auto_field]
    names += meta.unique_together
    for rule in meta.constraints:
        if isinstance(rule, models.UniqueConstraint) and rule.condition in UNIQUE_WHEN:
            inside = [part.name for part in Func(*rule.expressions).flatten() if isinstance(part, F)]
            names.append(rule.fields or inside)
    return [[meta.get_field(name) for name in each] for each in names]


def _gather(root, rows):
    """The ids to copy, by model. A row that could not differ from its original is left out."""
    found = {}

    def pointing_in(links):
        return Q(*[Q((f"{x.name}__in", found.get(x.related_model, []))) for x in links], _connector=Q.OR)

    def possible(model, wanted):
        rigid = [each for each in _unique_sets(model) if all(field.is_relation for field in each)]
        chosen = model._base_manager.filter(wanted, *map(pointing_in, rigid))
        chosen = chosen.filter(role="") if model is Attribute else chosen  # a project has one of each role
        return set(chosen.values_list("pk", flat=True))

    changed = {root: possible(root, Q(pk__in=[row.pk for row in rows]))}
    while changed := {model: ids for model, ids in changed.items() if ids - found.get(model, set())}:
        found |= {model: ids | found.get(model, set()) for model, ids in changed.items()}
        changed = {
            model: possible(model, pointing_in(filter(_is_part_of, _links(model))))
            for model in tables()
            if any(link.related_model in changed for link in _links(model))
            and any(map(_is_part_of, _links(model)))
        }
    return found


def copy(rows, times):
    """Adds `times` copies of rows of one model. Ids inside JSON and packed fields stay the originals'."""
    found = _gather(type(rows[0]), rows)
    tops = {model: model._base_manager.aggregate(top=Max("pk"))["top"] for model in found}

    def column(field):
        return f"original.{connection.ops.quote_name(field.column)}"

    def new_id(model, old):
        low, high = min(found[model]), max(found[model])
        return f"({old} + {tops[model] + 1 - low} + copies.n * {high - low + 1})"

    def copied(model, old):
        return f"{old} IN ({', '.join(map(str, found[model]))})"

    def value(model, field):
        old = column(field)
        if field is model._meta.auto_field:
            return new_id(model, old)
        if field.is_relation:
            if (target := field.related_model) not in found:
                return old
            return f"CASE WHEN {copied(target, old)} THEN {new_id(target, old)} ELSE {old} END"
        for unique in _unique_sets(model):
            if [each for each in unique if isinstance(each, VARIABLE)][-1:] == [field]:
                own = new_id(model, column(model._meta.pk))
                text = isinstance(field, models.CharField)
                other = (
                    f"substr({old}, 1, {field.max_length - 9}) || '-' || {own}" if text else f"{old} + {own}"
                )
                moved = [copied(x.related_model, column(x)) for x in unique if x.related_model in found]
                return f"CASE WHEN {' OR '.join(moved)} THEN {old} ELSE {other} END" if moved else other
        return old

    with connection.cursor() as cursor:
        for model in found:
            fields, table = model._meta.concrete_fields, connection.ops.quote_name(model._meta.db_table)
            cursor.execute(
                f"INSERT INTO {table} ({', '.join(connection.ops.quote_name(f.column) for f in fields)}) "
                "WITH RECURSIVE copies(n) AS "
                f"(SELECT 0 UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < {times}) "
                f"SELECT {', '.join(value(model, field) for field in fields)} FROM copies, {table} original "
                f"WHERE {copied(model, column(model._meta.pk))} ORDER BY copies.n"
            )
        for statement in connection.ops.sequence_reset_sql(no_style(), list(found)):
            cursor.execute(statement)
