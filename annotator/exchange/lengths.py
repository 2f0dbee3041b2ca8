"""Lengths on their way in and out of files: one for each fish comes in, and each goes out on its track."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isclose
from statistics import median, median_low

from annotator.core.annotation import Annotation, Ints, Track
from annotator.core.formats.interface import ExportClip, VideoReading, length_attribute
from annotator.core.formats.notes import Notes
from annotator.core.lengths import MAX_LENGTH_MM, Box, FishLength, FishLengths, LengthFigures, StatedLength
from annotator.core.species_names import ResolvedName
from annotator.core.survey.sample_lengths import length_unit, note_rejected
from annotator.exchange.options import MILLIMETRES_IN
from annotator.lengths.merging import MarkedFish, Measured, with_fish
from annotator.videos.models import Video, VideoState

UNMARKED_NOTE = "Only CheckEM files hold 3D points, and lengths with no marked fish"
SMALLEST_USUAL_MM = 20  # a file whose median length is under this must be in a larger unit
LARGEST_USUAL_CM = 300  # and one under this may be, unless its format or its writer says millimetres


def choose_scale(readings: Sequence[VideoReading], unit: str, notes: Notes) -> float | None:
    """The millimetres in one unit of a file's lengths, or None if they are not to be imported."""
    if unit:
        return MILLIMETRES_IN[unit]
    on_objects = [value for each in readings for value in each.rows.lengths().values()]
    stated = [one.figures.length_mm for each in readings for one in each.lengths if one.figures.length_mm]
    if not (values := on_objects + stated) or all(each.is_own_export for each in readings):
        return 1
    usual = median(values)
    if usual < (LARGEST_USUAL_CM if on_objects else SMALLEST_USUAL_MM):
        doubt = "is hardly in millimetres" if usual < SMALLEST_USUAL_MM else "could be in mm or in cm"
        notes.add(
            f"Lengths were left out, since a usual one of {usual:g} {doubt}. "
            "Choose “Unit of lengths” under “More options” (in a command, --length-unit)"
        )
        return None
    notes.add("The file gives no unit, and its lengths were taken to be in millimetres", bool(on_objects))
    return 1


def lengths_to_import(
    reading: VideoReading,
    frames: Ints,
    annotation: Annotation,
    names: Mapping[str, ResolvedName],
    scale: float,
    video: Video,
    notes: Notes,
) -> list[StatedLength]:
    """`frames` are those of the reading's objects on the video."""
    listed = (replace(each, taxon=each.taxon and names[each.taxon].name) for each in reading.lengths)
    found = []
    for each in (*listed, *_track_lengths(reading, frames, annotation)):
        figures = LengthFigures(*(value and value * scale for value in each.figures))
        if video.state != VideoState.NO_FILE and each.frame >= video.frame_count:
            notes.add("Lengths and 3D points past a video's end were skipped", 1, "row")
        elif (figures.length_mm or 0) > MAX_LENGTH_MM:
            notes.add(f"Lengths over {MAX_LENGTH_MM // 1000} m were skipped", 1, "length")
        else:
            found.append(replace(each, figures=figures))
    return found


def _track_lengths(reading: VideoReading, frames: Ints, annotation: Annotation) -> Iterator[StatedLength]:
    """A track that was measured on many frames is one fish, whose length is the median."""
    if not (given := reading.rows.lengths()):
        return
    _, boxes, _ = reading.rows.objects()
    at = {(int(frames[row]), *boxes[row].tolist()): length for row, length in given.items()}
    for track in annotation.tracks:
        places = zip(track.frames.tolist(), track.boxes.tolist(), strict=True)
        own = [(length, row) for row, (frame, box) in enumerate(places) if (length := at.get((frame, *box)))]
        if own:
            _, row = median_low(own)
            figures = LengthFigures(median(length for length, _ in own))
            frame, number = int(track.frames[row]), int(track.counts[row])
            yield StatedLength(frame, track.taxon, figures, number, box=_box_at(track, row))


def _box_at(track: Track, row: int) -> Box:
    x, y, w, h = track.boxes[row].tolist()
    return x, y, w, h


def with_lengths(clip: ExportClip, lengths: FishLengths, notes: Notes) -> ExportClip:
    """Put each length on its fish. A box for one that has none would add a fish, so it is left out."""
    if not lengths:
        return clip
    tracks, every = clip.tracks_in_order(), (*lengths.kept, *lengths.rejected)
    fish = _find_fish(every, tracks)
    written: dict[int, dict[int, float]] = {}
    for each, found in zip(every, fish, strict=True):
        if each.fault:
            if found:  # so that an imported attribute does not bring it back
                written.setdefault(found.track, {})
        elif each.length_mm is None or found is None:
            notes.add(UNMARKED_NOTE, 1, length_unit(each))
        elif found.track in written:
            notes.add("Only CheckEM files hold a second length for one track", 1, "length")
        else:
            by_frame = _lengths_as_imported(tracks[found.track], each.length_mm)
            written[found.track] = by_frame or {found.frame: round(each.length_mm, 5)}
    note_rejected(lengths, notes)
    return replace(clip, lengths=written)


def _find_fish(lengths: Sequence[FishLength], tracks: Sequence[Track]) -> list[MarkedFish | None]:
    """Each length's fish, whose `track` is a position in `tracks`."""
    measured = [
        Measured(n, n, each.frame, each.points, LengthFigures(), taxon=each.taxon, mark=each.mark)
        for n, each in enumerate(lengths)
    ]
    wanted, marks = {each.fish_frame for each in measured}, defaultdict(list)
    for position, track in enumerate(tracks):
        for row, frame in enumerate(track.frames.tolist()):
            if frame in wanted:
                marks[frame].append(MarkedFish(position, frame, _box_at(track, row), track.taxon))
    return [each.fish for each in with_fish(measured, marks)]


def _lengths_as_imported(track: Track, length_mm: float) -> dict[int, float]:
    """The lengths that an import gave the track's frames, if the fish's length is still their median."""
    given = zip(track.frames.tolist(), map(length_attribute, track.object_attributes), strict=True)
    by_frame = {frame: length for frame, length in given if length}
    return by_frame if by_frame and isclose(median(by_frame.values()), length_mm) else {}
