"""Which species a crop is near, by its cluster and by its appearance."""

from collections import Counter, defaultdict
from collections.abc import Collection
from random import Random

import numpy as np
from django.db.models import Count, F, Window
from django.db.models.functions import RowNumber

from annotator.projects.models import Project
from annotator.species.models import Crop
from annotator.species.selectors import unpack

EXEMPLARS = 40  # of each species, so that a common one is not nearest to everything


def cluster_shares(crops: Collection[int], species: Collection[int]) -> dict[int, Counter[int]]:
    """For each crop, how many of its cluster's crops each species has."""
    cluster_of = dict(Crop.objects.filter(pk__in=crops).values_list("pk", "cluster"))
    mates = Crop.objects.filter(cluster__in=cluster_of.values(), label__in=species, bad=False)
    shares: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for cluster, label, count in mates.values_list("cluster", "label").annotate(Count("pk")):
        shares[cluster][label] = count
    return {crop: shares[cluster] for crop, cluster in cluster_of.items()}


def rankings(
    project: Project, crops: Collection[int], species: Collection[int], rng: Random
) -> dict[int, list[int]]:
    """For each crop, all the species by their nearest exemplar. What has no point yet ranks at random."""
    placed = project.crops.filter(cluster__isnull=False, bad=False)
    # A digest is as good as a random number, and spreads the exemplars over many fish.
    place = Window(RowNumber(), partition_by=F("label"), order_by=["-gold", "digest"])
    sample = placed.filter(label__in=species).annotate(place=place).filter(place__lte=EXEMPLARS)
    ids = list(sample.values_list("pk", flat=True))
    exemplars = list(placed.filter(pk__in=ids, label__in=species).values_list("label", "point"))
    points = unpack(point for _, point in exemplars)
    asked = dict(placed.filter(pk__in=crops).values_list("pk", "point")) if exemplars else {}
    found = {}
    for crop in crops:
        order = np.linalg.norm(points - unpack([asked[crop]]), axis=1).argsort() if crop in asked else []
        nearest = [exemplars[row][0] for row in order]
        found[crop] = list(dict.fromkeys(nearest + rng.sample(sorted(species), len(species))))
    return found
