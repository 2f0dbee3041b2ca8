import csv
import zipfile

import pytest

from annotator.best.selectors import current_version
from annotator.best.services import consolidate_video
from annotator.common.storage import local_path
from annotator.core.labels import METHODS
from annotator.exchange.exporter import ExportOptions, export_project
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.taxa import get_or_create_taxon
from annotator.species import labels, votes
from annotator.species.crops import clustering, cropper, exporter
from annotator.species.models import Setup, Vote, VoteSource
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.exchange.footage import grey_ramp
from tests.factories import ingest_file

DAMSEL, CHROMIS = "Dascyllus reticulatus", "Chromis chrysura"


@pytest.fixture
def clip(project, tmp_path):
    return ingest_file(project, grey_ramp(tmp_path / "ramp.mp4"))


def fish(y=4, **columns):
    return swim(x=4, y=y, dx=1, size=(20, 14), **columns)


def name(user, crops, species, source, screen="one"):
    label = labels.label_for_taxon(get_or_create_taxon(crops[0].project, species))
    votes.cast_votes(user, [Vote(crop=crop, label=label, source=source) for crop in crops], screen)


def cropped(clip, *tracks, **fields):
    submit(clip, "ana", *tracks, looked=((0, 20),), **fields)
    consolidate_video(clip)
    cropper.crop_video(clip)
    return list(clip.crops.all())


def test_a_species_given_to_a_cluster_is_in_the_exported_best_ground_truth(
    clip, annotator, run_jobs, tmp_path
):
    project, crops = clip.project, cropped(clip, fish())
    clustering.cluster_crops(project)
    label = labels.create_label(project, annotator)
    members = project.clusters.first().crops.all()
    votes.cast_votes(
        annotator, [Vote(crop=crop, label=label, source=VoteSource.CLEANING) for crop in members], "s"
    )
    run_jobs()
    assert current_version(clip).version == 1  # an unnamed label is no news

    labels.name_label(label, get_or_create_taxon(project, DAMSEL))
    run_jobs()
    export_project(project, ExportOptions("lifeclef"), tmp_path / "out")
    assert (tmp_path / "out/ramp.xml").read_text().count(DAMSEL) == 20
    assert 0.6 <= current_version(clip).tracks.get().attributes["species_confidence"] < 1
    assert list(clip.crops.all()) == crops

    exporter.export_crops(project)
    with zipfile.ZipFile(local_path(exporter.crop_archive_name(project))) as archive:
        rows = list(csv.DictReader(archive.read("crops.csv").decode().splitlines()))
        assert {row["file"] for row in rows} == set(archive.namelist()) - {"crops.csv"}
    assert sum(row["file"].startswith(f"{DAMSEL}/") for row in rows) == len(members)

    votes.retract_votes(annotator, "s")
    run_jobs()
    assert current_version(clip).tracks.get().taxon is None


@pytest.mark.parametrize(
    ("drawn", "gold", "source", "given", "expected"),
    [
        (None, False, VoteSource.INHERITED, DAMSEL, DAMSEL),
        (CHROMIS, False, VoteSource.CLEANING, DAMSEL, CHROMIS),
        (CHROMIS, False, VoteSource.EXPERT, DAMSEL, DAMSEL),
        (CHROMIS, True, VoteSource.EXPERT, DAMSEL, CHROMIS),
        (None, True, VoteSource.EXPERT, DAMSEL, DAMSEL),
        (DAMSEL, False, VoteSource.EXPERT, "Dascyllus", DAMSEL),
        ("Dascyllus", False, VoteSource.CLEANING, DAMSEL, DAMSEL),
    ],
)
def test_crops_weigh_against_the_annotators_names(
    clip, expert, run_jobs, drawn, gold, source, given, expected
):
    name(expert, cropped(clip, fish(taxon=drawn), gold=gold), given, source)
    run_jobs()
    assert current_version(clip).tracks.get().taxon.name == expected


def test_reruns_crop_no_fish_twice_and_detected_fish_stay_out_of_the_best(clip, expert, run_jobs):
    found = fish(certainty=0.99), fish(y=30, certainty=0.99)
    submit(clip, None, *found, kind=GroundTruthKind.DETECTED, submitted=False)
    crops = cropped(clip, fish())
    assert sorted(crop.kind for crop in crops) == ["best"] * 3 + ["detected"] * 3
    submit(clip, "ben", fish(y=5))
    submit(clip, None, fish(y=31, certainty=0.99), kind=GroundTruthKind.DETECTED, submitted=False)
    consolidate_video(clip)
    assert cropper.crop_video(clip) == 0
    name(expert, crops, DAMSEL, VoteSource.EXPERT)
    run_jobs()
    assert current_version(clip).track_count == 1


@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_a_lone_cleaners_labels(clip, annotator, run_jobs, method):
    Setup.objects.create(project=clip.project, method=method)
    first, *rest = cropped(clip, fish(), fish(y=30))
    name(annotator, [first], CHROMIS, VoteSource.CLEANING, "a")
    name(annotator, rest, DAMSEL, VoteSource.CLEANING, "b")
    run_jobs()
    settled = list(clip.crops.order_by("pk").values_list("label__taxon__name", "doubtful"))
    assert settled == [(CHROMIS, False)] + [(DAMSEL, False)] * 5
