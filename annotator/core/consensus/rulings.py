"""Experts' rulings, applied after fusion in the order in which they were given."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from annotator.core.annotation import Annotation, Track
from annotator.core.consensus.marks import name_numbers
from annotator.core.consensus.shoals import members
from annotator.core.consensus.sightings import BY_GOLD, FIELDS, Fish, Question, Sighting, amended, fish_of
from annotator.core.consensus.values import Consensus, FusedTrack
from annotator.core.coverage import Coverage
from annotator.core.same_fish import FishPath, find_bystanders, locate_fish_by_frame

Where = dict[int, Fish]  # the fish that a ruling is about, on each frame in order


@dataclass(frozen=True, eq=False)
class Ruling:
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
    corrects: frozenset[Question] = frozenset()  # the fields for which `values` replaces the vote
    values: Track = field(default_factory=lambda: Track.of([], []))
    number: int = BY_GOLD  # a later ruling has a higher one

    @property
    def reach(self) -> Coverage:
        """The frames that it may change."""
        whole = Coverage.of_frames(self.anchor.frames) if self.renames or self.joins else Coverage()
        given = (Coverage.of_frames(track.frames) for track in (self.shapes, self.values))
        return Coverage.union([whole, self.keep, self.drop, *given])

    def repeats(self, other: "Ruling") -> bool:
        """Whether the two rulings say the same about the same fish."""

        def said(ruling: Ruling) -> tuple[object, ...]:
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
class Gold:
    """A stretch of frames that an expert vouched for. Only later rulings change it."""

    annotation: Annotation
    after: int  # the number of the last ruling before it


@dataclass(frozen=True, eq=False)
class Reviewed:
    """A consensus after the rulings and the gold stretches have been applied."""

    fish: Sequence[Fish]

    def kept(self) -> list[FusedTrack]:
        """The fish that are kept, in the order in which they arrive."""
        return sorted(filter(None, map(Fish.kept_track, self.fish)), key=lambda each: each.track.frames[0])

    def outcomes(self) -> dict[str, dict[int, Sighting]]:
        """What became of the objects that rulings came near, by their fused track's key and frame."""
        found: dict[str, dict[int, Sighting]] = {}
        for fish in self.fish:
            for frame, each in fish.sightings.items() if fish.touched else ():
                if each.fused:
                    found.setdefault(each.fused.track.key, {})[frame] = each
        return found


def apply(consensus: Consensus, rulings: Iterable[Ruling] = (), gold: Iterable[Gold] = ()) -> Reviewed:
    """Applies the rulings and the gold stretches in the order in which they were given."""
    fish = fish_of(consensus)
    steps: list[Ruling | Gold] = [*rulings, *gold]
    for step in sorted(steps, key=lambda s: (s.number, 0) if isinstance(s, Ruling) else (s.after, 1)):
        if isinstance(step, Ruling):
            _rule(fish, step)
        else:
            _vouch(fish, step.annotation)
    return Reviewed(fish)


def _vouch(fish: list[Fish], gold: Annotation) -> None:
    """Drops every fish in the gold's frames and scope, and then rules that each gold track is a fish."""
    for each in fish:
        if gold.seeks(each.taxon) and (inside := gold.coverage.contains(each.path.frames)).any():
            _drop(each, each.path.frames[inside].tolist(), BY_GOLD)
    for track in gold.tracks:
        others = find_bystanders(track, [other for other in gold.tracks if other is not track])
        frames = Coverage.of_frames(track.frames)
        whole = Ruling(track, others, keep=frames, shapes=track, renames=True, joins=True)
        _rule(fish, replace(whole, corrects=FIELDS, values=track))


def _rule(fish: list[Fish], ruling: Ruling) -> None:
    """Finds the ruling's fish on each frame, and changes `fish` in place."""
    bystanders = [FishPath.from_track(each) for each in ruling.bystanders]
    found = locate_fish_by_frame(_path(ruling), bystanders, [each.path for each in fish])
    where = {frame: fish[number] for frame, number in found.items()}
    concerned = list(dict.fromkeys(where.values()))
    # An expert who names a fish has followed it, so renaming also joins its pieces. That does not override an
    # earlier ruling on which fish is which.
    if ruling.joins or (ruling.renames and not any(_answered(each, Question.IDENTITY) for each in concerned)):
        where = _join(where)
    _keep(fish, where, ruling)
    _reject(where, ruling)
    _correct(where, ruling)
    _replace_single_fish(fish, where, ruling)
    if ruling.renames:
        _rename(fish, where, ruling)
    for each in concerned if ruling.joins else ():
        for sighting in each.sightings.values() if ruling.number != BY_GOLD else ():
            sighting.mark_settled(Question.IDENTITY, ruling.number)
    for each in (*concerned, *where.values()):
        each.touch()
    fish[:] = [each for each in fish if not each.touched or each.sightings]


def _path(ruling: Ruling) -> FishPath:
    """The path of a ruling's fish, both as the expert saw it and as they redrew it."""
    anchor, shapes = ruling.anchor, ruling.shapes
    frames = np.union1d(anchor.frames, shapes.frames)
    before, after = np.empty((2, len(frames), 4))
    for boxes, layers in ((before, (shapes, anchor)), (after, (anchor, shapes))):
        for layer in layers:
            boxes[np.searchsorted(frames, layer.frames)] = layer.boxes
    return FishPath(frames, (before, after) if len(shapes) else (before,))


