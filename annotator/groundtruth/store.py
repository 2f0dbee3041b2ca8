"""Writes and reads whole ground truths and their submissions, as the core's `Annotation`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotator.core import annotation as core
from annotator.core.annotation import Coverage
from annotator.core.progress import Progress, no_progress
from annotator.core.serialization import pack_annotation, unpack_annotation
from annotator.core.stills.labels import as_separate_pictures
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object, Submission
from annotator.groundtruth.rows import TRACK_COLUMNS, delete_in_batches, insert_tracks, read_keyframes
from annotator.groundtruth.selectors import ceded_frames
from annotator.groundtruth.signals import submissions_changed
from annotator.projects.models import User
from annotator.projects.taxa import get_or_create_taxa, taxon_ids, taxon_names
from annotator.videos.models import Video


def _suited_to(video: Video, annotation: core.Annotation) -> core.Annotation:
    return annotation if video.frames_are_linked else as_separate_pictures(annotation)


def write_ground_truth(
    video: Video,
    annotation: core.Annotation,
    *,
    author: User | None,
    kind: GroundTruthKind,
    submitted: bool = False,
    progress: Progress = no_progress,
    **fields: Any,
) -> GroundTruth:
    """Store a new ground truth, hidden until it is published. Unknown names join the species list."""
    annotation = _suited_to(video, annotation)
    names = {track.taxon for track in annotation.tracks if track.taxon} | annotation.scope_taxa
    ids = {name: taxon.pk for name, taxon in get_or_create_taxa(video.project, sorted(names)).items()}
    tracks = tuple(replace(t, key=t.key or str(n)) for n, t in enumerate(filter(len, annotation.tracks), 1))
    ground_truth = GroundTruth.with_hidden.create(
        video=video,
        author=author,
        kind=kind,
        hidden=True,
        last_number=len(tracks),
        coverage=annotation.coverage.as_lists(),
        coverage_is_guess=annotation.coverage_is_guess,
        marking=annotation.marking.value,
        scope=annotation.scope.value,
        scope_taxa=sorted(ids[name] for name in annotation.scope_taxa),
        **fields,
    )
    try:
        insert_tracks(ground_truth.pk, tracks, ids, progress)
        if submitted:
            _write_snapshot(ground_truth, replace(annotation, tracks=tracks), ids)
    except BaseException:
        discard_ground_truths([ground_truth])
        raise
    return ground_truth


def publish_ground_truths(ground_truths: Iterable[GroundTruth]) -> None:
    """Make hidden ground truths visible, all at once."""
    ground_truths = list(ground_truths)
    GroundTruth.with_hidden.filter(pk__in=[each.pk for each in ground_truths]).update(hidden=False)
    for each in ground_truths:
        each.hidden = False
    _announce_change(ground_truths)


def _announce_change(ground_truths: Iterable[GroundTruth]) -> None:
    """Signal that submitted work has come or gone, so that whatever is made from it can follow."""
    counting = (
        each
        for each in ground_truths
        if each.submitted_revision is not None and each.kind != GroundTruthKind.PLAYED
    )
    if videos := {each.video_id for each in counting}:
        submissions_changed.send(list(videos))


def discard_ground_truths(ground_truths: Iterable[GroundTruth]) -> None:
    """Hide ground truths at once, and then delete them in short batches."""
    ground_truths = list(ground_truths)
    doomed = GroundTruth.with_hidden.filter(pk__in=[each.pk for each in ground_truths])
    doomed.update(hidden=True)
    _announce_change(each for each in ground_truths if not each.hidden)
    delete_in_batches(Object.objects.filter(ground_truth__in=doomed))
    doomed.delete()


def read_ground_truth(ground_truth: GroundTruth, keys: Sequence[str] | None = None) -> core.Annotation:
    """The ground truth as it now stands, with a row for every frame. With `keys`, only those tracks."""
    names = taxon_names(ground_truth.video.project_id)
    rows, keyframes = ground_truth.tracks.all(), ground_truth.keyframes.all()
    if keys is not None:
        rows = rows.filter(key__in=keys)
        keyframes = Object.objects.filter(track__in=rows)
    listed = rows.values_list(*TRACK_COLUMNS, named=True)
    tracks = (each.dense() for each in read_keyframes(listed, keyframes, names))
    annotation = core.Annotation(
        tuple(filter(len, tracks)),
        Coverage.of(ground_truth.coverage),
        core.Scope(ground_truth.scope),
        frozenset(names[pk] for pk in ground_truth.scope_taxa if pk in names),
        core.Marking(ground_truth.marking),
        ground_truth.coverage_is_guess,
    )
    return _suited_to(ground_truth.video, annotation)


def store_submission(ground_truth: GroundTruth) -> None:
    """Make the present revision the one that counts. The caller sends `ground_truth_submitted`."""
    while True:
        ground_truth.refresh_from_db()
        annotation = read_ground_truth(ground_truth)
        if GroundTruth.with_hidden.filter(pk=ground_truth.pk, revision=ground_truth.revision).exists():
            break  # no edit landed during the read
    if ground_truth.submitted_revision is not None:  # answers are the only source of these
        annotation = replace(annotation, rejected=read_submission(ground_truth).rejected)
    replace_submission(ground_truth, annotation)


def replace_submission(ground_truth: GroundTruth, annotation: core.Annotation) -> None:
    """Make this what counts of the present revision."""
    annotation = annotation.clip(~ceded_frames(ground_truth))
    _write_snapshot(ground_truth, annotation, taxon_ids(ground_truth.video.project_id))
    _announce_change([ground_truth])


def withdraw_submission(ground_truth: GroundTruth) -> None:
    """Leave only the draft. The caller sends `ground_truth_withdrawn`."""
    Submission.objects.filter(ground_truth=ground_truth).delete()
    ground_truth.submitted_revision = None
    ground_truth.save(update_fields=["submitted_revision"])
    submissions_changed.send([ground_truth.video_id])


def merge_with_tasks(free: core.Annotation | None, video: Video, author: User) -> core.Annotation | None:
    """All of one person's work on a video: their submitted tasks, and `free` on the other frames."""
    whole = free
    for task in submitted_ground_truths(video).filter(author=author, task_start__isnull=False):
        part = read_submission(task)
        rest = whole.clip(~part.coverage) if whole else replace(part, tracks=())
        tracks = tuple(replace(track, key=f"{task.pk}-{track.key}") for track in part.tracks)
        whole = replace(rest, tracks=rest.tracks + tracks, coverage=rest.coverage | part.coverage)
    return whole


