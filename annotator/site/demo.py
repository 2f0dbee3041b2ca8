"""Starting the demo. A job builds it, so that the site answers at once and can show how far it has come."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project
from annotator.projects.services import create_project
from games.models import Arcade

DEMO_JOB = "site.demo"
READY_NOTICE = timedelta(seconds=5)
DEMO_NAME = "Demo reef (generated footage)"
DEMO_DESCRIPTION = (
    "The footage is generated and the annotators are simulated. Choose Next task to annotate part of the "
    "third clip. Experts can open the first clip's best ground truth to see four imperfect versions merged."
)
# The first release gave the project this description until its last step was done.
UNFINISHED_DESCRIPTION = "This demo is not complete yet. Start Shoalmark with --demo to finish it."


def unfinished_demo_jobs() -> QuerySet[Job]:
    return Job.objects.filter(kind=DEMO_JOB).exclude(state=JobState.DONE)


def recent_demo_jobs() -> QuerySet[Job]:
    """With one that has just ended, so that a page that was following it can say so."""
    long_done = Q(state=JobState.DONE, finished_at__lt=timezone.now() - READY_NOTICE)
    return Job.objects.filter(kind=DEMO_JOB).exclude(long_done)


@transaction.atomic
def start_demo() -> Arcade:
    """Have the demo built, or carried on with. A finished one stays as people have left it.

    Its arcade is there from the start, closed, so that its link can be handed out at once.
    """
    ours = Q(name=DEMO_NAME) | Q(videos__is_generated=True, videos__deleted=False) | Q(jobs__kind=DEMO_JOB)
    project = Project.objects.filter(ours).order_by("pk").first() or create_project(
        DEMO_NAME, description=DEMO_DESCRIPTION
    )
    arcade, is_new = Arcade.objects.get_or_create(project=project)
    if project.description == UNFINISHED_DESCRIPTION:
        project.description, is_new = DEMO_DESCRIPTION, True
        project.save(update_fields=["description"])
    # The sweep would leave a job that stopped with the server standing still for most of a minute.
    # If its worker is in fact alive, that finds its claim gone, and stops at its next report.
    unfinished = unfinished_demo_jobs().filter(project=project)
    unfinished.exclude(state=JobState.PAUSED).update(
        state=JobState.QUEUED, claim="", error="", crashes=0, finished_at=None
    )
    if is_new and not unfinished.exists():
        enqueue_job(DEMO_JOB, project, title="the demo", input={}, key=DEMO_JOB)
    return arcade


def demo_path(arcade: Arcade) -> str:
    """Written out, because `reverse` would load every view into the process that only supervises."""
    return f"/demo/{arcade.token}/"
