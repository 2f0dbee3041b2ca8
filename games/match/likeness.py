"""Which species a crop is near, by its cluster and by its appearance."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import partial
from random import Random
from typing import Any

import numpy as np
from django.core.cache import cache
from django.db.models import Count, F, QuerySet, Window
from django.db.models.functions import RowNumber
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from annotator.core.annotation import Ints
from annotator.projects.models import Project
from annotator.species.models import Crop
from annotator.species.selectors import unpack

EXEMPLARS = 40  # of each species, so that a common one is not nearest to everything
KEPT_SECONDS = 30


def cluster_shares(crops: Collection[int], species: Collection[int]) -> dict[int, Counter[int]]:
    """For each crop, how many of its cluster's crops each species has."""
    cluster_of = dict(Crop.objects.filter(pk__in=crops).values_list("pk", "cluster"))
    mates = Crop.objects.filter(cluster__in=cluster_of.values(), label__in=species, bad=False)
    shares: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for cluster, label, count in mates.values_list("cluster", "label").annotate(Count("pk")):
        shares[cluster][label] = count
    return {crop: shares[cluster] for crop, cluster in cluster_of.items()}


def _placed(project: Project) -> QuerySet[Crop]:
    return project.crops.filter(cluster__isnull=False, bad=False)


def _exemplars(project: Project, species: Collection[int]) -> tuple[Ints, NDArray[np.float32]]:
    """The species and the points of a sample of each species' crops."""
    # Ordering by digest is as good as random, and spreads the exemplars over many fish.
    place = Window(RowNumber(), partition_by=F("label"), order_by=["-gold", "digest"])
    named = _placed(project).filter(label__in=species)
    ids = list(named.annotate(place=place).filter(place__lte=EXEMPLARS).values_list("pk", flat=True))
    rows = list(named.filter(pk__in=ids).values_list("label", "point"))
    return np.array([label for label, _ in rows], np.int64), unpack(point for _, point in rows)


def rankings(
    project: Project, crops: Collection[int], species: Collection[int], rng: Random
) -> dict[int, list[int]]:
    """For each crop, all the species in order of their nearest exemplar.

    The order is random for a crop or a species that has no point yet.
    """
    key = f"match-exemplars:{project.pk}:{hash(frozenset(species))}"
    exemplars: Any = cache.get_or_set(key, partial(_exemplars, project, species), KEPT_SECONDS)
    labels, points = exemplars
    asked = dict(_placed(project).filter(pk__in=crops).values_list("pk", "point")) if len(labels) else {}
    distances = dict(zip(asked, cdist(unpack(asked.values()), points), strict=True)) if asked else {}
    found = {}
    for crop in crops:
        nearest = labels[distances[crop].argsort()].tolist() if crop in asked else []
        found[crop] = list(dict.fromkeys(nearest + rng.sample(sorted(species), len(species))))
    return found
