from typing import Any

from django.http import HttpRequest

from annotator.challenges.models import Challenge
from annotator.common.pages import panel
from annotator.learning.challenge_leaks import models_that_know_answers


@panel("challenge-labels", "learning/challenge_panel.html", order=10)
def challenge_panel(request: HttpRequest, challenge: Challenge) -> dict[str, Any] | None:
    models = [] if challenge.closed else models_that_know_answers(challenge)
    return {"models": models, "challenge": challenge} if models else None
