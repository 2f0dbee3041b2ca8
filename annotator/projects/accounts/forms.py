from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms

from annotator.projects.accounts.attempts import trying_password
from annotator.projects.models import User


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
        with trying_password(self.request, self.cleaned_data["username"]):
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
