"""Only admins may import and export, because an export shows everyone's work and an import speaks for others.

Whoever can see a release can download it.
"""

from django.http import Http404

from annotator.best import access as best
from annotator.exchange.services import EXPORT_JOB, JOB_KINDS
from annotator.jobs.access import get_job
from annotator.jobs.models import Job
from annotator.projects.access import require_role
from annotator.projects.models import Role, User

ROLE = Role.ADMIN


def get_exchange_job(user: User, job_id: int, kinds: tuple[str, ...] = JOB_KINDS) -> Job:
    job = get_job(user, job_id)
    is_release = job.kind == EXPORT_JOB and job.input["options"].get("release")
    require_role(user, job.project.pk, best.REVIEW_ROLE if is_release else ROLE)
    if job.kind not in kinds:
        raise Http404
    return job
