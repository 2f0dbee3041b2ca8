"""What the Crops page shows."""

from typing import Any

from django.db.models import Count, Q

from annotator.jobs.models import Job, JobState
from annotator.projects.models import Project
from annotator.species import selectors
from annotator.species.models import CropKind

# The ways to browse crops other than by label, each with its title and filter.
GROUPS = {
    "all": ("All crops", Q()),
    "named": ("Named", Q(label__taxon__isnull=False)),
    "gold": ("Gold", Q(gold=True)),
    "unlabelled": ("No label yet", Q(label=None, bad=False)),
    "doubtful": ("Doubtful", Q(doubtful=True)),
    "bad": ("Bad images", Q(bad=True)),
}


def figures(project: Project) -> dict[str, Any]:
    crops = selectors.crops(project)
    counts = crops.aggregate(
        unclustered=Count("pk", filter=Q(cluster=None)),
        **{f"n_{key}": Count("pk", filter=where) for key, (_, where) in GROUPS.items()},
    )
    kinds = crops.values("kind").annotate(n=Count("pk"), fish=Count("fish", distinct=True)).order_by("kind")
    sizes = dict(crops.values_list("label").annotate(Count("pk")))
    labels = [label for label in selectors.labels(project) if label.pk in sizes]
    labels.sort(key=lambda label: -sizes[label.pk])
    pictures = selectors.pictures_of(labels)
    return {
        **counts,
        "groups": [(key, title, counts[f"n_{key}"]) for key, (title, _) in GROUPS.items()],
        "kinds": [{**row, "title": CropKind(row["kind"]).label} for row in kinds],
        "clusters": project.clusters.count(),
        "labels": [(label, sizes[label.pk], pictures[label.pk]) for label in labels],
        "unnamed": sum(label.taxon is None for label in labels),
    }


def jobs(project: Project, key: str) -> list[Job]:
    """The latest job of each kind with this key, and any other that is still to finish, oldest first."""
    recent = list(project.jobs.filter(key=key)[:5])
    latest = {job.kind: job for job in reversed(recent)}
    return [job for job in reversed(recent) if job.state == JobState.RUNNING or latest[job.kind] == job]
