"""Simulated people who do a part of the job: count peaks, or take a share of the time or of the species."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Track

Way = Callable[[Annotation, np.random.Generator], Sequence[Track]]
"""Cuts what somebody would have tracked down to what they hand in."""


def everything(seen: Annotation, rng: np.random.Generator) -> Sequence[Track]:
    return seen.tracks


def peaks(seen: Annotation, rng: np.random.Generator) -> Sequence[Track]:
    """Each species on one of the frames with most of it."""
    marked = []
    for taxon in sorted({track.taxon for track in seen.tracks}, key=str):
        own = [track for track in seen.tracks if track.taxon == taxon]
        fish = np.bincount(np.concatenate([track.frames for track in own]))
        frame = rng.choice(np.flatnonzero(fish == fish.max()))
        marked += [track.take(track.frames == frame) for track in own if frame in track.frames]
    return marked


def dotted(way: Way) -> Way:
    """A click anywhere on the middle of each fish, in place of its box."""

    def clicks(seen: Annotation, rng: np.random.Generator) -> Sequence[Track]:
        def dot(track: Track) -> Track:
            at = track.boxes[:, :2] + rng.uniform(0.25, 0.75, 2) * track.boxes[:, 2:]
            return replace(track, boxes=np.hstack([at, 0 * at]))

        return [dot(track) for track in way(seen, rng)]

    return clicks


def every_tenth_frame(seen: Annotation, rng: np.random.Generator) -> Sequence[Track]:
    return [part for track in seen.tracks if len(part := track.take(track.frames % 10 == 0))]


def time_share(part: int, of: int, way: Way = everything) -> Way:
    def share(seen: Annotation, rng: np.random.Generator) -> Sequence[Track]:
        length = len(seen.coverage)
        return way(seen.clip(Coverage.span(length * part // of, length * (part + 1) // of)), rng)

    return share


def species_share(part: int, of: int, names: Sequence[str | None]) -> Way:
    return lambda seen, rng: [track for track in seen.tracks if track.taxon in names[part::of]]


def teams(names: Sequence[str | None]) -> dict[str, list[Way]]:
    """`names` are the species in the clip."""
    return {
        "All track every fish": [everything] * 3,
        "Each marks their own peak frames": [peaks] * 3,
        "The same, by dots": [dotted(peaks)] * 3,
        "All mark every tenth frame": [every_tenth_frame] * 3,
        "Split by time": [time_share(n, 3) for n in range(3)],
        "Split by species": [species_share(n, 3, names) for n in range(3)],
        "Split by time, peaks only": [time_share(n, 3, peaks) for n in range(3)],
        "Mixed: tracks, peaks, first half": [everything, peaks, time_share(0, 2)],
        "Mixed: tracks, one species, first half": [everything, species_share(0, 99, names), time_share(0, 2)],
        "Mixed: tracks, and two who count peaks": [everything, peaks, peaks],
    }


def tracks_everything(team: str) -> bool:
    """Between them."""
    return team.startswith(("All track", "Mixed")) or team in ("Split by time", "Split by species")
