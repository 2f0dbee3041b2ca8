"""Moving and dating many videos at once, and the choice of videos that deleting many shares with them.

The list sends a choice here with GET. The page that answers names every video in its form, so that what is
confirmed is what was shown, even if other videos match by then.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from urllib.parse import parse_qsl

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from annotator.common.forms import require_form
from annotator.core.errors import InputError
from annotator.core.survey.dates import FileDate
from annotator.core.wording import format_count
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Project, Role
from annotator.projects.signals import context_changed
from annotator.videos import placement
from annotator.videos.forms import DeploymentField, offer_deployments
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import COUNTED, Deployment, Period, Video
from annotator.videos.selectors import video_dates
from annotator.videos.video_list import VideoListing

NAMES_SHOWN = 8
_BATCH = 500


@dataclass(frozen=True)
class ChosenVideos:
    project: Project
    videos: list[Video]
    list_query: str  # of the list that they were chosen in

    @classmethod
    def from_request(cls, request: HttpRequest, project_id: int) -> "ChosenVideos":
        """The admin's choice. Videos that are not in the project, or not any more, are left out."""
        project = get_project(request.user, project_id, Role.ADMIN)
        given = request.POST if request.method == "POST" else request.GET
        query = QueryDict(mutable=True)
        for name, value in parse_qsl(given.get("list", ""))[:100]:
            query.appendlist(name, value)
        if request.method == "GET" and given.get("all"):
            ids = [key.id for key in VideoListing(project, signed_in_user(request), query).matches]
        else:
            texts = ",".join(given.getlist("videos")).split(",")
            ids = [int(text) for text in texts if text.isdecimal() and len(text) < 19]
        found = project.videos.in_bulk(ids)
        return cls(project, [found[pk] for pk in dict.fromkeys(ids) if pk in found], query.urlencode())

    @property
    def ids(self) -> str:
        """All in one field, since Django limits how many fields a form may have."""
        return ",".join(str(video.pk) for video in self.videos)

    @property
    def label(self) -> str:
        return format_count(len(self.videos), "video")

    @property
    def names(self) -> str:
        more = len(self.videos) - NAMES_SHOWN
        names = ", ".join(video.full_name for video in self.videos[:NAMES_SHOWN])
        return f"{names} and {more:,} more" if more > 0 else names

    @property
    def list_url(self) -> str:
        return f"{reverse('videos:list', args=[self.project.pk])}?{self.list_query}".rstrip("?")

    def refuse_empty(self, request: HttpRequest) -> HttpResponse:
        gone = request.method == "POST"
        messages.warning(request, "Those videos are no longer here." if gone else "Tick some videos first.")
        return redirect(self.list_url)


def _action_page(
    request: HttpRequest, chosen: ChosenVideos, form: forms.Form, act: Callable[..., str], **context: str
) -> HttpResponse:
    """`act` takes the videos and the form's values, and returns what to tell the admin."""
    if not chosen.videos:
        return chosen.refuse_empty(request)
    if form.is_valid():
        try:
            messages.success(request, act(chosen, **form.cleaned_data))
            return redirect(chosen.list_url)
        except InputError as error:
            form.add_error(None, f"{error} Nothing was changed.")
    return render(
        request, "videos/bulk.html", {"project": chosen.project, "chosen": chosen, "form": form, **context}
    )


# Moving


class MoveForm(forms.Form):
    deployment = DeploymentField(None, required=False, empty_label="Choose…")
    new_name = forms.CharField(label="Or a new deployment", max_length=200, required=False)
    camera = forms.CharField(
        max_length=200,
        required=False,
        help_text="Such as Right. Leave it empty to keep the videos' cameras as they are.",
    )

    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data)
        offer_deployments(self, project)

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["deployment"]) == bool(self.cleaned_data["new_name"]):
            raise forms.ValidationError("Either choose a deployment, or name a new one.")


@transaction.atomic
def _move(chosen: ChosenVideos, deployment: Deployment | None, new_name: str, camera: str) -> str:
    home = deployment or get_or_create_deployment(chosen.project, new_name)
    left = {video.deployment_id for video in chosen.videos} - {home.pk}
    placement.move_videos(chosen.videos, home, camera)
    stayed = Period.objects.filter(deployment__in=left).exists()
    return f"Moved {chosen.label} to {home.name}." + " Their old deployment keeps its periods." * stayed


