"""The names that an expert may give: the species list, the genera and families above it, and new ones."""

import re

from annotator.core.errors import InputError
from annotator.projects.ancestry import higher_names, ids_with_higher_taxa
from annotator.projects.models import Project, Rank, Taxon
from annotator.projects.taxa import save_taxon, taxon_named

_ONE_WORD = re.compile(r"([a-z]{3,})(?: spp?\.?)?", re.IGNORECASE)


def _unlisted_higher(project: Project) -> dict[str, Rank]:
    """Genera and families that the list's species imply, but which are not in it themselves."""
    above = higher_names(project)
    return {name: rank for ranks in above.values() for rank, name in ranks.items() if name not in above}


def name_choices(project: Project) -> list[Taxon]:
    """The species list, then its unlisted genera and families as unsaved rows."""
    higher = sorted(_unlisted_higher(project).items())
    return [*project.taxa.all(), *(Taxon(name=name, rank=rank) for name, rank in higher)]


def taxon_called(project: Project, typed: str) -> Taxon:
    """The taxon that a typed name means, added to the species list if it is missing.

    A name such as "Chromis sp." means the genus Chromis.
    """
    name = " ".join(typed.split())
    if not name:
        raise InputError("Type the name of a species, a genus or a family.")
    word = _ONE_WORD.fullmatch(name)
    wanted = [name.casefold(), *([word[1].casefold()] if word else [])]
    known = {each.casefold(): t for t in project.taxa.all() for each in (*t.synonyms, t.name)}
    if listed := next((known[each] for each in wanted if each in known), None):
        return listed
    for higher in _unlisted_higher(project):
        if higher.casefold() in wanted:
            return Taxon.objects.get(pk=ids_with_higher_taxa(project, [higher])[higher])
    if word:
        rank = Rank.FAMILY if word[1].lower().endswith("idae") else Rank.GENUS
        return save_taxon(Taxon(project=project, name=word[1].capitalize(), rank=rank))
    return taxon_named(project, name[0].upper() + name[1:])
