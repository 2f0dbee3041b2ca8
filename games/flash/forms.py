from typing import Any

from django import forms
from django.db.models import QuerySet

from annotator.projects.forms import RowsField
from annotator.videos.models import Video
from games.flash.models import MEASURES

ACTIONS = ("open", "close", "rate")


class VideosForm(forms.Form):
    """What to do with the ticked videos, or with every video that the page's search finds."""

    action = forms.ChoiceField(choices=[(name + reach,) * 2 for name in ACTIONS for reach in ("", "-all")])
    videos = RowsField(Video.objects.none(), required=False)
    rate = forms.FloatField(required=False, error_messages={"invalid": "The true rate must be a number."})

    def __init__(self, found: QuerySet[Video], data: Any) -> None:
        super().__init__(data)
        field = self.fields["videos"]
        assert isinstance(field, RowsField)
        field.queryset = self.found = found
        field.error_messages["invalid_choice"] = "One of those videos is no longer here. Nothing has changed."

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        given["action"], _, every = given["action"].partition("-")
        given["videos"] = list(self.found if every else given["videos"])
        if not given["videos"]:
            raise forms.ValidationError("Tick some videos first.")
        if given["action"] == "rate" and not 0.01 <= (given["rate"] or 0) <= 1000:
            raise forms.ValidationError("Give the true rate in frames a second, from 0.01 to 1,000.")


class MeasureForm(forms.Form):
    measure = forms.ChoiceField(label="Weigh players' clicks by", choices=MEASURES)
