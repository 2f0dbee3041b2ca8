"""Attributes from a file, through the merge, and out again."""

import csv
import json
from importlib import import_module
from xml.etree import ElementTree

import pytest
from django.apps import apps

from annotator.best.releases.services import freeze_release
from annotator.best.services import consolidate_video
from annotator.core.annotation import Track
from annotator.core.attributes import PRESETS
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from annotator.projects.attributes import add_preset, attribute_props, life_stages, save_attribute
from annotator.projects.models import Attribute
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.exchange.files import exported, imported

SPECIES = "Zebrasoma scopas"
POINTS = "OpCode\tFilename\tFrame\tTime\tImageCol\tImageRow\tFamily\tGenus\tSpecies\tNumber\tStage\tComment\n"


def points(path, *stages):
    rows = (
        f"drop\tclip.mp4\t25\t0.01667\t{50 + 100 * n}\t50\t\tZebrasoma\tscopas\t1\t{stage}\tcheck\n"
        for n, stage in enumerate(stages)
    )
    path.write_text(POINTS + "".join(rows))
    return path


def values_in_csv(folder, *arguments):
    exported(folder, "csv", *arguments)
    with next(folder.glob("annotations.csv")).open(encoding="utf-8-sig") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: float(row["x"]))
    return [json.loads(row["track_attributes"] or "{}") for row in rows]


def test_eventmeasures_columns_become_definitions_once(project, tmp_path):
    for _ in range(2):
        imported(points(tmp_path / "a_Points.txt", "AD", "J"))
    described = [(each["name"], each["kind"], each["role"]) for each in attribute_props(project.pk)]
    assert described == [("stage", "choice", "stage"), ("comment", "text", "")]
    assert GroundTruth.objects.count() == 1
    imported(points(tmp_path / "b_Points.txt", "adult", "M"), user="ben")
    assert life_stages(project.pk).names == ["AD", "J", "M"]
    assert project.attributes.get(role="stage").shortcuts == {"1": "AD", "2": "J", "3": "M"}


def test_imported_and_drawn_dots_vote_together(project, tmp_path):
    add_preset(project, "stage")
    imported(points(tmp_path / "a_Points.txt", "AD", "J", "J"))
    said = {"ben": ["adult", "adult", None], "cy": ["juvenile", "adult", None]}
    for name, stages in said.items():
        dots = [
            Track.of([25], [50 + 100 * n, 50, 0, 0], taxon=SPECIES, attributes=stage and {"stage": stage})
            for n, stage in enumerate(stages)
        ]
        submit(project.videos.get(), name, *dots, looked=[(0, 26)])
    assert [each["stage"] for each in values_in_csv(tmp_path / "out")] == ["adult", "adult", "juvenile"]


@pytest.fixture
def described(project, video):
    for role in PRESETS:
        add_preset(project, role)
    for key, name, kind, choices in [
        ("len", "Fork length", "number", []),
        ("Tagged", "Tagged", "yes_no", []),
        ("Tag", "Tag", "text", []),
        ("Code", "Code", "text", []),
        ("Age", "Age", "choice", [["one", "1"], ["two", "2+"]]),
    ]:
        save_attribute(Attribute(project=project, key=key, name=name, kind=kind, choices=choices))
    whole = {"stage": "adult", "len": 12.5, "Tagged": False, "Tag": "<b>récif</b>, 7", "Age": "one"}
    whole["Code"] = "37384088"
    each = [{"activity": "feeding"}, None, {"activity": "passing"}]
    fish = swim(0, 3, taxon=SPECIES, attributes=whole, object_attributes=each)
    submit(video, "ana", fish, looked=[(0, 3)])
    return fish


@pytest.mark.parametrize("name", ["coco", "voc", "cvat", "cvat-images", "viame", "dive", "csv"])
def test_every_kind_of_value_comes_back_from_a_format(project, described, tmp_path, name):
    before = attribute_props(project.pk)
    exported(tmp_path / "out", name, "--source", "ana")
    imported(tmp_path / "out", user="ben")
    (track,) = store.read_ground_truth(GroundTruth.objects.latest("pk")).tracks
    assert (track.attributes, track.object_attributes) == (described.attributes, described.object_attributes)
    assert attribute_props(project.pk) == before


@pytest.mark.parametrize("name", ["cvat", "cvat-images"])
@pytest.mark.parametrize("source", [("--source", "ana"), ("--release", "Survey")])
def test_cvat_is_told_each_attributes_kind(
    project, video, described, expert, run_jobs, tmp_path, name, source
):
    freeze_release(project, [consolidate_video(video)], expert, title="Survey", creators=["Reef group"])
    run_jobs()
    exported(tmp_path / "out", name, *source)
    root = ElementTree.parse(next((tmp_path / "out").rglob("*.xml")))
    declared = {
        each.findtext("name"): (each.findtext("input_type"), each.findtext("values").splitlines())
        for each in root.iterfind(".//attributes/attribute")
    }
    assert declared["stage"] == ("select", ["__undefined__", "adult", "juvenile"])
    assert declared["Age"] == ("select", ["__undefined__", "1", "2+"])
    assert declared["Tagged"] == ("checkbox", ["false"])
    assert declared["Fork length"] == ("number", ["0", "1000000", "0.01"])
    assert declared["Code"] == declared["Tag"] == ("text", [])


def test_an_export_has_todays_names_and_a_release_its_own(
    project, video, described, expert, run_jobs, tmp_path
):
    freeze_release(project, [consolidate_video(video)], expert, title="Survey", creators=["Reef group"])
    run_jobs()
    project.attributes.filter(key="len").update(name="Length")
    project.attributes.filter(key="stage").update(name="Age class", choices=[["adult", "mature"]])
    now, then = values_in_csv(tmp_path / "a")[0], values_in_csv(tmp_path / "b", "--release", "Survey")[0]
    assert (now["Length"], now["stage"], now["Age"]) == (12.5, "mature", "1")
    assert (then["Fork length"], then["stage"], then["Age"]) == (12.5, "adult", "1")


def test_the_upgrade_defines_what_people_had_imported(project, video):
    submit(
        video, "ana", swim(0, 1, attributes={"length": 3}, object_attributes=[{"stage": "AD", "support": 2}])
    )
    submit(video, None, swim(attributes={"logit": 1}), kind="detected", submitted=False)
    migration = import_module("annotator.projects.migrations.0004_define_imported_attributes")
    migration.define_imported_attributes(apps, None)
    assert list(project.attributes.values_list("key", "applies_to", "kind", "choices", "shortcuts")) == [
        ("stage", "object", "choice", [["AD", "AD"]], {"1": "AD"}),
        ("length", "track", "number", [], {}),
    ]
