"""Who may touch a project. Every other app's access function ends in `require_role`."""

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from annotator.projects.models import Attribute, Invitation, Membership, Project, Role, Taxon, User

Visitor = User | AnonymousUser


def signed_in_user(request: HttpRequest | Request) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def role_in_project(user: Visitor, project_id: int) -> Role | None:
    if not isinstance(user, User):
        return None
    if user.is_superuser:
        return Role.ADMIN if Project.objects.filter(pk=project_id).exists() else None
    held = Membership.objects.filter(project=project_id, project__deleted=False, user=user)
    role = held.values_list("role", flat=True).first()
    return Role(role) if role else None


def require_role(user: Visitor, project_id: int, role: Role) -> Role:
    """The user's role, if it is at least `role`. To outsiders, the project does not exist."""
    held = role_in_project(user, project_id)
    if held is None:
        raise Http404
    if held < role:
        raise PermissionDenied(f"This needs the {role.label.lower()} role. Yours is {held.label.lower()}.")
    return held


def visible_projects(user: User) -> QuerySet[Project]:
    return Project.objects.all() if user.is_superuser else Project.objects.filter(memberships__user=user)


def require_site_admin(user: Visitor) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only the site admin can do this.")


def get_project(user: Visitor, project_id: int, role: Role) -> Project:
    project = get_object_or_404(Project, pk=project_id)
    require_role(user, project.pk, role)
    return project


def get_taxon(user: Visitor, taxon_id: int, role: Role) -> Taxon:
    taxon = get_object_or_404(Taxon.objects.select_related("project"), pk=taxon_id)
    require_role(user, taxon.project_id, role)
    return taxon


def get_attribute(user: Visitor, attribute_id: int, role: Role) -> Attribute:
    attribute = get_object_or_404(Attribute.objects.select_related("project"), pk=attribute_id)
    require_role(user, attribute.project_id, role)
    return attribute


def get_membership(user: Visitor, membership_id: int) -> Membership:
    membership = get_object_or_404(Membership.objects.select_related("project", "user"), pk=membership_id)
    require_role(user, membership.project_id, Role.ADMIN)
    return membership


def get_invitation(user: Visitor, invitation_id: int) -> Invitation:
    invitation = get_object_or_404(Invitation, pk=invitation_id)
    require_role(user, invitation.project_id, Role.ADMIN)
    return invitation


def require_password_control(admin: User, member: User) -> None:
    """A reset link opens a whole account, so it must not reach past what the admin already controls."""
    if admin.is_superuser:
        return
    controlled = admin.memberships.filter(role=Role.ADMIN).values("project")
    if member.is_superuser or member.memberships.exclude(project__in=controlled).exists():
        raise PermissionDenied(f"{member.username} also works in other projects. Ask the site admin.")
