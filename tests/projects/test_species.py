import pytest
from django.urls import reverse

from annotator.projects.taxa import get_or_create_taxon


@pytest.fixture
def post_taxon(client, project, expert):
    client.force_login(expert)
    return lambda body: client.post(f"/api/projects/{project.pk}/taxa/", body, "application/json")


def test_a_project_starts_with_lifeclefs_species(project):
    tang = project.taxa.get(name="Zebrasoma scopas")
    assert (project.taxa.count(), tang.genus, tang.family) == (15, "Zebrasoma", "Acanthuridae")
    assert tang.fishbase_url.endswith("/summary/Zebrasoma-scopas.html")


def test_a_synonym_finds_its_species(client, project, expert):
    client.force_login(expert)
    form = {"name": "Chromis viridis", "rank": "species", "synonyms": "Chromis caerulea\r\n\r\n"}
    client.post(f"/projects/{project.pk}/species/new/", form)
    assert get_or_create_taxon(project, "chromis  CAERULEA").name == "Chromis viridis"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"name": "zebrasoma SCOPAS"}, "already in the species list"),
        ({"name": "New fish", "synonyms": ["Zebrasoma scopas"]}, "already in the species list"),
        ({"name": "New fish", "fishbase_url": "javascript:alert(1)"}, "valid URL"),
        ({"name": ""}, "Nothing was given for the name"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["name", "synonym", "link", "empty", "nested"],
)
def test_a_bad_species_is_refused(post_taxon, project, body, message):
    reply = post_taxon(body)
    assert (reply.status_code, project.taxa.count()) == (400, 15)
    assert message in reply.json()["detail"]


def test_an_oversized_request_is_refused(post_taxon):
    assert post_taxon({"name": "x" * 30_000_000}).status_code == 413


def test_a_name_stays_text(post_taxon, client, project):
    post_taxon({"name": "<b>x</b>"})
    page = client.get(f"/projects/{project.pk}/species/")
    assert "<b>x" not in page.text
    assert "&lt;b&gt;x" in page.text
    assert "unsafe-inline" not in page["Content-Security-Policy"]


@pytest.mark.parametrize(("asked", "is_followed"), [("/projects/?a=1", True), ("//example.org/", False)])
def test_the_form_goes_back_only_to_our_own_pages(client, project, expert, asked, is_followed):
    client.force_login(expert)
    url = reverse("projects:new-taxon", args=[project.pk], query={"next": asked})
    assert (client.post(url, {"name": "A b", "rank": "species"}).url == asked) == is_followed


@pytest.mark.parametrize(
    ("name", "typed", "genus"),
    [
        ("Lutjanus viridis", "Coris", "Lutjanus"),
        ("Coris sp1", "Coris", "Coris"),
        ("Wrasse A", "Labrus", "Labrus"),
    ],
)
def test_a_renamed_species_keeps_no_genus_or_link_of_its_old_name(
    client, project, expert, name, typed, genus
):
    taxon = get_or_create_taxon(project, "Coris julis")
    client.force_login(expert)
    fields = {"name": name, "rank": "species", "genus": typed, "fishbase_url": taxon.fishbase_url}
    client.post(reverse("projects:edit-taxon", args=[taxon.pk]), fields)
    taxon.refresh_from_db()
    assert (taxon.name, taxon.genus) == (name, genus) and "julis" not in taxon.fishbase_url
