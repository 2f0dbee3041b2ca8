from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings

from annotator.assist.provenance import join_names, project_makers
from annotator.common.forms import FilesField, FilesInput
from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats.export_split import SPLIT_CHOICES
from annotator.core.stills import PICTURE_SUFFIXES
from annotator.exchange.exporter import EXPORT_FORMATS, ExportOptions, parse_split
from annotator.exchange.options import (
    FIRST_NUMBER_CHOICES,
    KIND_CHOICES,
    LENGTH_UNIT_CHOICES,
    MARKING_CHOICES,
    SCOPE_CHOICES,
    parse_frames,
)
from annotator.exchange.selectors import BEST_SOURCE, DETECTOR_SOURCE, VideoFinder, work_authors
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project, User
from annotator.videos.forms import RATE_HELP, RateField
from annotator.videos.models import Video

ACCEPTED_SUFFIXES = sorted(
    {*formats.SUFFIXES, *(Path(name).suffix for name in formats.COMPANIONS), *PICTURE_SUFFIXES}
)


class VideoNameField(forms.CharField):
    """One of a project's videos, typed by name with the page's suggestions. Left empty, it gives None."""

    project: Project  # the form sets it

    def __init__(self, label: str | None = None) -> None:
        super().__init__(label=label, required=False, max_length=500, widget=_video_name_input("All videos"))

    def clean(self, value: Any) -> Video | None:
        name = super().clean(value)
        try:
            return VideoFinder(self.project).require(name) if name else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


def _video_name_input(placeholder: str) -> forms.TextInput:
    return forms.TextInput({"list": "videos", "placeholder": placeholder, "autocomplete": "off"})


class ImportOptionsForm(forms.Form):
    author = forms.CharField(
        label="Whose work is it?",
        max_length=150,
        validators=[User.username_validator],
        widget=forms.TextInput({"list": "people", "autocomplete": "off"}),
        help_text="Each person has one vote in the best ground truth, and cannot check their own count. "
        "A new name needs no account. A BIIGLE report names its own people.",
    )
    proposals = forms.TypedChoiceField(
        label="Who made it?",
        required=False,
        choices={"": "Ask me if it looks like a detector's", "False": "A person", "True": "A detector"},
        coerce="True".__eq__,
        empty_value=None,
        help_text="A detector's output becomes proposals for people to accept, and is nobody's vote.",
    )
    gold = forms.BooleanField(label="Gold: it prevails over everyone else's work", required=False)
    video = forms.CharField(
        label="Put it on this video",
        required=False,
        max_length=500,
        widget=_video_name_input("Matched by name"),
    )
    frames = forms.CharField(
        label="Frames looked at",
        required=False,
        max_length=2000,
        widget=forms.TextInput({"placeholder": "Such as 0-299, 600-899"}),
        help_text="Left empty: the whole video, or the images that a data set lists.",
    )
    scope = forms.ChoiceField(
        label="Fish looked for", required=False, choices={"": "As the format implies", **SCOPE_CHOICES}
    )
    marking = forms.ChoiceField(
        label="What was marked", required=False, choices={"": "Work it out from the marks", **MARKING_CHOICES}
    )
    format = forms.ChoiceField(
        required=False,
        choices={"": "Recognise it", **{name: each.title for name, each in formats.FORMATS.items()}},
    )
    add_videos = forms.BooleanField(
        label="Add videos that the project lacks, without footage", required=False
    )
    skip_missing = forms.BooleanField(label="Skip missing videos and pictures", required=False)
    kind = forms.ChoiceField(
        label="New pictures become", required=False, choices={"": "What they look like", **KIND_CHOICES}
    )
    deployment = forms.CharField(
        label="Their deployment",
        required=False,
        max_length=200,
        widget=forms.TextInput({"placeholder": "Decide later"}),
    )
    rate = RateField(label="A new sequence's rate", required=False, help_text=RATE_HELP)
    first_number = forms.TypedChoiceField(
        label="A video's first picture is numbered",
        required=False,
        choices={"": "Work it out, or ask me", **{str(n): text for n, text in FIRST_NUMBER_CHOICES.items()}},
        coerce=int,
        empty_value=None,
    )
    length_unit = forms.ChoiceField(
        label="Unit of lengths",
        required=False,
        choices={"": "Ask me if it is in doubt", **LENGTH_UNIT_CHOICES},
    )

    def clean_frames(self) -> str:
        try:
            parse_frames(self.cleaned_data["frames"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        return self.cleaned_data["frames"]


class ImportForm(ImportOptionsForm):
    files = FilesField(
        allow_empty_file=True,  # the import names it, in the same words as the command
        widget=FilesInput({"accept": ",".join(ACCEPTED_SUFFIXES)}),
        help_text=f"{formats.list_format_titles()}. Choose up to {settings.DATA_UPLOAD_MAX_NUMBER_FILES} "
        "files, or a zip. Videos are matched by name, and a data set brings its pictures.",
    )  # type: ignore[assignment]


class DownloadForm(forms.Form):
    format = forms.ChoiceField(choices={name: each.title for name, each in EXPORT_FORMATS.items()})
    split = forms.ChoiceField(
        label="Training, validation and test split",
        choices=SPLIT_CHOICES,
        required=False,
        help_text="YOLO gets a new split if there is none to keep.",
    )
    images = forms.BooleanField(label="Include the frames and pictures", required=False)

    def clean(self) -> None:
        if not self.errors:
            try:
                parse_split(ExportOptions(self.cleaned_data["format"], split=self.cleaned_data["split"]))
            except InputError as error:
                self.add_error("split", str(error))


class ExportForm(DownloadForm):
    source = forms.ChoiceField(label="Whose work")
    video = VideoNameField()

    field_order = ["source", "video", "format", "split", "images"]

    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data, auto_id="export_%s")
        self.fields["video"].project = project  # type: ignore[attr-defined]
        choices = {BEST_SOURCE: "The best ground truth"}
        if GroundTruth.objects.filter(video__project=project, kind=GroundTruthKind.DETECTED).exists():
            choices[DETECTOR_SOURCE] = (
                f"Proposals by {join_names(project_makers(project.pk).values()) or 'the detector'}"
            )
        people = {
            user.username: user.label
            for user in work_authors(project)
            if user.username not in (BEST_SOURCE, DETECTOR_SOURCE)
        }
        self.fields["source"].choices = choices | people  # type: ignore[attr-defined]

    def clean_video(self) -> list[int]:
        video = self.cleaned_data["video"]
        return [video.pk] if video else []
