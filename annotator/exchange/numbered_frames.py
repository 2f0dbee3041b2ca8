"""Puts pictures that were cut from a video on its frames, by the numbers in their names."""

from annotator.core import numbering
from annotator.core.annotation import Ints
from annotator.core.formats import pictures
from annotator.core.formats.interface import VideoReading
from annotator.core.formats.pictures import Entry, open_picture_file
from annotator.core.formats.rows import MAX_FRAME
from annotator.core.reframing import Reframing, describe_other_shape, describe_scaling, fits_frame
from annotator.core.stills import decode_picture
from annotator.videos.files import read_frames
from annotator.videos.models import Video, VideoState


def find_first_number(
    video: Video | None, entries: list[Entry], numbers: Ints, comparisons: list[numbering.Comparison]
) -> int | None:
    """The number of the video's first frame, if anything shows it."""
    length = video.frame_count if video and has_footage(video) else None
    clues = (
        numbering.first_number_from_range(numbers, length),
        numbering.first_number_from_pictures(comparisons),
        1 if all(map(_is_from_ultralytics, entries)) else None,
    )
    return next((first for first in clues if first is not None), None)


def has_footage(video: Video | None) -> bool:
    return video is not None and video.state != VideoState.NO_FILE


def _is_from_ultralytics(entry: Entry) -> bool:
    """Given reef.mp4 it writes reef_1.txt, reef_2.txt and so on, with scores or track ids and no pictures."""
    is_its_name = entry.name.stem == f"{entry.name.clip}_{entry.name.number}" and not entry.picture.source
    return is_its_name and entry.listing.reading.in_fractions and entry.listing.is_predicted


def compare_with_frames(
    video: Video, entries: list[Entry], numbers: Ints
) -> list[numbering.Comparison] | None:
    """Some pictures beside the frames that they may be. None if all are numbered past the video's end."""
    present = {
        n: each.picture.source
        for n, each in zip(numbers.tolist(), entries, strict=True)
        if each.picture.source
    }
    if not present or not video.has_frames:
        return []
    if min(present) > video.frame_count:
        return None
    inside = sorted(number for number in present if 0 < number < video.frame_count)
    chosen = inside[:: -(-len(inside) // numbering.COMPARED_PICTURES) or 1]
    width = min(video.width, numbering.COMPARED_WIDTH)
    size = (width, max(1, round(video.height * width / video.width)))
    frames = dict(read_frames(video, sorted({n - back for n in chosen for back in (0, 1)}), size=size))
    comparisons = []
    for number in chosen:
        pictures.read_picture_header(present[number])  # which names a damaged one
        pixels = decode_picture(open_picture_file(present[number]), size)
        comparisons.append(numbering.Comparison(pixels, frames[number - 1], frames[number]))
    return comparisons


def count_from(first: int | None, entries: list[Entry], numbers: Ints, video: Video | None) -> Ints:
    example = entries[int(numbers.argmin())].picture.name
    if first is None and video and has_footage(video):
        raise entries[0].error(
            f"nothing shows whether '{example}' is frame {numbers.min()} of '{video.name}' or the one "
            "before. Say what its first picture is numbered: 0 by CVAT, or 1 by FFmpeg and Ultralytics "
            "(in a command, --first-number)"
        )
    if first is None:
        entries[0].listing.notes.add(
            "With no footage to compare, each picture's number is its frame until the footage comes"
        )
        first = 0
    if numbers.min() < first:
        raise entries[0].error(f"its pictures are not numbered from {first}, since one is '{example}'")
    if numbers.max() > MAX_FRAME:
        late = entries[int(numbers.argmax())].picture.name
        raise entries[0].error(
            f"the number in '{late}' is too large for a frame; import it with its pictures"
        )
    if first:
        entries[0].listing.notes.add("Pictures are numbered from 1, so number 1 was put on frame 0")
    return numbers - first


def assumed_numbering(entries: list[Entry], first: int | None) -> dict[str, float | None]:
    """What `waiting_marks` needs in order to place them when the footage comes."""
    if pictures.frame_numbers(entries) is None:
        return {"pictures": int(pictures.places_by_name(entries).max()) + 1}
    return {"first_number": first}


def read_as_frames(entries: list[Entry], frames: Ints, video: Video | None) -> VideoReading:
    """The reading of a video, in its pixels. One with no size yet takes that of the pictures."""
    stated = {entry.picture.size: entry for entry in entries if entry.picture.size}
    if shown := next((each for each in entries if each.picture.source and not each.picture.size), None):
        stated[shown.size or pictures.FRACTIONS] = shown
    name = video.name if video else entries[0].name.clip or entries[0].listing.reading.names[0]
    size = (video.width, video.height) if video and video.width else max(stated, default=None)
    if size is None:
        return pictures.join_entries(entries, frames, None, (name,))
    for marked, entry in stated.items():
        if not fits_frame(marked, size, video.pixel_aspect if video else 1):
            unrelated = "its pictures are of several shapes, and are not with it. Import it with them"
            raise entry.error(describe_other_shape(marked, size, name) if video else unrelated)
        if marked != size and not entry.listing.reading.in_fractions:
            entry.listing.notes.add(describe_scaling(marked, size))
    reframing = Reframing.between(pictures.marked_sizes(entries, [size] * len(entries)), size)
    reading = pictures.join_entries(entries, frames, reframing, (name,))
    reading.size = size
    return reading
