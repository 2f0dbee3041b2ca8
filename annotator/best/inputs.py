"""What a best ground truth is made from, and which ones are known to lag behind their inputs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from django.db.models import F, QuerySet

from annotator.best.models import BestGroundTruth, GoldStretch, PendingProject, PendingVideo, Ruling
from annotator.best.signals import named_crops_wanted
from annotator.core.consensus import FUSION_METHOD, Opinion
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Submission
from annotator.projects.models import Project
from annotator.videos.models import Video

VIDEOS_PER_BATCH = 500  # videos whose inputs are fetched at once

ReviewInputs = dict[str, list[Any]]
"""The ids of a video's standing "rulings" and "gold" stretches, and its crops' "species", if any."""


def submissions_by_video(videos: Iterable[Video]) -> defaultdict[int, list[GroundTruth]]:
    """Each video's submitted ground truths by video id, ordered by author and then oldest submission first.

    The copy of a gold stretch is left out. It is made of the others, and would count their votes twice.
    """
    people = GroundTruth.objects.filter(video__in=list(videos), submitted_revision__isnull=False)
    rows = people.filter(gold_stretch=None).exclude(kind=GroundTruthKind.DETECTED).select_related("author")
    found = defaultdict(list)
    for row in rows.order_by("author_id", "submission__submitted_at", "pk"):
        found[row.video_id].append(row)
    return found


def video_submissions(video: Video) -> list[GroundTruth]:
    return submissions_by_video([video])[video.pk]


def review_inputs_by_video(videos: Sequence[Video]) -> defaultdict[int, ReviewInputs]:
    found: defaultdict[int, ReviewInputs] = defaultdict(dict)
    for name, rows in (("rulings", Ruling.objects.filter(withdrawn_at=None)), ("gold", GoldStretch.objects)):
        for video, pk in rows.filter(video__in=videos).order_by("pk").values_list("video", "pk"):
            found[video].setdefault(name, []).append(pk)
    for video, crop in chain(*named_crops_wanted.send(videos)):
        found[video].setdefault("species", []).append(crop)
    return found


def review_inputs(video: Video) -> ReviewInputs:
    return review_inputs_by_video([video])[video.pk]


def describe_inputs(ground_truths: Sequence[GroundTruth]) -> list[dict[str, Any]]:
    """What a version stores of these ground truths. With the method and the review, it decides the result."""
    return [
        {
            "ground_truth": row.pk,
            "author": row.author_id,
            "revision": row.submitted_revision,
            "gold": row.gold,
            **({"players": True} if row.kind == GroundTruthKind.CROWD else {}),
        }
        for row in ground_truths
    ]


def is_stale(
    best: BestGroundTruth | None, ground_truths: Sequence[GroundTruth], review: ReviewInputs
) -> bool:
    """Whether the version was made by another method, or from other ground truths or another review."""
    if best is None:
        return bool(ground_truths)
    return (best.method, best.inputs, best.review) != (FUSION_METHOD, describe_inputs(ground_truths), review)


def voter_key(ground_truth: GroundTruth) -> str:
    """Who casts this ground truth's vote: its author, or the ground truth itself if it has none."""
    return str(ground_truth.author_id or f"#{ground_truth.pk}")


def without_players(ground_truths: Sequence[GroundTruth]) -> list[GroundTruth]:
    """The ground truths that vote and are judged, which is all but the players'."""
    return [row for row in ground_truths if row.kind != GroundTruthKind.CROWD]


def read_opinions(ground_truths: Sequence[GroundTruth]) -> list[Opinion]:
    submissions = Submission.objects.filter(ground_truth__in=[row.pk for row in ground_truths])
    submitted = dict(submissions.values_list("ground_truth", "submitted_at"))

    def corrected_key(row: GroundTruth) -> str:
        """A source that was submitted after the copy was made may itself be the newer of the two."""
        when = submitted.get(row.derived_from_id or 0)
        return str(row.derived_from_id) if when and when <= row.created_at else ""

    return [
        Opinion(
            str(row.pk),
            voter_key(row),
            store.read_submission(row),
            gold=row.gold,
            recency=position,
            players=row.kind == GroundTruthKind.CROWD,
            assigned=row.stretch is not None,
            frames_are_linked=row.video.frames_are_linked,
            corrects=corrected_key(row),
        )
        for position, row in enumerate(ground_truths)
    ]


# Whatever changes an input leaves a mark here, and a rebuild takes it away. Pages read the marks to say that
# a result is out of date, and the worker's sweep queues any that nobody has, such as those that a command
# left.


def mark_videos_pending(video_ids: Iterable[int], *, queued: bool = False) -> None:
    ids = iter(video_ids)
    while batch := list(islice(ids, VIDEOS_PER_BATCH)):
        PendingVideo.objects.bulk_create([PendingVideo(video_id=pk) for pk in batch], ignore_conflicts=True)
        PendingVideo.objects.filter(video__in=batch).update(changes=F("changes") + 1, queued=queued)


def mark_project_pending(project_id: int) -> None:
    PendingProject.objects.bulk_create([PendingProject(project_id=project_id)], ignore_conflicts=True)
    PendingProject.objects.filter(project=project_id).update(changes=F("changes") + 1, queued=False)


def pending_marks(subject: Video | Project) -> QuerySet[PendingVideo] | QuerySet[PendingProject]:
    if isinstance(subject, Video):
        return PendingVideo.objects.filter(video=subject)
    return PendingProject.objects.filter(project=subject)


def pending_video_ids(project: Project) -> set[int]:
    return set(PendingVideo.objects.filter(video__project=project).values_list("video", flat=True))


@contextmanager
def clear_pending_after(subject: Video | Project) -> Iterator[None]:
    """Take the pending mark away when the rebuild inside this block ends.

    The mark stays if the rebuild fails, or if another change came in meanwhile.
    """
    seen = pending_marks(subject).values_list("changes", flat=True).first()
    yield
    if seen is not None:
        pending_marks(subject).filter(changes=seen).delete()
