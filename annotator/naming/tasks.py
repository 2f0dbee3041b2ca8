from functools import lru_cache, partial
from typing import Any

from django.conf import settings

from annotator.assist.services import BACKGROUND_PRIORITY
from annotator.core.appearance import available_embedder
from annotator.core.progress import Progress
from annotator.core.wording import format_count
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind, run_urgent_jobs, with_breaks
from annotator.naming import examples
from annotator.naming.job_queue import EXAMPLES_JOB, PROPOSALS_JOB, queue_proposal_jobs

# There is a job for each video, and loading the model takes longer than a short one does.
_kept_embedder = lru_cache(maxsize=1)(available_embedder)


@job_kind(PROPOSALS_JOB)
def describe_proposals(job: Job, progress: Progress) -> dict[str, Any]:
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    embedder, _ = _kept_embedder(settings.CROP_MODEL)
    count = examples.describe_proposals(video, embedder, with_breaks(progress, partial(run_urgent_jobs, job)))
    outdated = examples.videos_described_otherwise(job.project, embedder.name)
    queue_proposal_jobs(job.project, outdated, BACKGROUND_PRIORITY)
    return {"summary": f"Described {format_count(count, 'proposal')}, by {embedder.name}."}


@job_kind(EXAMPLES_JOB)
def describe_examples(job: Job, progress: Progress) -> dict[str, Any]:
    embedder, _ = _kept_embedder(settings.CROP_MODEL)
    giving_way = with_breaks(progress, partial(run_urgent_jobs, job))
    count = examples.describe_examples(job.project, embedder, giving_way)
    return {"summary": f"Described {count:,} named fish, by {embedder.name}."}
