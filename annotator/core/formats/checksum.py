"""Checksums of content, whatever file or database holds it. Releases cite them, so they can never change."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np

from annotator.core.annotation import Track
from annotator.core.formats.interface import ExportClip


def clip_checksum(clip: ExportClip) -> str:
    """SHA-256 of the video's description and every object. The order and keys of tracks do not count."""
    annotation = clip.annotation
    description = [clip.folder, clip.name, clip.width, clip.height, clip.frame_count, float(clip.rate or 0)]
    survey = [annotation.coverage.as_lists(), annotation.scope.value, sorted(annotation.scope_taxa)]
    return _json_checksum(
        [description, dict(clip.metadata), survey, sorted(map(_track_checksum, annotation.tracks))]
    )


def combine_checksums(checksums: Iterable[str]) -> str:
    return _json_checksum(sorted(checksums))


def _track_checksum(track: Track) -> str:
    contours = [each for each in track.contours if each is not None]
    certainty = np.nan_to_num(track.certainty, nan=-1)  # NaN has several bit patterns
    numbers = hashlib.sha256()
    for column in (
        track.frames,
        track.boxes,
        track.origins,
        track.occluded,
        certainty,
        track.counts,
        *contours,
    ):
        numbers.update(np.asarray(column, dtype="<f8").tobytes())
    sizes = [0 if each is None else len(each) for each in track.contours]
    attributes = [dict(each or {}) for each in (track.attributes, *track.object_attributes)]
    return _json_checksum([track.taxon, numbers.hexdigest(), sizes, attributes])


def _json_checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
