"""The page that shows the pictures of an upload or a server folder, and asks how they are to be added."""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from annotator.core.campaign import FilePlace
from annotator.core.errors import InputError
from annotator.core.picture_folders import group_by_place
from annotator.core.stills import FootageKind, NewPicture, decode_picture, picture_order, read_header
from annotator.core.video.reader import thumbnail_size
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Project, Role, User
from annotator.videos import files, uploads
from annotator.videos.adding_pictures import (
    UPLOAD_IS_GONE,
    PictureGroup,
    PictureRequest,
    PictureSource,
    StillsChoice,
    group_pictures,
    propose_group_kind,
    queue_add_pictures,
    uploads_being_added,
)
from annotator.videos.forms import RATE_HELP, RateField
from annotator.videos.models import Upload, Video
from annotator.videos.signals import DataSetChoice, data_set_arrived
from annotator.videos.stills import find_namesake

GROUPS_LOOKED_AT = 4  # each takes a moment; the kind of the others is told as they are added
GROUPS_LISTED = 100
SAMPLES = 6
KINDS = {
    FootageKind.SEQUENCE.value: "Image sequence: one scene in order, in which fish are followed",
    FootageKind.SET.value: "Image set: unrelated photographs, each marked by itself",
}


class SourceForm(forms.Form):
    """The page's address."""

    upload = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    path = forms.CharField(required=False, strip=False)
    snapshots = forms.BooleanField(required=False)
    apart = forms.NullBooleanField()  # whether each subfolder is a sequence or set of its own


