from typing import Any

from django.http import HttpRequest

from annotator.best.models import Release
from annotator.challenges.access import ROLE
from annotator.challenges.models import Challenge
from annotator.common.pages import panel
from annotator.projects.access import role_in_project
from annotator.projects.models import User


@panel("projects", "challenges/joined_panel.html", order=1)
def joined_challenges_panel(request: HttpRequest, user: User) -> dict[str, Any] | None:
    """List the challenges that the user has joined. A participant may be in no project that leads to them."""
    challenges = Challenge.objects.filter(
        participants__user=user, participants__barred=False, project__deleted=False
    )
    return {"challenges": challenges} if challenges else None


@panel("release", "challenges/release_panel.html", order=50)
def release_panel(request: HttpRequest, release: Release) -> dict[str, Any] | None:
    if role_in_project(request.user, release.project_id) != ROLE:
        return None
    return {"release": release, "challenges": release.challenges.all()}
