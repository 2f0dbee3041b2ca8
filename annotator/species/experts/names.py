"""The names that an expert may give: the species list, the genera and families above it, and new ones."""

import re

from annotator.core.errors import InputError
from annotator.projects.ancestry import higher_names, ids_with_higher_taxa
from annotator.projects.models import Project, Rank, Taxon
from annotator.projects.taxa import save_taxon, taxon_named

_GENUS = re.compile(r"([A-Za-z]{3,})(?<!idae)(?: spp?\.?)?", re.IGNORECASE)


def unlisted_higher(project: Project) -> dict[str, Rank]:
    """Genera and families that the list's species imply, but which are not in it themselves."""
    above = higher_names(project)
    return {name: rank for ranks in above.values() for rank, name in ranks.items() if name not in above}


def taxon_called(project: Project, typed: str) -> Taxon:
    """The taxon that was meant, added to the list if need be. "Chromis sp." is the genus Chromis."""
    name = " ".join(typed.split())
    if not name:
        raise InputError("Type the name of a species, a genus or a family.")
    genus = _GENUS.fullmatch(name)
    wanted = [name.casefold(), *([genus[1].casefold()] if genus else [])]
    known = {each.casefold(): t for t in project.taxa.all() for each in (*t.synonyms, t.name)}
    if listed := next((known[each] for each in wanted if each in known), None):
        return listed
    for higher in unlisted_higher(project):
        if higher.casefold() in wanted:
            return Taxon.objects.get(pk=ids_with_higher_taxa(project, [higher])[higher])
    if genus:
        return save_taxon(Taxon(project=project, name=genus[1].capitalize(), rank=Rank.GENUS))
    return taxon_named(project, name[0].upper() + name[1:])
