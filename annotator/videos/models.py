from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from annotator.common.queries import built_once
from annotator.core.clock import FrameClock
from annotator.core.stills.kinds import FootageKind
from annotator.core.survey.dates import FileDate, date_start
from annotator.projects.models import NOT_DELETED, Deletable, Project, Row, User

if TYPE_CHECKING:
    from annotator.core.video import FrameIndex

MAX_SECONDS = 10**9
MIN_RATE, MAX_RATE = 0.000001, 100_000  # frames a second; a time-lapse may take one a day
MAX_PICTURE_NAME = 500
SPLITS = ("train", "val", "test")
FIRST_CAMERA = "Camera 1"  # the name of a camera that nobody has named
UNSORTED = "Unsorted"  # the deployment of videos that nobody has placed


def _range_validators(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class OrderedMappingField(models.JSONField):
    """A dict that is stored as a list of pairs, because PostgreSQL sorts the keys of a JSON object."""

    def get_prep_value(self, value: Any) -> Any:
        return super().get_prep_value(list(value.items()) if isinstance(value, dict) else value)

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        stored = super().from_db_value(value, expression, connection)
        return dict(stored) if isinstance(stored, list) else stored


class Deployment(Deletable):
    """One rig at one place, with one clock. A removed one is kept, marked, while it has deleted videos."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="deployments")
    name = models.CharField(max_length=200)
    site = models.CharField(max_length=200, blank=True)
    camera = models.CharField(max_length=200, blank=True)
    latitude = models.FloatField(null=True, blank=True, validators=_range_validators(-90, 90))
    longitude = models.FloatField(null=True, blank=True, validators=_range_validators(-180, 180))
    depth = models.FloatField("depth (m)", null=True, blank=True, validators=_range_validators(0, 11_000))
    # The local time when its clock reads 0, or midnight if only the day is known: see `core.survey.dates`.
    started_at = models.DateTimeField(null=True, blank=True)
    time_zone = models.CharField(max_length=64, blank=True)
    columns = OrderedMappingField(default=dict, blank=True)  # the other columns of its table, as text

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=NOT_DELETED, name="one_deployment_per_name"
            )
        ]

    @property
    def is_unsorted(self) -> bool:
        """Unsorted videos come from anywhere, so they share no clock, date or period."""
        return self.name == UNSORTED

    @property
    def start(self) -> FileDate:
        """Its own date, if it has one."""
        return date_start(self.started_at, self.time_zone) if self.started_at else FileDate()


class Period(models.Model):
    """A stretch of a deployment's clock that is one sample. A deployment with none is one sample, whole."""

    deployment = models.ForeignKey(Deployment, models.CASCADE, related_name="periods")
    name = models.CharField(max_length=200, blank=True)
    number = models.PositiveIntegerField(default=1)  # within its deployment; it is in published ids
    # Seconds on the deployment's clock. None is no limit.
    start = models.FloatField(null=True, blank=True, validators=_range_validators(0, MAX_SECONDS))
    end = models.FloatField(null=True, blank=True, validators=_range_validators(0, MAX_SECONDS))
    set_at = models.DateTimeField(default=timezone.now)  # it stays on the pictures that were there by then

    class Meta:
        ordering = [models.F("start").asc(nulls_first=True), "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["deployment", "name"], condition=~models.Q(name=""), name="one_period_per_name"
            )
        ]


class Camera(models.Model):
    """One of a rig's cameras. Only the videos of the counted one are in samples."""

    deployment = models.ForeignKey(Deployment, models.CASCADE, related_name="cameras")
    name = models.CharField(max_length=200)
    counted = models.BooleanField(default=False)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["deployment", "name"], name="one_camera_per_name"),
            models.UniqueConstraint(
                fields=["deployment"], condition=models.Q(counted=True), name="one_counted_camera"
            ),
        ]


class Recording(models.Model):
    """What a camera filmed without stopping, however many files it cut that into."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="recordings")
    name = models.CharField(max_length=255)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["camera", "name"], name="one_recording_per_name")]


COUNTED = models.Q(recording__camera__counted=True)  # selects videos
IMAGE_SETS = models.Q(kind=FootageKind.SET.value)
IN_SAMPLES = COUNTED & ~IMAGE_SETS  # unrelated pictures have no time, so they give no MaxN and no effort


class Placing(models.TextChoices):
    """How a video came by its place on its deployment's clock."""

    NONE = "none"  # it is unsorted, or is being added
    AUTOMATIC = "automatic"  # by the camera's times and names
    FIXED = "fixed"  # by a person or an imported file


