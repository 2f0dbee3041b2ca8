from typing import Any

from annotator.videos.models import Video


def player_props(video: Video) -> dict[str, Any]:
    """A video as the front end's player takes it."""
    return {
        "id": video.pk,
        "name": video.name,
        "playbackUrl": f"/api/videos/{video.pk}/playback/",
        "timesUrl": f"/api/videos/{video.pk}/times/",
        "width": video.width,
        "height": video.height,
        "pixelAspect": video.pixel_aspect,
        "frameCount": video.frame_count,
        "playbackRate": video.playback_rate,
        "frameRate": video.frame_rate,
        "generated": video.is_generated,
    }
