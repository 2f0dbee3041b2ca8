"""Projects and who belongs to them."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Model, QuerySet
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.projects.models import Invitation, Membership, Project, Role, User
from annotator.projects.signals import access_reduced
from annotator.projects.taxa import add_starter_species


def _validate_row(row: Model, what: str) -> None:
    try:
        row.full_clean()
    except ValidationError as error:
        raise InputError(f"{what}: {error.messages[0]}") from error


@transaction.atomic
def create_project(
    name: str, *, description: str = "", admin: User | None = None, starter_species: bool = True
) -> Project:
    project = Project(name=name.strip(), description=description)
    _validate_row(project, f"Project {name!r}")
    project.save()
    if admin:
        grant_role(project, admin, Role.ADMIN)
    if starter_species:
        add_starter_species(project)
    return project


@transaction.atomic
def get_or_create_project(name: str) -> Project:
    """The project that a command names, created if need be."""
    return Project.objects.filter(name=name.strip()).first() or create_project(name)


@transaction.atomic
def get_or_create_member(project: Project, username: str, *, simulated: bool = False) -> User:
    """The user that a command or an import names. A new one has no password, and is an annotator."""
    user = User.objects.filter(username__iexact=username).first()
    if user is None:
        user = User(username=username, is_simulated=simulated)
        user.set_unusable_password()
        _validate_row(user, f"User {username!r}")
        user.save()
    Membership.objects.get_or_create(project=project, user=user, defaults={"role": Role.ANNOTATOR})
    return user


def grant_role(project: Project, user: User, role: Role) -> bool:
    """Give at least this role. Returns whether that changed anything."""
    membership, created = Membership.objects.get_or_create(
        project=project, user=user, defaults={"role": role}
    )
    raised = Membership.objects.filter(pk=membership.pk, role__lt=role).update(role=role)
    return created or bool(raised)


@transaction.atomic
def change_role(membership: Membership, role: Role | None) -> None:
    """Set a member's role; None removes them. Their work stays."""
    admins = list(membership.project.memberships.select_for_update().filter(role=Role.ADMIN))
    if admins == [membership] and role != Role.ADMIN:
        raise InputError("A project needs an admin. Make someone else one first.")
    if role is None:
        membership.delete()
    else:
        membership.role = role
        membership.save()
    if role is None or role < Role.ANNOTATOR:
        access_reduced.send(membership.project_id, membership.user)


def create_invitation(project: Project, role: Role, *, uses: int, days: int) -> Invitation:
    return project.invitations.create(
        role=role, uses_left=uses, expires_at=timezone.now() + timedelta(days=days)
    )


def open_invitations() -> QuerySet[Invitation]:
    unused = Invitation.objects.filter(uses_left__gt=0, expires_at__gt=timezone.now())
    return unused.filter(project__deleted=False).select_related("project")


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    if not grant_role(invitation.project, user, Role(invitation.role)):
        return
    if not open_invitations().filter(pk=invitation.pk).update(uses_left=F("uses_left") - 1):
        raise InputError("This invitation has been used up. Ask for a new link.")
