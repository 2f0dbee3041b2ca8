from collections.abc import Sequence
from typing import Any, cast

from django import forms

from annotator.core.onnx.exporters import tidy_label
from annotator.learning.onnx_options import Label, OnnxOptions
from annotator.projects.models import Project
from annotator.videos.forms import VideosField


class OnnxOptionsForm(forms.Form):
    """How an ONNX file searches, and the meaning of one page of its labels."""

    revision = forms.IntegerField(widget=forms.HiddenInput)
    threshold = forms.FloatField(
        label="Confidence for a likely fish",
        min_value=0.01,
        max_value=0.99,
        widget=forms.NumberInput(attrs={"step": "0.01"}),
        help_text="The model's own score. Lower it to miss fewer fish, or raise it for fewer false ones.",
    )
    tiled = forms.BooleanField(
        label="Look closer for small fish",
        required=False,
        help_text="Large pictures are also searched in tiles, which is slower wherever fish are small.",
    )

    def __init__(self, options: OnnxOptions, labels: Sequence[Label], revision: int, **kwargs: Any) -> None:
        initial = {"revision": revision, "threshold": options.threshold, "tiled": options.tiled}
        super().__init__(initial=initial, label_suffix="", **kwargs)
        self._options, self._labels = options, labels
        for label in labels:
            title = label.text or f"Class {label.number}"
            self.fields[f"use-{label.number}"] = forms.BooleanField(
                label=title, initial=label.is_used, required=False
            )
            attributes = {"list": "species-list", "placeholder": "A fish, unnamed", "autocomplete": "off"}
            self.fields[f"species-{label.number}"] = forms.CharField(
                initial=label.species,
                required=False,
                max_length=200,
                widget=forms.TextInput(attributes | {"aria-label": f"Species of {title}"}),
            )

    def rows(self) -> list[tuple[Label, forms.BoundField, forms.BoundField]]:
        return [(each, self[f"use-{each.number}"], self[f"species-{each.number}"]) for each in self._labels]

    def update_options(self) -> None:
        answers = self.cleaned_data
        self._options.threshold, self._options.tiled = answers["threshold"], answers["tiled"]
        for label in self._labels:
            label.is_used = answers[f"use-{label.number}"]
            label.species = tidy_label(answers[f"species-{label.number}"]) or None


class LearnedVideosForm(forms.Form):
    videos = VideosField(size=10, help_text="Ctrl or Shift chooses several.")

    def __init__(self, project: Project, data: Any = None, search: str = "") -> None:
        super().__init__(data, label_suffix="")
        cast(VideosField, self.fields["videos"]).offer(project, project.videos.all(), search)