def _write_snapshot(ground_truth: GroundTruth, annotation: core.Annotation, ids: dict[str, int]) -> None:
    values = {
        "revision": ground_truth.revision,
        "object_count": annotation.object_count,
        "coverage": annotation.coverage.as_lists(),
        "marking": annotation.marking.value,
        "coverage_is_guess": annotation.coverage_is_guess,
        "packed": pack_annotation(annotation, lambda name: str(ids[name])),
    }
    with transaction.atomic():
        Submission.objects.defer("packed").update_or_create(ground_truth=ground_truth, defaults=values)
        GroundTruth.with_hidden.filter(pk=ground_truth.pk).update(submitted_revision=ground_truth.revision)
    ground_truth.submitted_revision = ground_truth.revision


def submitted_ground_truths(video: Video) -> QuerySet[GroundTruth]:
    """People's ground truths that have a submitted revision. The detector's and the players' are left out."""
    people = video.ground_truths.exclude(
        kind__in=[GroundTruthKind.DETECTED, GroundTruthKind.CROWD]
    ).select_related("author")
    return people.filter(submitted_revision__isnull=False)


def read_submission(ground_truth: GroundTruth) -> core.Annotation:
    names = taxon_names(ground_truth.video.project_id)
    row = Submission.objects.get(ground_truth=ground_truth)
    annotation = unpack_annotation(row.packed, lambda pk: names.get(int(pk)))
    return replace(annotation, marking=core.Marking(row.marking), coverage_is_guess=row.coverage_is_guess)
