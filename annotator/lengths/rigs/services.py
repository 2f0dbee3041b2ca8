"""Stores calibrations, gives them to deployments, and keeps two cameras' sync points."""

from collections.abc import Iterable, Sequence

from django.db import IntegrityError, transaction
from django.db.models import Q, RestrictedError

from annotator.core.errors import InputError, prefix_errors
from annotator.core.formats.calibrations import CalibrationFile, read_calibration
from annotator.core.reframing import Size
from annotator.core.renumbering import Renumbering
from annotator.core.stereo.rig import Rig
from annotator.core.stereo.sync import Moment
from annotator.core.wording import format_count
from annotator.jobs.models import Job
from annotator.jobs.services import enqueue_job
from annotator.lengths.models import Calibration, Measurement, StereoPair, SyncMethod, SyncPoint
from annotator.lengths.rigs.selectors import cameras_of, likely_pair, stereo_footage, stereo_pair, sync_points
from annotator.lengths.signals import calibration_given, sync_changed
from annotator.projects.models import Project, User
from annotator.videos.models import Camera, Deployment, Video
from annotator.videos.placement import lock_deployment

CHECK_JOB, SOUND_JOB, BOARD_JOB = "lengths.check_fit", "lengths.sync_by_sound", "lengths.chessboard"
MAX_NAME = 200
SAME_MOMENT_SECONDS = 60  # a point that is picked this near to another corrects it


def job_key(deployment_id: int) -> str:
    return f"deployment-{deployment_id}"


def uploads_folder(project_id: int) -> str:
    """In storage, for pictures of a chessboard until their job has run."""
    return f"chessboards/{project_id}"


def read_files(
    calibration: Calibration, files: Sequence[CalibrationFile], unit_mm: float | None, size: Size | None
) -> None:
    """Take a calibration's numbers from files. The row is not saved."""
    reading = read_calibration(files, unit_mm)
    rig = reading.rig.calibrated_at(size) if size and not reading.rig.left.size else reading.rig
    calibration.geometry, calibration.error_px, calibration.report = rig.to_json(), reading.error_px, {}
    calibration.source = f"{' and '.join(file.name for file in files)} ({reading.format})"


def unused_name(project: Project, name: str) -> str:
    taken = set(project.calibrations.values_list("name", flat=True))
    numbered = (f"{name[: MAX_NAME - 8]} ({number})" for number in range(2, len(taken) + 2))
    return next(each for each in (name[:MAX_NAME], *numbered) if each not in taken)


def add_calibration(calibration: Calibration) -> Calibration:
    """Save a new one. If the project has these very numbers already, that one is returned."""
    with transaction.atomic():
        Project.objects.select_for_update().get(pk=calibration.project_id)
        for other in calibration.project.calibrations.all():
            if other.geometry == calibration.geometry:
                return other
        calibration.name = unused_name(calibration.project, calibration.name)
        calibration.save()
    return calibration


def save_calibration(calibration: Calibration, user: User) -> None:
    """Save a changed name, or corrected numbers, which must fit every deployment that has it."""
    try:
        with transaction.atomic():
            stored = Calibration.objects.select_for_update().get(pk=calibration.pk)
            calibration.save()
            if stored.geometry != calibration.geometry:
                for pair in calibration.pairs.filter(deployment__deleted=False):
                    _refuse_other_shapes(pair, calibration.rig)
                    queue_check(pair, user)
    except IntegrityError:
        raise InputError(f"There is already a calibration called “{calibration.name}”.") from None


def delete_calibration(calibration: Calibration) -> None:
    try:
        with transaction.atomic():
            Measurement.with_deleted.filter(calibration=calibration, removed=True).delete()
            calibration.delete()
    except RestrictedError as error:
        count = format_count(len(error.restricted_objects), "measurement")
        raise InputError(
            f"{calibration.name} cannot be deleted: it is used by {count}. "
            "Give its deployments another calibration first, or replace its file."
        ) from None


def get_or_create_pair(deployment: Deployment) -> StereoPair:
    with transaction.atomic():
        lock_deployment(deployment)
        pair = stereo_pair(deployment.pk) or likely_pair(deployment, cameras_of(deployment))
        if pair is None:
            raise InputError(f"{deployment.name} needs the footage of two cameras.")
        if pair.pk is None:
            pair.save()
    return pair


