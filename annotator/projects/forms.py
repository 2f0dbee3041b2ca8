"""Forms for projects, members, taxa and accounts."""

from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms

from annotator.common.forms import LinesField
from annotator.projects.models import PROJECT_NAME_TAKEN, Project, Role, Taxon, User
from annotator.projects.rate_limits import password_attempt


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
        fields = [
            *("name", "common_name", "rank", "genus", "family", "synonyms"),
            *("fishbase_url", "aphia_id", "weight_a", "weight_b"),
        ]
        help_texts = {
            "aphia_id": "The name's number in the World Register of Marine Species (WoRMS).",
            "weight_a": "Only for biomass. As in FishBase, grams = a times centimetres to the power b.",
            "weight_b": "Take the pair for the length that you measure, which is usually fork length.",
        }


class SignInForm(auth_forms.AuthenticationForm):
    def clean_username(self) -> str:
        """Phones capitalise the first letter; names are unique whatever their case."""
        typed = self.cleaned_data["username"]
        user = User.objects.filter(username__iexact=typed).first()
        return user.username if user else typed

    def clean(self) -> dict[str, Any]:
        if self.errors:  # no password is tried, so this must not count as a right one
            return self.cleaned_data
        assert self.request
        with password_attempt(self.request, self.cleaned_data["username"]):
            return super().clean()


class SignUpForm(auth_forms.UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {
            "username": "Letters, digits and @ . + - _",
            "email": "Optional. Used for password resets.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."
        self.fields["password2"].help_text = ""


class EmailForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["email"]
        help_texts = {"email": "Used for password resets."}
