"""The table of events that goes beside any format."""

from collections.abc import Iterator
from pathlib import Path

from annotator.core.formats.base import Clip, ClipEvent
from annotator.core.formats.table import Cell, write_table
from annotator.core.same_fish import find_anchored_tracks

FILE_NAME = "events.csv"
HEADER = (
    *("video", "label", "first_frame", "last_frame", "start_seconds", "end_seconds"),
    *("origin", "author", "score", "fish", "track_ids", "species"),
)


def with_tracks(clip: Clip) -> Iterator[tuple[ClipEvent, list[list[int]]]]:
    """Each event, with the tracks that follow each of its fish, as positions in `clip.tracks_in_order()`."""
    tracks = clip.tracks_in_order()
    for event in clip.events:
        yield event, [find_anchored_tracks(anchor, tracks) for anchor in event.fish]


def track_ids(places: list[list[int]], tracks_before: int) -> list[int]:
    """The ids that the export gives these tracks. Tracks are numbered from 1 through the whole export."""
    return sorted({tracks_before + place + 1 for fish in places for place in fish})


class EventTable:
    """Builds events.csv. Add the clips in the order in which they are written, so that track ids agree."""

    def __init__(self) -> None:
        self.rows: list[list[Cell]] = []
        self.untracked = 0  # events with a fish that no exported track follows
        self._tracks_before = 0

    def add(self, clip: Clip) -> None:
        tracks = clip.tracks_in_order()
        for event, places in with_tracks(clip):
            species = {tracks[place].taxon for fish in places for place in fish}
            self.untracked += not all(places)
            self.rows.append(
                [
                    *(clip.full_name, event.label, event.start, event.stop - 1, *event.seconds),
                    *(event.origin, event.author, event.score, len(event.fish)),
                    " ".join(map(str, track_ids(places, self._tracks_before))),
                    " | ".join(sorted(filter(None, species))),
                ]
            )
        self._tracks_before += len(tracks)

    def write(self, folder: Path) -> None:
        write_table(folder / FILE_NAME, HEADER, self.rows)
