"""Only admins may import and export, because an export shows everyone's work and an import speaks for others.

Whoever can see a release can download it.
"""

from django.http import Http404

from annotator.best import access as best
from annotator.exchange.tasks import EXPORT, KINDS
from annotator.jobs.access import get_job
from annotator.jobs.models import Job
from annotator.projects.access import require
from annotator.projects.models import Role, User

ROLE = Role.ADMIN


def get_exchange_job(user: User, job_id: int, kinds: tuple[str, ...] = KINDS) -> Job:
    job = get_job(user, job_id)
    is_release = job.kind == EXPORT and job.input["options"].get("release")
    require(user, job.project.pk, best.ROLE if is_release else ROLE)
    if job.kind not in kinds:
        raise Http404
    return job
