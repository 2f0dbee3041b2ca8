"""What accept, reject, edit and rename mean for each kind of question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annotator.core.annotation import Track
from annotator.core.consensus.disputes import Version
from annotator.core.consensus.rulings import Ruling
from annotator.core.consensus.sightings import Question
from annotator.core.coverage import Coverage
from annotator.core.keyframes import Keyframes


@dataclass(frozen=True, eq=False)
class Matter:
    """What the expert has in front of them. A fish that nobody disputes is a question of presence."""

    question: Question
    fish: Track
    bystanders: tuple[Track, ...]
    frames: Coverage

    def ruling(self) -> Ruling:
        return Ruling(self.fish, self.bystanders)


def accept(matter: Matter) -> Ruling:
    """What is shown stands."""
    fish = matter.fish
    match matter.question:
        case Question.PRESENCE:
            return replace(matter.ruling(), keep=matter.frames)
        case Question.SPECIES:
            return replace(matter.ruling(), renames=True)
        case Question.SHAPE:
            return replace(matter.ruling(), shapes=fish.take(matter.frames.contains(fish.frames)))
        case Question.IDENTITY:
            return replace(matter.ruling(), joins=True)


def reject(matter: Matter) -> Ruling:
    """It is no fish: on the frames in question if that was the question, and otherwise anywhere."""
    whole = Coverage.of_frames(matter.fish.frames)
    return replace(matter.ruling(), drop=matter.frames if matter.question == Question.PRESENCE else whole)


def named(ruling: Ruling, taxon: str | None) -> Ruling:
    """To rename a fish is to accept it under another name, so that nobody is asked twice."""
    return replace(ruling, anchor=replace(ruling.anchor, taxon=taxon), renames=True)


def redraw(matter: Matter, keyframes: Keyframes) -> Ruling:
    """As in the editor, the fish is absent from an outside keyframe until the next visible one."""
    frames, shapes = keyframes.track.frames, keyframes.dense()
    stop = max(frames[-1], matter.fish.frames[-1] if keyframes.outside[-1] else 0) + 1
    drop = Coverage.of([(frames[0], stop)]) - Coverage.of_frames(shapes.frames)
    keep = matter.frames if matter.question in (Question.PRESENCE, Question.SHAPE) else Coverage()
    return replace(accept(matter), keep=keep - drop, drop=drop, shapes=shapes)


def take(matter: Matter, version: Version) -> Ruling:
    """One person is right."""
    if not version.tracks:
        return reject(replace(matter, frames=version.looked))
    if matter.question == Question.SPECIES:
        return named(matter.ruling(), version.taxon)
    if matter.question == Question.IDENTITY:
        first = matter.frames.ranges[0][0]
        theirs = min(version.tracks, key=lambda track: _distance(track, matter.fish, first))
        return Ruling(replace(theirs, taxon=matter.fish.taxon), joins=True)
    shapes = _in_one(version.tracks, matter.frames)
    unmarked = version.looked - Coverage.of_frames(shapes.frames)
    drop = unmarked if matter.question == Question.PRESENCE else Coverage()
    return replace(matter.ruling(), keep=matter.frames - drop, drop=drop, shapes=shapes)


def _distance(track: Track, fish: Track, frame: int) -> float:
    """How far apart the two are, in frames and pixels, on their rows nearest to a frame."""
    i, j = (np.abs(each.frames - frame).argmin() for each in (track, fish))
    return float(abs(track.frames[i] - frame) + np.abs(track.boxes[i] - fish.boxes[j]).sum())


def _in_one(pieces: Sequence[Track], within: Coverage) -> Track:
    rows = {
        int(piece.frames[i]): (piece, i)
        for piece in pieces
        for i in np.flatnonzero(within.contains(piece.frames)).tolist()
    }
    chosen = [rows[frame] for frame in sorted(rows)]
    return Track.of(
        sorted(rows),
        [piece.boxes[i] for piece, i in chosen],
        [piece.contours[i] for piece, i in chosen],
        origins=[piece.origins[i] for piece, i in chosen],
        occluded=[piece.occluded[i] for piece, i in chosen],
    )
