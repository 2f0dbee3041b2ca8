"""Attributes on their way in and out of files: a file's become definitions, its values are stored as the
project's own would be, and an export calls them what people now call them.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from annotator.core.annotation import Annotation, Track
from annotator.core.attributes import (
    MAX_ATTRIBUTES,
    MAX_CHOICES,
    MAX_NAME,
    PRESETS,
    AppliesTo,
    AttributeDefinition,
    AttributeKind,
    AttributeRole,
    comparable_name,
    is_reserved_name,
    role_named,
    unused_key,
)

Values = Mapping[str, Any]
GivenValues = Iterable[tuple[AppliesTo, Values | None]]

# Text with more or longer values than this is taken to be free text.
MAX_GUESSED_CHOICES = 20
MAX_GUESSED_LABEL = 40
_FREE_TEXT_NAMES = frozenset({"code", "comment", "comments", "note", "notes", "otherlabels"})
_ABBREVIATIONS = {"ad": "adult", "j": "juvenile", "juv": "juvenile", "f": "female", "m": "male"}
_YES_OR_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def given_values(annotations: Iterable[Annotation]) -> Iterator[tuple[AppliesTo, Values | None]]:
    for annotation in annotations:
        for track in annotation.tracks:
            if track.attributes:
                yield AppliesTo.TRACK, track.attributes
            yield from ((AppliesTo.OBJECT, each) for each in filter(None, track.object_attributes))


def _as_text(value: Any) -> str | None:
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value).strip() if isinstance(value, str | int | float) else None


def _find_definition(definitions: Sequence[AttributeDefinition], name: str) -> AttributeDefinition | None:
    """A name as it now stands comes before one that an attribute had once."""
    wanted = comparable_name(name)
    tests: list[Callable[[AttributeDefinition], bool]] = [
        lambda each: name == each.name_in_files,
        lambda each: wanted in (comparable_name(each.name_in_files), comparable_name(each.name)),
        lambda each: wanted == comparable_name(each.key),
        lambda each: bool(each.role) and each.role == role_named(name),
    ]
    return next((each for test in tests for each in definitions if test(each)), None)


def _find_choice(choices: Mapping[str, str], role: AttributeRole, text: str) -> str | None:
    """The stored value of the choice that `text` names. EventMeasure's AD is the life stage adult."""

    def spelled_out(word: str) -> str:
        return _ABBREVIATIONS.get(comparable_name(word), comparable_name(word))

    for fold in (str, comparable_name, *[spelled_out] * bool(role)):
        for words in (choices.values(), choices.keys()):
            for value, word in zip(choices, words, strict=True):
                if fold(word) == fold(text):
                    return value
    return None


def _guess_kind(name: str, values: Sequence[Any], role: AttributeRole) -> AttributeKind:
    types = set(map(type, values))
    if role:
        return AttributeKind.CHOICE
    if comparable_name(name) in _FREE_TEXT_NAMES:
        return AttributeKind.TEXT
    if types == {bool}:
        return AttributeKind.YES_NO
    if types <= {int, float}:
        return AttributeKind.NUMBER
    if types == {str} and len(values) <= MAX_GUESSED_CHOICES and max(map(len, values)) <= MAX_GUESSED_LABEL:
        return AttributeKind.CHOICE
    return AttributeKind.TEXT


def _with_choices(definition: AttributeDefinition, values: Iterable[Any]) -> AttributeDefinition:
    if definition.kind != AttributeKind.CHOICE:
        return definition
    choices = dict(definition.choices)
    for text in sorted(filter(None, map(_as_text, values))):
        if len(choices) >= MAX_CHOICES:
            break
        if len(text) <= MAX_NAME and _find_choice(choices, definition.role, text) is None:
            choices[text] = text
    return replace(definition, choices=choices)


def extend_definitions(known: Sequence[AttributeDefinition], given: GivenValues) -> list[AttributeDefinition]:
    """The known definitions with any choices that they lack, and then one for each name that is new."""
    values: dict[str, dict[str, Any]] = {}
    on_objects = set()
    for holder, attributes in given:
        for name, value in (attributes or {}).items():
            if value not in (None, ""):
                values.setdefault(name, {})[repr(value)] = value
                if holder == AppliesTo.OBJECT:
                    on_objects.add(name)
    definitions = list(known)
    roles = [*PRESETS, AttributeRole.NONE]  # life stage comes first, and gets the first shortcuts
    for name in sorted(values, key=lambda name: (roles.index(role_named(name)), name)):
        if is_reserved_name(name) or not 0 < len(name.strip()) <= len(name) <= MAX_NAME:
            continue
        seen = list(values[name].values())
        if found := _find_definition(definitions, name):
            definitions[definitions.index(found)] = _with_choices(found, seen)
        elif len(definitions) < MAX_ATTRIBUTES:
            role = role_named(name)
            key = unused_key(name, (each.key for each in definitions))
            holder = AppliesTo.OBJECT if name in on_objects else AppliesTo.TRACK
            new = AttributeDefinition(key, name, holder, _guess_kind(name, seen, role), role=role)
            definitions.append(_with_choices(new, seen))
    return definitions


