"""Adds what players found to what people drew. The players' word changes nothing that was drawn.

A fish that both found stays as drawn, and goes on where only players watched. A fish that only players found
is added, but where somebody looked and did not mark it, it is voted down and so becomes a dispute.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from annotator.core.annotation import Bools, Ints, Track
from annotator.core.consensus.anchors import SAME_PATH
from annotator.core.consensus.likeness import WINDOW, grown, neighbours, overlap
from annotator.core.consensus.sightings import Fish, fish_of
from annotator.core.consensus.values import Consensus, FusedTrack, Opinion, Source
from annotator.core.coverage import Coverage
from annotator.core.geometry.boxes import centres

LEAST_CHANCE = 0.05  # that an unmarked fish is there after all: never so low that nobody is asked


def add_players(drawn: Consensus, people: Sequence[Opinion], players: Opinion) -> Consensus:
    fish = fish_of(drawn)
    wholes = [each.whole()[0].track for each in fish]
    tracks = [track for track in players.annotation.tracks if len(track)]
    taken = {each.key for each in fish}
    keys = (key for n in count(1) if (key := f"p{n}") not in taken)
    credits: defaultdict[int, dict[int, Source]] = defaultdict(dict)  # by fish, then frame
    added: list[Fish] = []
    for track, host in zip(tracks, _hosts(tracks, wholes), strict=True):
        source, rest = Source(players.key, track.key, None), host < 0
        for number, frame in zip(host[~rest].tolist(), track.frames[~rest].tolist(), strict=True):
            credits[number][frame] = source
        for start, stop in Coverage.of_frames(np.flatnonzero(rest)).ranges if not rest.all() else ():
            rows, beside = np.arange(start, stop), host[start - 1 if start else stop]
            rest[_extend(fish[beside], track, rows if start else rows[::-1], source, people)] = False
            if rest[rows].sum() <= WINDOW:  # a ragged end, and no other fish
                rest[rows] = False
        if parts := list(_alone(replace(track.take(rest), key=(key := next(keys))), source, people)):
            added.append(Fish(key, None, parts=parts))

    accepted: list[FusedTrack] = []
    rejected: list[FusedTrack] = []
    for number, each in enumerate([*fish, *added]):
        for kept, into in ((True, accepted), (False, rejected)):
            if parts := [part for part in each.parts if part[1] == kept]:
                whole = Fish(each.key, each.taxon, each.names, parts).whole()[0]
                own = replace(whole.track, attributes=parts[0][0].track.attributes)
                into.append(_credited(replace(whole, track=own), credits[number]))
    accepted.sort(key=lambda each: each.track.frames[0])
    survey = drawn.annotation if people else players.annotation
    coverage = survey.coverage | players.annotation.coverage
    best = replace(survey, tracks=tuple(each.track for each in accepted), coverage=coverage)
    return replace(drawn, annotation=best, accepted=tuple(accepted), rejected=tuple(rejected))


def _hosts(tracks: Sequence[Track], drawn: Sequence[Track]) -> list[Ints]:
    """For each row of each of the players' tracks, which drawn fish it is, or -1."""
    hosts = [np.full(len(track), -1) for track in tracks]
    if not tracks or not drawn:
        return hosts
    both = [*tracks, *drawn]
    owner = np.repeat(np.arange(len(both)), [len(track) for track in both])
    frames, boxes = np.concatenate([t.frames for t in both]), np.concatenate([t.boxes for t in both])
    together: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for a, b in neighbours(frames, boxes, (owner >= len(tracks)).astype(np.int64)):
        # Players give a point, and a machine its box, so the box may be poor where the point is right.
        inside = (np.abs(centres(boxes[a]) - centres(boxes[b])) <= grown(boxes[b])[:, 2:] / 2).all(axis=1)
        on = inside | (overlap(boxes[a], boxes[b]) >= SAME_PATH)
        for mine, theirs, frame in np.column_stack([owner[a], owner[b], frames[a]])[on].tolist():
            together[mine, theirs - len(tracks)].append(frame)
    for (mine, theirs), met in sorted(together.items(), key=lambda item: len(item[1])):  # the longest wins
        shared = np.isin(tracks[mine].frames, drawn[theirs].frames)
        if 2 * len(met) >= shared.sum():
            hosts[mine][shared] = theirs
        elif len(met) > WINDOW:  # more than passing by: the players' track changes fish
            hosts[mine][np.isin(tracks[mine].frames, met)] = theirs
    return hosts


def _looked(people: Sequence[Opinion], frames: Ints, taxon: str | None) -> Ints:
    """How many people would have marked such a fish on each frame."""
    seen: defaultdict[str, Bools] = defaultdict(lambda: np.zeros(len(frames), bool))
    for opinion in people:
        if opinion.looked_for(taxon):
            seen[opinion.person] |= opinion.annotation.coverage.contains(frames)
    counts: Ints = np.array([np.zeros(len(frames)), *seen.values()], dtype=np.int64).sum(axis=0)
    return counts


def _extend(fish: Fish, track: Track, rows: Ints, source: Source, people: Sequence[Opinion]) -> Ints:
    """Carry a drawn fish on along `rows`, up to a frame that somebody looked at. Returns the rows used."""
    frames = track.frames[rows]
    known = np.concatenate([part.track.frames for part, _ in fish.parts])
    free = (_looked(people, frames, fish.taxon) == 0) & ~np.isin(frames, known)
    used = np.sort(rows[np.logical_and.accumulate(free)])
    if len(used) and any(kept for _, kept in fish.parts):
        fish.parts.append((_fused(track.take(used), source, np.zeros(len(used), np.int64)), True))
        return used
    return used[:0]


def _alone(track: Track, source: Source, people: Sequence[Opinion]) -> Iterator[tuple[FusedTrack, bool]]:
    track = track.take(_looked([each for each in people if each.gold], track.frames, None) == 0)
    against = _looked(people, track.frames, None)
    for kept, rows in ((True, against == 0), (False, against > 0)):
        if rows.any():
            yield _fused(track.take(rows), source, against[rows]), kept


def _fused(track: Track, source: Source, against: Ints) -> FusedTrack:
    """The players have one vote between them."""
    certainty = np.nan_to_num(track.certainty, nan=1.0)
    chance = np.where(against > 0, np.maximum(certainty / (1 + against), LEAST_CHANCE), certainty)
    support = np.ones(len(track), np.int64)
    return FusedTrack(
        replace(track, certainty=chance), support, support + against, ((source,),) * len(track), {}
    )


def _credited(fused: FusedTrack, credits: dict[int, Source]) -> FusedTrack:
    sources = (
        (*own, credits[frame]) if frame in credits and credits[frame] not in own else own
        for frame, own in zip(fused.track.frames.tolist(), fused.sources, strict=True)
    )
    return replace(fused, sources=tuple(sources))
