"""What accept, reject, edit, rename and correct mean for each kind of question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotator.core.annotation import Coverage, Track
from annotator.core.consensus.disputes import DisputeSide
from annotator.core.consensus.rulings import FIELD_QUESTIONS, ExpertRuling, QuestionKind
from annotator.core.keyframes import Keyframes


@dataclass(frozen=True, eq=False)
class RulingSubject:
    """What the expert has in front of them. For a fish that nobody disputes, the question is presence."""

    question: QuestionKind
    fish: Track
    bystanders: tuple[Track, ...]
    frames: Coverage

    def blank_ruling(self) -> ExpertRuling:
        """A ruling about this fish that changes nothing yet."""
        return ExpertRuling(self.fish, self.bystanders)


def accept_subject(matter: RulingSubject) -> ExpertRuling:
    """The ruling that what the expert is shown is right."""
    fish = matter.fish
    match matter.question:
        case QuestionKind.PRESENCE:
            return replace(matter.blank_ruling(), keep=matter.frames)
        case QuestionKind.SPECIES:
            return replace(matter.blank_ruling(), renames=True)
        case QuestionKind.SHAPE:
            return replace(matter.blank_ruling(), shapes=_shapes_only(_merge_pieces([fish], matter.frames)))
        case QuestionKind.IDENTITY:
            return replace(matter.blank_ruling(), joins=True)
        case field:
            return replace(
                matter.blank_ruling(),
                corrects=frozenset({field}),
                values=_merge_pieces([fish], matter.frames),
            )


def with_corrections(
    ruling: ExpertRuling,
    frames: Coverage,
    count: int | None = None,
    occluded: bool | None = None,
    attributes: Mapping[str, Any] | None = None,
    object_attributes: Mapping[str, Any] | None = None,
) -> ExpertRuling:
    """The ruling, with these values set on these frames.

    `attributes` are those of the whole fish, and a value of None in them removes that attribute.
    """
    given = {
        QuestionKind.COUNT: count is not None,
        QuestionKind.OCCLUSION: occluded is not None,
        QuestionKind.ATTRIBUTES: attributes is not None or object_attributes is not None,
    }
    if not any(given.values()):
        return ruling
    fish = _merge_pieces([ruling.anchor], frames)
    values = Track.of(
        fish.frames,
        fish.boxes,
        counts=1 if count is None else count,
        occluded=bool(occluded),
        object_attributes=[object_attributes] * len(fish),
        attributes=attributes,
    )
    return replace(ruling, corrects=frozenset(field for field in given if given[field]), values=values)


def reject_subject(matter: RulingSubject) -> ExpertRuling:
    """The ruling that this is not a fish.

    It holds on the frames in question if the question was presence, and otherwise on all the fish's frames.
    """
    whole = Coverage.of_frames(matter.fish.frames)
    return replace(
        matter.blank_ruling(), drop=matter.frames if matter.question == QuestionKind.PRESENCE else whole
    )


def with_taxon(ruling: ExpertRuling, taxon: str | None) -> ExpertRuling:
    """The ruling, with the fish renamed. Renaming also accepts the name, so that nobody is asked twice."""
    return replace(ruling, anchor=replace(ruling.anchor, taxon=taxon), renames=True)


def redraw_subject(matter: RulingSubject, keyframes: Keyframes) -> ExpertRuling:
    """The ruling that the fish has the shapes which the expert drew.

    As in the editor, the fish is absent from an outside keyframe until the next visible one.
    """
    frames, shapes = keyframes.track.frames, keyframes.dense()
    stop = max(frames[-1], matter.fish.frames[-1] if keyframes.outside[-1] else 0) + 1
    drop = Coverage.span(frames[0], stop) - Coverage.of_frames(shapes.frames)
    keep = matter.frames if matter.question in (QuestionKind.PRESENCE, QuestionKind.SHAPE) else Coverage()
    return replace(accept_subject(matter), keep=keep - drop, drop=drop, shapes=shapes)


def take_side(matter: RulingSubject, version: DisputeSide) -> ExpertRuling:
    """The ruling that one person's side of a dispute is right."""
    if not version.tracks:
        return reject_subject(replace(matter, frames=version.looked))
    if matter.question == QuestionKind.SPECIES:
        return with_taxon(matter.blank_ruling(), version.taxon)
    if matter.question == QuestionKind.IDENTITY:
        first = matter.frames.ranges[0][0]
        nearest = min(version.tracks, key=lambda track: _distance_near_frame(track, matter.fish, first))
        return ExpertRuling(replace(nearest, taxon=matter.fish.taxon), joins=True)
    theirs = _merge_pieces(version.tracks, matter.frames)
    if (
        matter.question in FIELD_QUESTIONS
    ):  # the vote's values are kept where this person did not mark the fish
        values = theirs.with_rows_of(_merge_pieces([matter.fish], matter.frames))
        return replace(matter.blank_ruling(), corrects=frozenset({matter.question}), values=values)
    shapes = _shapes_only(theirs)
    unmarked = version.looked - Coverage.of_frames(shapes.frames)
    drop = unmarked if matter.question == QuestionKind.PRESENCE else Coverage()
    return replace(matter.blank_ruling(), keep=matter.frames - drop, drop=drop, shapes=shapes)


def _distance_near_frame(track: Track, fish: Track, frame: int) -> float:
    """How far apart the two are, in frames and pixels, on their rows nearest to a frame."""
    i, j = (np.abs(each.frames - frame).argmin() for each in (track, fish))
    return float(abs(track.frames[i] - frame) + np.abs(track.boxes[i] - fish.boxes[j]).sum())


def _merge_pieces(pieces: Sequence[Track], within: Coverage) -> Track:
    """The pieces as one track, on only these frames, with no taxon and no lineage."""
    whole = pieces[0].with_rows_of(*pieces[1:])
    return replace(whole.clip(within), taxon=None, lineage="")


def _shapes_only(track: Track) -> Track:
    return Track.of(track.frames, track.boxes, track.contours, origins=track.origins)
