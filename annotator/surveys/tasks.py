from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from annotator.surveys import tallies


@job_kind(tallies.RECOUNT_JOB)
def run_recount_job(job: Job, progress: Progress) -> None:
    tallies.refresh_stale_tallies(job.project)
