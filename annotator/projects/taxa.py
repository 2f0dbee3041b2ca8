"""A project's species list."""

import re
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import RestrictedError

from annotator.core.errors import InputError
from annotator.projects.models import Project, Rank, Taxon
from annotator.projects.starter import STARTER_SPECIES

_BINOMIAL = re.compile(r"([A-Z][a-z]+) ([a-z]{3,})")


def save_taxon(taxon: Taxon) -> Taxon:
    """Check and store a taxon, filling in what its name implies."""
    taxon.name = " ".join(taxon.name.split())
    if taxon.rank == Rank.GENUS:
        taxon.genus = taxon.genus or taxon.name
    elif taxon.rank == Rank.FAMILY:
        taxon.family = taxon.family or taxon.name
    elif binomial := _BINOMIAL.fullmatch(taxon.name):
        genus, epithet = binomial.groups()
        taxon.genus = taxon.genus or genus
        taxon.fishbase_url = taxon.fishbase_url or f"https://www.fishbase.se/summary/{genus}-{epithet}.html"
    try:
        taxon.clean_fields()
    except ValidationError as error:
        field, reasons = next(iter(error.message_dict.items()))
        raise InputError(f"Species {taxon.name[:60]!r}, {field}: {reasons[0]}") from error
    with transaction.atomic():
        _refuse_shared_names(taxon)
        taxon.save()
    return taxon


def _refuse_shared_names(taxon: Taxon) -> None:
    """A name or synonym stands for one taxon, or an import could not tell which is meant."""
    mine = {name.casefold() for name in (taxon.name, *taxon.synonyms)}
    for name, synonyms in taxon.project.taxa.exclude(pk=taxon.pk).values_list("name", "synonyms"):
        if name.casefold() in mine:
            raise InputError(f"{name} is already in the species list.")
        if shared := [synonym for synonym in synonyms if synonym.casefold() in mine]:
            raise InputError(f"{shared[0]} is already a synonym of {name}.")


def taxon_named(project: Project, name: str) -> Taxon:
    """The taxon with this name or synonym, case aside. One that is not in the list is added."""
    wanted = " ".join(name.split()).casefold()
    for taxon in project.taxa.all():
        if wanted in (each.casefold() for each in (taxon.name, *taxon.synonyms)):
            return taxon
    rank = Rank.FAMILY if re.fullmatch(r"[a-z]+idae", wanted) else Rank.SPECIES
    return save_taxon(Taxon(project=project, name=name, rank=rank))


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
    return dict(Taxon.objects.filter(project_id=project_id).values_list("pk", "name"))


def taxon_props(project: Project) -> list[dict[str, Any]]:
    """The species list as the front end takes it."""
    return [{"id": t.pk, "name": t.name, "commonName": t.common_name} for t in project.taxa.all()]
