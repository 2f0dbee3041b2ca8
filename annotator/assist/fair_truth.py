"""The part of a truth on which machine work can be scored fairly.

Two things flatter a detector: footage that it learned from, and a truth that people made by accepting its own
proposals. Evaluate, a model's page and the dashboard all leave these out by the rules here.
"""

from collections.abc import Collection
from functools import cache

from django.db.models import Q, QuerySet

from annotator.assist.models import DetectorPass, DetectorRecord
from annotator.core.annotation import Annotation, Coverage
from annotator.core.consensus.marks import with_surveyed_coverage
from annotator.core.learning.held_pictures import PictureRule, held_frames
from annotator.core.proposals import rests_on_proposals
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.models import Project
from annotator.videos.footage_marks import FootageMarks
from annotator.videos.models import Video

UNKNOWN_TRAINING = (
    "Nothing records what {} learned from. If that was any of this footage, its score is too high"
)


class LearnedFrames:
    """Finds the frames of one project that detectors learned from."""

    def __init__(self, project: Project) -> None:
        self._footage = FootageMarks(project)
        self._seen = cache(_recorded_marks)
        self._by_record = cache(lambda record_id: self.by_marks(self._seen(record_id)))

    def by_marks(self, seen: Collection[str] | None) -> dict[int, Coverage]:
        """The frames, by video id, that a detector with these marks learned from.

        None is for a detector that does not say. It is taken to have learned from the training pictures of
        every data set that keeps others for validation or test.
        """
        if seen is not None:
            return self._footage.frames_with(seen)
        kept_back = {
            video.pk: held_frames(pictures, PictureRule.SPLIT, linked=video.frames_are_linked)
            for video, pictures in self._footage.pictures.items()
        }
        return {pk: ~frames for pk, frames in kept_back.items() if frames}

    def by_record(self, record_id: int | None, video: Video) -> Coverage:
        """The frames of this video that a recorded detector learned from. None is for imported proposals."""
        return self._by_record(record_id).get(video.pk, Coverage())

    def is_known(self, record_id: int | None) -> bool:
        return self._seen(record_id) is not None


def _recorded_marks(record_id: int | None) -> list[str] | None:
    return DetectorRecord.objects.get(pk=record_id).seen if record_id else None


def frames_learned_by_makers(video: Video) -> Coverage:
    """The frames whose present proposals were made by a detector that had learned from them."""
    learned = LearnedFrames(video.project)
    passes = DetectorPass.objects.filter(video=video, replaced_at=None)
    return Coverage.union(
        Coverage.of(each.frames) & learned.by_record(each.detector_id, video) for each in passes
    )


def passes_by(video: Video, key: str, version: str) -> QuerySet[DetectorPass]:
    """A detector's searches of a video, under whatever name its file had at the time."""
    same = Q(detector__key=key) | Q(detector__version=version) if version else Q(detector__key=key)
    return DetectorPass.objects.filter(same, video=video)


def frames_made_from(video: Video, truth: Annotation, passes: QuerySet[DetectorPass]) -> Coverage:
    """The frames on which the truth rests on proposals that people may have accepted from these passes."""
    if not rests_on_proposals(truth.clip(truth.coverage)):
        return Coverage()
    for work in store.submitted_ground_truths(video).filter(gold_stretch=None).select_related("submission"):
        offered = passes.filter(created_at__lte=work.submission.submitted_at)
        if work.kind == GroundTruthKind.DRAWN and not work.derived_from_id:  # a copy's marks may be older
            offered = offered.exclude(replaced_at__lt=work.created_at)
        if offered.exists() and rests_on_proposals(store.read_submission(work)):
            return assisted_frames(video, truth)
    return Coverage()


def assisted_frames(video: Video, truth: Annotation) -> Coverage:
    """The truth's frames that nobody has marked in full without accepting proposals.

    Those with no accepted box are among them. Scoring only there would count the detector's faults alone.
    """
    people = store.submitted_ground_truths(video).filter(gold_stretch=None)
    unaided = (work for work in map(store.read_submission, people) if not rests_on_proposals(work))
    return truth.coverage - Coverage.union(with_surveyed_coverage(work).coverage for work in unaided)
