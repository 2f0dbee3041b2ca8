"""What an admin says that an ONNX file learned from, since the file itself does not say."""

from collections.abc import Collection

from django.db import transaction

from annotator.assist.models import DetectorRecord
from annotator.core.learning.held_pictures import UNLEARNED_SPLITS
from annotator.learning.models import TrainedModel
from annotator.videos.footage_marks import FootageMarks


@transaction.atomic
def add_learned_videos(model: TrainedModel, video_ids: Collection[int]) -> None:
    """No score of the model will include these videos, but for a data set's validation and test pictures."""
    footage = FootageMarks(model.project)
    sets = (own for video, own in footage.pictures.items() if not video.frames_are_linked)
    kept_back = {each.mark for own in sets for each in own if each.split in UNLEARNED_SPLITS}
    earlier = TrainedModel.objects.select_for_update().values_list("seen", flat=True).get(pk=model.pk)
    _store_marks(model, (footage.marks_of(video_ids) - kept_back).union(earlier))


@transaction.atomic
def forget_learned_videos(model: TrainedModel) -> None:
    _store_marks(model, ())


def _store_marks(model: TrainedModel, marks: Collection[str]) -> None:
    """The proposals that it has made already follow, and its score no longer holds."""
    TrainedModel.objects.filter(pk=model.pk).update(seen=sorted(marks), report=None)
    records = DetectorRecord.objects.filter(project=model.project_id, version=model.fingerprint)
    records.update(seen=sorted(marks) or None)
