"""Keeps a confirmed track from doubling a fish that the person has marked already. Free of Django."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Origin, Track
from annotator.core.geometry.boxes import box_centres
from annotator.core.same_fish import SAME_FISH_OVERLAP, SAME_PLACE_OVERLAP, box_overlap

MARKED_SHARE = 2 / 3  # with this share of its frames marked, a proposal is not offered, as in the editor
LONGEST_COUNTED_RUN = 3  # frames. A longer run of covered frames was watched, and not counted fish by fish.


def counted_frames(work: Annotation, frames_are_linked: bool) -> Coverage:
    """The frames that the person has counted in full, to which no confirmed track may add a fish."""
    if not frames_are_linked:
        return work.coverage
    return Coverage.of(run for run in work.coverage.ranges if run[1] - run[0] <= LONGEST_COUNTED_RUN)


def is_lone_dot(track: Track) -> bool:
    return len(track) == 1 and not track.boxes[0, 2:].any() and track.counts[0] == 1


@dataclass
class OwnFish:
    """What one person has marked on a video."""

    tracks: list[Track] = field(default_factory=list)
    dots: list[Track] = field(default_factory=list)  # lone dots, which a track may take the place of
    closed: Coverage = field(default_factory=Coverage)  # frames that can take no further fish

    def unmarked_part(self, track: Track) -> tuple[Track, list[Track]]:
        """The rows of a track that double no fish, and the dots that they would take the place of."""
        marked = np.zeros(len(track), np.bool_)
        for own in self.tracks:
            if own.frames[0] <= track.frames[-1] and own.frames[-1] >= track.frames[0]:
                marked |= np.isin(track.frames, _frames_as_one_fish(own, track))
        dots = self._dots_under(track.take(~marked))
        dotted = np.isin(track.frames, [dot.frames[0] for dot in dots])
        return track.take(~marked & (dotted | ~self.closed.contains(track.frames))), dots

    def has(self, track: Track) -> bool:
        """Whether so much of a track is marked that it is not worth offering."""
        return len(self.unmarked_part(track)[0]) <= (1 - MARKED_SHARE) * len(track)

    def add(self, track: Track, replaced: Collection[Track]) -> None:
        self.tracks.append(track)
        self.dots = [dot for dot in self.dots if dot not in replaced]

    def _dots_under(self, track: Track) -> list[Track]:
        """On each frame, the dot inside the track's box that is nearest to its middle."""
        rows = dict(zip(track.frames.tolist(), range(len(track)), strict=True))
        inside = []
        for dot in self.dots:
            if (row := rows.get(dot.frames.item(0))) is not None:
                offset = np.abs(dot.boxes[0, :2] - box_centres(track.boxes[row]))
                if (offset <= track.boxes[row, 2:] / 2).all():
                    inside.append((float(np.hypot(*offset)), row, dot))
        return list({row: dot for _, row, dot in sorted(inside, key=lambda each: -each[0])}.values())


def _frames_as_one_fish(own: Track, proposed: Track) -> list[int]:
    """The frames on which both are present, if they are in one place on half of them. Fish also cross."""
    frames, i, j = np.intersect1d(own.frames, proposed.frames, assume_unique=True, return_indices=True)
    # The detector repeats itself closely, so a proposal that only touches an accepted one is another fish.
    needed = np.where(own.origins[i] == Origin.ACCEPTED, SAME_PLACE_OVERLAP, SAME_FISH_OVERLAP)
    together = box_overlap(own.boxes[i], proposed.boxes[j]) >= needed
    return frames.tolist() if 2 * together.sum() >= len(frames) else []


def with_details_of(track: Track, dots: Sequence[Track]) -> Track:
    """A track keeps what was noted on the dots that it replaces, such as a life stage."""
    on_frame = {dot.frames.item(0): dot.object_attributes[0] for dot in dots}
    return replace(
        track,
        taxon=track.taxon or next((dot.taxon for dot in dots if dot.taxon), None),
        attributes={key: value for dot in dots for key, value in dot.attributes.items()},
        object_attributes=tuple(map(on_frame.get, track.frames.tolist())),
    )
