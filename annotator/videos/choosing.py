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
    """Lists the first videos that match a search, which `videos/find.html` offers when there are more."""

    def __init__(self, size: int, **options: Any) -> None:
        super().__init__(Video.objects.none(), widget=forms.SelectMultiple({"size": size}), **options)

    def offer(self, project: Project, videos: QuerySet[Video], search: str = "") -> None:
        """Any of `videos` is accepted, listed or not."""
        self.queryset, self.search = videos.select_related("deployment"), search
        found = videos & search_videos(project, search)
        rows = list(found.values_list("pk", "name", "deployment__name")[: MOST_LISTED + 1])
        self.listed, self.has_more = min(len(rows), MOST_LISTED), len(rows) > MOST_LISTED
        self.widget.choices = [(pk, f"{name} ({home})") for pk, name, home in rows[:MOST_LISTED]]
