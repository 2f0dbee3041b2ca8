import socket
from itertools import islice, product
from string import ascii_lowercase

import pytest

from annotator.core.survey.taxa import published_names
from annotator.projects.models import Taxon
from annotator.projects.taxa import get_or_create_taxon
from annotator.surveys.selectors import project_species
from tests.worms import stand_in


@pytest.fixture
def worms(settings, monkeypatch):
    with stand_in(settings, monkeypatch) as server:
        yield server


@pytest.fixture
def url(client, project, admin):
    client.force_login(admin)
    return f"/projects/{project.pk}/species/worms/"


@pytest.fixture
def match(client, url, run_jobs):
    def run():
        client.post(f"{url}start/")
        run_jobs()
        return client.get(url)

    return run


def add_unknown_species(project, genus, count):
    epithets = islice(product(ascii_lowercase, repeat=2), count)
    Taxon.objects.bulk_create(Taxon(project=project, name=f"{genus} epi{a}{b}us") for a, b in epithets)


def test_only_a_plain_match_starts_out_chosen(worms, match, project):
    for name in ("Zebrasoma scopus", "Chromis margaritifer", "Coris dubia", "Coris deleta", "Coris sp2"):
        get_or_create_taxon(project, name)
    # A whole batch with no match, which the service answers with 204.
    add_unknown_species(project, "Aa", 60)
    before = list(project.taxa.values())
    rows = match().context["rows"]
    assert {row.taxon.name: ([each.aphia_id for each in row.options], chosen) for row, chosen in rows} == {
        "Zebrasoma scopas": ([1], "1"),
        "Zebrasoma scopus": ([1], ""),
        "Chromis margaritifer": ([3, 2], ""),
        "Coris dubia": ([4, 5], ""),
    }
    assert {taxon["name"] for taxon in before} - set(worms.asked) == {"Coris sp2"}
    assert list(project.taxa.values()) == before


def test_an_accepted_name_replaces_the_old_one(worms, match, client, url, project):
    taxon = get_or_create_taxon(project, "Chromis margaritifer")
    match()
    page = client.post(url, {f"taxon-{taxon.pk}": 3}, follow=True)
    taxon.refresh_from_db()
    assert (taxon.name, taxon.aphia_id, taxon.genus) == ("Pycnochromis margaritifer", 3, "Pycnochromis")
    assert (taxon.family, taxon.synonyms) == ("Pomacentridae", ["Chromis margaritifer"])
    assert "Pycnochromis" in taxon.fishbase_url
    assert page.context["review"].settled == 1


def test_an_open_name_keeps_its_spelling_and_gets_the_id_of_what_is_certain(
    worms, match, client, url, project
):
    ids = {"Caranx spp": 7, "Caranx sp1": 7, "Caranx cf. ignobilis": 7, "Baitfish spp": 8}
    for name in (*ids, "Small silver fish"):
        get_or_create_taxon(project, name)
    project.taxa.filter(name="Baitfish spp").update(family="Clupeidae")
    rows = [(row.taxon, chosen) for row, chosen in match().context["rows"] if row.taxon.name in ids]
    assert worms.asked.count("Caranx") == 1 and not any("fish" in name for name in worms.asked)
    page = client.post(url, {f"taxon-{taxon.pk}": chosen for taxon, chosen in rows}, follow=True)
    assert page.context["review"].settled == 4
    for name, aphia_id in ids.items():  # each alone, so that none borrows another's
        assert published_names({name: project_species(project)[name]})[name].aphia_id == aphia_id


def test_a_failed_request_loses_only_its_own_batch_which_is_asked_again(worms, match, project):
    get_or_create_taxon(project, "Caranx spp")
    add_unknown_species(project, "Coris", 120)
    worms.failing = {"Coris epicaus"}  # in the second of three batches
    page = match()
    assert "no answer yet for 50 names" in page.text and "error 503" in page.text
    assert {row.taxon.name for row, _ in page.context["rows"]} == {"Caranx spp", "Zebrasoma scopas"}
    assert match().context["review"].unanswered == 50  # it fails again, and still loses nothing
    worms.failing, worms.asked = set(), []
    review = match().context["review"]
    assert (review.unanswered, len(worms.asked), len(review.questions)) == (0, 50, len(page.context["rows"]))


def test_a_clash_saves_nothing(worms, match, client, url, project):
    first, second = (
        get_or_create_taxon(project, "Coris dubia"),
        get_or_create_taxon(project, "Zebrasoma scopus"),
    )
    match()
    page = client.post(url, {f"taxon-{first.pk}": 4, f"taxon-{second.pk}": 1})
    assert "Zebrasoma scopas is already in the species list" in page.text
    assert not project.taxa.exclude(aphia_id=None).exists()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((503, ""), "error 503"),
        ((200, "<html>"), "did not come from WoRMS"),
        ((200, "[[]]"), "1 names of 15"),
    ],
)
def test_a_bad_answer_fails_the_job(worms, match, fault, message):
    worms.fault = fault
    assert message in match().text


def test_offline_it_says_so_and_changes_nothing(match, project, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    before = list(project.taxa.values())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        settings.WORMS_URL = f"http://127.0.0.1:{closed.getsockname()[1]}/rest"
        assert "WoRMS could not be reached" in match().text
    assert list(project.taxa.values()) == before


def test_it_can_be_switched_off(client, url, project):
    assert url not in client.get(f"/projects/{project.pk}/species/").text
    assert client.post(f"{url}start/").status_code == 400
