"""Whose name an import goes under. It never brings someone from outside into the project."""

from django.db.models import Model

from annotator.core.errors import InputError
from annotator.projects.models import Project, User
from annotator.projects.services import member_named


def known(username: str) -> User | None:
    return User.objects.filter(username__iexact=username).first()


def _is_outsider(project: Project, username: str) -> bool:
    user = known(username)
    return user is not None and not user.memberships.filter(project=project).exists()


def refuse_outsider(project: Project, username: str) -> None:
    if _is_outsider(project, username):
        raise InputError(f"'{username}' is someone outside this project. Invite them, or use another name.")


def named_by_file(project: Project, username: str) -> str:
    """The username for an author that a file names.

    Two projects may import the same people. If the name belongs to an outsider, this project gets its own.
    """
    if _is_outsider(project, username):
        username = f"{username}-{project.pk}"
        refuse_outsider(project, username)
    return username


def enrol(project: Project, username: str, added: list[Model]) -> User:
    """Return the member of that name, creating them if needed. Any row that is created is put in `added`."""
    is_new, joins = known(username) is None, _is_outsider(project, username)
    user = member_named(project, username)
    if is_new or joins:
        added.append(user if is_new else user.memberships.get(project=project))
    return user
