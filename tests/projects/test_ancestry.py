import pytest

from annotator.projects.models import Taxon
from annotator.projects.taxa import ids_with_higher_taxa, save_taxon, taxon_ancestry


@pytest.mark.parametrize(
    ("fields", "higher"),
    [
        ({"name": "Chromis viridis"}, ["Chromis", "Pomacentridae"]),
        ({"name": "Blue one", "genus": "chromis", "family": "POMACENTRIDAE"}, ["Chromis", "Pomacentridae"]),
        ({"name": "Chromis", "rank": "genus"}, ["Pomacentridae"]),
        ({"name": "Chromis"}, ["Pomacentridae"]),  # as an import adds it
        ({"name": "Pomacentridae", "rank": "family"}, []),
        ({"name": "Gadus morhua"}, ["Gadus"]),
        ({"name": "unknown"}, []),
    ],
)
def test_higher_names_come_from_the_list(project, fields, higher):
    save_taxon(Taxon(project=project, **fields))
    assert taxon_ancestry(project)[fields["name"]] == higher


def test_a_genus_or_family_joins_the_list_once_and_changes_no_ancestry(project):
    before = taxon_ancestry(project)
    for _ in range(2):
        ids = ids_with_higher_taxa(project, ["Chromis", "Pomacentridae", "Chromis chrysura", None])
    added = project.taxa.exclude(name__in=before).values_list("pk", "rank", "family")
    assert list(added) == [
        (ids["Chromis"], "genus", "Pomacentridae"),
        (ids["Pomacentridae"], "family", "Pomacentridae"),
    ]
    assert before.items() <= taxon_ancestry(project).items()
