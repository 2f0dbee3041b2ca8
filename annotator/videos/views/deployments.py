from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max, Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotator.core.errors import InputError
from annotator.projects.access import get_project, role_of
from annotator.projects.models import Role
from annotator.videos.access import get_deployment
from annotator.videos.forms import DeploymentForm
from annotator.videos.metadata import delete_deployment, save_deployment
from annotator.videos.models import Deployment


@require_GET
def deployment_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    listed = Q(videos__deleted=False)
    deployments = project.deployments.annotate(
        count=Count("videos", filter=listed),
        first=Min("videos__recorded_at", filter=listed),
        last=Max("videos__recorded_at", filter=listed),
    ).order_by("name")
    context = {
        "project": project,
        "page": Paginator(deployments, 100).get_page(request.GET.get("page")),
        "can_edit": role_of(request.user, project_id) == Role.ADMIN,
    }
    return render(request, "videos/deployments.html", context)


@require_http_methods(["GET", "POST"])
def new(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    return _form_page(request, Deployment(project=project), "Add a deployment")


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, deployment_id: int) -> HttpResponse:
    return _form_page(request, get_deployment(request.user, deployment_id, Role.ADMIN), "Edit the deployment")


@require_POST
def delete(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, Role.ADMIN)
    try:
        delete_deployment(deployment)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("videos:deployments", deployment.project_id)


def _form_page(request: HttpRequest, deployment: Deployment, title: str) -> HttpResponse:
    form = DeploymentForm(request.POST if request.method == "POST" else None, instance=deployment)
    if form.is_valid():
        try:
            save_deployment(deployment)
            return redirect("videos:deployments", deployment.project_id)
        except InputError as error:
            form.add_error(None, str(error))
    lead = "One camera at one site for one period."
    return render(
        request, "form.html", {"project": deployment.project, "form": form, "title": title, "lead": lead}
    )
