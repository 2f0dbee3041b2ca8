"""A project's species list."""

import re
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import RestrictedError

from annotator.core.errors import InputError
from annotator.core.names import SpeciesMatcher
from annotator.projects.models import Project, Rank, Taxon
from annotator.projects.signals import context_changed
from annotator.projects.starter import STARTER_SPECIES

_BINOMIAL = re.compile(r"([A-Z][a-z]+) (?!spp$)[a-z]{3,}")


class Names:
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
    elif binomial := _BINOMIAL.fullmatch(taxon.name):
        taxon.genus = taxon.genus or binomial[1]
        taxon.fishbase_url = taxon.fishbase_url or _fishbase_url(taxon.name)


def rank_by_name(name: str) -> Rank:
    return Rank.FAMILY if re.fullmatch(r"[a-z]+idae", name.strip().casefold()) else Rank.SPECIES


def save_taxon(taxon: Taxon) -> Taxon:
    """Check and store a taxon, filling in what its name implies."""
    fill_from_name(taxon)
    try:
        taxon.clean_fields()
    except ValidationError as error:
        field, reasons = next(iter(error.message_dict.items()))
        raise InputError(f"Species {taxon.name[:60]!r}, {field}: {reasons[0]}") from error
    with transaction.atomic():
        Names(taxon.project.taxa.exclude(pk=taxon.pk).only("project", "name", "synonyms")).add(taxon)
        if taxon.pk or (taxon.genus and taxon.family):  # a new species lends its family to its genus
            context_changed.send(taxon.project_id)
        taxon.save()
    return taxon


def rename(taxon: Taxon, name: str) -> None:
    """The old name becomes a synonym, so that files which use it still import. `save_taxon` stores it."""
    if name != taxon.name:
        if taxon.fishbase_url == _fishbase_url(taxon.name):
            taxon.fishbase_url = ""
        others = [each for each in (*taxon.synonyms, taxon.name) if each.casefold() != name.casefold()]
        taxon.name, taxon.synonyms = name, others


def taxon_named(project: Project, name: str) -> Taxon:
    """The taxon with this name or synonym, case aside. One that is not in the list is added."""
    known = Names(project.taxa.all()).get(name)
    return known or save_taxon(Taxon(project=project, name=name, rank=rank_by_name(name)))


def delete_taxon(taxon: Taxon) -> None:
    try:
        taxon.delete()
    except RestrictedError as error:
        raise InputError(f"{taxon.name} names some fish, so it stays. You can rename it.") from error


@transaction.atomic
def add_starter_species(project: Project) -> None:
    for name, common_name, family in STARTER_SPECIES:
        taxon = taxon_named(project, name)
        taxon.common_name = taxon.common_name or common_name
        taxon.family = taxon.family or family
        taxon.save()


def taxon_names(project_id: int) -> dict[int, str]:
    return dict(Taxon.objects.filter(project=project_id).values_list("pk", "name"))


def taxon_ids(project_id: int) -> dict[str, int]:
    return {name: pk for pk, name in taxon_names(project_id).items()}


def species_matcher(project: Project) -> SpeciesMatcher:
    """Resolves a file's labels by the project's names, common names and synonyms."""
    return SpeciesMatcher({taxon.name: [taxon.common_name, *taxon.synonyms] for taxon in project.taxa.all()})


def taxon_props(project: Project) -> list[dict[str, Any]]:
    """The species list as the front end takes it."""
    return [{"id": t.pk, "name": t.name, "commonName": t.common_name} for t in project.taxa.all()]
