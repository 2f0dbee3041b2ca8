from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from annotator.common.forms import FilesField
from annotator.core.wording import format_count
from annotator.evaluation import services
from annotator.evaluation.models import FAULTS, Evaluation, Mistake
from annotator.exchange.forms import ImportForm, VideoNameField
from annotator.projects.models import Project
from annotator.videos.forms import MAX_LISTED_VIDEOS


class EvaluateForm(forms.Form):
    source = forms.ChoiceField(label="Score")
    files = FilesField(
        label="The run's files",
        required=False,
        allow_empty_file=True,
        widget=ImportForm.base_fields["files"].widget,
        help_text="Any format that can be imported, matched to videos by name. They join no ground truth.",
    )  # type: ignore[assignment]
    release: forms.ModelChoiceField = forms.ModelChoiceField(
        None, label="Against", required=False, empty_label="The current best ground truth"
    )
    title = forms.CharField(
        label="Name", required=False, max_length=200, help_text="For the list of evaluations."
    )
    video = VideoNameField("Only this video")
    species = forms.MultipleChoiceField(
        label="Only these species",
        required=False,
        help_text="For the scores that need a species. With none chosen, all count.",
    )
    strict = forms.BooleanField(
        label="Count what it skips as missed",
        help_text="Otherwise videos and frames that the run never looked at are left out.",
        required=False,
    )

    def __init__(self, project: Project, *given: Any, **options: Any) -> None:
        super().__init__(*given, **options)
        self.sources = {services.FILES_SOURCE: "Files that I upload", **services.run_source_choices(project)}
        fields: dict[str, Any] = self.fields
        fields["video"].project = project
        fields["source"].choices = self.sources
        fields["release"].queryset = project.releases.exclude(checksum="")
        fields["species"].choices = {name: name for name in project.taxa.values_list("name", flat=True)}

    def clean(self) -> None:
        data = self.cleaned_data
        if self.errors:
            return
        files = data["files"] = (
            list(filter(None, data["files"])) if data["source"] == services.FILES_SOURCE else []
        )
        if data["source"] != services.FILES_SOURCE:
            title = self.sources[data["source"]]
        elif files:
            title = files[0].name if len(files) == 1 else format_count(len(files), "file")
        else:
            self.add_error("files", "Choose the run's files, or something else to score.")
            return
        data["title"] = data["title"] or (f"{title} on {data['video'].name}" if data["video"] else title)


class MistakeFilter(forms.Form):
    fault = forms.ChoiceField(label="Kind", required=False, choices={"": "Any", **FAULTS})
    species = forms.ChoiceField(required=False)
    video = forms.ChoiceField(required=False)

    def __init__(self, evaluation: Evaluation, data: Any) -> None:
        super().__init__(data)
        cells = (evaluation.scores or {}).get("confusion", ())
        names = sorted({name for cell in cells for name in (cell["truth"], cell["run"]) if name})
        fields: dict[str, Any] = self.fields
        fields["species"].choices = {"": "Any", **{name: name for name in names}}
        asked = data.get("video", "")[:18]
        worst = evaluation.videos.order_by("-wrong", "name").values("pk")[:MAX_LISTED_VIDEOS]
        listed = evaluation.videos.filter(Q(pk__in=worst) | Q(pk=asked if asked.isdecimal() else None))
        fields["video"].choices = [("", "Any"), *listed.order_by("name").values_list("pk", "name")]

    def narrow(self, mistakes: QuerySet[Mistake]) -> QuerySet[Mistake]:
        if not self.is_valid():
            return mistakes.none()
        fault, species, video = (self.cleaned_data[key] for key in ("fault", "species", "video"))
        return mistakes.filter(
            Q(fault=fault) if fault else Q(),
            Q(true_taxon=species) | Q(given_taxon=species) if species else Q(),
            Q(scored=video) if video else Q(),
        )
