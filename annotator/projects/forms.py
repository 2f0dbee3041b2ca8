from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from annotator.projects.models import PROJECT_NAME_TAKEN, Project, Role, Taxon


class Renderer(TemplatesSetting):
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


class ProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name", "description"]
        widgets = {"description": forms.Textarea({"rows": 3})}

    def clean_name(self) -> str:
        """Django skips the model's constraint here, since it names a field that the form lacks."""
        name = self.cleaned_data["name"]
        if Project.objects.filter(name=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(PROJECT_NAME_TAKEN)
        return name


class NewProjectForm(ProjectForm):
    starter_species = forms.BooleanField(
        label="Start with LifeCLEF's 15 reef species", required=False, initial=True
    )


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role, coerce=lambda text: Role(int(text)), initial=Role.ANNOTATOR)


class InvitationForm(RoleForm):
    uses = forms.IntegerField(label="People", min_value=1, max_value=10_000, initial=10)
    days = forms.IntegerField(label="Valid for (days)", min_value=1, max_value=365, initial=14)


class LinesField(forms.CharField):
    """A list of names, one to a line."""

    widget = forms.Textarea({"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class TaxonForm(forms.ModelForm):
    synonyms = LinesField(
        required=False, max_length=5000, help_text="One to a line. Imports read these as this species."
    )
    fishbase_url = forms.URLField(
        label="FishBase link",
        required=False,
        assume_scheme="https",
        help_text="Left empty, it is made from the scientific name.",
    )

    class Meta:
        model = Taxon
        fields = ["name", "common_name", "rank", "genus", "family", "synonyms", "fishbase_url", "aphia_id"]
        help_texts = {"aphia_id": "The name's number in the World Register of Marine Species (WoRMS)."}
