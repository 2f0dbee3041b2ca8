"""A video as an annotation file describes it."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from annotator.core.formats.base import safe_name
from annotator.videos.models import Video


def name_key(name: str) -> str:
    # macOS spells accented file names with other code points, and Windows ignores their case.
    return unicodedata.normalize("NFC", name).casefold()


def shared_names(videos: Sequence[Video]) -> set[Video]:
    """The videos whose exported files would have the same name as another video's."""
    keys = {video: name_key(safe_name(video.name)) for video in videos}
    counts = Counter(keys.values())
    return {video for video, key in keys.items() if counts[key] > 1}


def clip_fields(video: Video, *, in_folder: bool) -> dict[str, Any]:
    """How an annotation file describes the video: every field of a `Clip` but its annotation, as JSON."""
    return {
        "name": video.name,
        "width": video.width,
        "height": video.height,
        "frame_count": video.frame_count,
        "rate": float(video.frame_rate),
        "metadata": {"site": video.deployment.site, "camera": video.deployment.camera},
        "folder": video.deployment.name if in_folder else "",
    }
