"""Moves all that people have made on a video's frames, when its check gives those new numbers, or when
its footage comes at another size.

A new table that names frames needs a place here, unless it is made again from these.
"""

from annotator.behaviours.models import PresenceTable, Sample
from annotator.best.inputs import mark_videos_pending
from annotator.best.models import BestGroundTruth
from annotator.clicks.models import Clustering, Consolidation, Showing
from annotator.clicks.services import queue_play_consolidation
from annotator.core.reframing import Reframing
from annotator.core.renumbering import Renumbering
from annotator.core.serialization import pack_annotation, unpack_annotation
from annotator.groundtruth.renumbering import renumber_event, renumber_ground_truths
from annotator.groundtruth.resizing import resize_ground_truths, resize_packed
from annotator.videos.models import Video
from annotator.videos.signals import frames_renumbered, frames_resized
from annotator.work.models import Task


@frames_renumbered.connect
def move_work_with_its_pictures(video: Video, renumbering: Renumbering) -> None:
    renumber_ground_truths(video, renumbering)
    _move_review(video, renumbering)
    _move_tasks(video, renumbering)
    _move_behaviours(video, renumbering)
    _move_plays(video, renumbering)
    for crop in video.crops.exclude(frame=None):
        crop.frame = renumbering.frame(crop.frame or 0)
        crop.save(update_fields=["frame"])
    for pinned in (video.comments.all(), video.maxn_checks.all(), video.counted_frames.all()):
        for pk, frame in list(pinned.values_list("pk", "frame")):
            pinned.filter(pk=pk).update(frame=renumbering.frame(frame))
    for stretch in video.screened_stretches.all():
        stretch.start, stretch.stop = renumbering.span(stretch.start, stretch.stop)
        stretch.save(update_fields=["start", "stop"])


@frames_resized.connect
def scale_work_to_its_footage(video: Video, reframing: Reframing) -> None:
    """Crops, plays and events need footage, so there are none yet."""
    resize_ground_truths(video, reframing)
    for ruling in video.rulings.all():
        ruling.box = reframing.boxes([ruling.frame], ruling.box)[0].tolist()
        ruling.packed = resize_packed(ruling.packed, reframing)
        ruling.save(update_fields=["box", "packed"])
    for gold in video.gold_stretches.all():
        gold.packed = resize_packed(gold.packed, reframing)
        gold.save(update_fields=["packed"])
    for comment in video.comments.all():
        if comment.box:
            comment.box = reframing.boxes([comment.frame], comment.box)[0].tolist()
            comment.save(update_fields=["box"])
    if BestGroundTruth.objects.filter(video=video).exists():
        mark_videos_pending([video.pk])


def _repack(packed: bytes | memoryview, renumbering: Renumbering) -> bytes:
    return pack_annotation(renumbering.annotation(unpack_annotation(packed)))


def _move_review(video: Video, renumbering: Renumbering) -> None:
    for ruling in video.rulings.all():
        ruling.start, ruling.stop = renumbering.span(ruling.start, ruling.stop)
        ruling.frame, ruling.packed = renumbering.frame(ruling.frame), _repack(ruling.packed, renumbering)
        ruling.effect |= {key: renumbering.ranges(ruling.effect[key]).as_lists() for key in ("keep", "drop")}
        ruling.save()
    for gold in video.gold_stretches.all():
        gold.start, gold.stop = renumbering.span(gold.start, gold.stop)
        gold.packed = _repack(gold.packed, renumbering)
        gold.save()
    if BestGroundTruth.objects.filter(video=video).exists():
        mark_videos_pending([video.pk])


def _move_tasks(video: Video, renumbering: Renumbering) -> None:
    for stretch in video.stretches.all():
        stretch.start, stretch.stop = renumbering.span(stretch.start, stretch.stop)
        stretch.save(update_fields=["start", "stop"])
    for task in Task.objects.filter(stretch__video=video):
        task.watched = renumbering.ranges(task.watched).as_lists()
        task.save(update_fields=["watched"])


def _move_behaviours(video: Video, renumbering: Renumbering) -> None:
    events = video.events.all()
    for event in events:
        events.filter(pk=event.pk).update(**renumber_event(event.start, event.stop, event.fish, renumbering))
    # They are taken out and put back, since one may move to where another still is.
    samples = list(Sample.objects.filter(video=video))
    Sample.objects.filter(video=video).delete()
    for sample in samples:
        sample.start, sample.stop = renumbering.span(sample.start, sample.stop)
        sample.packed = _repack(sample.packed, renumbering)
    Sample.objects.bulk_create(samples, ignore_conflicts=True)
    PresenceTable.objects.filter(detector__video=video).delete()


def _move_plays(video: Video, renumbering: Renumbering) -> None:
    showings = list(Showing.objects.filter(ground_truth__video=video))
    for showing in showings:
        showing.shown = sorted({renumbering.frame(frame) for frame in showing.shown})
        showing.watched, showing.verdicts = renumbering.ranges(showing.watched).as_lists(), None
        showing.save()
    if showings:
        Clustering.objects.filter(video=video).delete()
        Consolidation.objects.filter(video=video).update(digest="")
        queue_play_consolidation(video)
