from dataclasses import replace

import pytest

from annotator.core.annotation import Annotation
from annotator.core.attribute_exchange import AttributeMatcher, extend_definitions, given_values
from annotator.core.attributes import (
    MAX_ATTRIBUTES,
    MAX_CHOICES,
    PRESETS,
    AppliesTo,
    AttributeDefinition,
    AttributeKind,
    LifeStages,
)
from tests.core.consensus.scenes import swim

KNOWN = [
    *PRESETS.values(),
    AttributeDefinition("len", "Fork length", AppliesTo.TRACK, AttributeKind.NUMBER),
    AttributeDefinition("Tagged", "Tagged", AppliesTo.TRACK, AttributeKind.YES_NO),
    AttributeDefinition("Age", "Age", AppliesTo.TRACK, AttributeKind.CHOICE, {"1": "1", "old": "3+"}),
]


def defined(name, values, known=()):
    return extend_definitions(known, [(AppliesTo.TRACK, {name: value}) for value in values])


@pytest.mark.parametrize(
    ("name", "values", "kind", "choices", "role"),
    [
        ("colour", ["red", "Red ", "blue", ""], "choice", ["Red", "blue"], ""),
        ("length", [1, 2.5], "number", [], ""),
        ("tagged", [True, False], "yes_no", [], ""),
        ("mixed", [True, 1], "text", [], ""),
        ("comment", ["check"], "text", [], ""),
        ("tag", [f"T{n}" for n in range(21)], "text", [], ""),
        ("path", [[1, 2], {"a": 1}], "text", [], ""),
        ("Life_Stage", ["AD", "adult", "J"], "choice", ["AD", "J"], "stage"),
        ("sex", [1, 2], "choice", ["1", "2"], "sex"),
    ],
)
def test_a_files_attribute_becomes_a_definition(name, values, kind, choices, role):
    (found,) = defined(name, values)
    assert (found.key, found.kind, list(found.choices), found.role) == (name, kind, choices, role)
    assert defined(name, values, [found]) == [found]


@pytest.mark.parametrize("name", ["support", "species_confidence", "iscrowd", " ", "x" * 101])
def test_bookkeeping_and_unusable_names_become_none(name):
    assert defined(name, [1]) == []


def test_definitions_stop_at_the_limits():
    given = [(AppliesTo.TRACK, {f"z{n}": 1, "stage": f"s{n}"}) for n in range(150)]
    found = extend_definitions([], given)
    assert (len(found), len(found[0].choices)) == (MAX_ATTRIBUTES, MAX_CHOICES)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (({"Life stage": "Adult "}, [None, None]), ({"stage": "adult"}, [None, None])),
        (({}, [{"stage": "AD"}, {"stage": "adult"}]), ({"stage": "adult"}, [None, None])),
        (({}, [{"stage": "AD"}, {"stage": "J"}]), ({}, [{"stage": "adult"}, {"stage": "juvenile"}])),
        (({"activity": "Feeding"}, [None, None]), ({}, [{"activity": "feeding"}] * 2)),
        (
            ({"Fork_length": "12.50", "tagged": "No"}, [None, None]),
            ({"len": 12.5, "Tagged": False}, [None] * 2),
        ),
        (({"len": "nan", "tagged": "maybe"}, [None, None]), ({"len": "nan", "Tagged": "maybe"}, [None] * 2)),
        (({"Age": 1}, [{"support": 2}, None]), ({"Age": "1"}, [{"support": 2}, None])),
        (({"Age": "3+"}, [None, None]), ({"Age": "old"}, [None, None])),
        (({"Sex": "M", "sex": "female"}, [None, None]), ({"Sex": "M", "sex": "female"}, [None, None])),
    ],
)
def test_a_files_values_are_stored_as_the_editors_are(given, stored):
    annotation = Annotation((swim(0, 2, attributes=given[0], object_attributes=given[1]),))
    matcher = AttributeMatcher(extend_definitions(KNOWN, given_values([annotation])))
    for _ in range(2):
        annotation = matcher.conform(annotation)
        assert (annotation.tracks[0].attributes, list(annotation.tracks[0].object_attributes)) == stored


def test_a_name_that_moved_to_another_attribute_means_that_one():
    known = [replace(KNOWN[3], name="Girth"), replace(KNOWN[3], key="len 2", name="len")]
    (track,) = AttributeMatcher(known).conform(Annotation((swim(attributes={"len": 1, "Girth": 2}),))).tracks
    assert track.attributes == {"len 2": 1, "len": 2}


@pytest.mark.parametrize(
    ("on_track", "on_object", "stage"),
    [
        ({"stage": "AD"}, None, "adult"),
        ({"stage": "AD"}, {"stage": "larva"}, "larva"),
        ({"stage": "AD"}, {"stage": ""}, "adult"),
        ({}, {"sex": "male"}, None),
    ],
)
def test_an_objects_life_stage(on_track, on_object, stage):
    assert LifeStages("stage", {"AD": "adult"}).stage_of(on_track, on_object) == stage
    assert LifeStages().stage_of(on_track, on_object) is None
