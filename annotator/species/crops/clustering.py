"""Embedding crops, each once, and sorting them into clusters."""

from itertools import groupby
from operator import itemgetter

import numpy as np
from django.conf import settings
from django.db import transaction

from annotator.core import appearance
from annotator.core.annotation import Ints
from annotator.core.appearance.descriptors import FeatureRows
from annotator.core.errors import InputError
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.wording import format_count
from annotator.projects.models import Project
from annotator.species import selectors
from annotator.species.crops import store
from annotator.species.models import Cluster, Crop, Embedding, Setup, Vote, VoteSource

EMBED_BATCH_SIZE = 64


def cluster_crops(
    project: Project, progress: Progress = no_progress, *, afresh: bool = False, model: bool = True
) -> str:
    """Add new crops to clusters, or cluster all crops `afresh`, and return a summary.

    Votes are not changed.
    """
    crops = selectors.project_crops(project)
    unclustered, clustered = crops.filter(cluster=None).count(), crops.exclude(cluster=None).count()
    if not unclustered and not (afresh and clustered):
        return "Every crop is in a cluster."
    worked_on = Vote.objects.filter(crop__project=project).exclude(source=VoteSource.FOLDER).exists()
    afresh = afresh or not clustered or (unclustered > clustered and not worked_on)
    progress(0, "Getting ready")
    embedder, reason = _choose_embedder("" if afresh else selectors.species_setup(project).embedder, model)
    _embed_missing(project, embedder, sub_progress(progress, 0, 0.8))
    ids, features = _read_features(project, embedder.name)
    if afresh:
        organised = appearance.organise(features, progress=sub_progress(progress, 0.8, 0.95, "Clustering"))
        with transaction.atomic():
            project.clusters.all().delete()
            _store_clusters(project, ids, organised, {})
            Setup.objects.update_or_create(project=project, defaults={"embedder": embedder.name})
    else:
        progress(0.8, "Joining clusters")
        placed = selectors.crop_points(project)
        cluster_of = dict(crops.exclude(cluster=None).values_list("pk", "cluster"))
        pks, numbers = np.unique([cluster_of[pk] for pk in placed.ids.tolist()], return_inverse=True)
        is_old = np.isin(ids, placed.ids)
        organised = appearance.join(features[is_old], placed.points, numbers, features[~is_old])
        with transaction.atomic():
            _store_clusters(project, ids[~is_old], organised, dict(enumerate(pks.tolist())))
    refresh_clusters(project)
    sizes = f"{format_count(len(ids), 'crop')} in {format_count(project.clusters.count(), 'cluster')}"
    return f"{sizes}, by {embedder.name}. {reason}".strip()


def _choose_embedder(needed: str, model: bool) -> tuple[appearance.Embedder, str]:
    """The embedder to use, and the reason if it is not the neural model.

    `needed` names the embedder that made the present clusters. If it is empty, the best available one is
    used.
    """
    wanted = model and needed != appearance.embedder(None).name
    chosen, reason = appearance.available_embedder(settings.CROP_MODEL if wanted else "off")
    if needed not in ("", chosen.name):
        advice = "Bring it back and retry, or choose “Cluster again”."
        raise InputError(f"The clusters were made by {needed}, which is not in use now. {reason} {advice}")
    return chosen, reason


def _embed_missing(project: Project, embedder: appearance.Embedder, progress: Progress) -> None:
    missing = selectors.project_crops(project).exclude(embedding__embedder=embedder.name)
    ids = list(missing.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), EMBED_BATCH_SIZE):
        progress(start / len(ids), f"{start:,} of {len(ids):,} crops, by {embedder.name}")
        crops = list(Crop.objects.filter(pk__in=ids[start : start + EMBED_BATCH_SIZE]))
        features = embedder.embed([store.read_crop_pixels(crop) for crop in crops]).astype(
            selectors.POINT_DTYPE
        )
        rows = [
            Embedding(crop=crop, embedder=embedder.name, features=row.tobytes())
            for crop, row in zip(crops, features, strict=True)
        ]
        Embedding.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["crop"], update_fields=["embedder", "features"]
        )


def _read_features(project: Project, embedder: str) -> tuple[Ints, FeatureRows]:
    """Read into one growing buffer, since a large project's features do not fit in memory twice."""
    rows = Embedding.objects.filter(crop__in=project.crops.all(), embedder=embedder).order_by("pk")
    ids, packed = [], bytearray()
    for pk, features in rows.values_list("pk", "features").iterator(store.CROPS_PER_QUERY):
        ids.append(pk)
        packed += features
    return np.array(ids), np.frombuffer(packed, selectors.POINT_DTYPE).reshape(len(ids), -1)


def _store_clusters(
    project: Project, ids: Ints, organised: appearance.CropClusters, pks: dict[int, int]
) -> None:
    """Store each crop's cluster and point.

    `pks` maps cluster numbers to the Cluster rows that already exist.
    """
    numbers = sorted(set(organised.cluster.tolist()) - pks.keys())
    made = Cluster.objects.bulk_create(Cluster(project=project) for _ in numbers)
    pks = pks | {number: cluster.pk for number, cluster in zip(numbers, made, strict=True)}
    rows = zip(
        organised.cluster.tolist(), organised.points.astype(selectors.POINT_DTYPE), ids.tolist(), strict=True
    )
    store.update_crops(
        ("cluster_id", "point"), ((pks[number], point.tobytes(), pk) for number, point, pk in rows)
    )


def refresh_clusters(project: Project) -> None:
    """Delete empty clusters and update the sizes of the rest.

    A cluster whose representative is missing or has left it gets the crop that is nearest to its middle.
    """
    project.clusters.exclude(pk__in=project.crops.exclude(cluster=None).values("cluster")).delete()
    clusters = project.clusters.in_bulk()
    rows = sorted(project.crops.exclude(cluster=None).values_list("cluster", "pk", "point"))
    for pk, group in groupby(rows, itemgetter(0)):
        _, ids, packed = zip(*group, strict=True)
        points, cluster = selectors.unpack_points(packed), clusters[pk]
        middle = ids[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]
        cluster.size = len(ids)
        if cluster.representative_id not in ids:
            cluster.representative_id = middle
    Cluster.objects.bulk_update(clusters.values(), ["size", "representative"], batch_size=200)
