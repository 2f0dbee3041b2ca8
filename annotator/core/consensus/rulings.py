"""Applies experts' rulings to a consensus, in the order in which they were given.

Rulings change whole fish, including their voted-down frames, so the consensus is first put in that form.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.consensus.marks import number_taxa
from annotator.core.consensus.shoals import find_shoal_members
from annotator.core.consensus.types import Consensus, FusedTrack, SourceTrack
from annotator.core.same_fish import FishPath, find_bystanders, locate_fish_by_frame

BY_GOLD = 0  # stands in place of a ruling's number for what a gold stretch settled


class QuestionKind(StrEnum):
    """What an expert can be asked about a fish."""

    PRESENCE = "presence"
    SPECIES = "species"
    SHAPE = "shape"
    IDENTITY = "identity"
    COUNT = "count"
    OCCLUSION = "occlusion"
    ATTRIBUTES = "attributes"


FIELD_QUESTIONS = frozenset({QuestionKind.COUNT, QuestionKind.OCCLUSION, QuestionKind.ATTRIBUTES})


def amend_attributes(
    attributes: Mapping[str, Any] | None, changes: Mapping[str, Any] | None
) -> dict[str, Any]:
    """The attributes with the changes made. A change to None removes the attribute."""
    merged = {**(attributes or {}), **(changes or {})}
    return {name: value for name, value in merged.items() if value is not None or name not in (changes or {})}


@dataclass(eq=False, slots=True)
class ReviewedObject:
    """One fish on one frame, as the rulings so far have left it."""

    track: Track  # its shape is row `row` of this track
    row: int
    kept: bool
    count: int
    occluded: bool
    attributes: Mapping[str, Any] | None
    fused: FusedTrack | None = None  # its vote is row `fused_row` of this. None if nobody marked it.
    fused_row: int = 0
    # By question, the number of the ruling that settles it.
    answers: dict[QuestionKind, int] = field(default_factory=dict)

    @classmethod
    def from_row(cls, track: Track, row: int, fused: FusedTrack | None = None) -> "ReviewedObject":
        fields = int(track.counts[row]), bool(track.occluded[row]), track.object_attributes[row]
        return cls(track, row, fused is None or bool(fused.kept[row]), *fields, fused, row)

    def mark_settled(self, question: QuestionKind, number: int) -> None:
        """Notes which ruling settles a question. Gold does not take the place of a ruling here."""
        if number != BY_GOLD or question not in self.answers:
            self.answers[question] = number

    @property
    def sources(self) -> tuple[SourceTrack, ...]:
        return self.fused.sources[self.fused_row] if self.fused else ()

    @property
    def as_fused(self) -> tuple[Track, int]:
        """The track and the row of its shape before any ruling redrew it."""
        return (self.fused.track, self.fused_row) if self.fused else (self.track, self.row)


@dataclass(eq=False)
class ReviewedFish:
    """One fish under review.

    Its objects are made only when they are asked for, so a fish that no ruling comes near costs nothing.
    """

    key: str
    taxon: str | None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    fused: FusedTrack | None = None  # None if it comes from a ruling
    touched: bool = False  # whether a ruling or gold may have changed it

    @cached_property
    def sightings(self) -> dict[int, ReviewedObject]:
        if (fused := self.fused) is None:
            return {}
        return {
            frame: ReviewedObject.from_row(fused.track, row, fused)
            for row, frame in enumerate(fused.track.frames.tolist())
        }

    @cached_property
    def path(self) -> FishPath:
        if self.fused and not self.touched:
            return FishPath.from_track(self.fused.track)
        frames = sorted(self.sightings)
        rows = [self.sightings[frame] for frame in frames]
        now = [each.track.boxes[each.row] for each in rows]
        fused = [track.boxes[row] for track, row in (each.as_fused for each in rows)]
        return FishPath(np.array(frames, dtype=np.int64), (np.array(now), np.array(fused)))

    def touch(self) -> None:
        """Call this whenever the sightings change."""
        self.touched = True
        vars(self).pop("path", None)

    def kept_track(self) -> FusedTrack | None:
        """The fish on the frames that are kept, or None if there are none."""
        if self.fused and not self.touched:
            return self.fused.kept_part
        kept = {frame: each for frame, each in sorted(self.sightings.items()) if each.kept}
        if not (rows := list(kept.values())):
            return None
        track = Track.of(
            list(kept),
            [each.track.boxes[each.row] for each in rows],
            [each.track.contours[each.row] for each in rows],
            origins=[each.track.origins[each.row] for each in rows],
            occluded=[each.occluded for each in rows],
            certainty=[
                1 if QuestionKind.PRESENCE in each.answers else each.as_fused[0].certainty[each.as_fused[1]]
                for each in rows
            ],
            counts=[each.count for each in rows],
            object_attributes=[each.attributes or None for each in rows],
            taxon=self.taxon,
            key=self.key,
            attributes=self.attributes,
        )
        result = replace(FusedTrack.unopposed(track), names=self.fused.names if self.fused else {})
        for row, each in enumerate(rows):
            if each.fused:
                result.votes[row], result.sources[row] = each.fused.votes[each.fused_row], each.sources
                result.dissent[row] = each.fused.dissent[each.fused_row]
        votes = result.votes
        votes["kept"], votes["ruled"] = True, [any(each.answers.values()) for each in rows]
        counted = np.array([QuestionKind.COUNT in each.answers for each in rows]) | votes["superseded"]
        votes["fewest"][counted] = votes["most"][counted] = track.counts[counted]
        votes["occlusion_differs"] &= np.array([QuestionKind.OCCLUSION not in each.answers for each in rows])
        votes["attributes_differ"] &= np.array([QuestionKind.ATTRIBUTES not in each.answers for each in rows])
        return result


def fish_for_review(consensus: Consensus) -> list[ReviewedFish]:
    return [
        ReviewedFish(each.track.key, each.track.taxon, each.track.attributes, each) for each in consensus.fish
    ]


FishByFrame = dict[int, ReviewedFish]  # the fish that a ruling is about, on each frame in order


@dataclass(frozen=True, eq=False)
class ExpertRuling:
    """One decision of an expert.

    It knows its fish only by frames and boxes, so it holds in any consensus of the video.
    """

    anchor: Track  # the whole fish as the expert saw it, with the name that it should have
    bystanders: tuple[Track, ...] = ()  # see `locate_fish_by_frame`
    keep: Coverage = field(default_factory=Coverage)  # frames on which it is a fish
    drop: Coverage = field(default_factory=Coverage)  # frames on which it is not
    shapes: Track = field(default_factory=lambda: Track.of([], []))  # these replace the fused ones
    renames: bool = False
    joins: bool = False  # the anchor is one fish from end to end
    corrects: frozenset[QuestionKind] = frozenset()  # the fields for which `values` replaces the vote
    values: Track = field(default_factory=lambda: Track.of([], []))
    number: int = BY_GOLD  # a later ruling has a higher one

    @property
    def reach(self) -> Coverage:
        """The frames that it may change."""
        whole = Coverage.of_frames(self.anchor.frames) if self.renames or self.joins else Coverage()
        given = (Coverage.of_frames(track.frames) for track in (self.shapes, self.values))
        return Coverage.union([whole, self.keep, self.drop, *given])

    def repeats(self, other: "ExpertRuling") -> bool:
        """Whether the two rulings say the same about the same fish."""

        def said(ruling: ExpertRuling) -> tuple[object, ...]:
            tracks = (
                ruling.anchor.boxes.tolist(),
                ruling.anchor.taxon,
                ruling.shapes.digest,
                ruling.values.digest,
            )
            effect = ruling.keep, ruling.drop, ruling.renames, ruling.joins, ruling.corrects
            return ruling.anchor.frames.tolist(), tracks, effect

        return said(self) == said(other)


@dataclass(frozen=True, eq=False)
class VouchedStretch:
    """A stretch of frames that an expert vouched for. Only later rulings change it."""

    annotation: Annotation
    after: int  # the number of the last ruling before it


@dataclass(frozen=True, eq=False)
class ReviewedConsensus:
    """A consensus after the rulings and the gold stretches have been applied."""

    fish: Sequence[ReviewedFish]

    def kept(self) -> list[FusedTrack]:
        """The fish that are kept, in the order in which they arrive."""
        return sorted(
            filter(None, map(ReviewedFish.kept_track, self.fish)), key=lambda each: each.track.frames[0]
        )

    def outcomes(self) -> dict[str, dict[int, ReviewedObject]]:
        """What became of the objects that rulings came near, by their fused track's key and frame."""
        found: dict[str, dict[int, ReviewedObject]] = {}
        for fish in self.fish:
            for frame, each in fish.sightings.items() if fish.touched else ():
                if each.fused:
                    found.setdefault(each.fused.track.key, {})[frame] = each
        return found


