"""Which detector made which frames of a video's proposals, now and earlier."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotator.assist.detectors import Detector
from annotator.assist.models import DetectorPass, DetectorRecord
from annotator.core.annotation import Coverage
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project


def record_detector(project: Project, detector: Detector) -> DetectorRecord:
    seen = None if detector.seen is None else sorted(detector.seen)
    fields = {"name": detector.title, "version": detector.version, "seen": seen}
    records = DetectorRecord.objects.defer("seen")
    record, _ = records.get_or_create(project=project, key=detector.key, defaults=fields)
    if seen and not record.version:  # an earlier release kept neither for a command's model
        records.filter(pk=record.pk).update(**fields)
    return record


def record_pass(run: GroundTruth, detector: Detector | None, frames: Coverage) -> list[DetectorPass]:
    """Note who made these frames of a new run, and return all the passes that the run now consists of.

    With no detector, the frames were imported from the file that the run is named after.
    """
    kept = Coverage.of(run.coverage) - frames
    passes = DetectorPass.objects.filter(video=run.video, replaced_at=None)
    for earlier in passes:
        earlier.frames = (Coverage.of(earlier.frames) & kept).as_lists()
        earlier.replaced_at = None if earlier.frames else timezone.now()
        earlier.save(update_fields=["frames", "replaced_at"])
    DetectorPass.objects.create(
        video=run.video,
        detector=record_detector(run.video.project, detector) if detector else None,
        name=detector.title if detector else run.name,
        frames=frames.as_lists(),
    )
    return list(passes.all())


def current_passes(project_id: int) -> QuerySet[DetectorPass]:
    """The passes whose proposals are on offer in a project."""
    runs = GroundTruth.objects.filter(video=OuterRef("video"), kind=GroundTruthKind.DETECTED)
    return DetectorPass.objects.filter(Exists(runs), video__project=project_id, replaced_at=None)


def run_makers(run: GroundTruth) -> str:
    """Who made a run, such as "Model 2 and Motion detector"."""
    passes = DetectorPass.objects.filter(video=run.video_id, replaced_at=None)
    return join_names(passes.values_list("name", flat=True)) or run.name


IMPORTED_PROPOSALS = "Imported proposals"


def project_makers(project_id: int, videos: QuerySet[Any] | None = None) -> dict[int | None, str]:
    """The name of each detector that has proposals on offer, by its record's id. Imports are under None."""
    passes = current_passes(project_id).order_by("detector")
    passes = passes if videos is None else passes.filter(video__in=videos)
    rows = list(passes.values_list("detector", "detector__name", "detector__version").distinct())
    uses = Counter(name for _, name, _ in rows)  # `train` gives every model file in a folder one name
    return {
        pk: f"{name} ({version[:8]})" if uses[name] > 1 else name or IMPORTED_PROPOSALS
        for pk, name, version in rows
    }


def join_names(names: Iterable[str]) -> str:
    *others, last = list(dict.fromkeys(names)) or [""]
    return f"{', '.join(others)} and {last}" if others else last
