"""What an archive claims: its names, absences, who vouches, its measurements and its area."""

import shutil
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from annotator.best.models import BestGroundTruth
from annotator.best.services import consolidate_project
from annotator.core.annotation import Annotation, Coverage, Origin, Scope, Track
from annotator.core.survey.darwin_core import MEASUREMENT_TERMS
from annotator.core.survey.eml import longitude_span
from annotator.core.survey.taxa import SurveyTaxon, published_names
from annotator.gallery.models import Stretch
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.services import get_or_create_member
from annotator.projects.taxa import get_or_create_taxon
from annotator.species.models import Crop, Label, Vote, VoteSource
from tests.best.work import submit
from tests.challenges.hosting import release_of
from tests.exchange.files import exported, imported
from tests.factories import make_video
from tests.lengths.tank import BREAM, WRASSE, Tank
from tests.surveys.bay import table, write_bay

CORIS, JACK = "Coris gaimard", "Caranx ignobilis"
FACTS = "extendedmeasurementorfact.csv"
HUMAN, MACHINE = "ValidatedByHuman", "PredictedByMachine"


def fish(taxon, x=10, **fields):
    return Track.of(range(5, 10), [[x, 10, 30, 20]] * 5, taxon=taxon, **fields)


def drop(project, name):
    return make_video(project, name, deployment=project.deployments.create(name=name))


def claims(project, folder, *options, column="occurrenceStatus"):
    """One column of each occurrence, by the sample's and the taxon's name."""
    consolidate_project(project)
    exported(folder, "dwca", *options)
    events = dict(table(folder / "event.csv", "eventID", "fieldNumber"))
    rows = table(folder / "occurrence.csv", "eventID", "verbatimIdentification", column)
    return {(events[event], name): value for event, name, value in rows}


def release(project):
    consolidate_project(project)
    release_of(get_or_create_member(project, "ana"), list(BestGroundTruth.objects.current_in(project)))
    return "--release", "Survey"


def test_names_are_published_as_what_is_certain():
    listed = [
        SurveyTaxon("Caranx", "genus", "Caranx", "Carangidae", aphia_id=1),
        SurveyTaxon("Caranx spp"),
        SurveyTaxon("Caranx cf. ignobilis", aphia_id=2),  # the species' own, typed in by somebody
        SurveyTaxon("Gadus aff. morhua", aphia_id=3),
        SurveyTaxon("Perciformes sp.", aphia_id=4),
        SurveyTaxon("Baitfish spp", family="Clupeidae", aphia_id=5),
        SurveyTaxon("Maori wrasse", genus="Maori"),
        SurveyTaxon("Small silver fish", "genus", "Small silver fish"),
        SurveyTaxon("Parma"),
    ]
    assert published_names({each.name: each for each in listed}) == {
        "Caranx": ("Caranx", "genus", "", "Carangidae", 1),
        "Caranx spp": ("Caranx", "genus", "spp", "Carangidae", 1),
        "Caranx cf. ignobilis": ("Caranx", "genus", "cf. ignobilis", "Carangidae", 1),
        "Gadus aff. morhua": ("Gadus", "genus", "aff. morhua", "", None),
        "Perciformes sp.": ("Perciformes", "order", "sp.", "", 4),
        "Baitfish spp": ("Clupeidae", "family", "", "Clupeidae", None),
        "Parma": ("Parma", "", "", "", None),
    }


def test_a_species_is_absent_only_where_it_was_looked_for_and_no_fish_could_be_it(project, tmp_path):
    for name, family in ((CORIS, "Labridae"), (JACK, "Carangidae")):
        project.taxa.filter(pk=get_or_create_taxon(project, name).pk).update(family=family)
    submit(drop(project, "both"), "ana", fish(CORIS), fish(JACK, 100))
    submit(drop(project, "empty"), "ana")
    submit(drop(project, "half"), "ana", looked=[(0, 50)])
    for name in ("Caranx spp", "Labridae", "Coris cf. gaimard", "Perciformes sp.", "Small silver fish", None):
        submit(drop(project, name or "unnamed"), "ana", fish(name))
    listed = Annotation((), Coverage.whole(100), Scope.LISTED, frozenset({JACK}))
    author = get_or_create_member(project, "ana")
    work = store.write_ground_truth(
        drop(project, "listed"), listed, author=author, kind="imported", submitted=True
    )
    store.publish_ground_truths([work])
    searched = submit(drop(project, "gallery"), "ana")
    watched = drop(project, "gallery and watched")
    submit(watched, "ana"), submit(watched, "ben")
    for video in (searched.video, watched):
        Stretch.objects.create(video=video, user=searched.author, start=0, stop=100, covered=True)
    expected = {
        *((place, name) for place in ("empty", "gallery and watched") for name in (CORIS, JACK)),
        *(("Caranx spp", CORIS), ("Labridae", JACK), ("Coris cf. gaimard", JACK), ("listed", JACK)),
    }
    for options in ((), release(project), ("--source", "ben")):
        found = claims(project, tmp_path, *options)
        absent = {key for key, status in found.items() if status == "absent"}
        assert absent == (set() if "ben" in options else expected)  # ben has named no species
    assert "not scientific names, and were left out: Small silver fish" in exported(tmp_path, "dwca")


