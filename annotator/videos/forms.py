"""Forms for videos and deployments, and what other apps' forms use to choose videos and to read a typed frame
or time.
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.dateparse import parse_duration

from annotator.common.forms import RowsField
from annotator.core.errors import InputError
from annotator.core.survey.dates import parse_time_zone
from annotator.core.survey.timeline import format_clock
from annotator.projects.models import Project
from annotator.videos.models import MAX_RATE, MAX_SECONDS, MIN_RATE, Deployment, Video
from annotator.videos.selectors import in_name_order, search_videos


class DeploymentField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Deployment) -> str:
        return obj.name


class ClockField(forms.Field):
    """Seconds, written as on a clock. A bare number is refused, because it could be minutes or seconds."""

    def __init__(self, label: str, seconds: float | None, placeholder: str, *, signed: bool = False) -> None:
        shown = None if seconds is None else format_clock(seconds, 3)
        widget = forms.TextInput({"placeholder": placeholder, "aria-label": label, "size": 12})
        super().__init__(label=label, initial=shown, required=False, widget=widget)
        self.lowest = -MAX_SECONDS if signed else 0

    def clean(self, value: Any) -> float | None:
        if not (text := (value or "").strip()):
            return None
        span = parse_duration(text) if len(text) <= 18 and (":" in text or text == "0") else None
        if span is None or not self.lowest <= span.total_seconds() <= MAX_SECONDS:
            raise forms.ValidationError("Write minutes and seconds, such as 25:30 or 1:25:30.")
        return span.total_seconds()


RATE_HELP = "Pictures a second, such as 25, or the time between two, such as 30 s or 5 min."
_RATE = re.compile(r"(?:(1) ?/ ?)?(\d+(?:[.,]\d+)?(?:e-?\d\d?)?|\.\d+) ?(fps|s|secs?|min|h)?")
_UNIT_SECONDS = {"s": 1, "sec": 1, "secs": 1, "min": 60, "h": 3600}


def parse_rate(text: str) -> float:
    """Pictures a second, from `25` or `1/30`, or from the time between two, as in `30 s` or `5 min`."""
    found = _RATE.fullmatch(text.strip().lower())
    if not found or (found[1] and found[3] in ("min", "h")):
        raise InputError(f'"{text[:30]}" is neither a rate, such as 25, nor an interval, such as 30 s.')
    number = float(found[2].replace(",", "."))
    interval = _UNIT_SECONDS.get(found[3]) or bool(found[1])
    rate = 1 / (number * interval) if number and interval else number
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"The rate must be from one picture in 11 days to {MAX_RATE:,} a second.")
    return rate


class RateField(forms.CharField):
    """Pictures a second. One that is left as it was shown is not rounded."""

    def prepare_value(self, value: Any) -> Any:
        is_whole_interval = isinstance(value, float) and value < 1 and 1 / round(1 / value) == value
        return f"{round(1 / value)} s" if is_whole_interval else value

    def clean(self, value: Any) -> float | None:
        try:
            return parse_rate(text) if (text := super().clean(value)) else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class DeploymentForm(forms.ModelForm):
    day = forms.DateField(
        label="Date",
        required=False,
        help_text="It wins over the cameras' own clocks, which are often unset.",
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    )
    time_of_day = forms.TimeField(
        label="Time",
        required=False,
        help_text="Optional. The local time at which the first file starts.",
        widget=forms.TimeInput({"type": "time", "step": 1}, "%H:%M:%S"),
    )
    field_order = ["name", "site", "camera", "latitude", "longitude", "depth", "day", "time_of_day"]

    class Meta:
        model = Deployment
        fields = ["name", "site", "camera", "latitude", "longitude", "depth", "time_zone"]
        help_texts = {
            "latitude": "Decimal degrees (WGS 84); south is negative.",
            "longitude": "Decimal degrees; west is negative.",
            "time_zone": "Such as Australia/Perth or +08:00. It names the zone, and changes no time of day.",
        }

    def __init__(self, data: Any, instance: Deployment) -> None:
        start = instance.started_at
        initial = (
            {"day": start.date(), "time_of_day": start.time() if start.time() != time() else None}
            if start
            else {}
        )
        super().__init__(data, instance=instance, initial=initial)

    def clean_day(self) -> date | None:
        day: date | None = self.cleaned_data["day"]
        if day and not 1900 <= day.year <= 2200:
            raise forms.ValidationError("Check the year.")
        return day

    def clean_time_zone(self) -> str:
        try:
            return parse_time_zone(self.cleaned_data["time_zone"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> None:
        day, time_of_day = self.cleaned_data.get("day"), self.cleaned_data.get("time_of_day")
        if time_of_day and not day and "day" not in self.errors:
            self.add_error("day", "A time needs its date.")
        self.instance.started_at = datetime.combine(day, time_of_day or time(), UTC) if day else None


class CameraForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="Such as Left or Right.")


class PlacesForm(forms.Form):
    """Where each of some videos of one camera starts on their deployment's clock."""

    def __init__(self, videos: Sequence[Video], data: Any = None) -> None:
        super().__init__(data)
        self.videos = videos
        for video in videos:
            field = ClockField(f"Start of {video.name}", video.offset, "0:00", signed=True)
            # Only what was typed is saved: times are shown rounded, and a file may have moved since.
            field.show_hidden_initial = True
            self.fields[f"offset-{video.pk}"] = field

    def offsets(self) -> dict[int, float]:
        """The edited places, by video id."""
        typed = {name: self.cleaned_data[name] for name in self.changed_data}
        return {int(name.removeprefix("offset-")): at for name, at in typed.items() if at is not None}