def _stored_value(definition: AttributeDefinition, value: Any) -> Any:
    """A value that does not suit the definition is kept as it came."""
    if (text := _as_text(value)) is None:
        return value
    match definition.kind:
        case AttributeKind.CHOICE:
            return _find_choice(definition.choices, definition.role, text) or value
        case AttributeKind.TEXT if not isinstance(value, str):  # some formats cannot tell "12" from 12
            return text
        case AttributeKind.YES_NO:
            return _YES_OR_NO.get(text.casefold(), value)
        case AttributeKind.NUMBER if isinstance(value, str):
            try:
                return number if math.isfinite(number := float(text)) else value
            except ValueError:
                return value
    return value


def _convert_tracks(annotation: Annotation, convert: Callable[[Values], Values]) -> Iterator[Track]:
    for track in annotation.tracks:
        if track.attributes or any(track.object_attributes):
            own = tuple(each and convert(each) for each in track.object_attributes)
            yield replace(track, attributes=convert(track.attributes), object_attributes=own)
        else:
            yield track


def _move_to_holders(track: Track, holders: Mapping[str, AppliesTo]) -> Track:
    """Many formats have one place for all attributes. Each goes where it is defined, since the merge votes on
    tracks' and on objects' apart.
    """
    on_objects = {key for each in track.object_attributes for key in each or ()}
    moved_down = {
        key: value
        for key, value in track.attributes.items()
        if holders.get(key) == AppliesTo.OBJECT and key not in on_objects
    }
    moved_up = {}
    for key in sorted(on_objects - track.attributes.keys()):
        if holders.get(key) == AppliesTo.TRACK:
            first, *others = (each[key] for each in track.object_attributes if each and key in each)
            if all(other == first for other in others):
                moved_up[key] = first
    if not moved_up and not moved_down:
        return track

    def moved(attributes: Values | None, leaving: Values, arriving: Values) -> dict[str, Any]:
        return {**{k: v for k, v in (attributes or {}).items() if k not in leaving}, **arriving}

    return replace(
        track,
        attributes=moved(track.attributes, moved_down, moved_up),
        object_attributes=tuple(
            moved(each, moved_up, moved_down) or None for each in track.object_attributes
        ),
    )


class AttributeMatcher:
    """Stores a file's attributes as the editor would have."""

    def __init__(self, definitions: Sequence[AttributeDefinition]) -> None:
        self._holders = {each.key: each.applies_to for each in definitions}
        self._find = cache(lambda name: _find_definition(definitions, name))
        by_key = {each.key: each for each in definitions}
        self._stored_text = cache(lambda key, text: _stored_value(by_key[key], text))

    def conform(self, annotation: Annotation) -> Annotation:
        tracks = zip(annotation.tracks, _convert_tracks(annotation, self._convert), strict=True)
        moved = (new if new is old else _move_to_holders(new, self._holders) for old, new in tracks)
        return replace(annotation, tracks=tuple(moved))

    def stored_text(self, name: str, text: str) -> str:
        """One value of the attribute that a file calls `name`."""
        definition = self._find(name)
        return str(self._stored_text(definition.key, text)) if definition and text else text

    def _convert(self, attributes: Values) -> Values:
        converted: dict[str, Any] = {}
        for name, value in attributes.items():
            definition = self._find(name)
            if definition is None or self._is_taken(definition.key, name, attributes, converted):
                converted[name] = value
            elif isinstance(value, str):
                converted[definition.key] = self._stored_text(definition.key, value)
            else:
                converted[definition.key] = _stored_value(definition, value)
        return converted

    def _is_taken(self, key: str, name: str, attributes: Values, converted: Values) -> bool:
        """Of two spellings on one fish, one stays as it came, so that neither value is lost."""
        return name != key and (
            key in converted or (key in attributes and self._find(key) is self._find(name))
        )


def renamed_in_files(definitions: Iterable[AttributeDefinition]) -> dict[str, Any]:
    """For each key, as JSON: its `name` in files and its choices' `labels`, where any is not as stored."""
    renamed = {}
    for each in definitions:
        labels = {value: label for value, label in each.choices.items() if value != label}
        if labels or each.name_in_files != each.key:
            renamed[each.key] = {"name": each.name_in_files, "labels": labels}
    return renamed


def attribute_clip_fields(definitions: Sequence[AttributeDefinition]) -> dict[str, Any]:
    """What an `ExportClip` knows of the definitions, as JSON. The kinds go by the names in files."""
    kinds = {
        each.name_in_files: {"kind": each.kind.value, "labels": list(each.choices.values())}
        for each in definitions
    }
    return {"renamed_attributes": renamed_in_files(definitions), "attribute_kinds": kinds}


def with_names_in_files(annotation: Annotation, renamed: Mapping[str, Any]) -> Annotation:
    def convert(attributes: Values) -> Values:
        converted = {key: value for key, value in attributes.items() if key not in renamed}
        for key in attributes.keys() & renamed.keys():
            value, labels = attributes[key], renamed[key]["labels"]
            converted[renamed[key]["name"]] = labels.get(value, value) if isinstance(value, str) else value
        return dict(sorted(converted.items()))

    return replace(annotation, tracks=tuple(_convert_tracks(annotation, convert))) if renamed else annotation
