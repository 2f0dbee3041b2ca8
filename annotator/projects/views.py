from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from annotator.common.forms import require_form
from annotator.core.errors import InputError
from annotator.projects import access, services, taxa
from annotator.projects.accounts.links import password_reset_path
from annotator.projects.forms import InvitationForm, NewProjectForm, ProjectForm, RoleForm, TaxonForm
from annotator.projects.models import Role, Taxon


@require_GET
def project_list(request: HttpRequest) -> HttpResponse:
    return render(
        request, "projects/list.html", {"projects": access.visible_projects(access.signed_in_user(request))}
    )


@require_form
def new_project(request: HttpRequest) -> HttpResponse:
    access.require_site_admin(request.user)
    form = NewProjectForm(request.POST or None)
    if form.is_valid():
        project = services.create_project(**form.cleaned_data, admin=access.signed_in_user(request))
        return redirect("projects:home", project.pk)
    return render(request, "form.html", {"form": form, "title": "New project", "action": "Create project"})


@require_GET
def project_home(request: HttpRequest, project_id: int) -> HttpResponse:
    project = access.get_project(request.user, project_id, Role.PLAYER)
    role = access.require_role(request.user, project.pk, Role.PLAYER)
    if role == Role.PLAYER:
        return redirect("games:index", project.pk)
    return render(request, "projects/home.html", {"project": project, "is_admin": role == Role.ADMIN})


@require_form
def edit_project(request: HttpRequest, project_id: int) -> HttpResponse:
    project = access.get_project(request.user, project_id, Role.ADMIN)
    form = ProjectForm(request.POST or None, instance=project)
    if form.is_valid():
        project.save(update_fields=list(form.fields))
        return redirect("projects:home", project.pk)
    return render(request, "form.html", {"project": project, "form": form, "title": "Project details"})


@require_form
def member_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = access.get_project(request.user, project_id, Role.ADMIN)
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        services.create_invitation(project, **form.cleaned_data)
        return redirect("projects:people", project.pk)
    context = {
        "project": project,
        "form": form,
        "roles": Role.choices,
        "memberships": project.memberships.select_related("user").order_by("-role", "user__username"),
        "invitations": services.open_invitations().filter(project=project).order_by("-pk"),
    }
    return render(request, "projects/people.html", context)


@require_POST
def change_role(request: HttpRequest, membership_id: int) -> HttpResponse:
    membership = access.get_membership(request.user, membership_id)
    form = RoleForm(request.POST)
    if not form.is_valid():
        raise InputError("Choose one of the four roles.")
    services.change_role(membership, form.cleaned_data["role"])
    messages.success(request, f"{membership.user.label} is now: {membership.get_role_display().lower()}.")
    return _back_to_people(request, membership.project_id)


@require_POST
def remove_member(request: HttpRequest, membership_id: int) -> HttpResponse:
    membership = access.get_membership(request.user, membership_id)
    services.change_role(membership, None)
    messages.success(request, f"{membership.user.label} has left the project. Their work stays.")
    return _back_to_people(request, membership.project_id)


def _back_to_people(request: HttpRequest, project_id: int) -> HttpResponse:
    still_admin = access.role_in_project(request.user, project_id) == Role.ADMIN
    return redirect("projects:people", project_id) if still_admin else redirect("projects:list")


@require_POST
def create_reset_link(request: HttpRequest, membership_id: int) -> HttpResponse:
    membership = access.get_membership(request.user, membership_id)
    access.require_password_control(access.signed_in_user(request), membership.user)
    context = {
        "project": membership.project,
        "member": membership.user,
        "path": password_reset_path(membership.user),
    }
    return render(request, "projects/reset_link.html", context)


@require_POST
def revoke_invitation(request: HttpRequest, invitation_id: int) -> HttpResponse:
    invitation = access.get_invitation(request.user, invitation_id)
    invitation.delete()
    return redirect("projects:people", invitation.project_id)


@require_GET
def species_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = access.get_project(request.user, project_id, Role.PLAYER)
    can_edit = access.require_role(request.user, project.pk, Role.PLAYER) >= Role.EXPERT
    page = Paginator(project.taxa.all(), 200).get_page(request.GET.get("page"))
    context = {"project": project, "page": page, "can_edit": can_edit}
    context["any_weights"] = any(taxon.weight_a for taxon in page)
    return render(request, "projects/species.html", context)


@require_POST
def add_starter_species(request: HttpRequest, project_id: int) -> HttpResponse:
    taxa.add_starter_species(access.get_project(request.user, project_id, Role.EXPERT))
    return redirect("projects:species", project_id)


@require_form
def new_taxon(request: HttpRequest, project_id: int) -> HttpResponse:
    project = access.get_project(request.user, project_id, Role.EXPERT)
    return _taxon_form(request, Taxon(project=project), "Add a species")


@require_form
def edit_taxon(request: HttpRequest, taxon_id: int) -> HttpResponse:
    taxon = access.get_taxon(request.user, taxon_id, Role.EXPERT)
    return _taxon_form(request, taxon, f"Edit {taxon.name}")


def _taxon_form(request: HttpRequest, taxon: Taxon, title: str) -> HttpResponse:
    form = TaxonForm(request.POST or None, instance=taxon)
    if form.is_valid():
        try:
            taxa.drop_what_name_implied(taxon, form.initial.get("name", ""))
            taxa.save_taxon(taxon)
            is_own_page = url_has_allowed_host_and_scheme(back := request.GET.get("next", ""), None)
            if is_own_page and back.startswith("/"):
                return HttpResponseRedirect(back)
            return redirect("projects:species", taxon.project_id)
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "form.html", {"project": taxon.project, "form": form, "title": title})


@require_POST
def delete_taxon(request: HttpRequest, taxon_id: int) -> HttpResponse:
    taxon = access.get_taxon(request.user, taxon_id, Role.EXPERT)
    taxa.delete_taxon(taxon)
    return redirect("projects:species", taxon.project_id)
