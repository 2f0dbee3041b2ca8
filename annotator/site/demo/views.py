from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from annotator.projects.models import Project
from annotator.site.demo.services import unfinished_demo_jobs
from games.models import Arcade


@login_not_required
@require_GET
@never_cache
def demo_progress(request: HttpRequest, token: str) -> HttpResponse:
    """The link that `serve --demo` prints: the build's progress, and then the games."""
    arcade = get_object_or_404(Arcade, token=token, project__in=Project.objects.all())
    job = unfinished_demo_jobs().filter(project=arcade.project_id).first()
    if not job and not arcade.open:
        raise Http404
    return render(request, "site/demo.html", {"arcade": arcade, "job": job})
