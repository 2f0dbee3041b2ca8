from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.species.models import GameMode
from games.access import get_session
from games.exits import player_props
from games.match import overview, stock
from games.match.models import GAME, Showing

MODES = [
    ("", "Both: each session draws one, so that they can be compared"),
    (GameMode.PRESENT, "The right answer is always on offer"),
    (GameMode.REMOVED, "The right answer is removed from a quarter of the queries"),
]


class ShowingForm(forms.Form):
    uploads = forms.BooleanField(required=False)
    videos = forms.BooleanField(required=False)
    mode = forms.ChoiceField(choices=MODES, required=False)


@require_safe
def play_page(request: HttpRequest, session_id: int) -> HttpResponse:
    return render(request, "match/play.html", {"props": player_props(get_session(request, session_id, GAME))})


@require_http_methods(["GET", "HEAD", "POST"])
def setup_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    given = request.POST if request.method == "POST" else None
    form = ShowingForm(given, initial=forms.model_to_dict(stock.project_showing(project)))
    if form.is_valid():
        Showing.objects.update_or_create(project=project, defaults=form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect(request.path)
    context = {"project": project, "form": form, "missing": overview.missing_requirements(project)}
    return render(request, "match/setup.html", context | overview.setup_summary(project))