class GroupForm(forms.Form):
    """How one group is to be added. Its fields are named after its folder, since others may come and go."""

    wanted = forms.BooleanField(required=False, initial=True, label="Add these")
    name = forms.CharField(max_length=255)
    deployment = forms.CharField(
        max_length=200,
        required=False,
        widget=forms.TextInput({"list": "deployments", "placeholder": "Decide later"}),
    )
    kind = forms.ChoiceField(choices=KINDS, required=False, widget=forms.RadioSelect)
    proposed = forms.CharField(required=False, widget=forms.HiddenInput)  # the kind that the page showed
    rate = RateField(required=False, help_text=RATE_HELP)

    def __init__(self, project: Project, group: PictureGroup, data: Any) -> None:
        prefix = group.folder.encode().hex()
        data = data if f"{prefix}-name" in data else None
        initial = {"name": group.place.name, "deployment": group.place.deployment}
        super().__init__(data, prefix=prefix, initial=initial)
        self.project, self.group = project, group
        self.samples: list[str] = []
        self.reason = ""
        self.joins: Video | None = None
        with suppress(InputError):
            namesake = find_namesake(project, group.place.name, group.place)
            self.joins = namesake if namesake and namesake.is_stills else None
        if self.joins:
            self.initial["kind"] = self.joins.kind

    def look_at(self, pictures: Sequence[NewPicture]) -> None:
        """Show a few of the pictures, and propose their kind."""
        ordered = sorted(pictures, key=lambda picture: picture_order(picture.name))
        times = []
        for picture in ordered[:: max(1, len(ordered) // SAMPLES)][:SAMPLES]:
            with suppress(InputError, OSError), picture.open() as stream:
                header = read_header(stream)
                pixels = decode_picture(stream, thumbnail_size(header.size, longest=files.STRIP_SIDE))
                self.samples.append(b64encode(files.encode_jpeg(pixels, files.THUMBNAIL_QUALITY)).decode())
                times.append(header.taken_at)
        if times and not self.joins:
            kind, self.reason = propose_group_kind(self.group, pictures)
            self.initial["kind"] = self.initial["proposed"] = kind.value
            self.fields["rate"].help_text = (
                f"Leave it empty to use the times at which they were taken. {RATE_HELP}"
                if all(times)
                else f"They do not say when they were taken. {RATE_HELP}"
            )

    def clean(self) -> None:
        if self.errors or not self.cleaned_data["wanted"]:
            return
        place, (kind, _) = self.place, self.choice
        try:
            namesake = find_namesake(self.project, place.name, place)
        except InputError as error:
            raise forms.ValidationError({"name": str(error)}) from error
        if namesake and namesake.is_stills and kind not in (None, namesake.footage_kind):
            label = namesake.footage_kind.label
            self.add_error("name", f"An {label} has this name. Choose that kind to join it, or another name.")

    @property
    def place(self) -> FilePlace:
        place = replace(self.group.place, name=self.cleaned_data["name"])
        typed = self.cleaned_data["deployment"]
        named = self.project.deployments.filter(name__iexact=typed).values_list("name", flat=True)
        spellings = list(named)
        deployment = spellings[0] if spellings and typed not in spellings else typed
        return replace(place, deployment=deployment, camera=place.camera if deployment else "")

    @property
    def choice(self) -> StillsChoice:
        kind = FootageKind(self.cleaned_data["kind"]) if self.cleaned_data["kind"] else None
        return StillsChoice(kind, self.cleaned_data["rate"] if kind == FootageKind.SEQUENCE else None)


@require_http_methods(["GET", "POST"])
def add_pictures(request: HttpRequest, project_id: int) -> HttpResponse:
    project, user = get_project(request.user, project_id, Role.ADMIN), signed_in_user(request)
    address = SourceForm(request.GET)
    if not address.is_valid():
        raise InputError("Choose the pictures under Add videos.")
    apart = address.cleaned_data.pop("apart")
    wanted, upload = PictureRequest(**address.cleaned_data), None
    if wanted.upload:
        upload = uploads.unfinished_uploads(project, user).filter(pk=wanted.upload).first()
        if upload is None or upload.pk in uploads_being_added(project):  # a second click, or Back
            messages.info(request, "These pictures are being added." if upload else UPLOAD_IS_GONE)
            return redirect("videos:list", project.pk)
    with wanted.open(project) as source:
        return _choose_how_to_add(request, project, wanted, upload, source, apart)


def _import_with_labels(project: Project, user: User, upload: Upload, sent: list[GroupForm]) -> HttpResponse:
    """An import tells a data set's parts apart by itself, so only what is said of the whole is passed on."""
    place = FilePlace(**upload.place)
    choice = DataSetChoice(place.name, place.deployment)
    if len(sent) == 1:
        form, (kind, rate) = sent[0], sent[0].choice
        is_renamed = form.place.name != form.group.place.name
        is_overruled = kind != form.cleaned_data["proposed"]
        choice = DataSetChoice(
            form.place.name if is_renamed else place.name,
            form.place.deployment,
            kind.value if kind and is_overruled else "",
            rate,
        )
    [address] = data_set_arrived.send(project, user, upload.name, uploads.arrived_zip_path(upload), choice)
    uploads.discard_upload(upload)
    return redirect(address)


def _choose_how_to_add(
    request: HttpRequest,
    project: Project,
    wanted: PictureRequest,
    upload: Upload | None,
    source: PictureSource,
    apart: bool | None,
) -> HttpResponse:
    place = FilePlace(**upload.place) if upload else FilePlace()
    subfolders = 1 if place.name else len(group_by_place(source.contents.pictures))
    if apart is None:
        apart = not source.contents.labels and _are_time_lapses(project, source, subfolders)
    apart = apart and subfolders > 1
    grouping: dict[str, Any] = {"by_subfolder": apart, "deployment": "" if place.name else place.deployment}
    groups = group_pictures(project, source, **grouping) if source.contents.pictures else []
    if len(groups) == 1 and place.deployment:
        own = groups[0].place
        own = replace(own, deployment=place.deployment, camera=place.camera or own.camera)
        groups = [replace(groups[0], place=place if place.name else own)]
    listed = [GroupForm(project, group, request.POST) for group in groups[:GROUPS_LISTED]]
    sent = [form for form in listed if form.is_bound]
    is_valid = all([form.is_valid() for form in sent])  # noqa: C419 (each must find its own errors)
    if is_valid and upload and "labels" in request.POST:
        return _import_with_labels(project, signed_in_user(request), upload, sent)
    if is_valid and sent:
        if len(groups) == 1 or len(sent) < len(groups) or any(form.cleaned_data["wanted"] for form in sent):
            choices = {
                form.group.folder: (form.place, form.choice) if form.cleaned_data["wanted"] else None
                for form in sent
            }
            if upload:
                uploads.store_zip(upload)
            title, again = f"Add the pictures of {source.name}", request.get_full_path()
            queue_add_pictures(
                project, signed_in_user(request), wanted, choices, title=title, again=again, **grouping
            )
            return redirect("videos:list", project.pk)
        messages.warning(request, "Tick the pictures that you want to add.")
    for form in listed[:GROUPS_LOOKED_AT]:
        form.look_at(source.new_pictures(form.group.paths))
    context = {
        "project": project,
        "source": source,
        "upload": upload,
        "forms": listed,
        "unlisted": len(groups) - len(listed),
        "subfolders": subfolders,
        "apart": apart,
        "deployments": project.deployments.values_list("name", flat=True),
    }
    return render(request, "videos/add_pictures.html", context)


def _are_time_lapses(project: Project, source: PictureSource, subfolders: int) -> bool:
    """Whether the subfolders seem to be cameras' or drops' sequences, and not a way of filing photographs."""
    if subfolders < 2:
        return False
    groups = group_pictures(project, source, by_subfolder=True)
    largest = max(groups, key=lambda group: len(group.paths))
    kind, _ = propose_group_kind(largest, source.new_pictures(largest.paths))
    return bool(largest.place.camera) or kind == FootageKind.SEQUENCE