def apply_rulings(
    consensus: Consensus,
    rulings: Iterable[ExpertRuling] = (),
    gold: Iterable[VouchedStretch] = (),
    *,
    frames_are_linked: bool = True,
) -> ReviewedConsensus:
    """Applies the rulings and the gold stretches in the order in which they were given."""
    fish = fish_for_review(consensus)
    steps: list[ExpertRuling | VouchedStretch] = [*rulings, *gold]
    steps.sort(key=lambda s: (s.number, 0) if isinstance(s, ExpertRuling) else (s.after, 1))
    if not frames_are_linked:
        return ReviewedConsensus(_review_each_picture(fish, steps))
    for step in steps:
        if isinstance(step, ExpertRuling):
            _apply_ruling(fish, step)
        else:
            _apply_gold(fish, step.annotation)
    return ReviewedConsensus(fish)


def _review_each_picture(
    fish: Sequence[ReviewedFish], steps: Sequence[ExpertRuling | VouchedStretch]
) -> list[ReviewedFish]:
    """An image set has a fish for every object, so a ruling searches only those of its own picture."""
    pictures: defaultdict[int, list[ReviewedFish]] = defaultdict(list)
    for each in fish:
        pictures[each.path.ends[0]].append(each)
    for step in steps:
        if isinstance(step, ExpertRuling):
            _apply_ruling(pictures[int(step.anchor.frames[0])], step)
            continue
        vouched: dict[int, list[Track]] = {frame: [] for frame in step.annotation.coverage.frames().tolist()}
        for track in step.annotation.tracks:
            vouched.setdefault(int(track.frames[0]), []).append(track)
        for frame, tracks in vouched.items():
            _apply_gold(pictures[frame], replace(step.annotation, tracks=tuple(tracks)))
    for frame, own in pictures.items():
        for each in own:
            if each.fused is None:  # its key tells it only from the others in its picture
                each.key += f"@{frame}"
    return [each for own in pictures.values() for each in own]


