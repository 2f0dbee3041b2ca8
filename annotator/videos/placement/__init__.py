"""Puts videos in their deployment, camera and recording, and on the deployment's clock.

Nothing else creates a video or sets its `deployment`, `recording` or `offset`, so these stay in step.
"""

from annotator.videos.placement.cameras import (
    announce_change,
    camera_videos,
    drop_empty_recordings,
    find_camera,
    get_or_create_camera,
    lock_deployment,
    rename_camera,
    set_counted_camera,
)
from annotator.videos.placement.clock import (
    dates_changed,
    fix_offset,
    fix_offsets,
    length_changed,
    place_afresh,
    place_files,
)
from annotator.videos.placement.moves import add_video, check_name_is_unused, move_videos

__all__ = [
    "add_video",
    "announce_change",
    "camera_videos",
    "check_name_is_unused",
    "dates_changed",
    "drop_empty_recordings",
    "find_camera",
    "fix_offset",
    "fix_offsets",
    "get_or_create_camera",
    "length_changed",
    "lock_deployment",
    "move_videos",
    "place_afresh",
    "place_files",
    "rename_camera",
    "set_counted_camera",
]
