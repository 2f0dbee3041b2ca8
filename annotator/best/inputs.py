"""What a best ground truth is made from, and whether that has changed since."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from annotator.best.models import BestGroundTruth
from annotator.core.consensus import METHOD, Opinion
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.videos.models import Video


def by_video(videos: Iterable[Video]) -> defaultdict[int, list[GroundTruth]]:
    """Each video's submitted ground truths, by author, and each author's oldest submission first."""
    people = GroundTruth.objects.filter(video__in=list(videos), submitted_revision__isnull=False)
    rows = people.exclude(kind=Kind.DETECTED).select_related("author")
    found = defaultdict(list)
    for row in rows.order_by("author_id", "submission__submitted_at", "pk"):
        found[row.video_id].append(row)
    return found


def of(video: Video) -> list[GroundTruth]:
    return by_video([video])[video.pk]


def describe(ground_truths: Sequence[GroundTruth]) -> list[dict[str, Any]]:
    """All that decides the result, besides the method."""
    return [
        {
            "ground_truth": row.pk,
            "author": row.author_id,
            "revision": row.submitted_revision,
            "gold": row.gold,
        }
        for row in ground_truths
    ]


def is_stale(best: BestGroundTruth | None, ground_truths: Sequence[GroundTruth]) -> bool:
    """Whether consolidating these would give a new version."""
    if best is None:
        return bool(ground_truths)
    return best.method != METHOD or best.inputs != describe(ground_truths)


def person(ground_truth: GroundTruth) -> str:
    """A name and not an id, so that ties fall the same way whoever signed up first."""
    return ground_truth.author.username if ground_truth.author else f"#{ground_truth.pk}"


def opinions(ground_truths: Sequence[GroundTruth]) -> list[Opinion]:
    return [
        Opinion(str(row.pk), person(row), store.read_submitted(row), gold=row.gold, recency=position)
        for position, row in enumerate(ground_truths)
    ]
