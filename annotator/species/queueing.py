"""The jobs of species work. Asking for one that is already waiting adds nothing."""

from annotator.jobs.models import Job
from annotator.jobs.services import enqueue
from annotator.projects.models import Project

AGGREGATE = "species.aggregate"


def aggregation(project: Project) -> Job:
    return enqueue(AGGREGATE, project, title="Combine species votes", input={}, key=f"votes:{project.pk}")
