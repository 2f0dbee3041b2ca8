"""Gives each deployment one counted camera, makes its period a row, and stores where each file lay.

Until now a place was worked out on every read. That rule is repeated here, so that no count changes.
"""

from typing import Any

from django.db import migrations

from annotator.core.camera_files import recording_name


def old_order(video: Any) -> tuple[bool, int, bool, float, str]:
    when = video.recorded_at.timestamp() if video.recorded_at else 0
    return video.position is None, video.position or 0, video.recorded_at is None, when, video.name


def old_places(videos: list[Any]) -> dict[int, float]:
    places: dict[int, float] = {}
    last = None
    for video in sorted(videos, key=old_order):
        start = places[last.pk] + last.span if last else 0.0
        if video.offset is not None:
            start = video.offset
        elif last and last.recorded_at and video.recorded_at:
            start = max(start, places[last.pk] + (video.recorded_at - last.recorded_at).total_seconds())
        places[video.pk], last = start, video
    return places


def place_deployment(apps: Any, deployment: Any) -> None:
    rows = apps.get_model("videos", "Video")._base_manager
    videos = list(rows.filter(deployment=deployment).order_by("pk"))
    if not videos:
        return
    camera = deployment.cameras.create(name="Camera 1", counted=True)
    recordings = {}
    for video in videos:
        name = recording_name(video.file_name) or recording_name(video.name) or video.name
        if name not in recordings:
            recordings[name] = camera.recordings.create(name=name)
        video.recording, video.joined_at = recordings[name], video.created_at
        video.span = video.frame_count / video.frame_rate
    # A deleted file gets the place that it would have come back to.
    places = old_places(videos) | old_places([video for video in videos if not video.deleted])
    for video in videos:
        if deployment.name == "Unsorted":
            video.offset = 0
        else:
            video.placing = "automatic" if video.offset is None else "fixed"
            video.offset = places[video.pk]
    rows.bulk_update(videos, ["recording", "joined_at", "span", "placing", "offset"], 100)


def place_files(apps: Any, schema_editor: Any) -> None:
    for deployment in apps.get_model("videos", "Deployment")._base_manager.order_by("pk"):
        place_deployment(apps, deployment)
        start, end = deployment.period_start, deployment.period_end
        if (start, end) != (None, None) and deployment.name != "Unsorted":
            deployment.periods.create(start=start, end=end)


class Migration(migrations.Migration):
    dependencies = [("videos", "0004_cameras")]

    # Only an empty database goes back, to take an earlier release's backup.
    operations = [migrations.RunPython(place_files, migrations.RunPython.noop)]
