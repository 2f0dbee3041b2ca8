"""Each person's record on each video.

A record is what one video's submissions show alone, with no history. If history fed back into it, a project's
result would depend on the order of its videos, and every run would move it again.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet, Sum

from annotator.best import inputs
from annotator.best.quality.models import PersonEvidence, VideoRecords
from annotator.core.consensus import METHOD, Evidence, Record
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, User
from annotator.videos.models import Video

COUNTS = ("found", "missed", "invented", "shapes", "error", "judged")  # in the order of Evidence's fields


def _evidence(project: Project) -> QuerySet[PersonEvidence, Any]:
    return PersonEvidence.objects.filter(
        records__video__project=project, records__video__deleted=False, records__method=METHOD
    )


def totals(project: Project, only: User | None = None) -> defaultdict[int, tuple[Record, int]]:
    """Each person's whole record and its number of videos, by user id.

    The database adds them up, so the last digits may vary from one call to the next.
    """
    rows = _evidence(project).filter(author=only) if only else _evidence(project)
    sums = rows.values_list("author", "part").annotate(Count("pk"), *(Sum(name) for name in COUNTS))
    found: defaultdict[int, tuple[Record, int]] = defaultdict(lambda: (Record(), 0))
    for author, part, videos, *counts in sums:
        found[author] = replace(found[author][0], **{part: Evidence(*counts)}), videos
    return found


class Ledger:
    """A project's records as they stand now. With `only`, it can answer for that one video alone."""

    def __init__(self, project: Project, only: Video | None = None) -> None:
        self._totals = totals(project)
        self._own: defaultdict[tuple[int, int], dict[str, Evidence]] = defaultdict(dict)
        rows = _evidence(project).filter(records__video=only) if only else _evidence(project)
        for author, video, part, *counts in rows.values_list("author", "records__video", "part", *COUNTS):
            self._own[author, video][part] = Evidence(*counts)

    def elsewhere(self, author: int, video_id: int) -> Record:
        """The author's record on all videos but this one."""
        return self._totals[author][0] - Record(**self._own.get((author, video_id), {}))

    def would_change(self, video_id: int, records: Mapping[int, Record]) -> bool:
        """Whether putting `records` in place of the video's present ones would change any rounded total."""
        return any(
            (self.elsewhere(author, video_id) + records.get(author, Record())).for_voting()
            != self._totals[author][0].for_voting()
            for author in {*records, *(author for author, _ in self._own)}
        )


def describe(video: Video, ground_truths: Sequence[GroundTruth], review: inputs.Review) -> list[Any]:
    """All that a video's records are made from, so that a change can be detected."""
    stretches = video.gold_stretches.values("id", "ground_truth") if "gold" in review else ()
    return [*inputs.describe(inputs.drawn(ground_truths)), *map(dict, stretches), *review.get("rulings", ())]


def has_evidence(video: Video) -> bool:
    return PersonEvidence.objects.filter(records__video=video).exists()


def stored_inputs(videos: Sequence[Video]) -> dict[int, list[Any]]:
    """What each video's stored records were made from, by video id."""
    return dict(VideoRecords.objects.filter(video__in=videos, method=METHOD).values_list("video", "inputs"))


@transaction.atomic
def remember(
    video: Video, ground_truths: Sequence[GroundTruth], described: list[Any], records: Mapping[str, Record]
) -> dict[int, Record] | None:
    """Store the records that these submissions show, and score each submission.

    Returns the records by user id, or None if newer submissions have come in meanwhile.
    """
    if described != describe(video, inputs.of(video), inputs.review_of(video)):
        return None
    judged = {
        row: record for row in ground_truths if (record := records.get(inputs.person(row))) and record.objects
    }
    by_author = {row.author_id: record for row, record in judged.items() if row.author_id}
    stored, _ = VideoRecords.objects.update_or_create(
        video=video, defaults={"method": METHOD, "inputs": described}
    )
    stored.evidence.all().delete()
    PersonEvidence.objects.bulk_create(
        PersonEvidence(
            records=stored, author_id=author, part=part, **dict(zip(COUNTS, astuple(evidence), strict=True))
        )
        for author, record in by_author.items()
        for part, evidence in vars(record).items()
    )
    for row in ground_truths:
        quality = _f1(judged[row]) if row in judged and not row.gold else None
        GroundTruth.objects.filter(pk=row.pk).update(quality=quality)
    return by_author


def _f1(record: Record) -> float | None:
    seen = record.overall
    trials = 2 * seen.found + seen.missed + seen.invented
    return 2 * seen.found / trials if trials else None
