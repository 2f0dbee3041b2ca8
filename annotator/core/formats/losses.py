"""What an export says that its format cannot hold."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np

from annotator.core.annotation import Scope, Track
from annotator.core.formats.base import Clip
from annotator.core.formats.notes import Notes


class Feature(StrEnum):
    TRACKS = "track identities"
    CONTOURS = "contours"
    OCCLUSION = "occlusion"
    CONFIDENCE = "confidence"
    COUNTS = "counts of several fish"
    ATTRIBUTES = "support or other attributes"
    CLICKS = "clicks, which were written as boxes of no size"


_OBJECTS_WITH: dict[Feature, Callable[[Track], int]] = {
    Feature.TRACKS: lambda track: len(track) if len(track) > 1 else 0,
    Feature.CONTOURS: lambda track: sum(contour is not None for contour in track.contours),
    Feature.OCCLUSION: lambda track: int(np.count_nonzero(track.occluded)),
    Feature.CONFIDENCE: lambda track: int(np.count_nonzero(np.isfinite(track.certainty))),
    Feature.COUNTS: lambda track: int(np.count_nonzero(track.counts != 1)),
    Feature.ATTRIBUTES: lambda track: (
        len(track) if track.attributes else sum(map(bool, track.object_attributes))
    ),
    Feature.CLICKS: lambda track: int(np.count_nonzero(~track.boxes[:, 2:].any(axis=1))),
}


def note_losses(
    clip: Clip,
    title: str,
    notes: Notes,
    *lost: Feature,
    implied: Scope = Scope.ALL,
    lists_frames: bool = False,
) -> None:
    """Note what the clip loses in a format that lacks the features `lost`.

    The format is taken not to record which fish were looked for, beyond the scope `implied`. Unless it
    `lists_frames`, it does not record which frames were looked at either.
    """
    annotation = clip.annotation
    for feature in lost:
        count = sum(map(_OBJECTS_WITH[feature], annotation.tracks))
        notes.add(f"{title} cannot hold {feature}", count, "object")
    if not lists_frames and len(annotation.coverage) < clip.frame_count:
        notes.add(f"{title} cannot tell frames that nobody looked at from empty ones", 1, "video")
    if annotation.scope not in (Scope.ALL, implied):
        notes.add(f"{title} cannot say that only some fish were looked for", 1, "video")
