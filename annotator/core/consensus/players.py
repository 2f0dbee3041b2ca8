"""Adds the fish that a game's players found to those that people drew. It changes nothing that was drawn.

A fish that both found stays as it was drawn, and is extended onto frames that only players watched. A fish
that only players found is added. Where somebody looked and did not mark it, though, it is voted down and so
becomes a dispute.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Coverage, Ints, Track
from annotator.core.consensus.arrays import object_array
from annotator.core.consensus.types import Consensus, Contribution, FusedTrack, Opinion, SourceTrack
from annotator.core.geometry.boxes import box_centres
from annotator.core.same_fish import (
    COMPARED_FRAMES,
    SAME_FISH_OVERLAP,
    box_overlap,
    find_neighbouring_boxes,
    grow_boxes,
)

MIN_OUTVOTED_CHANCE = 0.05  # the least confidence in a voted-down fish, high enough that an expert is asked

PeoplesWork = Sequence[tuple[Opinion, Contribution]]


def add_players_fish(drawn: Consensus, people: Sequence[Opinion], players: Opinion) -> Consensus:
    work = [(each, part) for each in people if not (part := drawn.contributions[each.key]).ignored]
    fish, tracks = list(drawn.fish), [track for track in players.annotation.tracks if len(track)]
    taken = {each.track.key for each in fish}
    keys = (key for n in count(1) if (key := f"p{n}") not in taken)
    for track, host in zip(tracks, _match_drawn_fish(tracks, [each.track for each in fish]), strict=True):
        source, unmatched = SourceTrack(players.key, track.key, None), host < 0
        for number in np.unique(host[~unmatched]).tolist():
            fish[number] = _with_players_source(fish[number], track.frames[host == number], source)
        for start, stop in (
            Coverage.of_frames(np.flatnonzero(unmatched)).ranges if not unmatched.all() else ()
        ):
            rows, beside = np.arange(start, stop), host[start - 1 if start else stop]
            if len(used := _extendable_rows(fish[beside], track, rows if start else rows[::-1], work)):
                fish[beside] = fish[beside].with_rows_of(_as_fused_track(track.take(used), source, ()))
                unmatched[used] = False
            # This is a ragged end of the drawn fish, and not another fish.
            if unmatched[rows].sum() <= COMPARED_FRAMES:
                unmatched[rows] = False
        gold = [(opinion, part) for opinion, part in work if opinion.gold]
        unmatched &= ~_dissenting_opinions(gold, track.frames, None).astype(np.bool_)
        key = next(keys)
        if unmatched.any():
            fish.append(_as_fused_track(replace(track.take(unmatched), key=key), source, work))

    survey = drawn.survey if work else replace(players.annotation, tracks=())
    coverage = survey.coverage | players.annotation.coverage
    survey = replace(survey, coverage=coverage, watched_only=survey.watched_only - coverage)
    return replace(drawn, survey=survey, fish=tuple(fish))


def _match_drawn_fish(tracks: Sequence[Track], drawn: Sequence[Track]) -> list[Ints]:
    """For each row of each of the players' tracks, the number of the drawn fish that it is on, or -1."""
    hosts = [np.full(len(track), -1) for track in tracks]
    if not tracks or not drawn:
        return hosts
    both = [*tracks, *drawn]
    owner = np.repeat(np.arange(len(both)), [len(track) for track in both])
    frames, boxes = np.concatenate([t.frames for t in both]), np.concatenate([t.boxes for t in both])
    together: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for a, b in find_neighbouring_boxes(frames, boxes, (owner >= len(tracks)).astype(np.int64)):
        # Players give a point, and a machine its box, so the box may be poor where the point is right.
        inside = (
            np.abs(box_centres(boxes[a]) - box_centres(boxes[b])) <= grow_boxes(boxes[b])[:, 2:] / 2
        ).all(axis=1)
        same_fish = inside | (box_overlap(boxes[a], boxes[b]) >= SAME_FISH_OVERLAP)
        for clicked, host, frame in np.column_stack([owner[a], owner[b], frames[a]])[same_fish].tolist():
            together[clicked, host - len(tracks)].append(frame)
    for (clicked, host), met_frames in sorted(
        together.items(), key=lambda item: len(item[1])
    ):  # the longest wins
        shared = np.isin(tracks[clicked].frames, drawn[host].frames)
        if 2 * len(met_frames) >= shared.sum():
            hosts[clicked][shared] = host
        elif len(met_frames) > COMPARED_FRAMES:  # more than passing by: the players' track changes fish
            hosts[clicked][np.isin(tracks[clicked].frames, met_frames)] = host
    return hosts


def _dissenting_opinions(work: PeoplesWork, frames: Ints, taxon: str | None) -> NDArray[np.object_]:
    """For each frame, the opinions that would have marked such a fish there, one for each person."""
    found: list[dict[str, str]] = [{} for _ in frames]
    for opinion, part in work:
        if opinion.annotation.seeks(taxon) and part.includes_taxon(taxon) and part.follows:
            for row in np.flatnonzero(part.marked.contains(frames)).tolist():
                found[row].setdefault(opinion.person, opinion.key)
    return object_array([tuple(each.values()) for each in found])


def _extendable_rows(fish: FusedTrack, track: Track, rows: Ints, work: PeoplesWork) -> Ints:
    """The `rows` of the players' track along which a drawn fish can be extended.

    They end at the first frame that somebody marked in full, or on which the drawn fish already is.
    """
    frames = track.frames[rows]
    free: Bools = ~_dissenting_opinions(work, frames, fish.track.taxon).astype(np.bool_) & ~np.isin(
        frames, fish.track.frames
    )
    return np.sort(rows[np.logical_and.accumulate(free) & fish.kept.any()])


def _as_fused_track(track: Track, source: SourceTrack, work: PeoplesWork) -> FusedTrack:
    """A players' track as a fused track. The players have one vote between them."""
    dissent = _dissenting_opinions(work, track.frames, None)
    against, certainty = np.array([*map(len, dissent)]), np.nan_to_num(track.certainty, nan=1.0)
    chance = np.where(against > 0, np.maximum(certainty / (1 + against), MIN_OUTVOTED_CHANCE), certainty)
    fused = replace(FusedTrack.unopposed(replace(track, certainty=chance), source), dissent=dissent)
    fused.votes["kept"], fused.votes["looked"] = against == 0, 1 + against
    return fused


def _with_players_source(fused: FusedTrack, frames: Ints, source: SourceTrack) -> FusedTrack:
    """The drawn fish, with the players' track added to its sources on these frames."""
    found = np.isin(fused.track.frames, frames).tolist()
    sources = [(*own, source) if also else own for own, also in zip(fused.sources, found, strict=True)]
    return replace(fused, sources=object_array(sources))