def test_a_detector_shows_no_absence(project, tmp_path):
    for name, tracks in (("one", [fish(CORIS, certainty=0.9)]), ("two", [])):
        submit(drop(project, name), None, *tracks, kind=GroundTruthKind.DETECTED)
    found = claims(project, tmp_path, "--source", "detector", column="identificationVerificationStatus")
    assert found == {("one", CORIS): MACHINE}


def test_only_what_a_person_marked_or_confirmed_is_validated(project, tmp_path):
    guess = fish(JACK, 100, certainty=0.4)
    submit(drop(project, "mixed file"), "ana", fish(CORIS), guess)
    submit(drop(project, "also drawn"), "ana", fish(JACK), guess)
    submit(drop(project, "accepted"), "ana", fish(JACK, certainty=0.4, origins=Origin.ACCEPTED))
    expected = {("mixed file", CORIS): HUMAN, ("mixed file", JACK): MACHINE}
    expected |= {(place, name): HUMAN for place in ("also drawn", "accepted") for name in (CORIS, JACK)}
    for options in ((), release(project), ("--source", "ana")):
        assert claims(project, tmp_path, *options, column="identificationVerificationStatus") == expected


def test_a_name_from_a_cluster_is_validated_once_somebody_has_seen_the_fish(project, expert, tmp_path):
    video = submit(drop(project, "reef"), "ana", fish(None)).video
    label = Label.objects.create(project=project, taxon=get_or_create_taxon(project, CORIS))
    crop = Crop.objects.create(
        project=project, video=video, frame=6, box=[10, 10, 30, 20], label=label, confidence=0.9
    )
    for source, status in ((VoteSource.INHERITED, MACHINE), (VoteSource.CLEANING, HUMAN)):
        Vote.objects.create(crop=crop, user=expert, label=label, source=source)
        found = claims(project, tmp_path, column="identificationVerificationStatus")
        assert found == {("reef", CORIS): status}


def test_lengths_belong_to_their_occurrences_even_where_nothing_was_counted(project, tmp_path):
    tank = Tank(project)
    tank.measure("ann", 400), tank.measure("ann", 250, frame=9, taxon=BREAM)
    tank.measure("ann", 300, frame=20, z=9000), tank.measure("ann", 300, frame=30, taxon=None)
    report = exported(tmp_path, "dwca")
    assert "Range is over 8,000 mm (1 length)" in report and "no scientific name" in report
    columns = ("occurrenceID", "scientificName", "occurrenceStatus", "organismQuantity")
    present = {key: rest for key, *rest in table(tmp_path / "occurrence.csv", *columns)}
    facts = table(tmp_path / FACTS, "occurrenceID", "measurementType", "measurementValue", "measurementUnit")
    assert [(*present[key], *rest) for key, *rest in facts] == [
        (BREAM, "present", "", "Length", "250", "mm"),
        (WRASSE, "present", "", "Length", "400", "mm"),
    ]


def test_obis_s_own_checks_pass(project, independent, tmp_path):
    imported(write_bay(tmp_path / "in")[0])
    tank = Tank(project)
    submit(tank.left, "ann", fish(WRASSE))
    tank.measure("ann", 400)
    project.deployments.update(
        started_at=datetime(2024, 3, 1, 6, tzinfo=UTC),
        **{"time_zone": "Pacific/Fiji", "latitude": -17, "longitude": 179.5, "columns": {"Country": "fj"}},
    )
    project.deployments.filter(name="tank").update(longitude=-179.5)
    project.taxa.update(aphia_id=123)
    out = tmp_path / "out"
    exported(out, "dwca", *release(project))
    found = independent("with_pyobistools.py", out)
    assert (found["events"], found["occurrences"]) == ([], [])
    # It wants every cell of this table filled, though the manual leaves, say, a number's value ID empty.
    empty = {each.removeprefix("Empty value for required field ") for each in found["measurements"]}
    assert empty <= set(MEASUREMENT_TERMS) - {
        "eventID",
        "measurementID",
        "measurementType",
        "measurementValue",
    }
    event = independent("with_dwca.py", shutil.make_archive(tmp_path / "a", "zip", out))["events"][-1]
    assert event["eventDate"] == "2024-03-01T06:00:00+12:00"
    facts = [
        (each["measurementTypeID"].split("/")[-2], each["measurementValue"]) for each in event["measurements"]
    ]
    assert facts == [("AZDRZZ01", "0.0667"), ("OCOUNT01", "1"), ("OBSINDLX", "400")]
    box = ElementTree.parse(out / "eml.xml").find(".//boundingCoordinates")
    assert [float(side.text) for side in box] == [179.5, -179.5, -17, -17]


@pytest.mark.parametrize(
    ("longitudes", "span"),
    [
        ([115], (115, 115)),
        ([10, -10, 0], (-10, 10)),
        ([179, -179, 170], (170, -179)),
        ([-90, 90], (-90, 90)),
        ([115, 150, -110], (115, -110)),
    ],
)
def test_the_box_is_the_narrowest_that_holds_every_site(longitudes, span):
    assert longitude_span(longitudes) == span
