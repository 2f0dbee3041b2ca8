"""Each person's record on each video.

A record is what one video's submissions show alone, with no history. If history fed back into it, a project's
result would depend on the order of its videos, and every run would move it again.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from itertools import accumulate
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
    return PersonEvidence.objects.filter(records__video__project=project, records__method=METHOD)


def totals(project: Project, only: User | None = None) -> defaultdict[int, tuple[Record, int]]:
    """By user id, the whole record and its number of videos. For pages: the last digits may vary."""
    rows = _evidence(project).filter(author=only) if only else _evidence(project)
    sums = rows.values_list("author", "part").annotate(Count("pk"), *(Sum(name) for name in COUNTS))
    found: defaultdict[int, tuple[Record, int]] = defaultdict(lambda: (Record(), 0))
    for author, part, videos, *counts in sums:
        found[author] = replace(found[author][0], **{part: Evidence(*counts)}), videos
    return found


class Ledger:
    """A project's records as they stand now, by user id."""

    def __init__(self, project: Project) -> None:
        self._records: defaultdict[int, dict[int, Record]] = defaultdict(dict)
        self._without: dict[int, dict[int | None, Record]] = {}
        parts: defaultdict[tuple[int, int], dict[str, Evidence]] = defaultdict(dict)
        rows = _evidence(project).values_list("author", "records__video", "part", *COUNTS)
        for author, video, part, *counts in rows:
            parts[author, video][part] = Evidence(*counts)
        for (author, video), each in parts.items():
            self._records[author][video] = Record(**each)

    def total(self, author: int, *, without: Video | None = None) -> Record:
        if author not in self._without:
            self._without[author] = _sums(self._records[author])
        sums = self._without[author]
        return sums.get(without.pk if without else None, sums[None])


def _sums(by_video: Mapping[int, Record]) -> dict[int | None, Record]:
    """The sum without each video in turn, and under None with all, in linear time."""
    # In order of content and not of id, since floats do not add up quite the same in another order.
    videos = sorted(by_video, key=lambda video: repr(by_video[video]))
    records = [by_video[video] for video in videos]
    before = list(accumulate(records, initial=Record()))
    after = list(accumulate(reversed(records), initial=Record()))[::-1]
    return {None: before[-1], **{video: before[i] + after[i + 1] for i, video in enumerate(videos)}}


def _describe(video: Video, ground_truths: Sequence[GroundTruth]) -> list[dict[str, Any]]:
    described = inputs.describe(inputs.drawn(ground_truths))
    return [*described, *map(dict, video.gold_stretches.values("id", "ground_truth"))]


def is_current(video: Video, ground_truths: Sequence[GroundTruth]) -> bool:
    stored = VideoRecords.objects.filter(video=video).values_list("method", "inputs").first()
    return stored == (METHOD, _describe(video, ground_truths))


@transaction.atomic
def remember(video: Video, ground_truths: Sequence[GroundTruth], records: Mapping[str, Record]) -> None:
    """Store what these submissions show, and score them, unless newer ones have come in meanwhile."""
    described = _describe(video, ground_truths)
    if described != _describe(video, inputs.of(video)):
        return
    judged = {
        row: record for row in ground_truths if (record := records.get(inputs.person(row))) and record.objects
    }
    fields = {"method": METHOD, "inputs": described}
    stored, _ = VideoRecords.objects.update_or_create(video=video, defaults=fields)
    stored.evidence.all().delete()
    by_author = {row.author_id: record for row, record in judged.items() if row.author_id}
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


def _f1(record: Record) -> float | None:
    seen = record.overall
    trials = 2 * seen.found + seen.missed + seen.invented
    return 2 * seen.found / trials if trials else None
