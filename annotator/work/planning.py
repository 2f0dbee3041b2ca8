"""Making and changing plans. Nothing here touches anyone's ground truth."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from django.db import transaction

from annotator.assist.selectors import ready_videos
from annotator.core import sampling
from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.projects.models import Project
from annotator.videos.models import Video
from annotator.work.models import Method, Plan, Stretch

MAX_STRETCHES = 5000  # in one plan
NO_SITE, NO_DATE = "No site", "No date"
STRATA = {"site-date": "site and date", "site": "site", "date": "date", "project": "project as a whole"}


@dataclass(frozen=True)
class Design:
    seconds: float
    each: int
    strata: str
    seed: int
    sites: Sequence[str] = ()  # none means all
    since: str = ""  # ISO dates, both included
    until: str = ""


def site_of(video: Video) -> str:
    return video.deployment.site or NO_SITE


def _frames(video: Video, seconds: float) -> int:
    return max(1, round(seconds * video.frame_rate))


def _check_size(count: int) -> None:
    if count > MAX_STRETCHES:
        raise InputError(f"A plan may hold {MAX_STRETCHES:,} stretches, and this would make {count:,}.")


def sample(project: Project, method: str, design: Design) -> list[Stretch]:
    """Draw a sample of stretches. They are not saved, so that this serves as the preview too."""
    videos = list(ready_videos(project).select_related("deployment"))
    videos.sort(key=lambda v: (v.recorded_at.timestamp() if v.recorded_at else 0, v.deployment.name, v.name))
    recordings = []
    for at, video in enumerate(videos):
        day = video.recorded_at.date().isoformat() if video.recorded_at else ""
        if design.sites and site_of(video) not in design.sites:
            continue
        if (design.since or design.until) and not (day and design.since <= day <= (design.until or day)):
            continue
        parts = {"site": site_of(video), "date": day or NO_DATE, "project": "All video"}
        stratum = ", ".join(parts[name] for name in design.strata.split("-"))
        recordings.append(sampling.Recording(at, stratum, video.frame_count, _frames(video, design.seconds)))
    if not recordings:
        raise InputError("No playable video is from those sites and dates.")
    drawn = sampling.draw(recordings, design.each, design.seed, systematic=method == Method.SYSTEMATIC)
    _check_size(len(drawn))
    return [
        Stretch(
            video=videos[d.key], start=d.start, stop=d.stop, method=method, stratum=d.stratum, chance=d.chance
        )
        for d in drawn
    ]


@transaction.atomic
def save_sample(plan: Plan, design: Design, stretches: Sequence[Stretch]) -> None:
    plan.design = asdict(design)
    plan.save()
    for stretch in stretches:
        stretch.plan = plan
    Stretch.objects.bulk_create(stretches, 500)


@transaction.atomic
def choose(plan: Plan, spans: Sequence[tuple[Video, int, int]], seconds: float | None = None) -> int:
    """Add frames [start, stop) of some videos to a plan, cut into pieces. Returns how many were added.

    Frames that the plan already has are left out.
    """
    _require_by_hand(plan)
    planned = plan.stretches.filter(method=Method.CHOSEN)
    pieces = []
    for video, start, stop in spans:
        if not 0 <= start < stop <= video.frame_count:
            frames = f"frames 0 to {video.frame_count - 1} of {video.name}"
            raise InputError(f"Choose a stretch that runs forward, within {frames}.")
        had = Coverage.of(planned.filter(video=video).values_list("start", "stop"))
        length = _frames(video, seconds) if seconds else video.frame_count
        pieces += [(video, *span, length) for span in (Coverage.of([(start, stop)]) - had).ranges]
    _check_size(planned.count() + sum(sampling.piece_count(b - a, length) for _, a, b, length in pieces))
    added = [
        Stretch(plan=plan, video=video, start=start, stop=stop, method=Method.CHOSEN)
        for video, first, end, length in pieces
        for start, stop in sampling.cut(first, end, length)
    ]
    return len(Stretch.objects.bulk_create(added, 500))


def _require_by_hand(plan: Plan) -> None:
    if plan.method != Method.CHOSEN:
        raise InputError("Changing a sample's stretches by hand would bias it. Make another plan.")


@transaction.atomic
def drop(stretch: Stretch) -> None:
    _require_by_hand(stretch.plan)
    if stretch.tasks.filter(ground_truth__isnull=False).exists():
        raise InputError("Someone has worked on this stretch, so it stays.")
    stretch.delete()


@transaction.atomic
def remove(plan: Plan) -> None:
    plan.stretches.filter(tasks=None).delete()
    plan.removed = True
    plan.save(update_fields=["removed"])
