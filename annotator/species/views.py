from django.contrib import messages
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotator.core.crops import pictures
from annotator.core.errors import InputError
from annotator.core.formats.base import safe_name
from annotator.core.labels import METHODS
from annotator.core.pictures import LONGEST_SIDE, MAX_PIXELS, SUFFIXES
from annotator.groundtruth.access import require_sighted
from annotator.projects.access import get_project, role_of, user_of
from annotator.projects.models import Role
from annotator.projects.sending import send_file
from annotator.projects.storage import local_path
from annotator.species import exporting, intake, overview, queueing, selectors
from annotator.species.access import get_batch, get_crop
from annotator.species.models import SUREST_FIRST, Setup


@require_GET
def home(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    role = role_of(request.user, project.pk) or 0
    jobs = overview.jobs(project, queueing.crops_key(project))
    export = project.jobs.filter(kind=queueing.EXPORT).first()
    context = {
        **overview.figures(project),
        "project": project,
        "is_admin": role >= Role.ADMIN,
        "is_expert": role >= Role.EXPERT,
        "setup": selectors.setup(project),
        "methods": list(METHODS),
        "batches": project.crop_batches.all(),
        "jobs": jobs,
        "export": export,
        "busy": any(job.active for job in jobs),
    }
    return render(request, "species/crops.html", context)


@require_GET
def browse(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    crops, query = selectors.crops(project).select_related("label__taxon", "alternative__taxon"), request.GET
    if query.get("label", "").isdecimal():
        label = get_object_or_404(project.labels, pk=query["label"][:18])
        title, crops = label.current.title, crops.filter(label=label.current)
    else:
        title, where = overview.GROUPS.get(query.get("show", ""), overview.GROUPS["all"])
        crops = crops.filter(where)
    page = Paginator(crops.order_by(*SUREST_FIRST), 96).get_page(query.get("page"))
    return render(
        request, "species/browse.html", {"project": project, "tab": "Crops", "title": title, "page": page}
    )


@require_GET
def add(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    props = {
        "projectId": project.pk,
        "suffixes": sorted(SUFFIXES),
        "maxFiles": pictures.MAX_FILES,
    }
    limits = {
        "files": pictures.MAX_FILES,
        "bytes": pictures.MAX_BYTES,
        "pixels": MAX_PIXELS,
        "expansion": pictures.MAX_EXPANSION,
        "side": LONGEST_SIDE,
    }
    context = {"project": project, "tab": "Crops", "props": props, "limits": limits}
    return render(request, "species/add.html", context)


@require_http_methods(["GET", "POST"])
def batch(request: HttpRequest, batch_id: int) -> HttpResponse:
    """An upload's report. Posting removes the upload."""
    upload = get_batch(request.user, batch_id)
    if request.method == "POST":
        intake.remove(upload)
        messages.success(request, f"{upload.name} and its crops have been removed.")
        return redirect("species:home", upload.project_id)
    job = upload.project.jobs.filter(kind=queueing.INTAKE, input__batch=upload.pk).first()
    context = {
        "project": upload.project,
        "tab": "Crops",
        "batch": upload,
        "job": job,
        "listed": intake.LISTED,
    }
    return render(request, "species/batch.html", context)


@require_POST
def act(request: HttpRequest, project_id: int) -> HttpResponse:
    project, user = get_project(request.user, project_id, Role.ADMIN), user_of(request)
    match request.POST.get("action"):
        case "crop":
            queueing.cropping(project, user, detected="detected" in request.POST)
        case "join":
            queueing.organising(project, user)
        case "cluster":
            queueing.organising(project, user, afresh=True)
        case "export":
            queueing.export(project, user)
        case "method" if (method := request.POST.get("method")) in METHODS:
            Setup.objects.update_or_create(project=project, defaults={"method": method})
            queueing.aggregation(project)
            messages.success(request, f"Votes are being combined again, by the {method} method.")
        case _:
            raise InputError("Choose one of the actions on the Crops page.")
    return redirect("species:home", project.pk)


@require_GET
def download(request: HttpRequest, project_id: int) -> HttpResponseBase:
    project = get_project(request.user, project_id, Role.ADMIN)
    require_sighted(request.user, project.videos.filter(crops__isnull=False))
    if not default_storage.exists(stored := exporting.zip_of(project)):
        raise InputError("Export the crops first, on the Crops page.")
    name = f"{safe_name(project.name)}-crops.zip"
    return send_file(request, local_path(stored), "application/zip", save_as=name)


@require_GET
@cache_control(private=True, max_age=7 * 24 * 3600, immutable=True)
def picture(request: HttpRequest, crop_id: int) -> FileResponse:
    crop = get_crop(request.user, crop_id)
    return FileResponse(crop.image.open(), content_type="image/jpeg")


@require_GET
def moment(request: HttpRequest, crop_id: int) -> HttpResponse:
    crop = get_crop(request.user, crop_id)
    if crop.video_id is None:
        raise Http404
    require_sighted(request.user, crop.project.videos.filter(pk=crop.video_id))
    return redirect(f"{reverse('videos:detail', args=[crop.video_id])}?frame={crop.frame}")
