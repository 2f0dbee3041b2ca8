"""A project's species list, and the genus and family above each name in it. A project can start with LifeCLEF
2015's 15 fish species.
"""

from collections.abc import Collection, Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import RestrictedError

from annotator.core.errors import InputError
from annotator.core.length_weight import LengthWeight, check_length_weight
from annotator.core.open_names import parse_name
from annotator.core.species_names import SpeciesMatcher
from annotator.projects.models import Project, Rank, Taxon
from annotator.projects.signals import context_changed

# Scientific name, common name, family.
STARTER_SPECIES = (
    ("Abudefduf vaigiensis", "Indo-Pacific sergeant", "Pomacentridae"),
    ("Acanthurus nigrofuscus", "Brown surgeonfish", "Acanthuridae"),
    ("Amphiprion clarkii", "Yellowtail clownfish", "Pomacentridae"),
    ("Chaetodon lunulatus", "Oval butterflyfish", "Chaetodontidae"),
    ("Chaetodon speculum", "Mirror butterflyfish", "Chaetodontidae"),
    ("Chaetodon trifascialis", "Chevron butterflyfish", "Chaetodontidae"),
    ("Chromis chrysura", "Stout chromis", "Pomacentridae"),
    ("Dascyllus aruanus", "Whitetail dascyllus", "Pomacentridae"),
    ("Dascyllus reticulatus", "Reticulate dascyllus", "Pomacentridae"),
    ("Hemigymnus melapterus", "Blackeye thicklip", "Labridae"),
    ("Myripristis kuntee", "Shoulderbar soldierfish", "Holocentridae"),
    ("Neoglyphidodon nigroris", "Black-and-gold chromis", "Pomacentridae"),
    ("Pempheris vanicolensis", "Vanikoro sweeper", "Pempheridae"),
    ("Plectroglyphidodon dickii", "Blackbar devil", "Pomacentridae"),
    ("Zebrasoma scopas", "Twotone tang", "Acanthuridae"),
)


class TaxonNameIndex:
    """A name or synonym stands for one taxon, or an import could not tell which is meant."""

    def __init__(self, taxa: Iterable[Taxon]) -> None:
        self._taxa = {name.casefold(): taxon for taxon in taxa for name in (taxon.name, *taxon.synonyms)}

    def get(self, name: str) -> Taxon | None:
        return self._taxa.get(" ".join(name.split()).casefold())

    def add(self, taxon: Taxon) -> None:
        for name in (taxon.name, *taxon.synonyms):
            owner = self._taxa.setdefault(name.casefold(), taxon)
            if owner is taxon:
                continue
            if owner.name.casefold() == name.casefold():
                raise InputError(f"{owner.name} is already in the species list.")
            raise InputError(f"{name} is already a synonym of {owner.name}.")


def _fishbase_url(name: str) -> str:
    return f"https://www.fishbase.se/summary/{name.replace(' ', '-')}.html"


def fill_from_name(taxon: Taxon) -> None:
    taxon.name = " ".join(taxon.name.split())
    if taxon.rank == Rank.GENUS:
        taxon.genus = taxon.genus or taxon.name
    elif taxon.rank == Rank.FAMILY:
        taxon.family = taxon.family or taxon.name
    elif (parsed := parse_name(taxon.name)).rank == "species" and parsed.scientific == taxon.name:
        taxon.genus = taxon.genus or parsed.genus
        taxon.fishbase_url = taxon.fishbase_url or _fishbase_url(taxon.name)


def infer_rank(name: str) -> Rank:
    parsed = parse_name(name)
    return Rank.FAMILY if parsed.rank == "family" and not parsed.qualifier else Rank.SPECIES


def _fill_and_check(taxon: Taxon) -> None:
    fill_from_name(taxon)
    check_length_weight(taxon.weight_a, taxon.weight_b)
    try:
        taxon.clean_fields(exclude=["project"])
    except ValidationError as error:
        field, reasons = next(iter(error.message_dict.items()))
        raise InputError(f"Species {taxon.name[:60]!r}, {field}: {reasons[0]}") from error


def save_taxon(taxon: Taxon) -> Taxon:
    """Check and store a taxon, filling in what its name implies."""
    _fill_and_check(taxon)
    with transaction.atomic():
        TaxonNameIndex(taxon.project.taxa.exclude(pk=taxon.pk).only("project", "name", "synonyms")).add(taxon)
        if taxon.pk or (taxon.genus and taxon.family):  # a new species lends its family to its genus
            context_changed.send(taxon.project_id)
        taxon.save()
    return taxon


def rename_taxon(taxon: Taxon, name: str) -> None:
    """The old name becomes a synonym, so that files which use it still import. `save_taxon` stores it."""
    if name != taxon.name:
        if taxon.fishbase_url == _fishbase_url(taxon.name):
            taxon.fishbase_url = ""
        others = [each for each in (*taxon.synonyms, taxon.name) if each.casefold() != name.casefold()]
        taxon.name, taxon.synonyms = name, others


