"""Keeps imported marks on their fish when the video's footage comes, and is of another size."""

from dataclasses import replace

import numpy as np
from django.db.models import F

from annotator.core.reframing import Reframing
from annotator.core.serialization import pack_annotation, unpack_annotation
from annotator.groundtruth.models import GroundTruth, Object, Submission
from annotator.groundtruth.rows import Json, insert_rows, keyframe_rows, read_keyframes
from annotator.videos.models import Video


def resize_ground_truths(video: Video, reframing: Reframing) -> None:
    """Scale every kind of ground truth, and its submission. Call it in a transaction."""
    rows = GroundTruth.with_hidden.filter(video=video)
    # New revisions put whatever was made from them out of date. A submitted one stays submitted.
    rows.update(revision=F("revision") + 1, submitted_revision=F("submitted_revision") + 1)
    for row in rows:
        tracks = {track.key: track for track in row.tracks.all()}
        stored = list(read_keyframes(tracks.values(), row.keyframes.all(), {}))
        row.keyframes.all().delete()
        scaled = {
            tracks[each.track.key].pk: replace(each, track=reframing.track(each.track)) for each in stored
        }
        insert_rows(Object, list(keyframe_rows(row.pk, scaled)))
        for former in row.former_tracks.all():
            former.remains["keyframes"] = [
                _resize_json(each, reframing) for each in former.remains["keyframes"]
            ]
            former.save(update_fields=["remains"])
        submissions = Submission.objects.filter(ground_truth=row)
        for packed in submissions.values_list("packed", flat=True):
            submissions.update(packed=resize_packed(packed, reframing), revision=F("revision") + 1)


def resize_packed(packed: bytes | memoryview, reframing: Reframing) -> bytes:
    return pack_annotation(reframing.annotation(unpack_annotation(packed)))


def _resize_json(keyframe: Json, reframing: Reframing) -> Json:
    frames = np.array([keyframe["frame"]])
    scaled = keyframe | {"box": reframing.boxes(frames, keyframe["box"])[0].tolist()}
    if "contour" in keyframe:
        [ring] = reframing.contours(frames, [np.reshape(keyframe["contour"], (-1, 2))])
        scaled["contour"] = np.ravel(np.asarray(ring)).tolist()
    return scaled
