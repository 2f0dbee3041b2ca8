"""The dashboard's figures, added up from each current version's census."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, zip_longest

from django.db.models import F, QuerySet

from annotator.best.models import BestGroundTruth
from annotator.best.quality.models import Census
from annotator.best.review.selectors import disputes
from annotator.core.metrics.census import COVERAGE_EDGES
from annotator.core.survey.timeline import clock
from annotator.projects.models import Project
from annotator.videos.models import Video

MOST_BARS = 16
COVERAGE_LABELS = ["0", *(f"{a}-{b}" for a, b in pairwise(COVERAGE_EDGES)), f">{COVERAGE_EDGES[-1]}"]

Bars = list[tuple[str, int]]


def _videos(subject: Project | Video) -> QuerySet[Video]:
    return Video.objects.filter(pk=subject.pk) if isinstance(subject, Video) else subject.videos.all()


def current_versions(subject: Project | Video) -> QuerySet[BestGroundTruth]:
    """The current versions that rest on somebody's work."""
    return BestGroundTruth.objects.current_in(subject).filter(people__gt=0)


@dataclass(frozen=True)
class Summary:
    videos: int
    consolidated: int
    frames: int
    tracks: int
    objects: int
    agreement: float | None
    open_disputes: int
    by_objects: list[int]
    by_coverage: list[int]

    @property
    def surveyed_frames(self) -> int:
        return sum(self.by_objects)

    @property
    def unsized_frames(self) -> int:
        return self.surveyed_frames - sum(self.by_coverage)

    @property
    def coverage_bars(self) -> Bars:
        return list(zip(COVERAGE_LABELS, self.by_coverage, strict=False))

    @property
    def object_bars(self) -> Bars:
        """Frames by their number of objects. Empty frames keep their own bar, and the rest may share bars."""
        counts = self.by_objects + [0] * (5 - len(self.by_objects))
        width = -(-(len(counts) - 1) // (MOST_BARS - 1))
        return [("0", counts[0])] + [
            (f"{low}-{low + width - 1}" if width > 1 else str(low), sum(counts[low : low + width]))
            for low in range(1, len(counts), width)
        ]


def _added(histograms: Iterable[Sequence[int]]) -> list[int]:
    return [sum(column) for column in zip_longest(*histograms, fillvalue=0)]


def summary(subject: Project | Video) -> Summary:
    versions = current_versions(subject)
    census = {name: F(f"census__{name}") for name in ("by_objects", "by_coverage")}
    columns = ("video", "track_count", "object_count", "agreement", *census)
    rows = list(versions.order_by().annotate(**census).values_list(*columns, named=True))
    surveyed = {row.video: sum(row.by_objects or []) for row in rows}
    lengths = dict(_videos(subject).order_by().values_list("pk", "frame_count"))
    # A video where people agree on nothing may have no objects left, and must still count.
    rated = [(row.agreement, max(row.object_count, 1)) for row in rows if row.agreement is not None]
    return Summary(
        videos=len(lengths),
        consolidated=len(rows),
        frames=sum(max(length, surveyed.get(pk, 0)) for pk, length in lengths.items()),
        tracks=sum(row.track_count for row in rows),
        objects=sum(row.object_count for row in rows),
        agreement=sum(share * n for share, n in rated) / sum(n for _, n in rated) if rated else None,
        open_disputes=disputes(subject, settled=False).count(),
        by_objects=_added(row.by_objects or [] for row in rows),
        by_coverage=_added(row.by_coverage or [] for row in rows),
    )


def timeline(video: Video) -> list[tuple[str, int | None]]:
    census = Census.objects.filter(best__in=current_versions(video)).first()
    if census is None:
        return []
    seconds = census.step / video.frame_rate
    label = partial(clock, decimals=0) if seconds >= 1 else "{:.1f} s".format
    return [(label(i * seconds), peak) for i, peak in enumerate(census.peaks)]
