from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from annotator.core.errors import InputError
from annotator.jobs.models import JobState
from annotator.projects.access import get_project, user_of
from annotator.projects.models import Role
from annotator.species.worms import matching


@require_POST
def start(request: HttpRequest, project_id: int) -> HttpResponse:
    matching.start_match(get_project(request.user, project_id, Role.ADMIN), user_of(request))
    return redirect("worms:review", project_id)


@require_http_methods(["GET", "POST"])
def review(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    job = matching.last_match(project)
    context: dict[str, Any] = {"project": project, "job": job}
    if job and job.state == JobState.DONE:
        if request.method == "POST":
            try:
                count = matching.accept(job, request.POST)
                messages.success(request, f"{count:,} updated from WoRMS.")
                return redirect("worms:review", project_id)
            except InputError as error:
                messages.error(request, str(error))
        found = matching.review_of(job)
        page = Paginator(found.questions, 200).get_page(request.GET.get("page"))
        rows = [(each, request.POST.get(f"taxon-{each.taxon.pk}", each.suggestion)) for each in page]
        context |= {"review": found, "page": page, "rows": rows}
    return render(request, "species/worms.html", context)
