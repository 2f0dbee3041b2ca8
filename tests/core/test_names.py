import pytest

from annotator.core.species_names import NameMatch, SpeciesMatcher

SPECIES = {
    "Chaetodon lunulatus": ["Oval butterflyfish"],
    "Chaetodon trifascialis": ["Megaprotodon trifascialis"],
    "Dascyllus reticulatus": ["Damselfish"],
    "Plectroglyphidodon dickii": ["Damselfish"],
    "Hemigymnus melapterus": [],
    "Lethrinus microdon": [],
    "Scarus niger": [],
    "Scaridae": [],
}


@pytest.mark.parametrize(
    ("label", "name", "match"),
    [
        ("Chaetodon lunulatus", "Chaetodon lunulatus", NameMatch.EXACT),
        ("Dascyllus Reticulatus", "Dascyllus reticulatus", NameMatch.CASE),
        (" dascyllus_reticulatus\u00a0", "Dascyllus reticulatus", NameMatch.CASE),
        ("Plectrogly-Phidodon Dickii", "Plectroglyphidodon dickii", NameMatch.CASE),
        ("Chaetodon Lununatus", "Chaetodon lunulatus", NameMatch.MISSPELLING),
        ("Hemigumnus Malapterus", "Hemigymnus melapterus", NameMatch.MISSPELLING),
        ("Dascylus reticluatus", "Dascyllus reticulatus", NameMatch.MISSPELLING),
        ("Megaprotodon trifascialis", "Chaetodon trifascialis", NameMatch.SYNONYM),
        ("oval butterflyfish", "Chaetodon lunulatus", NameMatch.SYNONYM),
        ("NULL", None, NameMatch.NO_SPECIES),
        ("", None, NameMatch.NO_SPECIES),
        ("Canthigaster Valentini", "Canthigaster valentini", NameMatch.NEW),
    ],
)
def test_labels_find_their_species(label, name, match):
    found = SpeciesMatcher(SPECIES).resolve(label)
    assert (found.name, found.match) == (name, match)


@pytest.mark.parametrize(
    "label",
    [
        "Chaetodon lunula",
        "Chaetodon trifasciatus",
        "Lethrinus macrodon",
        "Scarus tiger",
        "Sparidae",
        "Chaetodon",
        "Chaetodon sp.",
        "Damselfish",
        "=1+1",
    ],
)
def test_what_may_be_another_taxon_is_never_merged(label):
    found = SpeciesMatcher(SPECIES).resolve(label)
    assert (found.name, found.match) == (label, NameMatch.NEW)


def test_a_slip_between_two_listed_names_matches_neither():
    matcher = SpeciesMatcher({"Apogon maculatus": [], "Apogon maculatum": []})
    assert matcher.resolve("Apogon maculatux").match is NameMatch.NEW


def test_a_near_miss_names_its_lookalike():
    assert SpeciesMatcher(SPECIES).resolve("Chaetodon trifasciatus").lookalike == "Chaetodon trifascialis"


def test_a_new_label_in_two_cases_is_one_taxon():
    matcher = SpeciesMatcher({})
    assert matcher.resolve("bream").name == matcher.resolve("BREAM").name == "bream"
