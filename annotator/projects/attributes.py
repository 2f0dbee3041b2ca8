"""A project's attribute definitions: reading them, and changing them safely."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction

from annotator.core.attributes import (
    MAX_ATTRIBUTES,
    MAX_CHOICES,
    MAX_NAME,
    PRESETS,
    AttributeDefinition,
    AttributeKind,
    AttributeRole,
    LifeStages,
    comparable_name,
    free_shortcuts,
    is_reserved_name,
    role_named,
    unused_key,
)
from annotator.core.errors import InputError
from annotator.projects.models import Attribute, Project
from annotator.projects.signals import attributes_changed


def attribute_definitions(project_id: int) -> list[AttributeDefinition]:
    return [each.definition for each in Attribute.objects.filter(project=project_id)]


def life_stages(project_id: int) -> LifeStages:
    row = Attribute.objects.filter(project=project_id, role=AttributeRole.LIFE_STAGE.value).first()
    return LifeStages(row.key, dict(row.choices)) if row else LifeStages()


def attribute_json(attribute: Attribute) -> dict[str, Any]:
    digits = {value: digit for digit, value in attribute.shortcuts.items()}
    choices = attribute.choices if attribute.kind == AttributeKind.CHOICE else []
    return {
        **attribute.definition.as_fields(),
        "choices": [
            {"value": value, "label": label, "shortcut": digits.get(value)} for value, label in choices
        ],
        "shortcut": digits.get(None),
    }


def attribute_props(project_id: int) -> list[dict[str, Any]]:
    """The definitions, for a screen or the API."""
    return [attribute_json(each) for each in Attribute.objects.filter(project=project_id)]


def _lock_attributes(project_id: int) -> list[Attribute]:
    Project.objects.select_for_update(no_key=True).get(pk=project_id)
    return list(Attribute.objects.filter(project=project_id))


@transaction.atomic
def save_attribute(attribute: Attribute) -> Attribute:
    """Check and store a definition. A shortcut that another attribute had moves to this one, and whatever is
    new gets those that are free.
    """
    stored = _lock_attributes(attribute.project_id)
    others = [each for each in stored if each.pk != attribute.pk]
    if attribute.kind == AttributeKind.CHOICE and not attribute.role:
        named = role_named(attribute.name)  # a life stage that was typed in is as good as the preset
        attribute.role = "" if any(each.role == named for each in others) else named.value
    _check(attribute, others)
    if attribute.pk is None:
        attribute.key = unused_key(attribute.key or attribute.name, (each.key for each in others))
    before = next((each.definition for each in stored if each.pk == attribute.pk), None)
    _give_shortcuts(attribute, before, others)
    for other in others:
        if other.shortcuts.keys() & attribute.shortcuts.keys():
            other.shortcuts = {k: v for k, v in other.shortcuts.items() if k not in attribute.shortcuts}
            other.save(update_fields=["shortcuts"])
    attribute.save()
    attributes_changed.send(attribute.project)
    return attribute


@transaction.atomic
def remove_attribute(attribute: Attribute) -> None:
    attribute.delete()
    attributes_changed.send(attribute.project)


def _give_shortcuts(
    attribute: Attribute, before: AttributeDefinition | None, others: Iterable[Attribute]
) -> None:
    now = attribute.definition
    if before and before.kind == now.kind:
        if now.kind != AttributeKind.CHOICE:
            return
        now = replace(now, choices={k: v for k, v in now.choices.items() if k not in before.choices})
    elif attribute.shortcuts:
        return
    taken = [digit for each in (attribute, *others) for digit in each.shortcuts]
    attribute.shortcuts = {**attribute.shortcuts, **free_shortcuts(now, taken)}


def _check(attribute: Attribute, others: Sequence[Attribute]) -> None:
    name = comparable_name(attribute.name)
    if attribute.pk is None and len(others) >= MAX_ATTRIBUTES:
        raise InputError(f"A project can have up to {MAX_ATTRIBUTES} attributes.")
    if is_reserved_name(attribute.name):
        raise InputError(f"Files use the name “{attribute.name}” for something else. Choose another.")
    for other in others:
        if name in (comparable_name(other.name), comparable_name(other.definition.name_in_files)):
            raise InputError(f"There is already an attribute for that: “{other.name}”.")
        if attribute.role and attribute.role == other.role:
            raise InputError(f"“{other.name}” already records that.")
    if attribute.kind != AttributeKind.CHOICE:
        if attribute.role:
            raise InputError("Life stage, sex and activity must each be a choice.")
        return
    labels = [comparable_name(label) for _, label in attribute.choices]
    if not 0 < len(labels) <= MAX_CHOICES:
        raise InputError(f"Give from 1 to {MAX_CHOICES} choices.")
    for (_, label), comparable in zip(attribute.choices, labels, strict=True):
        if len(label) > MAX_NAME:
            raise InputError(f"A choice can have up to {MAX_NAME} characters.")
        if labels.count(comparable) > 1:
            raise InputError(f"The choice “{label}” is there twice.")


@transaction.atomic
def add_preset(project: Project, role: AttributeRole) -> Attribute:
    """Adding one twice is harmless."""
    existing = (each for each in _lock_attributes(project.pk) if each.role == role)
    return next(existing, None) or save_attribute(Attribute(project=project, **PRESETS[role].as_fields()))


@transaction.atomic
def define_imported(project: Project, definitions: Iterable[AttributeDefinition]) -> None:
    """Add the attributes and choices that the project lacks. Only those with a role get shortcuts."""
    rows = {each.key: each for each in _lock_attributes(project.pk)}
    for definition in definitions:
        before = rows[definition.key].definition if definition.key in rows else None
        row = rows.setdefault(definition.key, Attribute(project=project, **definition.as_fields()))
        if before and definition.choices.keys() <= before.choices.keys():
            continue
        if before:
            row.choices += [
                list(pair) for pair in definition.choices.items() if pair[0] not in before.choices
            ]
        elif any(each.role == row.role for each in rows.values() if each is not row):
            row.role = ""  # it was added while the import ran
        if row.role:
            _give_shortcuts(row, before, rows.values())
        row.save()
    attributes_changed.send(project)
