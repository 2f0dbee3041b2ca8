"""Stores what a survey's file says of a deployment: its cameras, the places of its files, and its periods.

It only fills blanks. A place, a camera or a period that somebody has set stays as it is.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from annotator.core.clock import FrameClock
from annotator.core.formats.interface import DeploymentLayout, PlannedPeriod
from annotator.core.formats.notes import Notes
from annotator.exchange.planner import ImportItem
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.videos import placement
from annotator.videos.metadata import delete_deployment, get_or_create_deployment
from annotator.videos.models import UNSORTED, Camera, Deployment, Period, Placing, Video
from annotator.videos.periods import save_period, set_periods
from annotator.videos.selectors import file_name_key

SAME_TIME = 0.05  # seconds; times are written as minutes with five decimals, and typed more roughly


def store_layouts(items: Sequence[ImportItem]) -> None:
    by_layout = defaultdict(list)
    for item in items:
        if item.reading.placement:
            by_layout[id(item.reading.placement.deployment)].append(item)
    for own in by_layout.values():
        assert own[0].reading.placement
        _store_layout(own[0].reading.placement.deployment, own, own[0].file.notes)


def _store_layout(layout: DeploymentLayout, items: Sequence[ImportItem], notes: Notes) -> None:
    # A video that a person named for the import may be of another deployment, which is then left alone.
    homes = {file_name_key(layout.name), file_name_key(UNSORTED)}
    items = [item for item in items if file_name_key(item.video.deployment.name) in homes]
    if not items or len(homes) == 1:
        return
    project = items[0].video.project
    sorted_already = (item.video.deployment for item in items if not item.video.deployment.is_unsorted)
    deployment = next(sorted_already, None) or get_or_create_deployment(project, layout.name)
    annotated = {item.reading.placement.video: item.video for item in items if item.reading.placement}
    camera = _gather_cameras(layout, deployment, annotated)
    _count_annotated_camera(camera, notes)
    _fix_places(layout, camera, annotated)
    for video in annotated.values():
        video.refresh_from_db()
    _add_periods(deployment, [_on_our_clock(period, items) for period in layout.periods], notes)


def _gather_cameras(layout: DeploymentLayout, deployment: Deployment, annotated: dict[str, Video]) -> Camera:
    """Bring the deployment's unsorted videos into its cameras. Returns the camera that was annotated."""
    unsorted = deployment.project.deployments.filter(name=UNSORTED).first()
    loose = {file_name_key(video.name): video for video in unsorted.videos.all()} if unsorted else {}
    present = {file_name_key(name) for name in deployment.videos.values_list("name", flat=True)}
    at_home = next((video for video in annotated.values() if video.deployment_id == deployment.pk), None)
    camera = at_home.camera if at_home else placement.get_or_create_camera(deployment, layout.camera)

    moves = defaultdict(list)
    moves[camera.name] = [video for video in annotated.values() if video.deployment_id != deployment.pk]
    taken = {video.pk for video in annotated.values()}
    for name, home in {**dict.fromkeys(layout.offsets, camera.name), **layout.other_cameras}.items():
        key = file_name_key(name)
        if (
            key in loose
            and key not in present
            and name not in layout.reused_names
            and loose[key].pk not in taken
        ):
            moves[home].append(loose[key])
    if deployment.cameras.count() == 1:  # both cameras' files may have been added as one's
        others = {file_name_key(name): home for name, home in layout.other_cameras.items()}
        for video in placement.camera_videos(camera).exclude(placing=Placing.FIXED):
            if other := others.get(file_name_key(video.name)):
                moves[other].append(video)
    for home, videos in moves.items():
        if videos:
            placement.move_videos(videos, deployment, home)
    if unsorted and loose and not unsorted.videos.exists():
        delete_deployment(unsorted)
    camera.refresh_from_db()
    return camera


