"""What accept, reject, edit, rename and correct mean for each kind of question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotator.core.annotation import Track
from annotator.core.consensus.disputes import Version
from annotator.core.consensus.rulings import Ruling
from annotator.core.consensus.sightings import FIELDS, Question
from annotator.core.coverage import Coverage
from annotator.core.keyframes import Keyframes


@dataclass(frozen=True, eq=False)
class Matter:
    """What the expert has in front of them. For a fish that nobody disputes, the question is presence."""

    question: Question
    fish: Track
    bystanders: tuple[Track, ...]
    frames: Coverage

    def blank_ruling(self) -> Ruling:
        """A ruling about this fish that changes nothing yet."""
        return Ruling(self.fish, self.bystanders)


def accept(matter: Matter) -> Ruling:
    """The ruling that what the expert is shown is right."""
    fish = matter.fish
    match matter.question:
        case Question.PRESENCE:
            return replace(matter.blank_ruling(), keep=matter.frames)
        case Question.SPECIES:
            return replace(matter.blank_ruling(), renames=True)
        case Question.SHAPE:
            return replace(matter.blank_ruling(), shapes=_shapes_only(_in_one([fish], matter.frames)))
        case Question.IDENTITY:
            return replace(matter.blank_ruling(), joins=True)
        case field:
            return replace(
                matter.blank_ruling(), corrects=frozenset({field}), values=_in_one([fish], matter.frames)
            )


def corrected(
    ruling: Ruling,
    frames: Coverage,
    count: int | None = None,
    occluded: bool | None = None,
    attributes: Mapping[str, Any] | None = None,
    object_attributes: Mapping[str, Any] | None = None,
) -> Ruling:
    """The ruling, with these values set on these frames.

    `attributes` are those of the whole fish, and a value of None in them removes that attribute.
    """
    given = {
        Question.COUNT: count is not None,
        Question.OCCLUSION: occluded is not None,
        Question.ATTRIBUTES: attributes is not None or object_attributes is not None,
    }
    if not any(given.values()):
        return ruling
    fish = _in_one([ruling.anchor], frames)
    values = Track.of(
        fish.frames,
        fish.boxes,
        counts=1 if count is None else count,
        occluded=bool(occluded),
        object_attributes=[object_attributes] * len(fish),
        attributes=attributes,
    )
    return replace(ruling, corrects=frozenset(field for field in given if given[field]), values=values)


def reject(matter: Matter) -> Ruling:
    """The ruling that this is not a fish.

    It holds on the frames in question if the question was presence, and otherwise on all the fish's frames.
    """
    whole = Coverage.of_frames(matter.fish.frames)
    return replace(
        matter.blank_ruling(), drop=matter.frames if matter.question == Question.PRESENCE else whole
    )


def named(ruling: Ruling, taxon: str | None) -> Ruling:
    """The ruling, with the fish renamed. Renaming also accepts the name, so that nobody is asked twice."""
    return replace(ruling, anchor=replace(ruling.anchor, taxon=taxon), renames=True)


def redraw(matter: Matter, keyframes: Keyframes) -> Ruling:
    """The ruling that the fish has the shapes which the expert drew.

    As in the editor, the fish is absent from an outside keyframe until the next visible one.
    """
    frames, shapes = keyframes.track.frames, keyframes.dense()
    stop = max(frames[-1], matter.fish.frames[-1] if keyframes.outside[-1] else 0) + 1
    drop = Coverage.span(frames[0], stop) - Coverage.of_frames(shapes.frames)
    keep = matter.frames if matter.question in (Question.PRESENCE, Question.SHAPE) else Coverage()
    return replace(accept(matter), keep=keep - drop, drop=drop, shapes=shapes)


def take(matter: Matter, version: Version) -> Ruling:
    """The ruling that one person's side of a dispute is right."""
    if not version.tracks:
        return reject(replace(matter, frames=version.looked))
    if matter.question == Question.SPECIES:
        return named(matter.blank_ruling(), version.taxon)
    if matter.question == Question.IDENTITY:
        first = matter.frames.ranges[0][0]
        nearest = min(version.tracks, key=lambda track: _distance(track, matter.fish, first))
        return Ruling(replace(nearest, taxon=matter.fish.taxon), joins=True)
    theirs = _in_one(version.tracks, matter.frames)
    if matter.question in FIELDS:  # the vote's values are kept where this person did not mark the fish
        values = theirs.with_rows_of(_in_one([matter.fish], matter.frames))
        return replace(matter.blank_ruling(), corrects=frozenset({matter.question}), values=values)
    shapes = _shapes_only(theirs)
    unmarked = version.looked - Coverage.of_frames(shapes.frames)
    drop = unmarked if matter.question == Question.PRESENCE else Coverage()
    return replace(matter.blank_ruling(), keep=matter.frames - drop, drop=drop, shapes=shapes)


def _distance(track: Track, fish: Track, frame: int) -> float:
    """How far apart the two are, in frames and pixels, on their rows nearest to a frame."""
    i, j = (np.abs(each.frames - frame).argmin() for each in (track, fish))
    return float(abs(track.frames[i] - frame) + np.abs(track.boxes[i] - fish.boxes[j]).sum())


def _in_one(pieces: Sequence[Track], within: Coverage) -> Track:
    """The pieces as one track, on only these frames, with no taxon and no lineage."""
    whole = pieces[0].with_rows_of(*pieces[1:])
    return replace(whole.clip(within), taxon=None, lineage="")


def _shapes_only(track: Track) -> Track:
    return Track.of(track.frames, track.boxes, track.contours, origins=track.origins)
