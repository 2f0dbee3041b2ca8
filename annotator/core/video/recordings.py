"""Which videos are parts or copies of one recording, and so must stay on one side of a split."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime

from scipy.cluster.hierarchy import DisjointSet

_LIFECLEF_CLIP = re.compile(r"(?:sub_)?([0-9a-f]+#\d{12})(?!\d)", re.IGNORECASE)
_GOPRO_CHAPTER = re.compile(r"(?:GOPR|G[PHX]\d\d)(\d{4})(?!\d)", re.IGNORECASE)


def signs(name: str, fingerprint: str, deployment: str, recorded_at: datetime | None) -> set[str]:
    """Videos that have a sign in common are of one recording."""
    found = {f"file {fingerprint}" if fingerprint else f"video {deployment}/{name}"}
    if clip := _LIFECLEF_CLIP.match(name):
        found.add(f"lifeclef {clip[1].lower()}")
    elif recorded_at:
        found.add(f"start {deployment}/{recorded_at.timestamp()}")
    if chapter := _GOPRO_CHAPTER.match(name):
        found.add(f"gopro {deployment}/{chapter[1]}")
    return found


def grouped(signs_of: Mapping[int, Collection[str]]) -> list[list[int]]:
    """The videos of each recording."""
    showing = defaultdict(list)
    for video, own in signs_of.items():
        for sign in own:
            showing[sign].append(video)
    recordings = DisjointSet(signs_of)
    for first, *others in showing.values():
        for other in others:
            recordings.merge(first, other)
    return sorted(sorted(videos) for videos in recordings.subsets())
