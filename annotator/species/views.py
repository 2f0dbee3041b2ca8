"""The pages for browsing, uploading and cleaning crops, and for matching names against WoRMS."""

from typing import Any

from django.contrib import messages
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotator.common.downloads import send_file
from annotator.common.storage import local_path
from annotator.core.crops import pictures
from annotator.core.errors import InputError
from annotator.core.formats.interface import safe_name
from annotator.core.labels import METHODS
from annotator.core.pictures import LONGEST_SIDE, MAX_PIXELS, PICTURE_SUFFIXES
from annotator.groundtruth.access import require_no_blind_task
from annotator.jobs.models import JobState
from annotator.projects.access import get_project, role_in_project, signed_in_user
from annotator.projects.models import Role
from annotator.species import job_queue, selectors, worms
from annotator.species.access import CLEANING_ROLE, get_batch, get_crop
from annotator.species.crops import exporter, uploads
from annotator.species.models import SUREST_FIRST, CleaningMode, Setup
from annotator.species.serializers import CleaningWishSerializer


@require_GET
def crops_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    role = role_in_project(request.user, project.pk) or 0
    jobs = selectors.recent_jobs(project, job_queue.crop_jobs_key(project))
    export = project.jobs.filter(kind=job_queue.EXPORT).first()
    context = {
        **selectors.crops_overview(project),
        "project": project,
        "is_admin": role >= Role.ADMIN,
        "is_expert": role >= Role.EXPERT,
        "setup": selectors.species_setup(project),
        "methods": list(METHODS),
        "batches": project.crop_batches.all(),
        "jobs": jobs,
        "export": export,
        "busy": any(job.active for job in jobs),
    }
    return render(request, "species/crops.html", context)


@require_GET
def browse_crops(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    crops, query = (
        selectors.project_crops(project).select_related("label__taxon", "alternative__taxon"),
        request.GET,
    )
    if query.get("label", "").isdecimal():
        label = get_object_or_404(project.labels, pk=query["label"][:18])
        title, crops = label.current.title, crops.filter(label=label.current)
    else:
        title, where = selectors.CROP_FILTERS.get(query.get("show", ""), selectors.CROP_FILTERS["all"])
        crops = crops.filter(where)
    page = Paginator(crops.order_by(*SUREST_FIRST), 96).get_page(query.get("page"))
    return render(
        request, "species/browse.html", {"project": project, "tab": "Crops", "title": title, "page": page}
    )


@require_GET
def upload_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    props = {
        "projectId": project.pk,
        "suffixes": sorted(PICTURE_SUFFIXES),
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
def upload_report(request: HttpRequest, batch_id: int) -> HttpResponse:
    """An upload's report. Posting removes the upload."""
    upload = get_batch(request.user, batch_id)
    if request.method == "POST":
        uploads.delete_upload(upload)
        messages.success(request, f"{upload.name} and its crops have been removed.")
        return redirect("species:home", upload.project_id)
    job = upload.project.jobs.filter(kind=job_queue.INTAKE, input__batch=upload.pk).first()
    context = {
        "project": upload.project,
        "tab": "Crops",
        "batch": upload,
        "job": job,
        "listed": uploads.MAX_REPORTED_FILES,
    }
    return render(request, "species/batch.html", context)


@require_POST
def start_crop_action(request: HttpRequest, project_id: int) -> HttpResponse:
    project, user = get_project(request.user, project_id, Role.ADMIN), signed_in_user(request)
    match request.POST.get("action"):
        case "crop":
            job_queue.queue_cropping(project, user, detected="detected" in request.POST)
        case "join":
            job_queue.queue_clustering(project, user)
        case "cluster":
            job_queue.queue_clustering(project, user, afresh=True)
        case "export":
            job_queue.queue_export(project, user)
        case "method" if (method := request.POST.get("method")) in METHODS:
            Setup.objects.update_or_create(project=project, defaults={"method": method})
            job_queue.queue_aggregation(project)
            messages.success(request, f"Votes are being combined again, by the {method} method.")
        case _:
            raise InputError("Choose one of the actions on the Crops page.")
    return redirect("species:home", project.pk)


@require_GET
def download_crops(request: HttpRequest, project_id: int) -> HttpResponseBase:
    project = get_project(request.user, project_id, Role.ADMIN)
    require_no_blind_task(request.user, project.videos.filter(crops__isnull=False))
    if not default_storage.exists(stored := exporter.crop_archive_name(project)):
        raise InputError("Export the crops first, on the Crops page.")
    name = f"{safe_name(project.name)}-crops.zip"
    return send_file(request, local_path(stored), "application/zip", save_as=name)


@require_GET
@cache_control(private=True, max_age=7 * 24 * 3600, immutable=True)
def crop_picture(request: HttpRequest, crop_id: int) -> FileResponse:
    crop = get_crop(request.user, crop_id)
    return FileResponse(crop.image.open(), content_type="image/jpeg")


@require_GET
def show_crop_in_video(request: HttpRequest, crop_id: int) -> HttpResponse:
    crop = get_crop(request.user, crop_id)
    if crop.video_id is None:
        raise Http404
    require_no_blind_task(request.user, crop.project.videos.filter(pk=crop.video_id))
    return redirect(f"{reverse('videos:detail', args=[crop.video_id])}?frame={crop.frame}")


@require_GET
def cleaning_page(request: HttpRequest, project_id: int) -> HttpResponse:
    """The cleaning screen.

    `?crop=ID` opens on that crop's neighbours, `?cluster=ID` on that cluster, and `?mode=rare` on crops that
    are unlike everything labelled.
    """
    project = get_project(request.user, project_id, CLEANING_ROLE)
    asked = request.GET.dict()
    if "crop" in asked or "cluster" in asked:
        asked["mode"] = CleaningMode.NEIGHBOURS if "crop" in asked else CleaningMode.CLUSTER
    wish = CleaningWishSerializer(data=asked)
    start = wish.validated_data if wish.is_valid() else {}
    props = {
        "project": project.pk,
        "user": request.user.pk,
        "mode": start.get("mode", CleaningMode.GROUPS),
        "crop": start.get("crop"),
        "cluster": start.get("cluster"),
        "cropsUrl": reverse("species:home", args=[project.pk]),
    }
    return render(request, "species/clean.html", {"project": project, "props": props})


@require_POST
def start_worms_match(request: HttpRequest, project_id: int) -> HttpResponse:
    worms.queue_worms_match(get_project(request.user, project_id, Role.ADMIN), signed_in_user(request))
    return redirect("worms:review", project_id)


@require_http_methods(["GET", "POST"])
def worms_review_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    job = worms.latest_worms_job(project)
    context: dict[str, Any] = {"project": project, "job": job}
    if job and job.state == JobState.DONE:
        if request.method == "POST":
            try:
                count = worms.accept_matches(job, request.POST)
                messages.success(request, f"{count:,} updated from WoRMS.")
                return redirect("worms:review", project_id)
            except InputError as error:
                messages.error(request, str(error))
        found = worms.review_matches(job)
        page = Paginator(found.questions, 200).get_page(request.GET.get("page"))
        rows = [(each, request.POST.get(f"taxon-{each.taxon.pk}", each.suggestion)) for each in page]
        context |= {"review": found, "page": page, "rows": rows}
    return render(request, "species/worms.html", context)
