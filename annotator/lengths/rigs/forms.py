from collections.abc import Callable, Sequence
from typing import Any

from django import forms

from annotator.common.forms import FilesField, FilesInput, RowsField
from annotator.core.errors import InputError
from annotator.core.formats.calibrations import CalibrationFile, parse_size, parse_unit
from annotator.core.stereo.chessboard import MAX_CORNERS, MIN_CORNERS, MIN_VIEWS, Board
from annotator.core.stills.names import picture_order
from annotator.lengths.models import Calibration, StereoPair
from annotator.lengths.rigs import services
from annotator.projects.models import Project
from annotator.videos.forms import parse_frame
from annotator.videos.models import Camera, Video

MAX_BOARD_PAIRS = 200


class ParsedField(forms.CharField):
    """Optional text, which is cleaned to whatever `parse` makes of it, or to None."""

    def __init__(self, parse: Callable[[str], Any], **options: Any) -> None:
        super().__init__(required=False, max_length=40, **options)
        self.parse = parse

    def clean(self, value: Any) -> Any:
        try:
            return self.parse(text) if (text := super().clean(value)) else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class NamedRowField(forms.TypedChoiceField):
    """One of a few rows that are already loaded."""

    def offer(self, rows: Sequence[Any], none: str = "") -> None:
        self.coerce, self.empty_value = {str(row.pk): row for row in rows}.__getitem__, None
        self.choices = [("", none)] * bool(none) + [(row.pk, row.name) for row in rows]


class CalibrationForm(forms.Form):
    """Imports a calibration, or corrects one."""

    files = FilesField(  # type: ignore[assignment]
        label="File",
        widget=FilesInput,
        help_text="An .npz, the Caltech toolbox's .mat, StereoMorph's text, or both of OpenCV's YAML files.",
    )
    name = forms.CharField(
        max_length=services.MAX_NAME, required=False, help_text="Such as the rig and the date."
    )
    unit = ParsedField(
        parse_unit,
        help_text="You are asked if it is in doubt: mm, cm, m, in, or a square's side, such as 25 mm.",
    )
    size = ParsedField(
        parse_size,
        label="Frame size",
        help_text="Only if the file does not say, and your footage is of another size. Such as 1920x1080.",
    )

    def fill(self, calibration: Calibration) -> None:
        """Raises InputError. The row is not saved."""
        asked = self.cleaned_data
        files = [CalibrationFile.read(each.name, each) for each in asked["files"] if each]
        if files:
            services.read_files(calibration, files, asked["unit"], asked["size"])
        elif asked["unit"]:
            raise InputError("To change the unit, choose the file again too.")
        elif asked["size"]:
            calibration.geometry = calibration.rig.calibrated_at(asked["size"]).to_json()
        calibration.name = asked["name"] or calibration.name or files[0].name.rsplit(".", 1)[0] or "Rig"


class CorrectionForm(CalibrationForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.order_fields(["name"])
        self.fields["files"].required, self.fields["files"].label = False, "Replace its file"
        self.fields["size"].help_text = "Of the frames that were calibrated, such as 1920x1080."


class GivingForm(forms.Form):
    deployments = RowsField(None)

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        field: Any = self.fields["deployments"]
        field.queryset = project.deployments.all()


class PairForm(forms.Form):
    left = NamedRowField(label="Left camera")
    right = NamedRowField(label="Right camera")
    calibration = NamedRowField(required=False)

    def __init__(self, pair: StereoPair, cameras: Sequence[Camera], data: Any = None) -> None:
        initial = {"left": pair.left_id, "right": pair.right_id, "calibration": pair.calibration_id}
        super().__init__(data, initial=initial)
        fields: dict[str, Any] = self.fields
        fields["left"].offer(cameras)
        fields["right"].offer(cameras)
        calibrations = Calibration.objects.filter(project=pair.deployment.project_id).only("name")
        fields["calibration"].offer(list(calibrations), "None")


class SyncPointForm(forms.Form):
    left = forms.IntegerField(min_value=0)
    left_frame = forms.IntegerField(min_value=0)
    right = forms.IntegerField(min_value=0)
    right_frame = forms.IntegerField(min_value=0)


class BoardForm(forms.Form):
    columns = forms.IntegerField(label="Inner corners across", min_value=MIN_CORNERS, max_value=MAX_CORNERS)
    rows = forms.IntegerField(label="Inner corners down", min_value=MIN_CORNERS, max_value=MAX_CORNERS)
    square_mm = forms.FloatField(label="Side of a square (mm)", min_value=1, max_value=1000)
    name = forms.CharField(max_length=services.MAX_NAME, help_text="Such as the rig and the date.")

    @property
    def board(self) -> Board:
        return Board(*(self.cleaned_data[name] for name in Board._fields))


class FilmedBoardForm(BoardForm):
    video = NamedRowField(label="The left camera's footage of the board")
    first = forms.CharField(
        label="From", required=False, max_length=20, widget=forms.TextInput({"placeholder": "start"})
    )
    last = forms.CharField(
        label="To", required=False, max_length=20, widget=forms.TextInput({"placeholder": "end"})
    )

    def __init__(self, videos: Sequence[Video], *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        field: Any = self.fields["video"]
        field.offer(videos)

    def frames(self) -> tuple[int, int, int]:
        """The video's id, and the frames [start, stop). Raises InputError."""
        video, first, last = (self.cleaned_data[name] for name in ("video", "first", "last"))
        start, end = parse_frame(first, video, 0), parse_frame(last, video, video.frame_count - 1)
        if not start < min(end, video.frame_count):
            raise InputError(f"That is no stretch of {video.name}: “From” must come before “To” and its end.")
        return video.pk, start, min(end + 1, video.frame_count)


class UploadedBoardForm(BoardForm):
    left = FilesField(label="The left camera's pictures", widget=FilesInput({"accept": "image/*"}))
    right = FilesField(
        label="The right camera's pictures",
        widget=FilesInput({"accept": "image/*"}),
        help_text="They are paired in the order of their names.",
    )

    def pairs(self) -> list[tuple[Any, Any]]:
        """Raises InputError."""
        left, right = (
            sorted(self.cleaned_data[side], key=lambda file: picture_order(file.name))
            for side in ("left", "right")
        )
        if len(left) != len(right) or not MIN_VIEWS <= len(left) <= MAX_BOARD_PAIRS:
            raise InputError(
                f"Choose as many pictures from each camera, from {MIN_VIEWS} to {MAX_BOARD_PAIRS}. "
                f"There are {len(left)} from the left and {len(right)} from the right."
            )
        return list(zip(left, right, strict=True))
