"""An export shows everyone's work and an import speaks for other people, so both are for admins."""

from django.http import Http404

from annotator.exchange.jobs import EXPORT, IMPORT
from annotator.jobs.access import get_job
from annotator.jobs.models import Job
from annotator.projects.access import require
from annotator.projects.models import Role, User

ROLE = Role.ADMIN


def get_exchange_job(user: User, job_id: int, kinds: tuple[str, ...] = (IMPORT, EXPORT)) -> Job:
    job = get_job(user, job_id)
    require(user, job.project_id, ROLE)
    if job.kind not in kinds:
        raise Http404
    return job
