"""The participants' pages. None has `project` in its context, so none names it or links to it."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_POST

from annotator.challenges import access, runs, selectors
from annotator.challenges.forms import RunForm
from annotator.challenges.models import Challenge
from annotator.challenges.services import SIDES
from annotator.common.downloads import send_file
from annotator.common.forms import require_form
from annotator.common.storage import local_path
from annotator.core.errors import InputError
from annotator.projects.access import signed_in_user
from annotator.projects.forms import SignUpForm
from annotator.projects.rate_limits import limit_link_guesses

REFUSED_RUNS_SHOWN = 5


@login_not_required
@require_form
@limit_link_guesses
def join(request: HttpRequest, token: str) -> HttpResponse:
    challenge = Challenge.objects.exclude(test="").filter(token=token, project__deleted=False).first()
    if challenge is None:
        why = "This challenge has another link now, or was withdrawn. Ask its organiser."
        return render(request, "accounts/dead_link.html", {"why": why}, status=404)
    signed_in = request.user.is_authenticated
    if signed_in and access.find_participant(signed_in_user(request), challenge):
        return redirect(challenge)
    form = SignUpForm(request.POST or None)
    if request.method == "POST" and (signed_in or form.is_valid()):
        if not signed_in:
            login(request, form.save())
        participant, _ = challenge.participants.get_or_create(user=signed_in_user(request))
        if participant.barred:
            raise PermissionDenied("The organiser has taken you out of this challenge.")
        return redirect(challenge)
    return render(request, "challenges/join.html", {"form": form, "challenge": challenge})


@require_GET
def detail(request: HttpRequest, challenge_id: int) -> HttpResponse:
    challenge = access.get_challenge(signed_in_user(request), challenge_id)
    return _render_detail(request, challenge, RunForm(challenge))


def _render_detail(request: HttpRequest, challenge: Challenge, form: RunForm) -> HttpResponse:
    page = Paginator(selectors.challenge_leaderboard(challenge), 50).get_page(request.GET.get("page"))
    context = {
        "challenge": challenge,
        "form": form,
        "page": page,
        "rows": [(standing, standing.run.shown(challenge.rules.figures)) for standing in page],
        "organiser": access.is_organiser(request.user, challenge),
    }
    if participant := access.find_participant(signed_in_user(request), challenge):
        mine = participant.runs.select_related("job")
        shown = [*mine.filter(attempt__isnull=False), *mine.filter(attempt=None)[:REFUSED_RUNS_SHOWN]]
        context |= {
            "participant": participant,
            "left": selectors.runs_left(participant),
            "mine": sorted(shown, key=lambda run: -run.pk),
        }
    return render(request, "challenges/detail.html", context, status=400 if form.is_bound else 200)


@require_POST
def submit(request: HttpRequest, challenge_id: int) -> HttpResponse:
    participant = access.get_participant(signed_in_user(request), challenge_id)
    form = RunForm(participant.challenge, request.POST, request.FILES)
    if form.is_valid():
        try:
            return redirect(
                runs.submit_run(participant, form.cleaned_data["name"], form.cleaned_data["uploads"])
            )
        except InputError as error:
            form.add_error(None, str(error))
    return _render_detail(request, participant.challenge, form)


@require_GET
def run_detail(request: HttpRequest, run_id: int) -> HttpResponse:
    run = access.get_run(signed_in_user(request), run_id)
    challenge = run.participant.challenge
    context = {
        "challenge": challenge,
        "run": run,
        "figures": run.shown(challenge.rules.figures) if run.attempt else [],
        "by_species": run.by_species if access.is_organiser(request.user, challenge) else {},
    }
    return render(request, "challenges/run.html", context)


@require_GET
def download(request: HttpRequest, challenge_id: int, side: str) -> HttpResponseBase:
    challenge = access.get_challenge(signed_in_user(request), challenge_id)
    if side not in SIDES:
        raise Http404
    name = f"{slugify(challenge.title) or 'challenge'}-{side}.zip"
    return send_file(request, local_path(getattr(challenge, side).name), "application/zip", save_as=name)
