"""The dashboard's figures. Each version's frames are counted once, in a census, and the current ones are
added up. People's figures are given as an admin sees them and as they see their own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, zip_longest

from django.db.models import F, Q, QuerySet

from annotator.best import store
from annotator.best.models import BestGroundTruth, Census
from annotator.best.quality.priors import record_totals
from annotator.best.review.selectors import current_disputes
from annotator.core.annotation import Annotation
from annotator.core.consensus import SkillEvidence, SkillRecord
from annotator.core.metrics.census import (
    COVERAGE_EDGES,
    frames_by_coverage,
    frames_by_objects,
    peak_object_counts,
)
from annotator.core.survey.timeline import format_clock
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Membership, Project, Role, User
from annotator.videos.files import frame_sizes
from annotator.videos.models import Video

MAX_TIMELINE_POINTS = 120  # on a video's timeline


def _video_size(video: Video) -> list[int]:
    return [video.width, video.height, video.frame_count]


def take_census(best: BestGroundTruth, annotation: Annotation) -> None:
    """Count the version's frames once, so that the dashboard never has to count objects."""
    width, height, frame_count = size = _video_size(best.video)
    stop = frame_count or max((end for _, end in annotation.coverage.ranges), default=0)
    step = max(1, -(-stop // MAX_TIMELINE_POINTS))
    figures = {
        "size": size,
        "by_objects": frames_by_objects(annotation),
        "by_coverage": frames_by_coverage(annotation, frame_sizes(best.video)) if width and height else [],
        "step": step,
        "peaks": peak_object_counts(annotation, step, stop),
    }
    Census.objects.update_or_create(best=best, defaults=figures)


def refresh_census(best: BestGroundTruth) -> None:
    """Count again if the video's size has changed since, as it does when its file arrives."""
    if Census.objects.filter(best=best).values_list("size", flat=True).first() != _video_size(best.video):
        take_census(best, store.read_version(best))


def stale_census_video_ids(project: Project) -> set[int]:
    """The ids of the videos whose size has changed since their current version was counted."""
    columns = ("video", "census__size", "video__width", "video__height", "video__frame_count")
    rows = BestGroundTruth.objects.current_in(project).order_by().values_list(*columns)
    return {video for video, counted, *size in rows if counted != size}


MAX_BARS = 16
COVERAGE_LABELS = ["0", *(f"{a}-{b}" for a, b in pairwise(COVERAGE_EDGES)), f">{COVERAGE_EDGES[-1]}"]

Bars = list[tuple[str, int]]


def _videos_in(subject: Project | Video) -> QuerySet[Video]:
    return Video.objects.filter(pk=subject.pk) if isinstance(subject, Video) else subject.videos.all()


def dashboard_versions(subject: Project | Video) -> QuerySet[BestGroundTruth]:
    """The current versions that rest on somebody's work."""
    return BestGroundTruth.objects.current_in(subject).filter(people__gt=0)


@dataclass(frozen=True)
class DashboardSummary:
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
        width = -(-(len(counts) - 1) // (MAX_BARS - 1))
        return [("0", counts[0])] + [
            (f"{low}-{low + width - 1}" if width > 1 else str(low), sum(counts[low : low + width]))
            for low in range(1, len(counts), width)
        ]


def _sum_histograms(histograms: Iterable[Sequence[int]]) -> list[int]:
    return [sum(column) for column in zip_longest(*histograms, fillvalue=0)]


def dashboard_summary(subject: Project | Video) -> DashboardSummary:
    versions = dashboard_versions(subject)
    census = {name: F(f"census__{name}") for name in ("by_objects", "by_coverage")}
    columns = ("video", "track_count", "object_count", "agreement", *census)
    rows = list(versions.order_by().annotate(**census).values_list(*columns, named=True))
    surveyed = {row.video: sum(row.by_objects or []) for row in rows}
    lengths = dict(_videos_in(subject).order_by().values_list("pk", "frame_count"))
    # A video where people agree on nothing may have no objects left, and must still count.
    rated = [(row.agreement, max(row.object_count, 1)) for row in rows if row.agreement is not None]
    return DashboardSummary(
        videos=len(lengths),
        consolidated=len(rows),
        frames=sum(max(length, surveyed.get(pk, 0)) for pk, length in lengths.items()),
        tracks=sum(row.track_count for row in rows),
        objects=sum(row.object_count for row in rows),
        agreement=sum(share * n for share, n in rated) / sum(n for _, n in rated) if rated else None,
        open_disputes=current_disputes(subject, settled=False).count(),
        by_objects=_sum_histograms(row.by_objects or [] for row in rows),
        by_coverage=_sum_histograms(row.by_coverage or [] for row in rows),
    )


def object_timeline(video: Video) -> list[tuple[str, int | None]]:
    census = Census.objects.filter(best__in=dashboard_versions(video)).first()
    if census is None:
        return []
    if not video.frames_are_linked:
        return [(f"{i * census.step:,}", peak) for i, peak in enumerate(census.peaks)]
    clock = video.clock
    label = partial(format_clock, decimals=0) if census.step >= clock.usual_rate else "{:.1f} s".format
    return [(label(clock.seconds(i * census.step)), peak) for i, peak in enumerate(census.peaks)]


FEW_FISH = 20  # below this, one mistake moves a rate by more than five points


def _fish_judged(evidence: SkillEvidence) -> int:
    return round(evidence.found + evidence.missed + evidence.invented)


@dataclass(frozen=True)
class PersonQuality:
    user: User
    record: SkillRecord
    videos: int

    @property
    def is_rough(self) -> bool:
        return _fish_judged(self.record.gold + self.record.agreement) < FEW_FISH

    @property
    def is_ignored(self) -> bool:
        return self.record.is_spam

    @property
    def only_in_pairs(self) -> bool:
        """Whether the person was only ever compared with one other.

        When two people differ, either may be at fault, so such figures are shown but change no vote's weight.
        """
        return bool(self.record.objects) and not (self.record.gold.objects or self.record.decisive.objects)

    @property
    def parts(self) -> list[tuple[str, SkillEvidence]]:
        return [("against gold", self.record.gold), ("by agreement", self.record.agreement)]


def quality_by_person(project: Project) -> list[PersonQuality]:
    """The figures of all annotators and all who have a record, least weight first and the unmeasured last."""
    records = record_totals(project)
    members = Membership.objects.filter(project=project, role=Role.ANNOTATOR).values("user")
    work = GroundTruth.objects.filter(video__project=project, submitted_revision__isnull=False)
    users = User.objects.filter(Q(pk__in=members) | Q(pk__in=work.values("author")))
    found = [PersonQuality(user, *records[user.pk]) for user in users]
    return sorted(
        found, key=lambda each: (not each.record.objects, each.record.weight or 0, each.user.username)
    )


@dataclass(frozen=True)
class OwnFigures:
    """The figures that a person may see of themselves.

    They are pooled and rounded, because a figure for one video or an exact count would show which work was
    gold.
    """

    miss_rate: float | None
    false_rate: float | None
    precision: float | None
    weight: float | None
    objects: int
    is_rough: bool


def own_figures(project: Project, user: User) -> OwnFigures:
    record, _ = record_totals(project, user)[user.pk]
    rates = record.miss_rate, record.false_rate, record.precision, record.weight
    miss, false, precision, weight = (None if rate is None else round(rate, 2) for rate in rates)
    objects = round(record.objects, 1 - len(str(record.objects)))
    return OwnFigures(miss, false, precision, weight, objects, PersonQuality(user, record, 0).is_rough)


def count_gold_videos(project: Project) -> int:
    gold = project.videos.filter(ground_truths__gold=True, ground_truths__submitted_revision__isnull=False)
    return gold.distinct().count()