class VideoState(models.TextChoices):
    PENDING = "pending"
    READY = "ready"
    FAILED = "failed"
    NO_FILE = "no_file"


CLOCK_FIELDS = ("frame_count", "frame_rate", "file_rate", "timing")


def true_clock(
    frame_count: int, frame_rate: float, file_rate: float | None, timing: dict[str, Any]
) -> FrameClock:
    """A video's clock from the values of its CLOCK_FIELDS, for queries that load no whole rows."""
    if timing and file_rate:
        clock = FrameClock.from_json(timing)
        if clock.runs != FrameClock.steady(frame_count, file_rate).runs:
            return clock.sped_up(frame_rate / file_rate)
    return FrameClock.steady(frame_count, frame_rate)


class Video(Deletable):
    """Any footage: a video file, or the still pictures of a sequence or a set.

    A set's `width` and `height` are only its largest, so geometry uses `files.frame_sizes`. Its clock counts
    one picture a second, and is no time.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="videos")
    deployment = models.ForeignKey(Deployment, models.CASCADE, related_name="videos")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="videos")
    name = models.CharField(max_length=255)
    kind = models.CharField(
        max_length=10,
        choices=[(kind.value, kind.label) for kind in FootageKind],
        default=FootageKind.VIDEO.value,
    )
    state = models.CharField(max_length=10, choices=VideoState, default=VideoState.PENDING)
    is_generated = models.BooleanField(default=False)
    recorded_at = models.DateTimeField(null=True, blank=True)  # by the camera's clock: see `video_dates`
    timecode = models.FloatField(null=True, blank=True)  # the seconds at frame 0, on a clock with no date
    # Its place on its deployment's clock, which only `placement` sets.
    offset = models.FloatField(default=0)  # the seconds at frame 0
    span = models.FloatField(default=0)  # its length there, which is a guess until its frames are known
    placing = models.CharField(max_length=10, choices=Placing, default=Placing.NONE)
    joined_at = models.DateTimeField(default=timezone.now)  # when it was put in its camera
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    pixel_aspect = models.FloatField(default=1)
    frame_count = models.PositiveIntegerField(default=0)
    playback_rate = models.FloatField(default=25)  # the constant rate of the playback copy
    frame_rate = models.FloatField(default=25, validators=_range_validators(MIN_RATE, MAX_RATE))  # true rate
    file_rate = models.FloatField(null=True, blank=True)  # the mean rate by the file's own timestamps
    timing = models.JSONField(default=dict, blank=True)  # the file's clock, unless it is steady from 0
    # Whether a person chose the deployment, in which case an import leaves it alone.
    deployment_chosen = models.BooleanField(default=False)
    # The original is either left where it lies on the server, or kept in storage.
    source_path = models.TextField(blank=True)
    original = models.FileField(blank=True)
    file_name = models.CharField(max_length=255, blank=True)
    size = models.BigIntegerField(default=0)
    fingerprint = models.CharField(max_length=64, blank=True, db_index=True)
    codec = models.CharField(max_length=40, blank=True)
    index = models.FileField(blank=True)
    playback = models.FileField(blank=True)
    thumbnail = models.FileField(blank=True)
    warnings = models.JSONField(default=list, blank=True)
    error = models.TextField(blank=True)
    added_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["recording", "name"], condition=NOT_DELETED, name="one_video_per_name"
            )
        ]
        indexes = [
            models.Index(fields=["project", "name"]),
            models.Index(fields=["id"], condition=models.Q(deleted=True), name="deleted_videos"),
        ]

    @property
    def footage_kind(self) -> FootageKind:
        return FootageKind(self.kind)

    @property
    def is_stills(self) -> bool:
        return self.kind != FootageKind.VIDEO

    @property
    def frames_are_linked(self) -> bool:
        return self.footage_kind.frames_are_linked

    @property
    def clock(self) -> FrameClock:
        """The true times of the frames: the file's own, scaled if an admin has set the true rate."""
        return true_clock(self.frame_count, self.frame_rate, self.file_rate, self.timing)

    @property
    def file_clock(self) -> FrameClock:
        """The times that other programs see, which know nothing of the true rate."""
        if self.timing:
            return FrameClock.from_json(self.timing)
        return FrameClock.steady(self.frame_count, self.file_rate or self.frame_rate)

    def take_clock(self, index: "FrameIndex") -> None:
        """Set the CLOCK_FIELDS from the file's index, keeping a true rate that an admin has set."""
        if self.file_rate in (None, self.frame_rate):
            self.frame_rate = index.rate
        self.frame_count, self.file_rate, self.timing = len(index), index.rate, index.timing(self.file_name)

    @property
    def seconds(self) -> float:
        return self.clock.duration if self.frames_are_linked else 0

    @property
    def camera(self) -> Camera:
        return self.recording.camera

    @property
    def full_name(self) -> str:
        """With its deployment and camera, since cameras give many files one name."""
        if self.deployment.is_unsorted:
            return self.name
        camera = "" if self.camera.name == FIRST_CAMERA else f", {self.camera.name}"
        return f"{self.name} ({self.deployment.name}{camera})"

    @property
    def has_original(self) -> bool:
        return bool(self.source_path or self.original or self.is_stills)

    @property
    def has_frames(self) -> bool:
        """Whether `files.open_footage` has frames to read."""
        return self.is_stills or bool(self.index and self.has_original)


