"""Choosing videos in a form, where a project may have more than a list can show."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from annotator.projects.forms import RowsField
from annotator.projects.models import Project
from annotator.videos.models import Video
from annotator.videos.selectors import search_videos

MOST_LISTED = 200


class VideosField(RowsField):
    """A choice of videos, for a project that may have more than a list can show.

    It lists the first videos that match a search. `videos/find.html` offers the search when there are more.
    """

    def __init__(self, size: int, **options: Any) -> None:
        super().__init__(Video.objects.none(), widget=forms.SelectMultiple({"size": size}), **options)

    def offer(self, project: Project, videos: QuerySet[Video], search: str = "") -> None:
        """List those of `videos` that match the search. Any of `videos` is accepted, even if not listed."""
        self.queryset, self.search = videos.select_related("deployment"), search
        found = videos & search_videos(project, search)
        rows = list(found.values_list("pk", "name", "deployment__name")[: MOST_LISTED + 1])
        self.listed, self.has_more = min(len(rows), MOST_LISTED), len(rows) > MOST_LISTED
        self.widget.choices = [(pk, f"{name} ({place})") for pk, name, place in rows[:MOST_LISTED]]