@require_form
def move_videos_page(request: HttpRequest, project_id: int) -> HttpResponse:
    chosen = ChosenVideos.from_request(request, project_id)
    form = MoveForm(chosen.project, request.POST if request.method == "POST" else None)
    lead = (
        "They are placed on the deployment's clock by their times and names, and the work on them goes "
        "along. A whole deployment also takes its periods, to one that has no footage or periods yet."
    )
    return _action_page(request, chosen, form, _move, verb="Move", lead=lead)


# Dating


class DateForm(forms.Form):
    day = forms.DateField(label="Date", widget=forms.DateInput({"type": "date"}), input_formats=["%Y-%m-%d"])
    time_of_day = forms.TimeField(
        required=False,
        widget=forms.TimeInput({"type": "time", "step": 1}),
        help_text="Local time at the first frame. Leave it empty to change only the day.",
    )

    def clean_day(self) -> date:
        day: date = self.cleaned_data["day"]
        if not 1900 <= day.year < 2200:
            raise forms.ValidationError("Write the year in full, such as 2024.")
        return day


@transaction.atomic
def date_videos(project: Project, videos: Sequence[Video], day: date, time_of_day: time | None) -> None:
    """Have the first of each deployment's videos start on this day. The others keep their distance from it.

    A deployment whose counted videos are all here gets the date as its own, which wins over the cameras'
    clocks. Other videos have their own times set.
    """
    by_deployment: defaultdict[int, list[Video]] = defaultdict(list)
    for video in videos:
        by_deployment[video.deployment_id].append(video)
    ids, dates = {video.pk for video in videos}, video_dates(project, by_deployment)
    counted = project.videos.filter(COUNTED).values_list("pk", "deployment")
    partly_chosen = {deployment for pk, deployment in counted if pk not in ids}
    whole, single = [], []
    for home in project.deployments.in_bulk(by_deployment).values():
        own = by_deployment[home.pk]
        if home.is_unsorted:  # with no time of day to count from, each is simply put on the day
            for group in [own] if time_of_day is not None else [[video] for video in own]:
                single += _with_new_times(group, dates, day, time_of_day)
        elif home.pk not in partly_chosen:
            home.started_at = _new_start(home, own, day, time_of_day)
            whole.append(home)
        elif home.started_at:
            raise InputError(
                f'"{home.name}" has a date of its own, which dates all its videos. '
                "Choose all of them, or move these to another deployment first."
            )
        else:
            single += _with_new_times(own, dates, day, time_of_day)
    Deployment.objects.bulk_update(whole, ["started_at"], _BATCH)
    Video.objects.bulk_update(single, ["recorded_at"], _BATCH)
    placement.dates_changed(single)
    context_changed.send(project.pk)


def _new_start(home: Deployment, videos: Sequence[Video], day: date, time_of_day: time | None) -> datetime:
    """When the deployment's clock reads 0, which may be some time before its first video."""
    if time_of_day is None and not (home.started_at and home.started_at.time() != time()):
        return datetime.combine(day, time(), UTC)  # midnight says that only the day is known
    lead = timedelta(seconds=min(video.offset for video in videos))
    if time_of_day is None and home.started_at:
        time_of_day = (home.started_at + lead).time()
    return datetime.combine(day, time_of_day or time(), UTC) - lead


def _with_new_times(
    videos: list[Video], dates: Mapping[int, FileDate], day: date, time_of_day: time | None
) -> list[Video]:
    known = {video: when.replace(tzinfo=UTC) for video in videos if (when := dates[video.pk].camera_time)}
    first = min(known.values(), default=datetime.combine(day, time(), UTC))
    start = datetime.combine(day, first.time() if time_of_day is None else time_of_day, UTC)
    earliest = min(video.offset for video in videos)
    for video in videos:
        later = known[video] - first if video in known else timedelta(seconds=video.offset - earliest)
        try:
            video.recorded_at = start + later
        except OverflowError:
            raise InputError(f"The time of {video.name} is too far from the others'.") from None
    return videos


def _date(chosen: ChosenVideos, day: date, time_of_day: time | None) -> str:
    date_videos(chosen.project, chosen.videos, day, time_of_day)
    return f"Dated {chosen.label} from {day.day} {day:%B %Y}."


@require_form
def date_videos_page(request: HttpRequest, project_id: int) -> HttpResponse:
    chosen = ChosenVideos.from_request(request, project_id)
    form = DateForm(request.POST if request.method == "POST" else None)
    lead = (
        "In each deployment the first of them starts then, and the rest keep their distance from it. "
        "Where you chose a whole deployment, this becomes its own date."
    )
    return _action_page(request, chosen, form, _date, verb="Date", lead=lead)
