"""Quick rows for the experts' tests: crops with no picture behind them, and a small species list."""

from annotator.projects.models import Taxon
from annotator.projects.taxa import save_taxon
from annotator.species.labels import label_for_taxon
from annotator.species.models import Cluster, Crop

CLOWN, CHROMIS, DAMSEL, BUTTERFLY = NAMES = (
    "Amphiprion clarkii",
    "Chromis chrysura",
    "Chromis margaritifer",
    "Chaetodon lunulatus",
)


def species(project):
    """Labels by name. All but the butterflyfish are of one family."""
    project.taxa.all().delete()
    families = ["Pomacentridae"] * 3 + ["Chaetodontidae"]
    taxa = [
        save_taxon(Taxon(project=project, name=n, family=f)) for n, f in zip(NAMES, families, strict=True)
    ]
    return {taxon.name: label_for_taxon(taxon) for taxon in taxa}


def shoal(project, size):
    """The crops of a new cluster."""
    cluster = Cluster.objects.create(project=project, size=size)
    fields = {"project": project, "cluster": cluster, "point": bytes(8)}
    return Crop.objects.bulk_create(Crop(fish=f"{cluster.pk}-{i}", **fields) for i in range(size))
