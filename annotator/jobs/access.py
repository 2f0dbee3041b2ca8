"""Admins see and control every job in their project; other people, the jobs that they started."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from annotator.jobs.models import Job
from annotator.projects.access import require_role
from annotator.projects.models import Role, User


def visible_jobs(user: User, project_id: int) -> QuerySet[Job]:
    jobs = Job.objects.filter(project_id=project_id).select_related("project", "created_by")
    return (
        jobs if require_role(user, project_id, Role.ANNOTATOR) == Role.ADMIN else jobs.filter(created_by=user)
    )


def get_job(user: User, job_id: int) -> Job:
    job = get_object_or_404(Job.objects.exclude(project=None).select_related("project"), pk=job_id)
    require_role(user, job.project.pk, Role.ANNOTATOR if job.created_by_id == user.pk else Role.ADMIN)
    return job
