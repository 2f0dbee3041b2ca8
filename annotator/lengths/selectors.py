"""Reads lengths. Whatever reports them uses `fish_lengths`, or `released_lengths` for a release.

No figure is stored, so a corrected calibration, changed rules or a renamed fish is right everywhere at once.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import isnan

import msgspec
from django.db.models import F, Q, QuerySet

from annotator.best.models import BestGroundTruth, BestObject, BestTrack, Release
from annotator.core.errors import InputError
from annotator.core.lengths import (
    FishLength,
    FishLengths,
    LengthFigures,
    LengthMethod,
    LengthRules,
    measure_by_scale,
)
from annotator.core.stereo.measuring import measure_lengths
from annotator.lengths.merging import NEARBY_SECONDS, MarkedFish, Measured, merge_measurements
from annotator.lengths.models import Calibration, Measurement, ProjectRules, ReleasedLengths
from annotator.projects.attributes import life_stages
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.videos.models import COUNTED, Deployment, Video

NO_MEETING = "The points meet nowhere in front of the cameras"
OTHER_SHAPE = "The calibration is for frames of another shape"
OUT_OF_SYNC = "The cameras' sync has changed since it was measured"
BY_AN_EXPERT = "An expert rejected it"


def measurements_in(project_id: int) -> QuerySet[Measurement]:
    return Measurement.objects.filter(video__project=project_id, removed=False)


def has_lengths(project_id: int) -> bool:
    return measurements_in(project_id).exists()


def length_rules(project_id: int) -> LengthRules:
    row = ProjectRules.objects.filter(project=project_id).first()
    return LengthRules(row.max_range_mm, row.max_rms_mm, row.max_precision_percent) if row else LengthRules()


def fish_lengths(
    project: Project,
    only: Deployment | Collection[int] | None = None,
    *,
    username: str = "",
    versions: QuerySet[BestGroundTruth] | None = None,
) -> FishLengths:
    """One length for each fish, in a few queries however many there are, and in one if there are none.

    `only` is a deployment or some videos' ids. `username` keeps one person's, with the names that they gave.
    Otherwise the fish are those of `versions`, or of the current best ground truths.
    """
    rows = measurements_in(project.pk)
    if isinstance(only, Deployment):
        rows = rows.filter(video__deployment=only)
    elif only is not None:
        rows = rows.filter(Q(video__in=only) | Q(other_video__in=only))
    if username:
        rows, versions = rows.filter(author__username__iexact=username), BestGroundTruth.objects.none()
    measured = work_out(project.pk, list(rows))
    if only is not None and not isinstance(only, Deployment):
        measured = {video: own for video, own in measured.items() if video.pk in only}
    return FishLengths.of(merge_by_video(project.pk, measured, versions))


def released_lengths(release: Release) -> FishLengths:
    row = ReleasedLengths.objects.filter(release=release).first()
    return FishLengths.of(msgspec.json.decode(row.content, type=list[FishLength]) if row else ())


def merge_by_video(
    project_id: int,
    measured: Mapping[Video, Sequence[Measured]],
    versions: QuerySet[BestGroundTruth] | None = None,
) -> list[FishLength]:
    if not measured:
        return []
    frames = {video.pk: {each.fish_frame for each in own} for video, own in measured.items()}
    marks = best_marks(project_id, frames, versions)
    return [
        length
        for video, own in measured.items()
        for length in merge_measurements(video.pk, own, marks[video.pk], nearby_frames(video))
    ]


def nearby_frames(video: Video) -> int:
    return int(NEARBY_SECONDS * video.frame_rate) if video.frames_are_linked else 0


def work_out(project_id: int, rows: Sequence[Measurement]) -> dict[Video, list[Measured]]:
    """The rows with their figures and faults, each in the view of the counted camera if it has one."""
    if not rows:
        return {}
    rules, names, stages = length_rules(project_id), taxon_names(project_id), life_stages(project_id)
    listed = Video.objects.filter(pk__in={pk for row in rows for pk in (row.video_id, row.other_video_id)})
    videos, counted = listed.in_bulk(), set(listed.filter(COUNTED).values_list("pk", flat=True))
    figures, found = _figures(rows, videos), defaultdict(list)
    for row in rows:
        video, frame, points = row.video_id, row.frame, row.points
        mark = None if row.mark is None or row.mark_frame is None else (row.mark_frame, tuple(row.mark))
        if video not in counted and row.other_video_id in counted:
            video, frame, points, mark = row.other_video_id, row.other_frame or 0, row.other_points, None
        own, fault = figures[row.pk]
        fault = (BY_AN_EXPERT if row.rejected_by_id else OUT_OF_SYNC if row.out_of_sync else "") or fault
        found[videos[video]].append(
            Measured(
                *(row.pk, row.author_id, frame, tuple((x, y) for x, y in points), own),
                method=LengthMethod(row.method),
                taxon=names.get(row.taxon_id or 0),
                stage=stages.labels.get(row.stage, row.stage),
                number=row.number,
                mark=mark,
                fault=fault or rules.fault(own),
            )
        )
    return found


def _figures(
    rows: Sequence[Measurement], videos: Mapping[int, Video]
) -> dict[int, tuple[LengthFigures, str]]:
    """By id, each row's figures, and why it has none if so."""
    found, by_rig = {}, defaultdict(list)
    for row in rows:
        if row.calibration_id:
            by_rig[row.calibration_id, row.video_is_left, *map(tuple, row.sizes)].append(row)
        elif row.scale_mm:
            aspect = videos[row.video_id].pixel_aspect
            found[row.pk] = measure_by_scale(row.points, row.scale_points, row.scale_mm, aspect), ""
        else:
            found[row.pk] = LengthFigures(*row.stated), ""
    calibrations = Calibration.objects.in_bulk({row.calibration_id for row in rows} - {None})
    for (calibration, *_), own in by_rig.items():
        figures = stereo_figures(calibrations[calibration], own)
        found.update(zip((row.pk for row in own), figures, strict=True))
    return found


