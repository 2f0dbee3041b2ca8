from typing import Any

from django.db.models import F
from django.http import HttpRequest

from annotator.common.pages import panel
from annotator.projects.access import visible_projects
from annotator.projects.models import User
from games.models import Arcade


@panel("projects", "games/played.html", order=0)
def played_games_panel(request: HttpRequest, user: User) -> dict[str, Any] | None:
    """Links back to the games, for someone who signed up from a public link and so is in no project."""
    arcades = (
        Arcade.objects.filter(
            open=True, sessions__user=user, sessions__event=None, sessions__created_at__gte=F("renewed_at")
        )
        .exclude(project__in=visible_projects(user))
        .filter(project__deleted=False)
        .select_related("project")
        .distinct()
    )
    return {"arcades": arcades} if arcades else None
