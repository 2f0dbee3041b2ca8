"""The jobs that describe fish ahead of need. Asking for one that is unfinished adds nothing."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from annotator.assist.services import AWAITED_PRIORITY
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue_job, wake_worker
from annotator.projects.models import Project

PROPOSALS_JOB, EXAMPLES_JOB = "naming.proposals", "naming.examples"
REST_AFTER_FAILURE = timedelta(minutes=10)


def queue_proposal_jobs(
    project: Project, videos: Collection[int], priority: int = AWAITED_PRIORITY
) -> set[int]:
    """Returns the ids of those videos whose proposals are on their way to being described."""
    under_way = Q(state__in=[JobState.QUEUED, JobState.RUNNING])
    stopped = Q(
        state__in=[JobState.FAILED, JobState.CANCELLED], finished_at__gt=timezone.now() - REST_AFTER_FAILURE
    )
    jobs = project.jobs.filter(kind=PROPOSALS_JOB, input__video__in=videos)
    known = list(jobs.filter(under_way | stopped | Q(state=JobState.PAUSED)))
    if any(job.priority < priority for job in known):
        jobs.filter(under_way, priority__lt=priority).update(priority=priority)
    new = set(videos) - {job.input["video"] for job in known}
    if new:
        Job.objects.bulk_create(
            Job(
                project=project,
                kind=PROPOSALS_JOB,
                title=f"Describe the proposals of {name}",
                input={"video": video},
                key=f"{PROPOSALS_JOB}:{video}",
                priority=priority,
            )
            for video, name in project.videos.filter(pk__in=new).values_list("pk", "name")
        )
        wake_worker()
    return new | {job.input["video"] for job in known if job.state in (JobState.QUEUED, JobState.RUNNING)}


def queue_examples_job(project: Project) -> Job:
    title, key = "Describe named fish", f"{EXAMPLES_JOB}:{project.pk}"
    return enqueue_job(EXAMPLES_JOB, project, title=title, input={}, key=key, priority=AWAITED_PRIORITY)
