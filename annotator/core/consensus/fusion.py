"""The stages in order: match the marks, judge their authors, vote, and fuse the shapes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from annotator.core.annotation import Bools, Contour, Floats, Ints, Track
from annotator.core.consensus import naming
from annotator.core.consensus.arrays import run_starts, sums
from annotator.core.consensus.marks import Marks, tabulate
from annotator.core.consensus.players import add_players
from annotator.core.consensus.record import Record
from annotator.core.consensus.shapes import fuse_boxes, fuse_contours, without_habits
from annotator.core.consensus.survey import surveyed
from annotator.core.consensus.values import Consensus, FusedTrack, Opinion, Source
from annotator.core.consensus.voting import Poll
from annotator.core.geometry.boxes import bounds
from annotator.core.progress import Progress, share, silent

METHOD = "track-vote/2"
"""Recorded with every result. Change it whenever the same opinions would fuse differently."""


def records(opinions: Iterable[Opinion]) -> Mapping[str, Record]:
    """What one video shows of each person, without fusing it."""
    marks = tabulate(opinion for opinion in opinions if not opinion.players)
    return Poll.of(marks).standing({}).records if len(marks) else {}


def fuse(
    opinions: Iterable[Opinion],
    progress: Progress = silent,
    *,
    history: Mapping[str, Record] = {},
    ancestry: Mapping[str, Sequence[str]] = {},
    weigh: bool = True,
) -> Consensus:
    """Fuse opinions of one video, given in any order.

    `history` is each person's record on other videos, and `ancestry` each name's genus and family.
    Without `weigh`, nobody is judged and the majority decides.
    """
    given = list(opinions)
    people = [opinion for opinion in given if not opinion.players]
    consensus = _vote(people, progress, history, ancestry, weigh)
    for players in (opinion for opinion in given if opinion.players):
        consensus = add_players(consensus, people, players)
    return consensus


def _vote(
    opinions: Sequence[Opinion],
    progress: Progress,
    history: Mapping[str, Record],
    ancestry: Mapping[str, Sequence[str]],
    weigh: bool,
) -> Consensus:
    marks = tabulate(opinions)
    survey = surveyed(marks.opinions)
    if not len(marks):
        return Consensus(survey, (), (), None)
    poll = Poll.of(marks)
    progress(0.2)
    standing = poll.standing(history) if weigh else None
    progress(0.4)
    if standing:
        poll = poll.weighed(standing)
    tally = poll.tally(standing.rates if standing else None)
    candidate, counted, frame, fish = poll.candidate, poll.counted, poll.frame, poll.fish
    names = [naming.settle(shares, ancestry) for shares in poll.names]
    weight = poll.weight / np.where(marks.gold, 1, standing.error[marks.person]) if standing else poll.weight
    objects = _fuse_objects(
        replace(marks, weight=weight), candidate, counted, weigh, share(progress, 0.4, 0.9)
    )

    sources = _sources(marks, candidate, counted)
    origins = marks.column("origins")[objects.lead]
    counts = marks.column("counts")[objects.lead]
    attributes = list(chain.from_iterable(track.object_attributes for track in marks.tracks))
    keys: dict[int, str] = {}

    def tracks(chosen: Bools) -> Iterator[FusedTrack]:
        for rows in _by_fish(chosen, fish, frame):
            number, leads = int(fish[rows[0]]), objects.lead[rows]
            lead = marks.tracks[marks.track[leads[len(leads) // 2]]]
            own_key = lead.key if len(marks.opinions) == 1 else ""
            track = Track.of(
                frame[rows],
                objects.boxes[rows],
                [objects.contours[row] for row in rows.tolist()],
                origins=origins[rows],
                occluded=objects.occluded[rows],
                certainty=tally.confidence[rows],
                counts=counts[rows],
                object_attributes=[attributes[row] for row in leads.tolist()],
                taxon=names[number].taxon,
                key=keys.setdefault(number, own_key or str(len(keys) + 1)),
                attributes=lead.attributes,
            )
            credit = tuple(sources[row] for row in rows.tolist())
            yield FusedTrack(track, tally.support[rows], tally.looked[rows], credit, names[number].shares)

    kept, lost = tuple(tracks(tally.accepted)), tuple(tracks(~tally.accepted))
    best = replace(survey, tracks=tuple(each.track for each in kept))
    return Consensus(best, kept, lost, tally.agreement(), standing.records if standing else {})


@dataclass(frozen=True, eq=False)
class _Objects:
    """One row for each candidate."""

    lead: Ints  # the mark that supplies what cannot be averaged
    boxes: Floats
    contours: list[Contour | None]
    occluded: Bools


def _fuse_objects(marks: Marks, candidate: Ints, counted: Bools, blend: bool, progress: Progress) -> _Objects:
    rows = np.flatnonzero(counted & (marks.gold | (sums(candidate, marks.gold)[candidate] == 0)))
    # Within a candidate: the weightiest first, and among equals a drawn shape before an interpolated one.
    rows = rows[np.lexsort((marks.column("origins")[rows], -marks.weight[rows], candidate[rows]))]
    groups, weights = candidate[rows], marks.weight[rows]
    boxes = marks.box[rows]
    if blend:
        corrected = without_habits(groups, boxes, weights, marks.person[rows])
        boxes = np.where(marks.gold[rows, None], boxes, corrected)
    boxes = fuse_boxes(groups, boxes, weights, blend)
    occluded = 2 * sums(groups, weights * marks.column("occluded")[rows]) >= sums(groups, weights)

    given, outlined = marks.contours, rows[marks.outlined[rows]]
    edges = [*np.flatnonzero(run_starts(candidate[outlined])).tolist(), len(outlined)]
    contours: list[Contour | None] = [None] * len(boxes)
    for done in range(len(edges) - 1):
        members = outlined[edges[done] : edges[done + 1]]
        rings = [ring for row in members.tolist() if (ring := given[row]) is not None]
        number = candidate[members[0]]
        contours[number] = ring = fuse_contours(rings, marks.weight[members].tolist(), blend)
        boxes[number] = marks.box[members[0]] if ring is rings[0] else bounds(ring)
        if done % 2000 == 0:
            progress(done / len(edges))
    return _Objects(rows[run_starts(groups)], boxes, contours, occluded)


def _sources(marks: Marks, candidate: Ints, counted: Bools) -> list[tuple[Source, ...]]:
    of_track = [
        Source(marks.opinions[author].key, track.key, track.taxon)
        for author, track in zip(marks.opinion[marks.starts[:-1]].tolist(), marks.tracks, strict=True)
    ]
    found: list[tuple[Source, ...]] = [()] * (int(candidate.max()) + 1)
    for number, track in zip(candidate[counted].tolist(), marks.track[counted].tolist(), strict=True):
        found[number] += (of_track[track],)
    return found


def _by_fish(chosen: Bools, fish: Ints, frame: Ints) -> list[Ints]:
    """The chosen candidates of each fish in frame order, and the fish in order of arrival."""
    rows = np.flatnonzero(chosen)
    rows = rows[np.lexsort((frame[rows], fish[rows]))]
    parts = np.split(rows, np.flatnonzero(run_starts(fish[rows])))[1:]
    return sorted(parts, key=lambda part: (frame[part[0]], part[0]))
