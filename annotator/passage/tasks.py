from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.services import job_kind
from annotator.passage import selectors, services


@job_kind(services.FOLLOW_LINES_JOB)
def follow_lines(job: Job, progress: Progress) -> None:
    if project := job.project:
        services.refresh_paths(project, selectors.lined_cameras(project.videos.all()), progress)
