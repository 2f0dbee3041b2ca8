from typing import Any

from django import forms

from annotator.best.models import BestGroundTruth
from annotator.best.releases import selectors
from annotator.projects.models import Project
from annotator.videos.forms import VideosField


class ReleaseForm(forms.Form):
    """Releases the version given as `only` or, without one, the current versions of many videos."""

    title = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True}))
    creators = forms.CharField(
        max_length=10_000,
        widget=forms.Textarea({"rows": 3}),
        help_text="One name on each line, in the order in which to cite them.",
    )
    description = forms.CharField(
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 3}),
        help_text="Such as where and how it was filmed, and under which licence it may be used.",
    )
    videos = VideosField(
        size=5, required=False, help_text="Choose none to release them all. Ctrl or Shift chooses several."
    )

    def __init__(
        self, project: Project, only: BestGroundTruth | None, *args: Any, search: str = "", **options: Any
    ) -> None:
        super().__init__(*args, **options)
        self.releasable = (
            selectors.releasable_versions(project).filter(pk=only.pk)
            if only
            else selectors.current_releasable_versions(project)
        )
        self.on_offer = project.videos.filter(pk__in=self.releasable.values("video"))
        self.fields["videos"].offer(project, self.on_offer, search)  # type: ignore[attr-defined]
        if only:
            del self.fields["videos"]

    def clean_creators(self) -> list[str]:
        return [" ".join(line.split()) for line in self.cleaned_data["creators"].splitlines() if line.strip()]

    def versions(self) -> list[BestGroundTruth]:
        wanted = self.cleaned_data.get("videos")
        return list(self.releasable.filter(video__in=wanted) if wanted else self.releasable)