def _apply_gold(fish: list[ReviewedFish], gold: Annotation) -> None:
    """Drops every fish in the gold's frames and scope, and then rules that each gold track is a fish."""
    for each in fish:
        if gold.seeks(each.taxon) and (inside := gold.coverage.contains(each.path.frames)).any():
            _drop_frames(each, each.path.frames[inside].tolist(), BY_GOLD)
    for track in gold.tracks:
        others = find_bystanders(track, [other for other in gold.tracks if other is not track])
        frames = Coverage.of_frames(track.frames)
        whole = ExpertRuling(track, others, keep=frames, shapes=track, renames=True, joins=True)
        _apply_ruling(fish, replace(whole, corrects=FIELD_QUESTIONS, values=track))


def _apply_ruling(fish: list[ReviewedFish], ruling: ExpertRuling) -> None:
    """Finds the ruling's fish on each frame, and changes `fish` in place."""
    bystanders = [FishPath.from_track(each) for each in ruling.bystanders]
    found = locate_fish_by_frame(_ruling_path(ruling), bystanders, [each.path for each in fish])
    where = {frame: fish[number] for frame, number in found.items()}
    concerned = list(dict.fromkeys(where.values()))
    # An expert who names a fish has followed it, so renaming also joins its pieces. That does not override an
    # earlier ruling on which fish is which.
    if ruling.joins or (
        ruling.renames and not any(_is_answered(each, QuestionKind.IDENTITY) for each in concerned)
    ):
        where = _join_fish(where)
    _keep_and_redraw(fish, where, ruling)
    _reject_fish(where, ruling)
    _correct_fields(where, ruling)
    _replace_single_fish(fish, where, ruling)
    if ruling.renames:
        _rename_fish(fish, where, ruling)
    for each in concerned if ruling.joins else ():
        for sighting in each.sightings.values() if ruling.number != BY_GOLD else ():
            sighting.mark_settled(QuestionKind.IDENTITY, ruling.number)
    for each in (*concerned, *where.values()):
        each.touch()
    fish[:] = [each for each in fish if not each.touched or each.sightings]


