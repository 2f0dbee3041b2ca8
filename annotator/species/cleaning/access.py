from django.shortcuts import get_object_or_404

from annotator.projects.access import Visitor, require
from annotator.projects.models import Role
from annotator.species.cleaning.models import CleaningScreen

ROLE = Role.ANNOTATOR


def get_screen(user: Visitor, screen_id: int) -> CleaningScreen:
    """Load a cleaning screen. Only the person to whom it was handed can see it."""
    screens = CleaningScreen.objects.select_related("project", "user")
    screen = get_object_or_404(screens, pk=screen_id, user=user.pk)
    require(user, screen.project_id, ROLE)
    return screen
