"""The form renderer, fields and view decorator that every app's forms share."""

from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.views.decorators.http import require_http_methods


class FormRenderer(TemplatesSetting):
    field_template_name = "parts/field.html"


class RowsField(forms.ModelMultipleChoiceField):
    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except OverflowError:  # Django guards `exact` against ids too large for SQLite, but not `in`
            raise forms.ValidationError("Choose among those that the page offers.") from None


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    """Several uploads in one field."""

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(each, initial) for each in data or [None]]


class LinesField(forms.CharField):
    """A list of names, one to a line."""

    widget = forms.Textarea({"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


require_form = require_http_methods(["GET", "POST"])