def _ruling_path(ruling: ExpertRuling) -> FishPath:
    """The path of a ruling's fish, both as the expert saw it and as they redrew it."""
    anchor, shapes = ruling.anchor, ruling.shapes
    frames = np.union1d(anchor.frames, shapes.frames)
    before, after = np.empty((2, len(frames), 4))
    for boxes, layers in ((before, (shapes, anchor)), (after, (anchor, shapes))):
        for layer in layers:
            boxes[np.searchsorted(frames, layer.frames)] = layer.boxes
    return FishPath(frames, (before, after) if len(shapes) else (before,))


def _is_answered(fish: ReviewedFish, question: QuestionKind) -> bool:
    return any(each.answers.get(question) for each in fish.sightings.values())


def _join_fish(where: FishByFrame) -> FishByFrame:
    """Puts the ruling's whole path on one fish.

    Where the path passes from one fish to another, the two trade all their later frames.
    """
    if not where:
        return where
    host = next(iter(where.values()))
    where = dict(where)
    for last, frame in pairwise(list(where)):
        if (other := where[frame]) is host:
            continue
        # A piece that lies beside the host, and not along the anchor, keeps its own earlier frames.
        mine = {f: host.sightings.pop(f) for f in list(host.sightings) if f >= frame}
        theirs = {f: other.sightings.pop(f) for f in list(other.sightings) if f >= frame}
        host.sightings.update(theirs)
        other.sightings.update(mine)
        traded = {host: other, other: host}
        where |= {f: traded.get(each, each) for f, each in where.items() if f > last}
    return where


def _keep_and_redraw(fish: list[ReviewedFish], where: FishByFrame, ruling: ExpertRuling) -> None:
    """Keeps the fish on the ruling's `keep` frames, and gives it the shapes that the expert drew."""
    anchor, shapes = ruling.anchor, ruling.shapes
    kept = np.flatnonzero(ruling.keep.contains(anchor.frames)).tolist()
    wanted = {int(anchor.frames[i]): (anchor, i) for i in kept}
    wanted |= {frame: (shapes, i) for i, frame in enumerate(shapes.frames.tolist())}
    known, hosts, new = np.array(list(where)), list(where.values()), None
    for frame, (track, row) in wanted.items():
        if frame not in where:  # nobody marks it now, so it comes from the ruling
            host = hosts[int(np.abs(known - frame).argmin())] if hosts else None
            if host is None or frame in host.sightings:
                host = new = new or _add_fish(fish, anchor, ruling)
            host.sightings[frame] = ReviewedObject.from_row(track, row)
            where[frame] = host
        sighting = where[frame].sightings[frame]
        sighting.kept = True
        sighting.mark_settled(QuestionKind.PRESENCE, ruling.number)
        if track is shapes:
            sighting.track, sighting.row = track, row
            # A redrawn shape keeps the count, occlusion and attributes that it does not mention.
            sighting.count = sighting.count if track.counts[row] == 1 else int(track.counts[row])
            sighting.occluded |= bool(track.occluded[row])
            sighting.attributes = amend_attributes(sighting.attributes, track.object_attributes[row])
        if len(shapes):  # the expert let stand the shapes that they did not redraw
            sighting.mark_settled(QuestionKind.SHAPE, ruling.number)


def _correct_fields(where: FishByFrame, ruling: ExpertRuling) -> None:
    values, corrects = ruling.values, ruling.corrects
    for row, frame in enumerate(values.frames.tolist()):
        if frame not in where:
            continue
        fish, sighting = where[frame], where[frame].sightings[frame]
        if QuestionKind.COUNT in corrects:
            sighting.count = int(values.counts[row])
        if QuestionKind.OCCLUSION in corrects:
            sighting.occluded = bool(values.occluded[row])
        if QuestionKind.ATTRIBUTES in corrects:
            sighting.attributes = amend_attributes(sighting.attributes, values.object_attributes[row])
            fish.attributes = amend_attributes(fish.attributes, values.attributes)
        for question in corrects:
            sighting.mark_settled(question, ruling.number)


