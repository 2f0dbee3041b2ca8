"""Stores imported lengths and a release's, and keeps measurements in step with their footage and rig."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

import msgspec
import numpy as np
from django.db import transaction

from annotator.best.models import Release
from annotator.best.releases.selectors import pinned_versions
from annotator.core.annotation import Coverage, Ints
from annotator.core.lengths import LengthMethod, StatedLength
from annotator.core.reframing import Reframing
from annotator.core.renumbering import Renumbering
from annotator.groundtruth.models import GroundTruth
from annotator.lengths.models import Measurement, ReleasedLengths, StereoPair
from annotator.lengths.rigs.selectors import stereo_footage, stereo_pair
from annotator.lengths.selectors import fish_lengths
from annotator.projects.attributes import life_stages
from annotator.projects.models import User
from annotator.projects.taxa import get_or_create_taxa
from annotator.videos.models import Deployment, Video

BATCH_SIZE = 500


@transaction.atomic
def store_imported_lengths(
    video: Video, author: User, lengths: Sequence[StatedLength], ground_truth: GroundTruth | None = None
) -> None:
    """They replace this person's earlier imports on the video, and are deleted with `ground_truth`.

    Lengths replace lengths and 3D points replace 3D points, since those come in separate files.
    A row that the file repeats stays, with any expert's rejection of it. So does one that came with another
    ground truth, on a frame that this one does not cover.
    """
    taxa = get_or_create_taxa(video.project, {each.taxon for each in lengths if each.taxon})
    stages = {label: value for value, label in life_stages(video.project_id).labels.items()}
    kinds = {each.figures.length_mm is None for each in lengths}
    earlier = video.measurements.filter(author=author, method=LengthMethod.IMPORTED)
    covered = Coverage.of(ground_truth.coverage) if ground_truth else None
    replaced = defaultdict(list)
    for row in earlier:
        if (row.stated[0] is None) in kinds:
            replaced[_imported_content(row)].append(row)
    rows = (
        Measurement(
            video=video,
            frame=each.frame,
            points=each.points,
            method=LengthMethod.IMPORTED,
            author=author,
            taxon=taxa[each.taxon] if each.taxon else None,
            stage=stages.get(each.stage, each.stage),
            number=each.number,
            mark=each.box,
            mark_frame=each.frame if each.box else None,
            stated=each.figures,
            ground_truth=ground_truth,
        )
        for each in lengths
    )
    new, repeated = [], []
    for row in rows:
        if same := replaced[_imported_content(row)]:
            repeated.append(same.pop().pk)
        else:
            new.append(row)
    gone = [
        row.pk
        for row in chain(*replaced.values())
        if covered is None
        or row.ground_truth_id in (None, ground_truth and ground_truth.pk)
        or covered & Coverage.of([(row.frame, row.frame + 1)])
    ]
    Measurement.objects.filter(pk__in=gone).delete()
    Measurement.objects.filter(pk__in=repeated).update(ground_truth=ground_truth)
    Measurement.objects.bulk_create(new, BATCH_SIZE)


def _imported_content(row: Measurement) -> tuple[object, ...]:
    places = tuple(map(tuple, row.points)), tuple(row.mark or ())
    return row.frame, row.taxon_id, row.stage, row.number, tuple(row.stated), *places


def move_imported_lengths(ground_truth: GroundTruth, move: Callable[[Ints], Ints]) -> None:
    """Put the lengths that came with a ground truth on the frames that its marks have moved to."""
    rows = list(Measurement.objects.filter(ground_truth=ground_truth))
    for row, frame in zip(rows, move(np.array([row.frame for row in rows], np.int64)).tolist(), strict=True):
        row.frame, row.mark_frame = frame, frame if row.mark else None
    Measurement.objects.bulk_update(rows, ["frame", "mark_frame"], BATCH_SIZE)


def freeze_lengths(release: Release) -> None:
    videos = set(release.videos.values_list("video", flat=True))
    if lengths := fish_lengths(release.project, videos, versions=pinned_versions(release)):
        content = msgspec.json.encode([*lengths.kept, *lengths.rejected]).decode()
        ReleasedLengths.objects.create(release=release, content=content)


def follow_pair(pair: StereoPair) -> None:
    """Give the lengths that its two cameras measured the pair's calibration and sides."""
    for camera, other in ((pair.left_id, pair.right_id), (pair.right_id, pair.left_id)):
        rows = Measurement.with_deleted.filter(video__recording__camera=camera, method=LengthMethod.STEREO)
        rows = rows.filter(other_video=None) | rows.filter(other_video__recording__camera=other)
        if pair.calibration_id:  # without one, they keep the one that they were measured with
            rows.update(calibration=pair.calibration_id, video_is_left=camera == pair.left_id)


def check_sync(deployment: Deployment) -> None:
    """Mark the measurements whose two frames are not, by the sync as it now is, of one moment."""
    stereo = Measurement.objects.filter(video__deployment=deployment, other_video__isnull=False)
    if not (rows := list(stereo)) or not (pair := stereo_pair(deployment.pk)):
        return
    footage = stereo_footage(pair)
    for row in rows:
        if row.video_id in footage.videos and row.other_video_id in footage.videos:
            now = footage.frames_with(footage.videos[row.video_id], row.frame)
            views = {(now.left.pk, now.left_frame), (now.right.pk, now.right_frame)} if now else None
            row.out_of_sync = views is not None and (row.other_video_id, row.other_frame) not in views
    Measurement.objects.bulk_update(rows, ["out_of_sync"], BATCH_SIZE)


def renumber_measurements(video: Video, renumbering: Renumbering) -> None:
    for side, fields in (("video", ["frame", "mark_frame"]), ("other_video", ["other_frame"])):
        rows = list(Measurement.with_deleted.filter(**{side: video}))
        for row in rows:
            for field in fields:
                if (frame := getattr(row, field)) is not None:
                    setattr(row, field, renumbering.frame(frame))
        Measurement.with_deleted.bulk_update(rows, fields, BATCH_SIZE)


def reframe_measurements(video: Video, reframing: Reframing) -> None:
    """Only an import can have measured a video before its footage came."""
    rows = list(Measurement.with_deleted.filter(video=video, method=LengthMethod.IMPORTED))
    for row in rows:
        dots = [[x, y, 0, 0] for x, y in row.points]
        row.points = reframing.boxes([row.frame] * len(dots), dots)[:, :2].tolist()
        row.mark = row.mark and reframing.boxes([row.frame], [row.mark])[0].tolist()
    Measurement.with_deleted.bulk_update(rows, ["points", "mark"], BATCH_SIZE)