class VideoForm(forms.Form):
    name = forms.CharField(max_length=255, help_text="Imports find a video by this name.")
    deployment = DeploymentField(
        None, empty_label=None, help_text="It gives the site, camera, position and depth."
    )
    camera = forms.CharField(
        max_length=200, required=False, help_text="Such as Left or Right. A new name adds a camera."
    )
    recorded_at = forms.DateTimeField(
        label="Recording time",
        required=False,
        help_text="Of the first frame, by the camera's clock. A date of the deployment wins over it.",
        widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S"),
    )
    frame_rate = forms.FloatField(label="True frame rate")

    def __init__(self, video: Video, data: Any = None) -> None:
        initial = {name: getattr(video, name) for name in self.base_fields}
        super().__init__(data, initial=initial | {"camera": video.camera.name})
        offer_deployments(self, video.project)
        if not video.frame_count or not video.frames_are_linked:
            del self.fields["frame_rate"]
        elif video.is_stills:
            self.fields["frame_rate"] = RateField(label="True rate", help_text=RATE_HELP)
        elif video.file_rate:
            self.fields["frame_rate"].help_text = (
                f"The file says {video.file_rate:.5g} frames a second. Correct it if a clock in the picture "
                "disagrees. Times and playing speed follow; no annotation moves."
            )


def offer_deployments(form: forms.Form, project: Project) -> None:
    field = form.fields["deployment"]
    assert isinstance(field, DeploymentField)
    field.queryset = project.deployments.defer("columns")
    blank = [("", field.empty_label)] if field.empty_label is not None else []
    field.choices = [*blank, *((each.pk, each.name) for each in in_name_order(field.queryset))]


MAX_LISTED_VIDEOS = 200


class VideosField(RowsField):
    """A choice of videos, for a project that may have more than a list can show.

    It lists the first videos that match a search. `videos/find.html` offers the search when there are more.
    """

    def __init__(self, size: int, **options: Any) -> None:
        super().__init__(Video.objects.none(), widget=forms.SelectMultiple({"size": size}), **options)

    def offer(self, project: Project, videos: QuerySet[Video], search: str = "") -> None:
        """List those of `videos` that match the search. Any of `videos` is accepted, even if not listed."""
        self.queryset, self.search = videos.select_related("deployment"), search
        found = videos & search_videos(project, search)
        columns = ("pk", "name", "deployment__name", "recording__camera__name", "recording__camera__counted")
        rows = list(found.values_list(*columns)[: MAX_LISTED_VIDEOS + 1])
        self.listed, self.has_more = min(len(rows), MAX_LISTED_VIDEOS), len(rows) > MAX_LISTED_VIDEOS
        self.widget.choices = [
            (pk, f"{name} ({place})" if counted else f"{name} ({place}, {camera}: not counted)")
            for pk, name, place, camera, counted in rows[:MAX_LISTED_VIDEOS]
        ]


def parse_frame(text: str, video: Video, blank: int) -> int:
    """Parse a frame's number, or a time as m:ss or h:mm:ss, into a frame. Empty text gives `blank`."""
    text = text.strip()
    if not text:
        return blank
    if re.fullmatch(r"\d{1,9}", digits := text.replace(",", "")):
        return int(digits)
    if typed := re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:\.\d{1,6})?)", text):
        hours, minutes, rest = map(float, typed.groups("0"))
        seconds = 3600 * hours + 60 * minutes + rest
        frame = video.clock.first_frame_from(seconds)
        # Pages show a video's length to the nearest second, and that time must mean its end.
        return min(frame, video.frame_count - 1) if seconds < video.seconds + 1 else frame
    raise InputError(f"“{text[:30]}” is neither a frame, such as 250, nor a time, such as 1:30.")
