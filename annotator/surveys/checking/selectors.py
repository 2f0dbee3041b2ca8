"""Reads checks, and the fish on a frame that is being checked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.db.models import QuerySet

from annotator.best.models import BestGroundTruth, BestTrack
from annotator.best.store import unpack_sources
from annotator.core.attributes import LifeStages
from annotator.core.survey.checks import CheckVerdict, FrameCheck
from annotator.core.survey.maxn import NO_STAGE
from annotator.projects.models import Project, User
from annotator.surveys.models import Check
from annotator.videos.models import Deployment


def standing_checks() -> QuerySet[Check]:
    return Check.objects.filter(withdrawn_at=None)


def checks_by_video(
    project: Project, names: Mapping[int, str], stages: LifeStages, deployment: Deployment | None = None
) -> dict[int, list[FrameCheck]]:
    """The checks that stand, oldest first, with taxa and stages under their present names."""
    rows = standing_checks().filter(video__project=project)
    rows = rows.filter(video__deployment=deployment) if deployment else rows
    columns = ("video", "frame", "taxon", "verdict", "before", "fish", "created_at", "checker")
    found, listed = defaultdict(list), list(rows.values_list(*columns))
    people = {user.pk: user.label for user in User.objects.filter(pk__in=rows.values("checker"))}
    for video, frame, taxon, verdict, before, fish, when, checker in listed:
        by_stage = Counter[str]()
        for value, count in fish.items():
            by_stage[stages.stage_of({stages.key: value}, None) or NO_STAGE] += count
        said = CheckVerdict(verdict), before, dict(by_stage), when.date().isoformat()
        found[video].append(FrameCheck(frame, names.get(taxon), *said, checker, people.get(checker, "")))
    return found


@dataclass(frozen=True)
class FishOnFrame:
    track: BestTrack
    box: list[float]
    count: int
    stage: str  # as it is stored; "" is none
    has_own_stage: bool  # the object has one, and not only its track
    sources: list[tuple[int, str]]  # the ground truth and the track of each mark that went into it


def fish_on_frame(best: BestGroundTruth, frame: int, stages: LifeStages) -> list[FishOnFrame]:
    """The fish of every taxon, from left to right."""
    stored, found = LifeStages(stages.key), []
    for row in best.objects_on(frame, frame + 1).select_related("track").order_by("x", "y", "track"):
        sources = [row.track.sources[position] for position in unpack_sources(row.sources)]
        found.append(
            FishOnFrame(
                track=row.track,
                box=[row.x, row.y, row.w, row.h],
                count=row.count,
                stage=stored.stage_of(row.track.attributes, row.attributes) or "",
                has_own_stage=stored.stage_of(None, row.attributes) is not None,
                sources=[(source["ground_truth"], source["track"]) for source in sources],
            )
        )
    return found


def count_by_stage(fish: Iterable[FishOnFrame]) -> Counter[str]:
    found = Counter[str]()
    for each in fish:
        found[each.stage] += each.count
    return found


def counted_alone(fish: Iterable[FishOnFrame], own_ground_truths: Iterable[int]) -> bool:
    """Whether these fish rest on one person's work alone, who then cannot be the second person."""
    marked_in = {ground_truth for each in fish for ground_truth, _ in each.sources}
    return bool(marked_in) and marked_in.issubset(own_ground_truths)


def awaits_merge(best: BestGroundTruth, frame: int, taxon: int | None) -> bool:
    """Whether a checker has corrected these fish since this version was built."""
    checks = Check.objects.filter(video=best.video_id, frame=frame, taxon=taxon)
    made = {ruling for rulings in checks.values_list("rulings", flat=True) for ruling in rulings}
    standing = best.video.rulings.filter(pk__in=made, withdrawn_at=None).values_list("pk", flat=True)
    return set(standing) != made.intersection(best.review.get("rulings", ()))
