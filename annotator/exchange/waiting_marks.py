"""Marks that were imported before their footage, on frames that had to be assumed.

When the footage comes, they go where an import would have put them then. Where nothing shows whether pictures
were numbered from 0 or from 1, the video's page asks.

A ground truth's `assumed_frames` has one of these keys:

- `rate`: its frames are counted at this many a second. With `interpolated`, the frames between were seen too.
- `first_number`: they are the numbers in pictures' names less this. With None, they are those numbers.
- `pictures`: they are the places of this many pictures, in order of name.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from annotator.core.annotation import Coverage, Ints
from annotator.core.errors import InputError
from annotator.core.formats.annotation_rate import FrameNumbering
from annotator.core.formats.pictures import PictureName
from annotator.core.numbering import first_number_from_range
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.renumbering import move_ground_truth
from annotator.groundtruth.rows import Json
from annotator.lengths.services import move_imported_lengths
from annotator.videos.models import Video

UNSETTLED_WARNING = "Imported marks may be one frame late. An admin can settle that on this video's page."


def _waiting_ground_truths(video: Video) -> QuerySet[GroundTruth]:
    return video.ground_truths.filter(assumed_frames__isnull=False)


def place_waiting_marks(video: Video) -> bool:
    """Call it in the transaction that gives the video its footage. Returns whether any marks moved."""
    moved, rows = False, {row.pk: row for row in _waiting_ground_truths(video)}
    for row in rows.values():
        assumed = row.assumed_frames or {}
        # A fork has looked at no frames of its own yet.
        listed = Coverage.of(rows.get(row.derived_from_id or 0, row).coverage).frames()
        if video.is_stills:
            move = _on_pictures(video, assumed, listed)
        elif rate := assumed.get("rate"):
            numbering = FrameNumbering(video.file_clock)
            is_own_rate = numbering.keeps_numbers(rate) or rate == video.frame_rate
            move = None if is_own_rate else partial(numbering.frames, rate=rate)
        elif assumed == {"first_number": None}:
            if (first := _find_first_number(video, listed)) is None:
                video.warnings = list(dict.fromkeys([*video.warnings, UNSETTLED_WARNING]))
                video.save(update_fields=["warnings"])
                continue
            move = _one_frame_earlier if first else None
        else:
            move = None
        _settle(row, move)
        moved |= move is not None
    return moved


@transaction.atomic
def answer_first_number(video: Video, first: int) -> None:
    """Answering twice moves nothing twice."""
    for row in _waiting_ground_truths(video).select_for_update(of=["self"]):
        _settle(row, _one_frame_earlier if first else None)
    video.warnings = [each for each in video.warnings if each != UNSETTLED_WARNING]
    video.save(update_fields=["warnings"])


def _settle(row: GroundTruth, move: Callable[[Ints], Ints] | None) -> None:
    if move:
        move_ground_truth(row, move, fill="interpolated" in (row.assumed_frames or ()))
        move_imported_lengths(row, move)
    GroundTruth.objects.filter(pk=row.pk).update(assumed_frames=None)


def _one_frame_earlier(frames: Ints) -> Ints:
    return np.maximum(frames - 1, 0)


def _find_first_number(video: Video, numbers: Ints) -> int | None:
    """The pictures are gone, so only their numbers are left. A run from 1 has no 0 before it."""
    if not len(numbers):
        return None
    return 1 if numbers.min() == 1 else first_number_from_range(numbers, video.frame_count)


def _on_pictures(video: Video, assumed: Json, listed: Ints) -> Callable[[Ints], Ints] | None:
    """Among stills, a number is that of the picture which has it in its name."""
    if "rate" in assumed or assumed.get("pictures") == video.frame_count:
        return None
    numbers = [PictureName.parse(name).number for name in video.pictures.values_list("name", flat=True)]
    first = assumed.get("first_number") or 0
    frames = {number - first: frame for frame, number in enumerate(numbers) if number is not None}
    if "pictures" in assumed or len(frames) < len(numbers) or not frames.keys() >= set(listed.tolist()):
        raise InputError(
            f'"{video.name}" has annotations that were made for other pictures than these. '
            "Give the pictures another name, and import the annotations on to them."
        )
    return lambda old: np.array([frames.get(each, each) for each in old.tolist()], np.int64)
