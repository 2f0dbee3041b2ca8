from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone

from annotator.challenges.models import Challenge, ChallengeTask
from annotator.challenges.services import KeepTogether
from annotator.common.forms import FilesField, FilesInput
from annotator.core.splits import TEST_SHARE

MAX_TABLE_BYTES = 50 * 1024**2
TABLE_SUFFIXES = ".csv,.tsv,.txt"
TABLE_HELP = {
    ChallengeTask.PLANTS: "CSV with the columns observation, species and author. It may also have image "
    "(a row for each), and set (train or test) if you have made the split yourself.",
    ChallengeTask.BIRDS: "CSV with the columns recording and species. It may also have background "
    "(species with ; between them), file, set (train or test), and author and date, which keep an "
    "observation together.",
}


class ChallengeTermsForm(forms.ModelForm):
    """What can still change after publishing."""

    run_limit = forms.IntegerField(label="Runs for each participant", min_value=1, max_value=100)

    class Meta:
        model = Challenge
        fields = ["title", "description", "deadline", "run_limit"]
        labels = {"deadline": "Deadline (UTC)"}
        help_texts = {"description": "For participants: the aim, the terms of use, whom to ask."}
        widgets = {
            "description": forms.Textarea({"rows": 3}),
            "deadline": forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
        }


class ChallengeDraftForm(ChallengeTermsForm):
    percent = forms.IntegerField(
        label="Share to test on (%)", min_value=5, max_value=95, initial=round(100 * TEST_SHARE)
    )

    def __init__(self, challenge: Challenge, data: Any, files: Any = None) -> None:
        challenge.run_limit = challenge.rules.runs
        challenge.deadline = (timezone.now() + timedelta(days=30)).replace(hour=23, minute=59)
        super().__init__(data, files, instance=challenge)

    @property
    def share(self) -> float:
        return float(self.cleaned_data["percent"] / 100)


class FishChallengeForm(ChallengeDraftForm):
    keep = forms.TypedChoiceField(label="Keep on one side", choices=KeepTogether, coerce=KeepTogether)

    class Meta(ChallengeTermsForm.Meta):
        fields = [*ChallengeTermsForm.Meta.fields, "trained_only"]
        labels = {
            **ChallengeTermsForm.Meta.labels,
            "trained_only": "Score only the species in the training videos",
        }

    field_order = [*ChallengeTermsForm.Meta.fields, "percent", "keep"]


class RankedChallengeForm(ChallengeDraftForm):
    table = forms.FileField(label="Truth table", widget=forms.FileInput({"accept": TABLE_SUFFIXES}))

    def __init__(self, challenge: Challenge, *args: Any) -> None:
        super().__init__(challenge, *args)
        self.fields["table"].help_text = TABLE_HELP[ChallengeTask(challenge.task)]
        self.fields["percent"].help_text = "Of each species' observations, if the table has no set column."
        self.fields[
            "description"
        ].help_text = "For participants. Say where to get the pictures or sounds, which are not kept here."

    def clean_table(self) -> Any:
        if self.cleaned_data["table"].size > MAX_TABLE_BYTES:
            raise forms.ValidationError(f"A truth table can be up to {MAX_TABLE_BYTES // 1024**2} MB.")
        return self.cleaned_data["table"]


class MoveGroupForm(forms.Form):
    group = forms.IntegerField(min_value=0, max_value=2**31 - 1)
    to_test = forms.BooleanField(required=False)


class RunForm(forms.Form):
    uploads = FilesField(label="Files", allow_empty_file=True)  # the check names an empty one
    name = forms.CharField(required=False, max_length=80, help_text="Optional. Shown on the leaderboard.")

    def __init__(self, challenge: Challenge, *args: Any) -> None:
        super().__init__(*args)
        files = self.fields["uploads"]
        if challenge.task == ChallengeTask.FISH:
            files.widget, files.help_text = (
                FilesInput({"accept": ".xml,.zip"}),
                "The XML files, or a zip of them.",
            )
        else:
            files.widget, files.label = FilesInput({"accept": TABLE_SUFFIXES, "multiple": False}), "File"
