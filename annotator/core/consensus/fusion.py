"""The stages in order: group marks on a frame, link them into fish, vote, and fuse the shapes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from annotator.core.annotation import Bools, Contour, Floats, Ints, Track
from annotator.core.consensus import grouping, linking, voting
from annotator.core.consensus.arrays import first_in_group, run_starts, sums
from annotator.core.consensus.marks import Marks, tabulate
from annotator.core.consensus.shapes import fuse_boxes, fuse_contours
from annotator.core.consensus.survey import surveyed
from annotator.core.consensus.values import Consensus, FusedTrack, Opinion, Source
from annotator.core.geometry.boxes import bounds
from annotator.core.progress import Progress, share, silent

METHOD = "track-vote/1"
"""Recorded with every result. Change it whenever the same opinions would fuse differently."""


def fuse(opinions: Iterable[Opinion], progress: Progress = silent) -> Consensus:
    """Fuse opinions of one video, given in any order."""
    marks = tabulate(opinions)
    survey = surveyed(marks.opinions)
    if not len(marks):
        return Consensus(survey, (), (), None)
    candidate = grouping.group(marks)
    progress(0.3)
    fish = linking.link(marks, candidate)
    progress(0.4)

    counted = np.zeros(len(marks), dtype=np.bool_)  # one mark for each person on a candidate
    counted[first_in_group(candidate * len(marks.opinions) + marks.person)] = True
    names = voting.name(marks, fish[candidate], counted)
    taxa = [next(iter(shares), None) for shares in names]
    objects = _fuse_objects(marks, candidate, counted, share(progress, 0.4, 0.9))
    frame = marks.frame[objects.lead]
    tally = voting.tally(marks, candidate, frame, fish, taxa)
    accepted = tally.accepted(doubtful=sums(candidate, ~linking.detours(marks, fish[candidate])) == 0)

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
                taxon=taxa[number],
                key=keys.setdefault(number, own_key or str(len(keys) + 1)),
                attributes=lead.attributes,
            )
            credit = tuple(sources[row] for row in rows.tolist())
            yield FusedTrack(track, tally.support[rows], tally.looked[rows], credit, names[number])

    kept, lost = tuple(tracks(accepted)), tuple(tracks(~accepted))
    return Consensus(replace(survey, tracks=tuple(f.track for f in kept)), kept, lost, tally.agreement())


@dataclass(frozen=True, eq=False)
class _Objects:
    """One row for each candidate."""

    lead: Ints  # the mark that supplies what cannot be averaged
    boxes: Floats
    contours: list[Contour | None]
    occluded: Bools


def _fuse_objects(marks: Marks, candidate: Ints, counted: Bools, progress: Progress) -> _Objects:
    rows = np.flatnonzero(counted & (marks.gold | (sums(candidate, marks.gold)[candidate] == 0)))
    # Within a candidate: the weightiest first, and among equals a drawn shape before an interpolated one.
    rows = rows[np.lexsort((marks.column("origins")[rows], -marks.weight[rows], candidate[rows]))]
    groups, weights = candidate[rows], marks.weight[rows]
    boxes = fuse_boxes(groups, marks.box[rows], weights)
    occluded = 2 * sums(groups, weights * marks.column("occluded")[rows]) >= sums(groups, weights)

    given = list(chain.from_iterable(track.contours for track in marks.tracks))
    outlined = rows[np.array([contour is not None for contour in given])[rows]]
    edges = [*np.flatnonzero(run_starts(candidate[outlined])).tolist(), len(outlined)]
    contours: list[Contour | None] = [None] * len(boxes)
    for done in range(len(edges) - 1):
        members = outlined[edges[done] : edges[done + 1]]
        rings = [ring for row in members.tolist() if (ring := given[row]) is not None]
        number = candidate[members[0]]
        contours[number] = ring = fuse_contours(rings, marks.weight[members].tolist())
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
