import pytest

from annotator.core.open_names import parse_name
from annotator.core.survey.taxa import SurveyTaxon, species_richness


@pytest.mark.parametrize(
    ("name", "scientific", "rank", "qualifier"),
    [
        ("Gadus morhua", "Gadus morhua", "species", ""),
        ("gadus_morhua", "Gadus morhua", "species", ""),
        ("Gadus morhua Linnaeus, 1758", "Gadus morhua", "species", ""),
        ("Coris julis (Linnaeus, 1758)", "Coris julis", "species", ""),
        ("Coris julis (juvenile)", "Coris julis", "species", "(juvenile)"),
        ("Sphyraena barracuda", "Sphyraena barracuda", "species", ""),
        ("Abudefduf spp", "Abudefduf", "genus", "spp"),
        ("Conger conger", "Conger conger", "species", ""),
        ("Salmo trutta fario", "Salmo trutta fario", "subspecies", ""),
        ("Pelagia benovici sp. nov", "Pelagia benovici", "species", "sp. nov"),
        ("Caranx", "Caranx", "", ""),
        ("Caranx spp", "Caranx", "genus", "spp"),
        ("CARANX SPP.", "Caranx", "genus", "SPP."),
        ("Coris sp1", "Coris", "genus", "sp1"),
        ("Coris sp. juvenile", "Coris", "genus", "sp. juvenile"),
        ("Chromis sp. small blue fish", "Chromis", "genus", "sp. small blue fish"),
        ("Sebastes stet.", "Sebastes", "genus", "stet."),
        ("Sebastes (Sebastomus) indet.", "Sebastes", "genus", "indet."),
        ("Nematocarcinus sp.indet.", "Nematocarcinus", "genus", "sp.indet."),
        ("Brisinga gen. inc.", "Brisinga", "genus", "gen. inc."),
        ("Gadus cf. morhua", "Gadus", "genus", "cf. morhua"),
        ("Gadus aff morhua", "Gadus", "genus", "aff morhua"),
        ("cf. Gadus morhua", "Gadus", "genus", "cf. morhua"),
        ("Tubifex tubifex(Müller, 1774)?", "Tubifex", "genus", "tubifex ?"),
        ("Caranx ignobilis/melampygus", "Caranx", "genus", "ignobilis/melampygus"),
        ("Labridae", "Labridae", "family", ""),
        ("Aristeidae stet.", "Aristeidae", "family", "stet."),
        ("Bothidae Unknown spp", "Bothidae", "family", "Unknown spp"),
        ("Unidentified Labridae", "Labridae", "family", "Unidentified"),
        ("Scarinae spp", "Scarinae", "subfamily", "spp"),
        ("Perciformes sp.", "Perciformes", "order", "sp."),
        ("Teleostei indet.", "Teleostei", "", "indet."),
    ],
)
def test_a_name_is_split_into_what_is_certain_and_its_qualifier(name, scientific, rank, qualifier):
    parsed = parse_name(name)
    assert (parsed.scientific, parsed.rank, parsed.qualifier) == (scientific, rank, qualifier)


@pytest.mark.parametrize(
    "name",
    [
        *("Small silver fish", "Baitfish spp", "Grey mullet", "Maori wrasse", "Moorish idol", "Wrasses"),
        *("Yellowtail scad", "Sergeant major", "Great barracuda", "Shark sp.", "Unknown spp", "Morph 3"),
        *("Queen morwong", "Pickhandle barracuda", "SUS SUS", "cf. morhua"),
        *("Trachurus/Decapterus spp", "=1+1", "<b>x</b>", "=cmd", "spp", "?", "", "鱼", "Species A"),
    ],
)
def test_a_made_up_name_is_no_taxon(name):
    assert parse_name(name).scientific == ""


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Sebastes norvegicus; Sebastes stet.; Sebastes indet.; Sebastes sp. indet.; Sebastes spp.", 1),
        ("Coris julis; Coris sp. juvenile; Coris julis juvenile; Coris", 1),
        ("Gadus morhua; Gadus cf. morhua; Gadus morhua?", 1),
        ("Gadus morhua; Gadus aff. morhua; Gadus cf. ogac", 3),
        ("Coris sp1; Coris sp. 1; Coris sp. 2; Coris sp. A; Coris spp", 3),
        ("Labridae sp1; Labridae spp", 1),
        ("Salmo trutta fario; Salmo trutta", 1),
        ("Perciformes sp.; Teleostei", 1),
        ("Perciformes sp.; Coris julis", 1),
        ("Grey mullet; Grey snapper; Unknown spp", 2),
        ("Unidentified fish", 0),
    ],
)
def test_richness_understands_open_names(names, expected):
    listed = {name: SurveyTaxon(name) for name in names.split("; ")}
    assert species_richness(listed, listed) == expected
