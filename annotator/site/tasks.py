"""The demo's job and the purge. The backup's module is imported for the job kind that it registers."""

from typing import Any

from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from annotator.site.backup import tasks as _backup  # noqa: F401
from annotator.site.deletion.purging import purge
from annotator.site.deletion.services import PURGE
from annotator.site.demo.content import build_demo
from annotator.site.demo.services import DEMO_JOB
from annotator.site.models import Deletion


@job_kind(DEMO_JOB)
def run_demo_job(job: Job, progress: Progress) -> dict[str, Any]:
    build_demo(job.project, progress)
    return {"summary": "The demo is ready."}


@job_kind(PURGE)
def run_purge_job(job: Job, progress: Progress) -> None:
    if deletion := Deletion.objects.filter(job=job).first():
        purge(deletion, progress)
