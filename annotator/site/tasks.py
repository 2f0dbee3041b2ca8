"""The demo's job. The other modules are imported for the job kinds that they register."""

from typing import Any

from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from annotator.site.backup import tasks as _backup  # noqa: F401
from annotator.site.deletion import purging as _purging  # noqa: F401
from annotator.site.demo.content import build_demo
from annotator.site.demo.services import DEMO_JOB


@job_kind(DEMO_JOB)
def run_demo_job(job: Job, progress: Progress) -> dict[str, Any]:
    build_demo(job.project, progress)
    return {"summary": "The demo is ready."}
