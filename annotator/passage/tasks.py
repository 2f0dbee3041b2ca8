from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from annotator.passage import selectors, services


@job_kind(services.FOLLOW_LINES_JOB)
def follow_lines(job: Job, progress: Progress) -> dict[str, str]:
    services.refresh_paths(job.project, selectors.lined_cameras(job.project.videos.all()), progress)
    return {"summary": "The counts of passage are up to date."}
