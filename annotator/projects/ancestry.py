"""The genus and family above each name in a project's species list."""

from collections.abc import Iterable

from django.db import transaction

from annotator.projects.models import Project, Rank, Taxon
from annotator.projects.taxa import save_taxon, taxon_ids, taxon_names


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def higher_names(project: Project) -> dict[str, dict[Rank, str]]:
    """Each name's genus and family, where they are known."""
    taxa = list(project.taxa.values_list("name", "rank", "genus", "family", "synonyms", named=True))
    # One spelling for each name, whichever way it was typed: the list's own, or else the first met.
    spelling = {_folded(name): taxon.name for taxon in taxa for name in (taxon.name, *taxon.synonyms)}

    def spelt(name: str) -> str:
        return spelling.setdefault(_folded(name), " ".join(name.split()))

    family_of = {spelt(t.genus): spelt(t.family) for t in reversed(taxa) if t.genus and t.family}
    found = {}
    for taxon in taxa:
        genus = "" if taxon.rank == Rank.FAMILY else spelt(taxon.genus)
        family = spelt(taxon.family) or family_of.get(genus or taxon.name, "")
        ranks = {Rank.GENUS: genus, Rank.FAMILY: family}
        found[taxon.name] = {rank: name for rank, name in ranks.items() if name not in ("", taxon.name)}
    return found


def ancestry(project: Project) -> dict[str, list[str]]:
    """Each name's higher names, nearest first. A species with no family takes that of others in its genus."""
    return {name: list(ranks.values()) for name, ranks in higher_names(project).items()}


@transaction.atomic
def ids_with_higher_taxa(project: Project, names: Iterable[str | None]) -> dict[str, int]:
    """Each name's id in the species list, once any genus or family among `names` has been added to it."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # two runs may want the same genus
    missing = set(names) - set(taxon_names(project.pk).values())
    for ranks in higher_names(project).values():
        for rank, name in ranks.items():
            if name in missing:
                missing.remove(name)
                family = ranks.get(Rank.FAMILY, "")
                save_taxon(Taxon(project=project, name=name, rank=rank, family=family))
    return taxon_ids(project.pk)
