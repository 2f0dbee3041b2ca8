"""A project's attribute definitions: reading them, and changing them safely."""

from collections.abc import Iterable, Sequence
from itertools import count

from django.db import transaction

from annotator.core.attributes import (
    MAX_ATTRIBUTES,
    MAX_CHOICES,
    MAX_NAME,
    PRESETS,
    SHORTCUTS,
    AttributeDefinition,
    AttributeKind,
    AttributeRole,
    LifeStages,
    comparable_name,
    is_reserved_name,
)
from annotator.core.errors import InputError
from annotator.projects.models import Attribute, Project


def attribute_definitions(project_id: int) -> list[AttributeDefinition]:
    return [each.definition for each in Attribute.objects.filter(project=project_id)]


def life_stages(project_id: int) -> LifeStages:
    row = Attribute.objects.filter(project=project_id, role=AttributeRole.LIFE_STAGE.value).first()
    return LifeStages(row.key, dict(row.choices)) if row else LifeStages()


def unused_key(name: str, taken: Iterable[str]) -> str:
    """The name itself if it is free, so that what was removed and is added again finds its old values."""
    used = set(taken)
    numbered = (f"{name[: MAX_NAME - 5]} {n}" for n in count(2))
    return next(key for key in numbered if key not in used) if name in used else name


def _lock_attributes(project_id: int) -> list[Attribute]:
    Project.objects.select_for_update(no_key=True).get(pk=project_id)
    return list(Attribute.objects.filter(project=project_id))


@transaction.atomic
def save_attribute(attribute: Attribute) -> Attribute:
    """Check and store a definition. A new one gets the shortcuts that are free, and a shortcut that another
    attribute had moves to this one.
    """
    others = [each for each in _lock_attributes(attribute.project_id) if each.pk != attribute.pk]
    _check(attribute, others)
    if attribute.pk is None:
        attribute.key = unused_key(attribute.key or attribute.name, (each.key for each in others))
        free = [digit for digit in SHORTCUTS if not any(digit in each.shortcuts for each in others)]
        values = [value for value, _ in attribute.choices] or [None]
        attribute.shortcuts = dict(zip(free, values, strict=False))
    for other in others:
        if other.shortcuts.keys() & attribute.shortcuts.keys():
            other.shortcuts = {k: v for k, v in other.shortcuts.items() if k not in attribute.shortcuts}
            other.save(update_fields=["shortcuts"])
    attribute.save()
    return attribute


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


def _new_row(project: Project, definition: AttributeDefinition) -> Attribute:
    return Attribute(
        project=project,
        key=definition.key,
        name=definition.name,
        applies_to=definition.applies_to.value,
        kind=definition.kind.value,
        choices=[list(pair) for pair in definition.choices.items()],
        role=definition.role.value,
    )


@transaction.atomic
def add_preset(project: Project, role: AttributeRole) -> Attribute:
    """Adding one twice is harmless."""
    existing = (each for each in _lock_attributes(project.pk) if each.role == role)
    return next(existing, None) or save_attribute(_new_row(project, PRESETS[role]))