def _count_annotated_camera(camera: Camera, notes: Notes) -> None:
    if camera.counted:
        return
    work = GroundTruth.objects.exclude(kind=GroundTruthKind.DETECTED).filter(
        video__deployment=camera.deployment_id, video__recording__camera__counted=True
    )
    if work.exists():
        text = "The points are on a camera that is not the counted one, so they are in no sample"
        notes.add(text, 1, "deployment", camera.deployment.name)
    else:
        placement.set_counted_camera(camera)


def _fix_places(layout: DeploymentLayout, camera: Camera, annotated: dict[str, Video]) -> None:
    by_name = {file_name_key(name): offset for name, offset in layout.offsets.items()}
    by_id = {video.pk: layout.offsets[name] for name, video in annotated.items()}
    videos = list(placement.camera_videos(camera))
    if any(video.file_rate not in (None, video.frame_rate) for video in videos):
        return  # an admin has set the true rate, so the file's times are wrong
    places = {
        video.pk: offset
        for video in videos
        if video.placing != Placing.FIXED
        and (offset := by_id.get(video.pk, by_name.get(file_name_key(video.name)))) is not None
    }
    if places:
        placement.fix_offsets(camera, places)


def _on_our_clock(period: PlannedPeriod, items: Sequence[ImportItem]) -> PlannedPeriod:
    """The period on the same frames here, where a video may have another place or another clock."""
    movies = sorted(
        ((item.reading.placement.offset, item) for item in items if item.reading.placement),
        key=lambda movie: movie[0],
    )

    def convert(seconds: float, margin: float) -> float:
        offset, item = next((each for each in reversed(movies) if each[0] <= seconds + margin), movies[0])
        video = item.video
        frame = FrameClock.steady(0, item.reading.video_rate or video.frame_rate).first_frame_from(
            seconds - offset
        )
        if (
            seconds < offset + margin or frame > video.frame_count
        ):  # it lies on footage that the project lacks
            return max(0.0, video.offset + seconds - offset)
        return max(0.0, video.offset + video.clock.seconds(frame))

    start, end = convert(period.start, 1e-6), None if period.end is None else convert(period.end, -1e-6)
    return period if end is not None and end <= start else PlannedPeriod(period.name, start, end)


def _add_periods(deployment: Deployment, wanted: Sequence[PlannedPeriod], notes: Notes) -> None:
    stored = list(deployment.periods.all())
    if not stored or (len(wanted) > 1 and _is_merged(stored, wanted)):
        set_periods(deployment, wanted)
        return
    named = {period.name: period for period in stored}
    # Periods with names of their own may be a second day's, but one with no name stands for the deployment.
    takes_more = "" not in named
    for name, start, end in wanted:
        twin = named.get(name) or next((each for each in stored if _is_near(each.start or 0, start)), None)
        if twin and twin.end is None and end is not None and end > (twin.start or 0):
            twin.end = end
            save_period(twin)
        elif twin is None and name and takes_more and not any(_overlaps(each, start, end) for each in stored):
            save_period(Period(deployment=deployment, name=name, start=start, end=end))
        elif not (twin and _is_near(twin.start or 0, start) and (end is None or _is_near(twin.end, end))):
            notes.add(
                "Periods that differ from those already set were left out", 1, "period", deployment.name
            )


def _is_merged(stored: Sequence[Period], wanted: Sequence[PlannedPeriod]) -> bool:
    """Whether an earlier release made one period of these, from the first start to the last end."""
    ends = [period.end for period in wanted if period.end is not None]
    last = max(ends) if len(ends) == len(wanted) else None
    only = stored[0]
    return (
        len(stored) == 1
        and not only.name
        and _is_near(only.start, wanted[0].start)
        and _is_near(only.end, last)
    )


def _is_near(one: float | None, other: float | None) -> bool:
    return one == other if one is None or other is None else abs(one - other) <= SAME_TIME


def _overlaps(period: Period, start: float, end: float | None) -> bool:
    return (
        start < (period.end or math.inf) - SAME_TIME and (period.start or 0) < (end or math.inf) - SAME_TIME
    )