@built_once
def _without_deleted_videos(model: type["VideoPart"]) -> models.QuerySet[Any]:
    """A subquery, since with a join `select_for_update` would lock the video too."""
    rows: models.QuerySet[Any] = models.QuerySet(model)
    for path in model.video_paths:
        rows = rows.exclude(**{f"{path}__in": Video.with_deleted.filter(deleted=True).values("pk")})
    return rows


class WithoutDeletedVideos(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return _without_deleted_videos(cast(type[VideoPart], self.model))


class VideoPart(models.Model):
    """A row that vanishes while its video is deleted: `objects` and related managers leave it out.

    Any model that is looked up by its id or across a project needs this. Django uses no manager for a join,
    so one such as `Count("samples")` must leave out deleted videos itself.
    """

    video_paths: ClassVar[tuple[str, ...]] = ("video",)

    objects: ClassVar[models.Manager[Self]] = WithoutDeletedVideos()
    with_deleted: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


class Picture(VideoPart):
    """One frame of an image sequence or set. Its frame and its bytes never change."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="pictures", db_index=False)
    frame = models.PositiveIntegerField()
    name = models.CharField(max_length=MAX_PICTURE_NAME)  # with such folders as tell it from the others
    width = models.PositiveIntegerField()  # upright, as are all coordinates
    height = models.PositiveIntegerField()
    orientation = models.PositiveSmallIntegerField(default=1)  # EXIF's
    taken_at = models.DateTimeField(null=True, blank=True)  # by the camera's clock, stored as if in UTC
    size = models.BigIntegerField()
    fingerprint = models.CharField(max_length=64)
    split = models.CharField(max_length=5, blank=True, choices=[(name, name) for name in SPLITS])
    # The file is either left where it lies on the server, or kept in storage.
    source_path = models.TextField(blank=True)
    file = models.FileField(blank=True)

    class Meta:
        ordering = ["frame"]
        constraints = [models.UniqueConstraint(fields=["video", "frame"], name="one_picture_per_frame")]

    @property
    def camera_time(self) -> datetime | None:
        return self.taken_at and self.taken_at.replace(tzinfo=None)


class Upload(VideoPart):
    """A file on its way from a browser. How much has arrived is the length of its file on disk."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    deployment = models.ForeignKey(Deployment, models.SET_NULL, null=True, related_name="+")
    place = models.JSONField(default=dict, blank=True)  # the fields of a `FilePlace`
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    fingerprint = models.CharField(max_length=64, blank=True)  # the sender's own, to know the file again
    video = models.ForeignKey(Video, models.CASCADE, null=True, related_name="+")  # set once it is complete
    touched_at = models.DateTimeField(auto_now=True)
