import pytest
from django.urls import reverse

from annotator.projects.attributes import attribute_props, life_stages


@pytest.fixture
def post(client, project, expert):
    client.force_login(expert)
    return lambda name, pk=project.pk, /, **form: client.post(reverse(f"projects:{name}", args=[pk]), form)


@pytest.fixture
def stage(post, project):
    for _ in range(2):
        post("add-preset", role="stage")
    return project.attributes.get()


def choices(project, position=0):
    return [tuple(each.values()) for each in attribute_props(project.pk)[position]["choices"]]


def test_a_preset_comes_with_keys(project, stage):
    assert choices(project) == [("adult", "adult", "1"), ("juvenile", "juvenile", "2")]


def test_a_life_stage_that_is_typed_in_is_the_projects_life_stage(post, project):
    post("new-attribute", name="Life Stage", kind="choice", applies_to="track", new_choices="old\nyoung")
    assert life_stages(project.pk).names == ["old", "young"]


def test_renaming_keeps_what_fish_store_and_removing_moves_no_key(post, project, stage):
    form = {"name": "Age class", "shown_choices": "adult\r\njuvenile", "new_choices": "juvenile\nlarva"}
    form |= {"label_0": "", "label_1": "subadult", "shortcut_1": "2"}
    assert post("edit-attribute", stage.pk, **form).status_code == 302
    expected = [("juvenile", "subadult", "2"), ("juvenile 2", "juvenile", "1"), ("larva", "larva", "3")]
    assert choices(project) == expected
    assert life_stages(project.pk).stage_of({"stage": "juvenile"}, None) == "subadult"
    assert "have just been changed" in post("edit-attribute", stage.pk, **form).text  # from an old tab
    assert choices(project) == expected


def test_a_key_moves_to_the_attribute_that_takes_it(post, project, stage):
    post("new-attribute", name="Tagged", kind="yes_no", applies_to="track")
    assert attribute_props(project.pk)[1]["shortcut"] == "3"
    post("edit-attribute", project.attributes.last().pk, name="Tagged", kind="yes_no", shortcut="1")
    assert attribute_props(project.pk)[1]["shortcut"] == "1"
    assert choices(project) == [("adult", "adult", None), ("juvenile", "juvenile", "2")]


def test_a_name_that_is_used_again_does_not_take_over_old_values(post, project):
    post("new-attribute", name="Length", kind="number", applies_to="track")
    post("edit-attribute", project.attributes.get().pk, name="Girth", kind="number")
    post("new-attribute", name="Length", kind="number", applies_to="track")
    assert list(project.attributes.values_list("key", "name")) == [
        ("Length", "Girth"),
        ("Length 2", "Length"),
    ]


@pytest.mark.parametrize(
    ("form", "problem"),
    [
        ({"name": "life_stage"}, "already an attribute"),
        ({"name": "Stage"}, "already an attribute"),
        ({"name": "Count"}, "for something else"),
        ({"new_choices": " \n"}, "from 1 to 100 choices"),
        ({"new_choices": "red\nRed"}, "is there twice"),
        ({"new_choices": "r" * 101}, "up to 100 characters"),
    ],
)
def test_a_bad_definition_is_refused(post, project, stage, form, problem):
    good = {"name": "Colour", "kind": "choice", "applies_to": "track", "new_choices": "red"}
    assert problem in post("new-attribute", **good | form).text
    assert project.attributes.count() == 1
