"""The admin's pages."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.challenges import access, drafting, forms, publishing, selectors
from annotator.challenges.models import Challenge
from annotator.challenges.rules import Task
from annotator.core.challenges.faults import Refused
from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.projects.access import get_project, user_of
from annotator.projects.models import User
from annotator.projects.storage import scratch_folder
from annotator.projects.views import require_form

PAGE = 50


@require_GET
def challenge_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, access.ROLE)
    challenges = project.challenges.annotate(joined=Count("participants")).order_by("-pk")
    context = {
        "project": project,
        "page": Paginator(challenges, PAGE).get_page(request.GET.get("page")),
        "releases": project.releases.exclude(checksum="")[:5],
    }
    return render(request, "challenges/list.html", context)


@require_form
def new_fish(request: HttpRequest, release_id: int) -> HttpResponse:
    release = access.get_release_to_publish(request.user, release_id)
    challenge = Challenge(project=release.project, task=Task.FISH, title=release.title, trained_only=True)
    form = forms.FishForm(challenge, request.POST or None)
    return _draft(
        request, form, lambda: drafting.draft_fish(challenge, release, form.share, form.cleaned_data["keep"])
    )


@require_form
def new_ranked(request: HttpRequest, project_id: int, task: str) -> HttpResponse:
    project = get_project(request.user, project_id, access.ROLE)
    if task not in forms.TABLE_HELP:
        raise Http404
    challenge = Challenge(project=project, task=task)
    form = forms.RankedForm(challenge, request.POST or None, request.FILES or None)

    def draft() -> Challenge:
        upload = form.cleaned_data["table"]
        with scratch_folder() as folder:
            source = Source(upload.name, Path(folder) / "table")
            source.path.write_bytes(upload.read())
            return drafting.draft_ranked(challenge, source, form.share)

    return _draft(request, form, draft)


def _draft(request: HttpRequest, form: forms.DraftForm, draft: Callable[[], Challenge]) -> HttpResponse:
    if form.is_valid():
        try:
            return redirect("challenges:manage", draft().pk)
        except InputError as error:
            for line in error.lines if isinstance(error, Refused) else [str(error)]:
                form.add_error(None, line)
    context = {"project": form.instance.project, "form": form, "challenge": form.instance}
    return render(request, "challenges/new.html", context, status=400 if form.is_bound else 200)


@require_GET
def manage(request: HttpRequest, challenge_id: int) -> HttpResponse:
    challenge = access.get_managed(request.user, challenge_id)
    ways = selectors.insiders(challenge)
    context = {
        "project": challenge.project,
        "challenge": challenge,
        "job": challenge.job,
        "obstacle": None if challenge.published else drafting.obstacle(challenge),
        "insiders": [(user, ways[user.pk]) for user in User.objects.filter(pk__in=ways).order_by("username")],
        **(_videos if challenge.task == Task.FISH else _queries)(request, challenge),
    }
    return render(request, "challenges/manage.html", context)


def _videos(request: HttpRequest, challenge: Challenge) -> dict[str, Any]:
    entries = selectors.entries_of(challenge).order_by("-in_test", "group", "path")
    page, test = Paginator(entries, PAGE).get_page(request.GET.get("page")), entries.filter(in_test=True)
    lists, count = test.order_by().values_list("species", flat=True), page.paginator.count
    return {
        "page": page,
        "test_count": len(lists),
        "training_count": count - len(lists),
        "fishless": test.filter(released__object_count=0).count(),
        "untrained": sorted(set[str]().union(*lists).difference(drafting.trained_species(challenge))),
        "left_out": challenge.release.videos.count() - count if challenge.release else 0,
    }


def _queries(request: HttpRequest, challenge: Challenge) -> dict[str, Any]:
    queries = sorted(selectors.queries_of(challenge), key=lambda query: not query.in_test)
    test = sum(query.in_test for query in queries)
    return {
        "page": Paginator(queries, PAGE).get_page(request.GET.get("page")),
        "test_count": test,
        "training_count": len(queries) - test,
    }


@require_form
def edit(request: HttpRequest, challenge_id: int) -> HttpResponse:
    challenge = access.get_managed(request.user, challenge_id)
    form = forms.TermsForm(request.POST or None, instance=challenge)
    if form.is_valid():
        form.save(commit=False).save(update_fields=form.Meta.fields)
        return redirect("challenges:manage", challenge.pk)
    return render(
        request, "form.html", {"project": challenge.project, "form": form, "title": "Challenge details"}
    )


@require_POST
def act(request: HttpRequest, challenge_id: int) -> HttpResponse:
    challenge = access.get_managed(request.user, challenge_id)
    move = forms.MoveForm(request.POST)
    try:
        match request.POST.get("action"):
            case "publish":
                publishing.publish(challenge, user_of(request))
            case "renew":
                publishing.renew_link(challenge)
                messages.success(request, "The old link no longer works. Those who joined by it stay.")
            case "delete":
                publishing.delete(challenge)
                return redirect("challenges:list", challenge.project_id)
            case "move" if move.is_valid():
                drafting.move(challenge, **move.cleaned_data)
            case _:
                raise InputError("There is no such action.")
    except InputError as error:
        messages.warning(request, str(error))
    return redirect("challenges:manage", challenge.pk)


@require_GET
def participants(request: HttpRequest, challenge_id: int) -> HttpResponse:
    challenge = access.get_managed(request.user, challenge_id)
    page = Paginator(selectors.participants_of(challenge), PAGE).get_page(request.GET.get("page"))
    context = {"project": challenge.project, "challenge": challenge, "page": page}
    return render(
        request, "challenges/participants.html", context | {"insiders": selectors.insiders(challenge)}
    )


@require_POST
def bar(request: HttpRequest, participant_id: int) -> HttpResponse:
    participant = access.get_managed_participant(request.user, participant_id)
    participant.barred = "barred" in request.POST
    participant.save(update_fields=["barred"])
    return redirect("challenges:participants", participant.challenge_id)
