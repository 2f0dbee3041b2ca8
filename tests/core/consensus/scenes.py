"""Small made-up annotations."""

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Scope, Track
from annotator.core.consensus import Opinion, fuse


def swim(start=0, stop=20, *, x=0.0, y=0.0, dx=2.0, size=(40, 20), **columns):
    """A fish that is at `x` on frame 0 and moves `dx` a frame."""
    frames = np.arange(start, stop)
    return Track.of(frames, [[x + dx * frame, y, *size] for frame in frames], **columns)


def spliced(*parts):
    return Track.of(np.concatenate([p.frames for p in parts]), np.concatenate([p.boxes for p in parts]))


def says(person, *tracks, looked=((0, 100),), scope=Scope.ALL, taxa=(), key=None, **options):
    annotation = Annotation(tracks, Coverage.of(looked), scope, frozenset(taxa))
    return Opinion(key or person, person, annotation, **options)


def best(*opinions):
    return fuse(opinions).annotation.tracks


def spans(tracks):
    return [Coverage.of_frames(track.frames).as_lists() for track in tracks]