def _answered(fish: Fish, question: Question) -> bool:
    return any(each.answers.get(question) for each in fish.sightings.values())


def _join(where: Where) -> Where:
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


def _keep(fish: list[Fish], where: Where, ruling: Ruling) -> None:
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
                host = new = new or _add(fish, anchor, ruling)
            host.sightings[frame] = Sighting.from_row(track, row)
            where[frame] = host
        sighting = where[frame].sightings[frame]
        sighting.kept = True
        sighting.mark_settled(Question.PRESENCE, ruling.number)
        if track is shapes:
            sighting.track, sighting.row = track, row
            # A redrawn shape keeps the count, occlusion and attributes that it does not mention.
            sighting.count = sighting.count if track.counts[row] == 1 else int(track.counts[row])
            sighting.occluded |= bool(track.occluded[row])
            sighting.attributes = amended(sighting.attributes, track.object_attributes[row])
        if len(shapes):  # the expert let stand the shapes that they did not redraw
            sighting.mark_settled(Question.SHAPE, ruling.number)


def _correct(where: Where, ruling: Ruling) -> None:
    values, corrects = ruling.values, ruling.corrects
    for row, frame in enumerate(values.frames.tolist()):
        if frame not in where:
            continue
        fish, sighting = where[frame], where[frame].sightings[frame]
        if Question.COUNT in corrects:
            sighting.count = int(values.counts[row])
        if Question.OCCLUSION in corrects:
            sighting.occluded = bool(values.occluded[row])
        if Question.ATTRIBUTES in corrects:
            sighting.attributes = amended(sighting.attributes, values.object_attributes[row])
            fish.attributes = amended(fish.attributes, values.attributes)
        for question in corrects:
            sighting.mark_settled(question, ruling.number)


def _replace_single_fish(fish: Sequence[Fish], where: Where, ruling: Ruling) -> None:
    """A shoal that the vote left out for its single fish takes their place when an expert keeps it."""
    for frame, shoal in where.items():
        kept = shoal.sightings[frame]
        superseded = kept.fused is not None and kept.fused.votes["superseded"][kept.fused_row]
        if not (superseded and kept.kept and kept.answers.get(Question.PRESENCE) == ruling.number):
            continue
        there = [each for each in fish if each.path.ends[0] <= frame <= each.path.ends[1]]
        there = [each for each in there if frame in each.sightings]
        seen, authors = [each.sightings[frame] for each in there], {source.opinion for source in kept.sources}
        pairs = members(
            np.zeros(len(seen), np.int64),
            np.array([each.track.boxes[each.row] for each in seen]),
            np.array([each.count for each in seen]),
            name_numbers(each.taxon for each in there),
        )
        for row in pairs.single[pairs.shoal == there.index(shoal)].tolist():
            if authors.isdisjoint(source.opinion for source in seen[row].sources):
                seen[row].kept = False
                there[row].touch()


def _add(fish: list[Fish], like: Track | Fish, ruling: Ruling) -> Fish:
    """Adds an empty fish with the name and attributes of `like`, and a key that no other has."""
    key, taken = f"r{ruling.number}", {each.key for each in fish}
    key = next(name for n in range(len(fish) + 1) if (name := f"{key}-{n}" if n else key) not in taken)
    fish.append(Fish(key, like.taxon, like.attributes, touched=True))
    return fish[-1]


def _reject(where: Where, ruling: Ruling) -> None:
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
            and Question.PRESENCE not in sighting.answers
        ]
        _drop(each, dropped + longer, ruling.number)


def _drop(fish: Fish, frames: Iterable[int], number: int) -> None:
    for frame in frames:
        fish.sightings[frame].kept = False
        fish.sightings[frame].mark_settled(Question.PRESENCE, number)
        for question in Question if number == BY_GOLD else ():
            fish.sightings[frame].mark_settled(question, number)
    fish.touch()


def _rename(fish: list[Fish], where: Where, ruling: Ruling) -> None:
    """Gives the anchor's name to each fish that is the ruling's on at least half of their shared frames."""
    taxon, seen = ruling.anchor.taxon, set(_path(ruling).frames.tolist())
    for each, count in Counter(where.values()).items():
        if 2 * count < len(seen & each.sightings.keys()):
            continue
        inside = {s.answers.get(Question.SPECIES) for f, s in each.sightings.items() if where.get(f) is each}
        others = {s.answers.get(Question.SPECIES) for s in each.sightings.values()} - inside - {None, BY_GOLD}
        if others and each.taxon != taxon:  # fusion has merged two fish that experts named apart
            apart = _add(fish, each, ruling)
            for frame, sighting in list(each.sightings.items()):
                if sighting.answers.get(Question.SPECIES) in others:
                    apart.sightings[frame] = each.sightings.pop(frame)
        each.taxon = taxon
        for frame, sighting in each.sightings.items():
            if where.get(frame) is each:
                sighting.mark_settled(Question.SPECIES, ruling.number)
