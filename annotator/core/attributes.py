"""What a project's attributes mean: their definitions, the presets, and an object's life stage.

A fish stores each value under the attribute's `key`, and a choice as its `value`. Neither ever changes, so an
attribute or a choice is renamed without touching anybody's work.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count
from typing import Any

MAX_ATTRIBUTES = 100
MAX_CHOICES = 100
MAX_NAME = 100
SHORTCUTS = "123456789"  # each is pressed with Shift


class AttributeKind(StrEnum):
    CHOICE = "choice"
    NUMBER = "number"
    YES_NO = "yes_no"
    TEXT = "text"


class AppliesTo(StrEnum):
    TRACK = "track"
    OBJECT = "object"


class AttributeRole(StrEnum):
    NONE = ""
    LIFE_STAGE = "stage"
    SEX = "sex"
    ACTIVITY = "activity"


def comparable_name(text: str) -> str:
    """The same for "Life stage", "life_stage" and "lifeStage"."""
    return re.sub(r"[\s_]+", "", text).casefold()


# Shoalmark or a file format keeps something of its own under each of these.
_RESERVED_NAMES = frozenset(
    map(
        comparable_name,
        (
            *("count", "occluded", "score", "support", "species_confidence", "iscrowd", "keyframe"),
            *("rotation", "track_id", "shoalmark_track", "shoalmark_box", "userModified", "userCreated"),
        ),
    )
)


def is_reserved_name(name: str) -> bool:
    return comparable_name(name) in _RESERVED_NAMES


def role_named(name: str) -> AttributeRole:
    comparable = comparable_name(name)
    if comparable == "lifestage":
        return AttributeRole.LIFE_STAGE
    return next((role for role in AttributeRole if role == comparable), AttributeRole.NONE)


@dataclass(frozen=True)
class AttributeDefinition:
    key: str
    name: str
    applies_to: AppliesTo
    kind: AttributeKind
    choices: Mapping[str, str] = field(default_factory=dict)  # each stored value's label, in order
    role: AttributeRole = AttributeRole.NONE

    @property
    def name_in_files(self) -> str:
        """Life stage, sex and activity keep the short names that other programs know."""
        return self.key if self.role else self.name

    def as_fields(self) -> dict[str, Any]:
        """As it is stored. The choices are pairs, since a database may reorder a JSON object."""
        return {
            "key": self.key,
            "name": self.name,
            "applies_to": self.applies_to.value,
            "kind": self.kind.value,
            "choices": [list(pair) for pair in self.choices.items()],
            "role": self.role.value,
        }


def unused_key(name: str, taken: Iterable[str]) -> str:
    """The name itself if it is free, so that what was removed and is added again finds its old values."""
    used = set(taken)
    numbered = (f"{name[: MAX_NAME - 5]} {n}" for n in count(2))
    return next(key for key in numbered if key not in used) if name in used else name


def free_shortcuts(definition: AttributeDefinition, taken: Collection[str]) -> dict[str, str | None]:
    """The first free digits: one for each choice, or one for an attribute of another kind."""
    values: Iterable[str | None] = definition.choices if definition.kind == AttributeKind.CHOICE else [None]
    return dict(zip((digit for digit in SHORTCUTS if digit not in taken), values, strict=False))


def _preset(role: AttributeRole, name: str, applies_to: AppliesTo, *labels: str) -> AttributeDefinition:
    choices = {label: label for label in labels}
    return AttributeDefinition(role.value, name, applies_to, AttributeKind.CHOICE, choices, role)


PRESETS = {
    each.role: each
    for each in (
        _preset(AttributeRole.LIFE_STAGE, "Life stage", AppliesTo.TRACK, "adult", "juvenile"),
        _preset(AttributeRole.SEX, "Sex", AppliesTo.TRACK, "female", "male"),
        _preset(AttributeRole.ACTIVITY, "Activity", AppliesTo.OBJECT, "passing", "feeding", "attracted"),
    )
}


@dataclass(frozen=True)
class LifeStages:
    """A project's life stages. It is empty, and false, if the project records none."""

    key: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)  # by stored value

    def __bool__(self) -> bool:
        return bool(self.key)

    @property
    def names(self) -> list[str]:
        return list(self.labels.values())

    def stage_of(
        self, track_attributes: Mapping[str, Any] | None, object_attributes: Mapping[str, Any] | None
    ) -> str | None:
        """An object's stage, or None if nobody gave one. A value that is not among `names` comes as it is."""
        for attributes in (object_attributes, track_attributes) if self else ():
            if attributes and (value := attributes.get(self.key)) not in (None, ""):
                return self.labels.get(str(value), str(value))
        return None
