from collections.abc import Sequence
from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.utils.dateparse import parse_duration

from annotator.core.survey.darwin_core import DEFAULT_PROTOCOL, missing_from_sample
from annotator.core.survey.samples import SurveySample
from annotator.core.survey.timeline import AnalysedPeriod, PlacedFile, format_clock
from annotator.surveys.models import Publication
from annotator.videos.models import MAX_SECONDS, Deployment

LAST_POSITION = 1_000_000


class ClockField(forms.Field):
    """Seconds, written as on a clock. A bare number is refused, because it could be minutes or seconds."""

    def __init__(self, label: str, seconds: float | None, placeholder: str) -> None:
        shown = None if seconds is None else format_clock(seconds, 3)
        widget = forms.TextInput({"placeholder": placeholder, "aria-label": label, "size": 12})
        super().__init__(label=label, initial=shown, required=False, widget=widget)

    def clean(self, value: Any) -> float | None:
        if not (text := (value or "").strip()):
            return None
        span = parse_duration(text) if len(text) <= 16 and (":" in text or text == "0") else None
        if span is None or not 0 <= span.total_seconds() <= MAX_SECONDS:
            raise forms.ValidationError("Write minutes and seconds, such as 25:30 or 1:25:30.")
        return span.total_seconds()


class PeriodForm(forms.Form):
    def __init__(self, deployment: Deployment, files: Sequence[PlacedFile], data: Any = None) -> None:
        super().__init__(data)
        self.deployment, self.placed = deployment, files
        self.fields["period_start"] = ClockField("Analyse from", deployment.period_start, "The start")
        self.fields["period_end"] = ClockField("Analyse until", deployment.period_end, "The end")
        for file, start, _, _ in files:
            self.fields[f"position-{file.id}"] = forms.IntegerField(
                initial=file.position,
                required=False,
                min_value=1,
                max_value=LAST_POSITION,
                widget=forms.NumberInput({"aria-label": f"Order of {file.name}"}),
            )
            self.fields[f"offset-{file.id}"] = ClockField(
                f"Start of {file.name}", file.offset, format_clock(start)
            )

    def rows(self) -> list[tuple[PlacedFile, forms.BoundField, forms.BoundField]]:
        return [(p, self[f"position-{p.file.id}"], self[f"offset-{p.file.id}"]) for p in self.placed]

    def changes(self, *fields: str, of: int | None = None) -> dict[str, Any]:
        """The edited ones among `fields`. Times are shown rounded, so saving the others would move them."""
        names = {field: field if of is None else f"{field}-{of}" for field in fields}
        return {field: self.cleaned_data[name] for field, name in names.items() if name in self.changed_data}

    def clean(self) -> None:
        start, end = self.cleaned_data.get("period_start"), self.cleaned_data.get("period_end")
        if fault := AnalysedPeriod(start, end).fault():
            self.add_error("period_end", fault)


class SampleGapForm(forms.Form):
    """Asks for whatever one sample lacks."""

    def __init__(self, sample: SurveySample, data: Any = None) -> None:
        key = f"video-{sample.parts[0].placed.file.id}" if sample.is_video else f"place-{sample.place.id}"
        super().__init__(data, prefix=key)
        self.sample, missing = sample, missing_from_sample(sample)
        if "date" in missing:
            widget = forms.DateInput({"type": "date", "aria-label": f"Date of {sample.name}"})
            self.fields["date"] = forms.DateField(required=False, widget=widget)
        for name, limit in {"latitude": 90, "longitude": 180}.items() if "position" in missing else ():
            self.fields[name] = forms.FloatField(
                initial=getattr(sample.place, name),
                required=False,
                min_value=-limit,
                max_value=limit,
                widget=forms.NumberInput({"aria-label": f"{name.title()} of {sample.name}"}),
            )

    def clean_date(self) -> datetime | None:
        day = self.cleaned_data["date"]
        if day and not 1900 <= day.year <= 2200:
            raise forms.ValidationError("Check the year.")
        return datetime.combine(day, time(), UTC) if day else None

    def clean(self) -> None:
        given = [self.cleaned_data.get(name) is not None for name in ("latitude", "longitude")]
        if not self.errors and any(given) and not all(given):
            self.add_error("longitude" if given[0] else "latitude", "A position needs both numbers.")


class PublicationForm(forms.ModelForm):
    class Meta:
        model = Publication
        fields = [
            *("title", "description", "publisher", "licence", "creators", "contact", "email"),
            *("identified_by", "references", "protocol", "uncertainty"),
        ]
        widgets = {
            name: forms.Textarea({"rows": 2})
            for name in ("description", "creators", "identified_by", "references")
        }
        help_texts = {
            "publisher": "The organisation, as it is registered with GBIF or OBIS.",
            "creators": "One on each line, as Family name, Given name.",
            "contact": "As Family name, Given name.",
            "identified_by": "One on each line.",
            "references": "The books, keys or sites used, one on each line.",
            "protocol": f"Optional, such as Baited remote underwater video. Otherwise: {DEFAULT_PROTOCOL}.",
            "uncertainty": "Optional.",
        }