def stereo_figures(calibration: Calibration, rows: Sequence[Measurement]) -> list[tuple[LengthFigures, str]]:
    """For rows that have the same `sizes` and `video_is_left`."""
    order = slice(None, None, 1 if rows[0].video_is_left else -1)
    try:
        rig = calibration.rig.at_sizes(*((width, height) for width, height in rows[0].sizes[order]))
    except InputError:
        return [(LengthFigures(), OTHER_SHAPE)] * len(rows)
    views = [[row.points for row in rows], [row.other_points for row in rows]]
    return [
        (LengthFigures(), NO_MEETING) if any(map(isnan, each)) else (LengthFigures(*each), "")
        for each in measure_lengths(rig, *views[order]).tolist()
    ]


def best_marks(
    project_id: int, frames: Mapping[int, Iterable[int]], versions: QuerySet[BestGroundTruth] | None = None
) -> dict[int, dict[int, list[MarkedFish]]]:
    """The best ground truth's fish on some frames of each video, by the video's id and the frame."""
    versions = BestGroundTruth.objects.current() if versions is None else versions
    wanted = {video: sorted(own) for video, own in frames.items()}
    spans = BestTrack.objects.filter(listings__best__in=versions.filter(video__in=wanted).values("pk"))
    there = [
        pk
        for pk, video, start, stop in spans.values_list("pk", "video", "start", "stop")
        if bisect_left(wanted[video], start) < bisect_left(wanted[video], stop)
    ]
    # With a plain `frame`, the database would look up every pair of a track and a frame.
    objects = BestObject.objects.alias(unindexed=F("frame") + 0).filter(
        track__in=there, unindexed__in={frame for own in wanted.values() for frame in own}
    )
    names, stages = taxon_names(project_id), life_stages(project_id)
    columns = ("track", "frame", "count", "attributes", "x", "y", "w", "h")
    of_track = ("track__video", "track__taxon", "track__attributes", "track__sources")
    found: dict[int, dict[int, list[MarkedFish]]] = {video: defaultdict(list) for video in wanted}
    for row in objects.order_by("track").values_list(*of_track, *columns):
        video, taxon, attributes, sources, track, frame, number, own, x, y, w, h = row
        stage, called = stages.stage_of(attributes, own), (names.get(each["taxon"]) for each in sources)
        found[video][frame].append(
            MarkedFish(track, frame, (x, y, w, h), names.get(taxon), stage or "", number, frozenset(called))
        )
    return found
