"""What an annotation means on an image set, where no picture follows from another."""

from collections.abc import Iterator
from dataclasses import replace

from annotator.core.annotation import Annotation, Coverage, Marking, Track

ONE_PICTURE_ONLY = "In an image set a fish is on one picture only. Mark it afresh on any other."
_KEPT_KEY = 54  # characters, which leaves room for a frame's number in the 64 of a stored key


def as_separate_pictures(annotation: Annotation) -> Annotation:
    """The same work with one object to a track, and each picture that it covers labelled in full.

    A guessed coverage is cut down to the pictures with a mark, since nobody said that the others are empty.
    """
    tracks = tuple(piece for track in annotation.tracks for piece in _single_objects(track))
    coverage, marking = annotation.coverage, annotation.marking
    if annotation.coverage_is_guess:
        coverage &= Coverage.of_frames([track.frames[0] for track in tracks])
    if marking in (Marking.UNSTATED, Marking.PEAKS, Marking.WHOLE_FRAMES):
        marking = Marking.PICTURES
    return replace(annotation, tracks=tracks, coverage=coverage, marking=marking)


def _single_objects(track: Track) -> Iterator[Track]:
    if len(track) == 1:
        yield track
        return
    for row, frame in enumerate(track.frames.tolist()):
        key, lineage = (name and f"{name[-_KEPT_KEY:]}@{frame}" for name in (track.key, track.lineage))
        yield replace(track.take(slice(row, row + 1)), key=key, lineage=lineage)
