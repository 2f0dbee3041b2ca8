"""Reads lengths. Whatever reports them uses `fish_lengths`, or `released_lengths` for a release.

No figure is stored, so a corrected calibration, changed rules or a renamed fish is right everywhere at once.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import isnan

import msgspec
import numpy as np
from django.db.models import F, Q, QuerySet

from annotator.best.models import BestGroundTruth, BestObject, BestTrack, Release
from annotator.core.annotation import Coverage, Track, clip_tracks
from annotator.core.errors import InputError
from annotator.core.keyframes import Keyframes
from annotator.core.lengths import (
    FishLength,
    FishLengths,
    LengthFigures,
    LengthMethod,
    LengthRules,
    measure_by_scale,
)
from annotator.core.stereo.measuring import measure_lengths
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object
from annotator.groundtruth.models import Track as TrackRow
from annotator.groundtruth.rows import read_tracks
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

    `only` is a deployment or some videos' ids. `username` keeps one person's, on their own fish.
    Otherwise the fish are those of `versions`, or of the current best ground truths.
    """
    rows = measurements_in(project.pk)
    if isinstance(only, Deployment):
        rows = rows.filter(video__deployment=only)
    elif only is not None:
        rows = rows.filter(Q(video__in=only) | Q(other_video__in=only))
    if username:
        rows = rows.filter(author__username__iexact=username)
    measured = work_out(project.pk, list(rows))
    if only is not None and not isinstance(only, Deployment):
        measured = {video: own for video, own in measured.items() if video.pk in only}
    return FishLengths.of(merge_by_video(project.pk, measured, versions, on_own_fish=bool(username)))


def released_lengths(release: Release) -> FishLengths:
    row = ReleasedLengths.objects.filter(release=release).first()
    return FishLengths.of(msgspec.json.decode(row.content, type=list[FishLength]) if row else ())


def merge_by_video(
    project_id: int,
    measured: Mapping[Video, Sequence[Measured]],
    versions: QuerySet[BestGroundTruth] | None = None,
    *,
    on_own_fish: bool = False,
) -> list[FishLength]:
    """`on_own_fish` is for one person's measurements, and uses their ground truths in place of the best."""
    if not measured:
        return []
    frames = {video.pk: {each.fish_frame for each in own} for video, own in measured.items()}
    marks = (
        {
            video.pk: _own_marks(video, own[0].person, frames[video.pk])
            for video, own in measured.items()
            if own
        }
        if on_own_fish
        else _best_marks(project_id, frames, versions)
    )
    return [
        length
        for video, own in measured.items()
        for length in merge_measurements(video.pk, own, marks.get(video.pk, {}), nearby_frames(video))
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


def own_ground_truths(person: int) -> QuerySet[GroundTruth]:
    """Those whose fish a person measures, with the one that they changed last first."""
    own = GroundTruth.objects.filter(author=person, gold=False).exclude(kind=GroundTruthKind.DETECTED)
    return own.select_related("video").order_by("-updated_at")


def tracks_by_ground_truth(project_id: int, rows: QuerySet[TrackRow]) -> dict[int, list[Track]]:
    """The rows' fish with a shape on every frame, however many ground truths they are of."""
    rows, found = rows.filter(conflict_of=""), defaultdict(list)
    keyframes, names = Object.objects.filter(track__in=rows), taxon_names(project_id)
    for row, track, outside in read_tracks(rows, keyframes, names, "certainty", "outside"):
        found[row.ground_truth_id].append(Keyframes(track, np.array(outside)).dense())
    return found


def own_fish(video: Video, person: int, frames: Collection[int]) -> dict[int, list[Track]]:
    """A person's fish on those of these frames that have any, each with a single row."""
    wanted, own = sorted(frames), list(own_ground_truths(person).filter(video=video))
    near = TrackRow.objects.filter(
        ground_truth__in=own, first_frame__lte=wanted[-1], last_frame__gte=wanted[0]
    )
    spans = near.values_list("pk", "first_frame", "last_frame")
    ids = [pk for pk, first, last in spans if _any_within(wanted, first, last + 1)]
    tracks = tracks_by_ground_truth(video.project_id, TrackRow.objects.filter(pk__in=ids))
    found: dict[int, list[Track]] = {}
    for work in own:
        there = defaultdict(list)
        for track in clip_tracks(tracks.get(work.pk, ()), Coverage.of_frames(wanted)):
            for row, frame in enumerate(track.frames.tolist()):
                there[frame].append(track.take(slice(row, row + 1)))
        found = {**there, **found}
    return found


def _any_within(rising: Sequence[int], start: int, stop: int) -> bool:
    return bisect_left(rising, start) < bisect_left(rising, stop)


def _own_marks(video: Video, person: int, frames: Collection[int]) -> dict[int, list[MarkedFish]]:
    stages, numbers = life_stages(video.project_id), dict[str, int]()

    def mark(frame: int, fish: Track) -> MarkedFish:
        stage = stages.stage_of(fish.attributes, fish.object_attributes[0]) or ""
        track, box = numbers.setdefault(fish.key, len(numbers)), tuple(fish.boxes[0].tolist())
        return MarkedFish(track, frame, box, fish.taxon, stage, int(fish.counts[0]))

    return {
        frame: [mark(frame, each) for each in fish] for frame, fish in own_fish(video, person, frames).items()
    }


def _best_marks(
    project_id: int, frames: Mapping[int, Iterable[int]], versions: QuerySet[BestGroundTruth] | None = None
) -> dict[int, dict[int, list[MarkedFish]]]:
    """The best ground truth's fish on some frames of each video, by the video's id and the frame."""
    versions = BestGroundTruth.objects.current() if versions is None else versions
    wanted = {video: sorted(own) for video, own in frames.items()}
    spans = BestTrack.objects.filter(listings__best__in=versions.filter(video__in=wanted).values("pk"))
    there = [
        pk
        for pk, video, start, stop in spans.values_list("pk", "video", "start", "stop")
        if _any_within(wanted[video], start, stop)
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