def drop_what_name_implied(taxon: Taxon, old_name: str) -> None:
    """Empty the fields that merely repeat a former name, so that `save_taxon` fills them from the new one."""
    if old_name and old_name != taxon.name:
        fill_from_name(implied := Taxon(name=old_name, rank=taxon.rank))
        is_same_genus = parse_name(taxon.name).genus == taxon.genus
        for field in ("family", "fishbase_url", *(() if is_same_genus else ("genus",))):
            if getattr(taxon, field) == getattr(implied, field):
                setattr(taxon, field, "")


def get_or_create_taxa(project: Project, names: Collection[str]) -> dict[str, Taxon]:
    """For each name, the taxon with that name or synonym, case aside. Those not in the list are added."""
    found = {taxon.name: taxon for taxon in project.taxa.filter(name__in=names)}
    if not (others := [name for name in names if name not in found]):
        return found
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # two imports may bring one name
        known, added = TaxonNameIndex(project.taxa.all()), []
        for name in others:
            if (taxon := known.get(name)) is None:
                added.append(taxon := Taxon(project=project, name=name, rank=infer_rank(name)))
                _fill_and_check(taxon)
                known.add(taxon)
            found[name] = taxon
        Taxon.objects.bulk_create(added, 500)
    return found


def get_or_create_taxon(project: Project, name: str) -> Taxon:
    return get_or_create_taxa(project, [name])[name]


def delete_taxon(taxon: Taxon) -> None:
    try:
        taxon.delete()
    except RestrictedError as error:
        raise InputError(f"{taxon.name} names some fish, so it stays. You can rename it.") from error


@transaction.atomic
def add_starter_species(project: Project) -> None:
    for name, common_name, family in STARTER_SPECIES:
        taxon = get_or_create_taxon(project, name)
        taxon.common_name = taxon.common_name or common_name
        taxon.family = taxon.family or family
        taxon.save()


def taxon_names(project_id: int) -> dict[int, str]:
    return dict(Taxon.objects.filter(project=project_id).values_list("pk", "name"))


def taxon_ids(project_id: int) -> dict[str, int]:
    return {name: pk for pk, name in taxon_names(project_id).items()}


def still_listed(project_id: int, ids: Iterable[int | None]) -> set[int]:
    """Those that nobody has removed since a page offered them. Another project's are refused."""
    projects = dict(Taxon.objects.filter(pk__in={pk for pk in ids if pk}).values_list("pk", "project"))
    if set(projects.values()) - {project_id}:
        raise InputError("That species is not in the project's list. Reload the page.")
    return set(projects)


def length_weights(project_id: int) -> dict[str, LengthWeight]:
    """By name, for the taxa that have an a and a b."""
    rows = Taxon.objects.filter(project=project_id).values_list("name", "weight_a", "weight_b")
    return {name: LengthWeight(a, b) for name, a, b in rows if a and b}


def species_matcher(project: Project) -> SpeciesMatcher:
    """Resolves a file's labels by the project's names, common names and synonyms."""
    taxa = project.taxa.values_list("name", "common_name", "synonyms")
    return SpeciesMatcher({name: [common_name, *synonyms] for name, common_name, synonyms in taxa})


def taxon_props(project: Project) -> list[dict[str, Any]]:
    """The species list as the front end takes it."""
    taxa = project.taxa.values_list("pk", "name", "common_name")
    return [{"id": pk, "name": name, "commonName": common_name} for pk, name, common_name in taxa]


def _normalise_name(name: str) -> str:
    return " ".join(name.split()).casefold()


def higher_taxon_names(project: Project) -> dict[str, dict[Rank, str]]:
    """Each name's genus and family, where they are known."""
    taxa = project.taxa.values_list("name", "rank", "genus", "family", "synonyms", named=True)
    # One spelling for each name, whichever way it was typed: the list's own, or else the first met.
    spelling = {_normalise_name(name): taxon.name for taxon in taxa for name in (taxon.name, *taxon.synonyms)}

    def spelt(name: str) -> str:
        return spelling.setdefault(_normalise_name(name), " ".join(name.split()))

    family_of = {spelt(t.genus): spelt(t.family) for t in reversed(taxa) if t.genus and t.family}
    found = {}
    for taxon in taxa:
        genus = "" if taxon.rank == Rank.FAMILY else spelt(taxon.genus)
        family = spelt(taxon.family) or family_of.get(genus or taxon.name, "")
        ranks = {Rank.GENUS: genus, Rank.FAMILY: family}
        found[taxon.name] = {rank: name for rank, name in ranks.items() if name not in ("", taxon.name)}
    return found


def taxon_ancestry(project: Project) -> dict[str, list[str]]:
    """Each name's higher names, nearest first. A species with no family takes that of others in its genus."""
    return {name: list(ranks.values()) for name, ranks in higher_taxon_names(project).items()}


@transaction.atomic
def ids_with_higher_taxa(project: Project, names: Iterable[str | None]) -> dict[str, int]:
    """Each name's id in the species list, once any genus or family among `names` has been added to it."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # two runs may want the same genus
    missing = set(names) - set(taxon_names(project.pk).values())
    for ranks in higher_taxon_names(project).values():
        for rank, name in ranks.items():
            if name in missing:
                missing.remove(name)
                family = ranks.get(Rank.FAMILY, "")
                save_taxon(Taxon(project=project, name=name, rank=rank, family=family))
    return taxon_ids(project.pk)
