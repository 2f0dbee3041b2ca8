from datetime import UTC, datetime, time
from typing import Any

from django import forms

from annotator.core.survey.darwin_core import DEFAULT_PROTOCOL, missing_from_sample
from annotator.core.survey.samples import SurveySample
from annotator.core.survey.timeline import AnalysedPeriod
from annotator.surveys.models import Publication
from annotator.videos.forms import ClockField
from annotator.videos.models import Period


class PeriodForm(forms.Form):
    """One row of the periods page. With no period, it is the row in which to add one."""

    def __init__(self, period: Period | None, data: Any = None) -> None:
        super().__init__(data, prefix=f"period-{period.pk}" if period else "new")
        self.period, shown = period, period or Period()
        whose = (period.name or "the period") if period else "a new period"
        widget = forms.TextInput({"aria-label": f"Name of {whose}", "size": 16})
        self.fields["name"] = forms.CharField(
            initial=shown.name, max_length=200, required=False, widget=widget
        )
        self.fields["start"] = ClockField(f"Start of {whose}", shown.start, "The start")
        self.fields["end"] = ClockField(f"End of {whose}", shown.end, "The end")
        # The page sends back what it showed, so that one left open does not undo what was changed elsewhere.
        for field in self.fields.values():
            field.show_hidden_initial = True
        if period:
            tick = forms.CheckboxInput({"aria-label": f"Remove {whose}"})
            self.fields["remove"] = forms.BooleanField(required=False, widget=tick)

    def changes(self) -> dict[str, Any]:
        """The edited fields. Times are shown rounded, so saving the others would move them."""
        return {name: self.cleaned_data[name] for name in self.changed_data if name != "remove"}

    def clean(self) -> None:
        start, end = self.cleaned_data.get("start"), self.cleaned_data.get("end")
        if not self.cleaned_data.get("remove") and (fault := AnalysedPeriod(start, end).fault()):
            self.add_error("end", fault)


class SampleGapForm(forms.Form):
    """Asks for whatever one sample lacks."""

    def __init__(self, sample: SurveySample, data: Any = None) -> None:
        super().__init__(data, prefix=self.prefix_for(sample))
        self.name = sample.name if sample.is_video else sample.place.name
        self.sample, missing = sample, missing_from_sample(sample)
        if "date" in missing:
            widget = forms.DateInput({"type": "date", "aria-label": f"Date of {self.name}"})
            self.fields["date"] = forms.DateField(required=False, widget=widget)
        for name, limit in {"latitude": 90, "longitude": 180}.items() if "position" in missing else ():
            self.fields[name] = forms.FloatField(
                initial=getattr(sample.place, name),
                required=False,
                min_value=-limit,
                max_value=limit,
                widget=forms.NumberInput({"aria-label": f"{name.title()} of {self.name}"}),
            )

    @staticmethod
    def prefix_for(sample: SurveySample) -> str:
        return f"video-{sample.parts[0].placed.file.id}" if sample.is_video else f"place-{sample.place.id}"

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
