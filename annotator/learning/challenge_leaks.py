"""Models that learned from footage before a challenge hid it. Their files hold something of its answers."""

from django.db.models.functions import Now

from annotator.challenges.hidden_footage import marks_tested_on
from annotator.challenges.models import Challenge, ChallengeTask
from annotator.learning.models import TrainedModel


def models_that_know_answers(challenge: Challenge) -> list[TrainedModel]:
    models = list(challenge.project.trained_models.order_by("number"))
    marks = marks_tested_on(challenge) if models else frozenset()
    return [model for model in models if not marks.isdisjoint(model.seen)]


def why_not_downloadable(model: TrainedModel) -> str | None:
    """Why a model must stay on this server for now, or None if it need not."""
    open_now = model.project.challenges.filter(task=ChallengeTask.FISH, published=True, deadline__gt=Now())
    for challenge in open_now:
        if not marks_tested_on(challenge).isdisjoint(model.seen):
            return (
                f"{model.name} learned from videos that the challenge “{challenge.title}” now tests on, so "
                "it cannot be downloaded until the deadline. A model that is trained now leaves them out."
            )
    return None
