"""What a best ground truth is made from, and whether that has changed since."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from annotator.best.models import BestGroundTruth
from annotator.best.review.models import GoldStretch, Ruling
from annotator.best.signals import named_crops_wanted
from annotator.core.consensus import METHOD, Opinion
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.videos.models import Video

BATCH = 500  # videos whose inputs are fetched at once

Review = dict[str, list[Any]]
"""The ids of a video's standing "rulings" and "gold" stretches, and its crops' "species", if any."""


def by_video(videos: Iterable[Video]) -> defaultdict[int, list[GroundTruth]]:
    """Each video's submitted ground truths by video id, ordered by author and then oldest submission first.

    The copy of a gold stretch is left out. It is made of the others, and would count their votes twice.
    """
    people = GroundTruth.objects.filter(video__in=list(videos), submitted_revision__isnull=False)
    rows = people.filter(gold_stretch=None).exclude(kind=Kind.DETECTED).select_related("author")
    found = defaultdict(list)
    for row in rows.order_by("author_id", "submission__submitted_at", "pk"):
        found[row.video_id].append(row)
    return found


def of(video: Video) -> list[GroundTruth]:
    return by_video([video])[video.pk]


def reviews(videos: Sequence[Video]) -> defaultdict[int, Review]:
    found: defaultdict[int, Review] = defaultdict(dict)
    for name, rows in (("rulings", Ruling.objects.filter(withdrawn_at=None)), ("gold", GoldStretch.objects)):
        for video, pk in rows.filter(video__in=videos).order_by("pk").values_list("video", "pk"):
            found[video].setdefault(name, []).append(pk)
    for video, crop in chain(*named_crops_wanted.send(videos)):
        found[video].setdefault("species", []).append(crop)
    return found


def review_of(video: Video) -> Review:
    return reviews([video])[video.pk]


def describe(ground_truths: Sequence[GroundTruth]) -> list[dict[str, Any]]:
    """What a version stores of these ground truths. With the method and the review, it decides the result."""
    return [
        {
            "ground_truth": row.pk,
            "author": row.author_id,
            "revision": row.submitted_revision,
            "gold": row.gold,
            **({"players": True} if row.kind == Kind.CROWD else {}),
        }
        for row in ground_truths
    ]


def is_stale(best: BestGroundTruth | None, ground_truths: Sequence[GroundTruth], review: Review) -> bool:
    """Whether the version was made by another method, or from other ground truths or another review."""
    if best is None:
        return bool(ground_truths)
    return (best.method, best.inputs, best.review) != (METHOD, describe(ground_truths), review)


def person(ground_truth: GroundTruth) -> str:
    """Who casts this ground truth's vote: its author, or the ground truth itself if it has none."""
    return str(ground_truth.author_id or f"#{ground_truth.pk}")


def drawn(ground_truths: Sequence[GroundTruth]) -> list[GroundTruth]:
    """The ground truths that vote and are judged, which is all but the players'."""
    return [row for row in ground_truths if row.kind != Kind.CROWD]


def opinions(ground_truths: Sequence[GroundTruth]) -> list[Opinion]:
    return [
        Opinion(
            str(row.pk),
            person(row),
            store.read_submitted(row),
            gold=row.gold,
            recency=position,
            players=row.kind == Kind.CROWD,
            assigned=row.stretch is not None,
        )
        for position, row in enumerate(ground_truths)
    ]