@transaction.atomic
def set_pair(
    deployment: Deployment, left: Camera, right: Camera, calibration: Calibration | None
) -> StereoPair:
    """Lengths that were measured in the deployment follow."""
    if left == right:
        raise InputError("The left and right cameras must be two different cameras.")
    pair = get_or_create_pair(deployment)
    if (pair.left, pair.right, pair.calibration) != (left, right, calibration):
        pair.left, pair.right, pair.calibration = left, right, calibration
        if calibration:
            _refuse_other_shapes(pair, calibration.rig)
        pair.save()
        calibration_given.send(pair)
    return pair


@transaction.atomic
def give_calibration(calibration: Calibration, deployments: Iterable[Deployment], user: User | None) -> None:
    """To all of these deployments or to none. Each is then checked against its footage."""
    for deployment in deployments:
        pair = get_or_create_pair(deployment)
        queue_check(set_pair(deployment, pair.left, pair.right, calibration), user)


def _refuse_other_shapes(pair: StereoPair, rig: Rig) -> None:
    """One size of each camera's must fit, since a card may also hold a stray clip."""
    for camera, lens in ((pair.left, rig.left), (pair.right, rig.right)):
        videos = Video.objects.filter(recording__camera=camera, width__gt=0)
        refusals = []
        for size in (sizes := set(videos.values_list("width", "height"))):
            try:
                lens.at_size(size)
            except InputError as error:
                refusals.append(error)
        if sizes and len(refusals) == len(sizes):
            with prefix_errors(pair.deployment.name):
                raise refusals[0]


def queue_for_pair(kind: str, pair: StereoPair, title: str, user: User | None, **input: object) -> Job:
    deployment = pair.deployment
    return enqueue_job(
        kind,
        deployment.project,
        title=f"{title}: {deployment.name}",
        input={"deployment": deployment.pk, **input},
        user=user,
        key=job_key(deployment.pk),
        priority=1,
    )


def queue_check(pair: StereoPair, user: User | None) -> None:
    if pair.calibration:
        queue_for_pair(CHECK_JOB, pair, "Check the calibration", user)


@transaction.atomic
def add_sync_points(moments: Sequence[Moment], method: SyncMethod) -> None:
    SyncPoint.objects.bulk_create(
        SyncPoint(
            video_id=left.video,
            frame=left.frame,
            other_video_id=right.video,
            other_frame=right.frame,
            lag=lag,
            method=method,
        )
        for left, right, lag in moments
    )
    for deployment in Deployment.objects.filter(videos__in={each.left.video for each in moments}).distinct():
        sync_changed.send(deployment)


@transaction.atomic
def delete_sync_point(point: SyncPoint) -> None:
    point.delete()
    sync_changed.send(point.video.deployment)


def renumber_sync_points(video: Video, renumbering: Renumbering) -> None:
    for side, frame in (("video", "frame"), ("other_video", "other_frame")):
        for point in SyncPoint.with_deleted.filter(**{side: video}):
            setattr(point, frame, renumbering.frame(getattr(point, frame)))
            point.save(update_fields=[frame])


@transaction.atomic
def pick_sync_point(pair: StereoPair, moment: Moment) -> None:
    """It takes the place of points nearby."""
    lock_deployment(pair.deployment)
    videos = stereo_footage(pair).videos
    for place, camera in ((moment.left, pair.left), (moment.right, pair.right)):
        video = videos.get(place.video)
        if video is None or video.recording.camera_id != camera.pk or place.frame >= video.frame_count:
            raise InputError(f"{camera.name} has no such frame. Its files may have changed: reload the page.")
    left, frame = videos[moment.left.video], moment.left.frame
    now = left.clock.seconds(frame)
    near = [left.clock.frame_at(now + way * SAME_MOMENT_SECONDS) for way in (-1, 1)]
    first, other = Q(video=left, frame__range=near), Q(other_video=left, other_frame__range=near)
    sync_points(pair.deployment_id).filter(first | other).delete()
    add_sync_points([moment], SyncMethod.PICKED)