def _replace_single_fish(fish: Sequence[ReviewedFish], where: FishByFrame, ruling: ExpertRuling) -> None:
    """A shoal that the vote left out for its single fish takes their place when an expert keeps it."""
    for frame, shoal in where.items():
        kept = shoal.sightings[frame]
        superseded = kept.fused is not None and kept.fused.votes["superseded"][kept.fused_row]
        if not (superseded and kept.kept and kept.answers.get(QuestionKind.PRESENCE) == ruling.number):
            continue
        there = [each for each in fish if each.path.ends[0] <= frame <= each.path.ends[1]]
        there = [each for each in there if frame in each.sightings]
        seen, authors = [each.sightings[frame] for each in there], {source.opinion for source in kept.sources}
        pairs = find_shoal_members(
            np.zeros(len(seen), np.int64),
            np.array([each.track.boxes[each.row] for each in seen]),
            np.array([each.count for each in seen]),
            number_taxa(each.taxon for each in there),
        )
        for row in pairs.single[pairs.shoal == there.index(shoal)].tolist():
            if authors.isdisjoint(source.opinion for source in seen[row].sources):
                seen[row].kept = False
                there[row].touch()


def _add_fish(fish: list[ReviewedFish], like: Track | ReviewedFish, ruling: ExpertRuling) -> ReviewedFish:
    """Adds an empty fish with the name and attributes of `like`, and a key that no other has."""
    key, taken = f"r{ruling.number}", {each.key for each in fish}
    key = next(name for n in range(len(fish) + 1) if (name := f"{key}-{n}" if n else key) not in taken)
    fish.append(ReviewedFish(key, like.taxon, like.attributes, touched=True))
    return fish[-1]


def _reject_fish(where: FishByFrame, ruling: ExpertRuling) -> None:
    """Drops the fish on the ruling's `drop` frames.

    A fish that was rejected up to one of its ends stays rejected when somebody later draws it longer.
    """
    first, last = FishPath.from_track(ruling.anchor).ends
    from_start, to_end = ruling.drop.contains([first, last]).tolist()
    for each in dict.fromkeys(where.values()):
        frames = np.array([f for f, host in where.items() if host is each])
        dropped = sorted(frames[ruling.drop.contains(frames)].tolist())
        rejected = {source for frame in dropped for source in each.sightings[frame].sources}
        # A fish that only touches the rejected one, or that other tracks follow, is another fish.
        same = 2 * len(frames) >= sum(first <= frame <= last for frame in each.sightings)
        longer = [
            frame
            for frame, sighting in (each.sightings.items() if dropped and same else ())
            if ((from_start and frame < dropped[0]) or (to_end and frame > dropped[-1]))
            and 2 * len(rejected.intersection(sighting.sources)) >= len(sighting.sources)
            and frame not in where
            and QuestionKind.PRESENCE not in sighting.answers
        ]
        _drop_frames(each, dropped + longer, ruling.number)


def _drop_frames(fish: ReviewedFish, frames: Iterable[int], number: int) -> None:
    for frame in frames:
        fish.sightings[frame].kept = False
        fish.sightings[frame].mark_settled(QuestionKind.PRESENCE, number)
        for question in QuestionKind if number == BY_GOLD else ():
            fish.sightings[frame].mark_settled(question, number)
    fish.touch()


def _rename_fish(fish: list[ReviewedFish], where: FishByFrame, ruling: ExpertRuling) -> None:
    """Gives the anchor's name to each fish that is the ruling's on at least half of their shared frames."""
    taxon, seen = ruling.anchor.taxon, set(_ruling_path(ruling).frames.tolist())
    for each, count in Counter(where.values()).items():
        if 2 * count < len(seen & each.sightings.keys()):
            continue
        inside = {
            s.answers.get(QuestionKind.SPECIES) for f, s in each.sightings.items() if where.get(f) is each
        }
        others = (
            {s.answers.get(QuestionKind.SPECIES) for s in each.sightings.values()} - inside - {None, BY_GOLD}
        )
        if others and each.taxon != taxon:  # fusion has merged two fish that experts named apart
            apart = _add_fish(fish, each, ruling)
            for frame, sighting in list(each.sightings.items()):
                if sighting.answers.get(QuestionKind.SPECIES) in others:
                    apart.sightings[frame] = each.sightings.pop(frame)
        each.taxon = taxon
        for frame, sighting in each.sightings.items():
            if where.get(frame) is each:
                sighting.mark_settled(QuestionKind.SPECIES, ruling.number)
