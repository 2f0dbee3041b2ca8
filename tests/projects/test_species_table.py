import pytest
from django.urls import reverse

from annotator.projects.taxa import get_or_create_taxa, get_or_create_taxon
from tests.spreadsheets import confirm, preview


@pytest.fixture
def url(client, project, expert):
    client.force_login(expert)
    return f"/projects/{project.pk}/species/import/"


LIST = """Family,Genus,Species,Common name,Synonyms,Notes
Labridae,Coris,auricularis,<b>King</b>,Julis auricularis,seen
,Zebrasoma,scopas,Brown tang,,
,Dascyllus,aruanus,,,
Labridae,Coris,auricularis,,,
,Julis,auricularis,,,
Labridae,Coris,,,,
Mullidae,,,,,
,,,Mystery,,
"""


def test_a_preview_stores_nothing_and_its_import_does_what_it_showed(client, url, project):
    tang = project.taxa.get(name="Zebrasoma scopas")
    page = preview(client, url, LIST)
    assert "3 to add, 1 to change, 3 to skip, 1 already up to date" in page.text
    assert "<b>King" not in page.text
    assert [entry.line for entry in page.context["plan"].skipped] == [5, 6, 9]
    assert (page.context["listing"].ignored, project.taxa.count()) == (["Notes"], 15)
    confirm(client, url, page)
    tang.refresh_from_db()
    assert (tang.common_name, tang.family, project.taxa.count()) == ("Brown tang", "Acanthuridae", 18)
    assert get_or_create_taxon(project, "Julis auricularis").name == "Coris auricularis"
    assert [project.taxa.get(name=name).rank for name in ("Coris", "Mullidae")] == ["genus", "family"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("C d,,Zebrasoma scopas,", "line 3: Zebrasoma scopas is already in the species list"),
        ("a B,Other,,", "line 3: a B is also on line 2, and Common name differs"),
        ("C d,,,0", "line 3: AphiaID is '0'"),
        ("X" * 201, "line 3: The name is"),
    ],
)
def test_one_bad_row_stops_the_import(client, url, project, rows, message):
    page = preview(client, url, f"Species,Common name,Synonyms,AphiaID\nA b,One,,\n{rows}")
    assert message in page.context["problem"]
    assert project.taxa.count() == 15


@pytest.mark.parametrize(
    ("table", "stored"),
    [
        ("Species,a,b\nZebrasoma scopas,0.0234,2.96", (0.0234, 2.96)),
        ("Species;LW_a;LW_b\nZebrasoma scopas;0,0234;2,961", (0.0234, 2.961)),
        ("Species,Length-weight a,Length-weight b\nZebrasoma scopas,2.34E-02,3", (0.0234, 3)),
        ("Species,Common name,a,b\nZebrasoma scopas,Tang,NA,", (None, None)),
        ("Species,Common name,A,B,C\nZebrasoma scopas,Tang,1,2,0", (None, None)),
    ],
)
def test_a_table_gives_a_and_b(client, url, project, table, stored):
    confirm(client, url, preview(client, url, table))
    assert project.taxa.values_list("weight_a", "weight_b").get(name="Zebrasoma scopas") == stored


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ("0.02", "", "both a and b"),
        ("3.01", "0.02", "b is 0.02"),
        ("-1.7", "3", "not its logarithm"),
        ("0.00002", "3", "would weigh 0.16 g"),
        ("1e308", "3", "grams and centimetres"),
    ],
)
def test_a_slip_in_a_or_b_is_refused_in_the_table_and_the_form(client, url, project, a, b, message):
    assert message in preview(client, url, f"Species,a,b\nA b,{a},{b}").context["problem"]
    sent = {"name": "A b", "rank": "species", "weight_a": a, "weight_b": b}
    assert message in client.post(reverse("projects:new-taxon", args=[project.pk]), sent).text
    assert project.taxa.count() == 15


def test_a_stale_preview_is_shown_again(client, url, project):
    page = preview(client, url, "Species,Common name\nZebrasoma scopas,Brown tang")
    project.taxa.filter(name="Zebrasoma scopas").update(common_name="Newer")
    assert "changed after your preview" in confirm(client, url, page).text
    assert project.taxa.filter(common_name="Newer").exists()
    assert "cannot be used" in client.post(url, {"listing": "x"}).text


def test_the_download_imports_back(client, url, project):
    project.taxa.create(name="=Odd, é", common_name="@x", synonyms=["A b", "C d"], aphia_id=7, rank="species")
    project.taxa.filter(aphia_id=7).update(weight_a=0.00009, weight_b=3.412)
    columns = ("name", "common_name", "rank", "genus", "family", "synonyms", "aphia_id", "fishbase_url")
    columns += ("weight_a", "weight_b")
    before = list(project.taxa.values_list(*columns))
    content = client.get(url.replace("import", "download")).content
    assert b"'=Odd" in content
    assert preview(client, url, content).context["plan"].unchanged == 16
    project.taxa.all().delete()
    confirm(client, url, preview(client, url, content))
    assert list(project.taxa.values_list(*columns)) == before


def test_many_names_are_added_in_a_few_queries(project, django_assert_max_num_queries):
    names = ["zebrasoma  SCOPAS", "Coris sp1", "coris SP1", *(f"Gobius sp{n}" for n in range(100))]
    with django_assert_max_num_queries(8):
        taxa = get_or_create_taxa(project, names)
    assert [taxa[name].name for name in names[:3]] == ["Zebrasoma scopas", "Coris sp1", "Coris sp1"]
    assert (project.taxa.count(), taxa["Gobius sp9"].pk) == (116, project.taxa.get(name="Gobius sp9").pk)
