"""Annotators use the gallery. A page, and all that is on it, belongs to the person it was dealt to."""

from django.shortcuts import get_object_or_404

from annotator.gallery.models import DrawnFish, Page, Stretch
from annotator.naming.access import videos_open_to_answers
from annotator.projects.access import require_role
from annotator.projects.models import Role, User

ROLE = Role.ANNOTATOR


def get_page(user: User, page_id: int) -> Page:
    page = get_object_or_404(Page.objects.select_related("project", "user"), pk=page_id, user=user)
    require_role(user, page.project_id, ROLE)
    return page


def get_stretch(user: User, stretch_id: int) -> Stretch:
    stretch = get_object_or_404(Stretch.objects.select_related("video__project"), pk=stretch_id, user=user)
    require_role(user, stretch.video.project_id, ROLE)
    get_object_or_404(videos_open_to_answers(user, stretch.video.project), pk=stretch.video_id)
    return stretch


def get_drawn_fish(user: User, drawn_fish_id: int) -> DrawnFish:
    waiting = DrawnFish.objects.filter(answered=False).select_related("video")
    fish = get_object_or_404(waiting, pk=drawn_fish_id, user=user)
    require_role(user, fish.video.project_id, ROLE)
    return fish
