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

from annotator.challenges import access, forms, selectors, services
from annotator.challenges.models import Challenge, ChallengeTask
from annotator.common.forms import require_form
from annotator.common.storage import scratch_folder
from annotator.core.challenges.faults import FileRefused
from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import User

ROWS_PER_PAGE = 50


@require_GET
def challenge_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, access.ROLE)
    challenges = project.challenges.annotate(joined=Count("participants")).order_by("-pk")
    context = {
        "project": project,
        "page": Paginator(challenges, ROWS_PER_PAGE).get_page(request.GET.get("page")),
        "releases": project.releases.exclude(checksum="")[:5],
    }
    return render(request, "challenges/list.html", context)


@require_form
def new_fish_challenge(request: HttpRequest, release_id: int) -> HttpResponse:
    release = access.get_release_to_publish(request.user, release_id)
    challenge = Challenge(
        project=release.project, task=ChallengeTask.FISH, title=release.title, trained_only=True
    )
    form = forms.FishChallengeForm(challenge, request.POST or None)
    return _handle_draft_form(
        request,
        form,
        lambda: services.draft_fish_challenge(challenge, release, form.share, form.cleaned_data["keep"]),
    )


@require_form
def new_ranked_challenge(request: HttpRequest, project_id: int, task: str) -> HttpResponse:
    project = get_project(request.user, project_id, access.ROLE)
    if task not in forms.TABLE_HELP:
        raise Http404
    challenge = Challenge(project=project, task=task)
    form = forms.RankedChallengeForm(challenge, request.POST or None, request.FILES or None)

    def draft() -> Challenge:
        upload = form.cleaned_data["table"]
        with scratch_folder() as folder:
            source = SourceFile(upload.name, Path(folder) / "table")
            source.path.write_bytes(upload.read())
            return services.draft_ranked_challenge(challenge, source, form.share)

    return _handle_draft_form(request, form, draft)


def _handle_draft_form(
    request: HttpRequest, form: forms.ChallengeDraftForm, draft: Callable[[], Challenge]
) -> HttpResponse:
    if form.is_valid():
        try:
            return redirect("challenges:manage", draft().pk)
        except InputError as error:
            for line in error.lines if isinstance(error, FileRefused) else [str(error)]:
                form.add_error(None, line)
    context = {"project": form.instance.project, "form": form, "challenge": form.instance}
    return render(request, "challenges/new.html", context, status=400 if form.is_bound else 200)


@require_GET
def manage(request: HttpRequest, challenge_id: int) -> HttpResponse:
    challenge = access.get_managed_challenge(request.user, challenge_id)
    ways = selectors.users_who_see_labels(challenge)
    context = {
        "project": challenge.project,
        "challenge": challenge,
        "job": challenge.job,
        "obstacle": None if challenge.published else services.why_unpublishable(challenge),
        "insiders": [(user, ways[user.pk]) for user in User.objects.filter(pk__in=ways).order_by("username")],
        **(_video_split_context if challenge.task == ChallengeTask.FISH else _query_split_context)(
            request, challenge
        ),
    }
    return render(request, "challenges/manage.html", context)


def _video_split_context(request: HttpRequest, challenge: Challenge) -> dict[str, Any]:
    entries = selectors.challenge_entries(challenge).order_by("-in_test", "group", "path")
    page, test = (
        Paginator(entries, ROWS_PER_PAGE).get_page(request.GET.get("page")),
        entries.filter(in_test=True),
    )
    lists, count = test.order_by().values_list("species", flat=True), page.paginator.count
    return {
        "page": page,
        "test_count": len(lists),
        "training_count": count - len(lists),
        "fishless": test.filter(released__object_count=0).count(),
        "untrained": sorted(set[str]().union(*lists).difference(services.trained_species(challenge))),
        "left_out": challenge.release.videos.count() - count if challenge.release else 0,
    }


def _query_split_context(request: HttpRequest, challenge: Challenge) -> dict[str, Any]:
    queries = sorted(selectors.challenge_queries(challenge), key=lambda query: not query.in_test)
    test = sum(query.in_test for query in queries)
    return {
        "page": Paginator(queries, ROWS_PER_PAGE).get_page(request.GET.get("page")),
        "test_count": test,
        "training_count": len(queries) - test,
    }


@require_form
def edit(request: HttpRequest, challenge_id: int) -> HttpResponse:
    challenge = access.get_managed_challenge(request.user, challenge_id)
    form = forms.ChallengeTermsForm(request.POST or None, instance=challenge)
    if form.is_valid():
        form.save(commit=False).save(update_fields=form.Meta.fields)
        return redirect("challenges:manage", challenge.pk)
    return render(
        request, "form.html", {"project": challenge.project, "form": form, "title": "Challenge details"}
    )


@require_POST
def apply_action(request: HttpRequest, challenge_id: int) -> HttpResponse:
    challenge = access.get_managed_challenge(request.user, challenge_id)
    move = forms.MoveGroupForm(request.POST)
    try:
        match request.POST.get("action"):
            case "publish":
                services.publish_challenge(challenge, signed_in_user(request))
            case "renew":
                services.renew_join_link(challenge)
                messages.success(request, "The old link no longer works. Those who joined by it stay.")
            case "delete":
                services.delete_challenge(challenge)
                return redirect("challenges:list", challenge.project_id)
            case "move" if move.is_valid():
                services.move_group(challenge, **move.cleaned_data)
            case _:
                raise InputError("There is no such action.")
    except InputError as error:
        messages.warning(request, str(error))
    return redirect("challenges:manage", challenge.pk)


@require_GET
def participant_list(request: HttpRequest, challenge_id: int) -> HttpResponse:
    challenge = access.get_managed_challenge(request.user, challenge_id)
    page = Paginator(selectors.challenge_participants(challenge), ROWS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    context = {"project": challenge.project, "challenge": challenge, "page": page}
    return render(
        request,
        "challenges/participants.html",
        context | {"insiders": selectors.users_who_see_labels(challenge)},
    )


@require_POST
def bar_participant(request: HttpRequest, participant_id: int) -> HttpResponse:
    participant = access.get_managed_participant(request.user, participant_id)
    participant.barred = "barred" in request.POST
    participant.save(update_fields=["barred"])
    return redirect("challenges:participants", participant.challenge_id)
