"""Places in a video, as people type them."""

import re

from annotator.core.errors import InputError
from annotator.videos.models import Video


def frame_of(text: str, video: Video, blank: int) -> int:
    """Parse a frame's number, or a time as m:ss or h:mm:ss, into a frame. Empty text gives `blank`."""
    text = text.strip()
    if not text:
        return blank
    if re.fullmatch(r"\d{1,9}", digits := text.replace(",", "")):
        return int(digits)
    if time := re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:\.\d{1,6})?)", text):
        hours, minutes, rest = map(float, time.groups("0"))
        seconds = 3600 * hours + 60 * minutes + rest
        frame = round(seconds * video.frame_rate)
        # Pages show a video's length to the nearest second, and that time must mean its end.
        return min(frame, video.frame_count - 1) if seconds < video.seconds + 1 else frame
    raise InputError(f"“{text[:30]}” is neither a frame, such as 250, nor a time, such as 1:30.")
