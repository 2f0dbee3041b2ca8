import secrets
from typing import Any

from django import forms

from annotator.assist.selectors import ready_videos
from annotator.core.stills import FootageKind
from annotator.projects.models import Project
from annotator.videos.forms import VideosField, parse_frame
from annotator.videos.models import COUNTED, Video
from annotator.work import services
from annotator.work.models import Plan, StretchMethod


class PlanForm(forms.ModelForm):
    class Meta:
        model = Plan
        fields = ["name", "people", "most", "blind_percent"]
        help_texts = {"blind_percent": "These measure what the detector, and those who trust it, miss."}

    def clean(self) -> None:
        people, most = self.cleaned_data.get("people"), self.cleaned_data.get("most")
        if people and most and most < people:
            self.add_error("most", f"This cannot be fewer than the {people} that each stretch needs.")


def _date_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}))


def _pictures_field(label: str) -> forms.IntegerField:
    box = forms.NumberInput({"placeholder": services.USUAL_PICTURES})
    return forms.IntegerField(label=label, required=False, min_value=1, max_value=1_000_000, widget=box)


def _has_stills(project: Project) -> bool:
    return project.videos.exclude(kind=FootageKind.VIDEO).exists()


class SampleForm(PlanForm):
    way = forms.ChoiceField(
        label="Method",
        choices=[
            (StretchMethod.RANDOM.value, "Random"),
            (StretchMethod.SYSTEMATIC.value, "Systematic (evenly spaced)"),
        ],
    )
    seconds = forms.FloatField(label="Seconds in a stretch", initial=10, min_value=0.1, max_value=86_400)
    pictures = _pictures_field("Or still pictures")
    each = forms.IntegerField(label="Stretches", initial=3, min_value=1, max_value=services.MAX_STRETCHES)
    strata = forms.ChoiceField(label="From each", choices=list(services.STRATA.items()))
    sites = forms.MultipleChoiceField(required=False, help_text="Choose none for every site.")
    since = _date_field("First date")
    until = _date_field("Last date")
    seed = forms.IntegerField(
        initial=lambda: secrets.randbelow(100_000),
        min_value=0,
        max_value=10**9,
        help_text="The same seed draws the same sample from the same video.",
    )

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data, instance=Plan(project=project, name="Sample"))
        self.has_stills = _has_stills(project)
        named = (
            ready_videos(project)
            .filter(COUNTED)
            .order_by()
            .values_list("deployment__site", flat=True)
            .distinct()
        )
        sites = {site or services.NO_SITE for site in named}
        field = self.fields["sites"]
        assert isinstance(field, forms.MultipleChoiceField)
        field.choices = [(site, site) for site in sorted(sites)]

    def design(self) -> services.SampleDesign:
        given = self.cleaned_data
        since, until = (given[name].isoformat() if given[name] else "" for name in ("since", "until"))
        return services.SampleDesign(
            given["seconds"],
            given["each"],
            given["strata"],
            given["seed"],
            given["sites"],
            since,
            until,
            given["pictures"],
        )


class StretchForm(forms.Form):
    videos = VideosField(size=6)
    first = forms.CharField(
        label="From", required=False, widget=forms.TextInput({"size": 6, "placeholder": "start"})
    )
    last = forms.CharField(
        label="To", required=False, widget=forms.TextInput({"size": 6, "placeholder": "end"})
    )
    seconds = forms.FloatField(label="Cut every (s)", required=False, min_value=0.1, max_value=86_400)
    pictures = _pictures_field("Still pictures in a stretch")

    def __init__(self, project: Project, data: Any = None, search: str = "") -> None:
        super().__init__(data)
        self.has_stills = _has_stills(project)
        field = self.fields["videos"]
        assert isinstance(field, VideosField)
        field.offer(project, ready_videos(project), search)

    def spans(self) -> list[tuple[Video, int, int]]:
        first, last = self.cleaned_data["first"], self.cleaned_data["last"]
        return [
            (video, parse_frame(first, video, 0), parse_frame(last, video, video.frame_count - 1) + 1)
            for video in self.cleaned_data["videos"]
        ]
