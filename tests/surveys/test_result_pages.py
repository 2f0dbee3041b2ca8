"""Survey's table, its species, its lengths and its biomass. The lengths, and the a and b, are made up."""

import csv
import re
from io import StringIO

import pytest
from django.urls import reverse

from annotator.best.services import consolidate_project
from annotator.core.annotation import Annotation, Coverage, Scope
from annotator.core.lengths import LengthFigures, StatedLength
from annotator.groundtruth.models import GroundTruthKind
from annotator.groundtruth.store import publish_ground_truths, write_ground_truth
from annotator.lengths.services import store_imported_lengths
from tests.best.work import submit
from tests.core.consensus.scenes import swim
from tests.factories import make_video
from tests.lengths.tank import Tank

CORIS, CARANX = "Coris gaimard", "Caranx ignobilis"


@pytest.fixture
def get(project, expert, client):
    client.force_login(expert)
    return lambda name, **query: client.get(reverse(f"surveys:{name}", args=[project.pk]), query)


@pytest.fixture
def drops(project, expert):
    """D1 has 3 Coris, of which 2 are measured. D2 has one that is not, and 2 Caranx. D3 has no fish."""
    videos = []
    for number, names in enumerate(([CORIS] * 3, [CORIS, CARANX, CARANX], []), 1):
        home = project.deployments.create(
            name=f"D{number}", depth=10 * number, columns={"Zone": "AAB"[number - 1]}
        )
        videos.append(make_video(project, deployment=home))
        submit(videos[-1], "ana", *(swim(0, 10, y=60 * n, taxon=name) for n, name in enumerate(names)))
    consolidate_project(project)
    stated = [
        LengthFigures(100),
        LengthFigures(200),
        LengthFigures(900, range_mm=9000),
        LengthFigures(None, 1),
    ]
    store_imported_lengths(videos[0], expert, [StatedLength(5, CORIS, each) for each in stated])
    store_imported_lengths(videos[1], expert, [StatedLength(5, CARANX, LengthFigures(500), 2, "AD")])
    project.taxa.filter(name=CORIS).update(weight_a=0.01, weight_b=3)  # 10 g and 80 g
    return videos


def test_lengths_and_biomass_are_out_of_sight_until_they_are_used(project, video, get):
    submit(video, "ana", swim(0, 10, taxon=CORIS))
    consolidate_project(project)
    project.taxa.update(weight_a=0.01, weight_b=3)
    for name in ("table", "species", "plots"):
        assert not re.search("biomass|measured", get(name).text, re.IGNORECASE)
    assert "No fish have been measured" in get("lengths").text


def test_what_was_not_measured_is_said_and_is_never_nothing(drops, project, get):
    def biomass(**query):
        return [line["biomass"].text for line in get("table", **query).context["lines"]]

    assert biomass() == ["0.14", "not measured", "0"]
    assert biomass(species=CARANX) == ["0", "no a and b", "0"]
    note = "Of 6 fish, this leaves out 2 whose species has no a and b and 1 whose species was not measured"
    assert note in get("lengths").text
    assert get("lengths").context["biomass"].text == "≥0.14"
    figure = get("plots", group="Zone").context["figures"][2]
    assert [bar["mean"][:3] for bar in figure["bars"]] == [("A", pytest.approx(0.135), 1), ("B", 0, 1)]
    assert "no weight (1) are in no mean" in figure["note"]
    rows = list(csv.reader(StringIO(get("biomass").text)))[1:]
    assert [row[1:] for row in rows] == [
        ["D1", CORIS, "3", "2", "0.01", "3.0", "90", "135", "false", ""],
        ["D2", CARANX, "2", "2", "", "", "", "", "false", "no a and b"],
        ["D2", CORIS, "1", "0", "0.01", "3.0", "", "", "false", "not measured"],
    ]
    project.taxa.filter(name=CARANX).update(weight_a=0.02, weight_b=3)
    assert biomass() == ["0.14", "≥5.00", "0"]


def test_length_frequencies_follow_the_filters_and_count_what_they_leave_out(drops, get):
    def shown(**query):
        page = get("lengths", **query).context
        panels = [
            (each["label"], [edge for edge, fish in each["bars"] if fish]) for each in page["histograms"]
        ]
        return panels, page["fish"], page["rejected"], page["elsewhere"], page["unmeasured_groups"]

    assert shown() == ([(CARANX, [500]), (CORIS, [100, 200])], 4, 1, 0, [])
    assert shown(group="Depth (m)") == ([("10", [100, 200]), ("20", [500])], 4, 1, 0, ["30"])
    assert shown(where="Depth (m)=20") == ([(CARANX, [500])], 2, 1, 2, [])
    assert shown(species=CARANX, by="video") == ([(CARANX, [500])], 2, 0, 0, [])


def test_a_fish_that_was_measured_and_never_counted_has_a_length_and_a_least_biomass(project, get):
    Tank(project).measure("ann", 400, taxon=CORIS)
    project.taxa.filter(name=CORIS).update(weight_a=0.01, weight_b=3)
    page = get("lengths", species=CORIS).context
    assert (page["taxon"], page["fish"], page["biomass"].text) == (CORIS, 1, "≥0.64")


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({"sort": "richness"}, "213"),
        ({"sort": "biomass"}, "132"),
        ({"sort": "maxn", "species": CARANX}, "213"),
        ({"sort": "richness", "group": "Depth (m)"}, "123"),
        ({"sort": "nonsense"}, "123"),
    ],
)
def test_the_table_sorts_within_its_groups(drops, get, query, names):
    assert "".join(line["sample"].name[1] for line in get("table", **query).context["lines"]) == names


def test_a_species_mean_has_zeros_but_not_the_samples_that_did_not_look_for_it(drops, project, expert, get):
    other = make_video(project, deployment=project.deployments.create(name="D4"))
    work = Annotation([swim(0, 10, taxon=CORIS)], Coverage.of([(0, 20)]), Scope.LISTED, frozenset([CORIS]))
    stored = write_ground_truth(other, work, author=expert, kind=GroundTruthKind.IMPORTED, submitted=True)
    publish_ground_truths([stored])
    consolidate_project(project)
    rows = get("species").context["page"]
    assert [(row["name"], row["surveyed"], row["mean"], row["at_least"]) for row in rows] == [
        (CORIS, 4, 5 / 4, "≥"),
        (CARANX, 3, 2 / 3, ""),
    ]
    cells = [re.findall(r">([^<]+)</td>", line["cells"]) for line in get("table").context["lines"]]
    assert cells == [["3", "0"], ["1", "2"], ["0", "0"], ["≥1", "n/s"]]


def test_a_species_name_stays_text(drops, project, get, client):
    project.taxa.filter(name=CORIS).update(name='"><b>x')
    sample = client.get(reverse("surveys:deployment", args=[drops[0].deployment_id]))
    assert "median 150 mm" in sample.text and "Measure the MaxN frame" in sample.text
    for page in (sample, *map(get, ("table", "species", "lengths"))):
        assert "&lt;b&gt;x" in page.text and "<b>x" not in page.text
