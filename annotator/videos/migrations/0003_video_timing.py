import math
import zlib
from typing import Any

from django.db import migrations, models


def read_clocks(apps: Any, schema_editor: Any) -> None:
    """Give each video the clock of its stored index. One whose index is lost keeps its steady rate."""
    videos = apps.get_model("videos", "Video")._base_manager.exclude(index="").exclude(file_rate=None)
    for pk in list(videos.values_list("pk", flat=True)):
        from annotator.core.video.index import FrameIndex  # it brings PyAV, which starting has no use for

        video = videos.get(pk=pk)
        try:
            with video.index.storage.open(video.index.name) as file:
                index = FrameIndex.unpack(file.read())
        except (FileNotFoundError, ValueError, zlib.error):
            continue
        video.timing = index.timing(video.file_name)
        video.warnings = [*video.warnings, *index.clock_warnings()]
        if not math.isclose(index.rate, video.file_rate):  # a jump had counted as time
            video.frame_rate = index.rate if video.frame_rate == video.file_rate else video.frame_rate
            video.file_rate = index.rate
        video.save(update_fields=["timing", "warnings", "frame_rate", "file_rate"])


class Migration(migrations.Migration):
    dependencies = [("videos", "0002_deleted_mark")]

    operations = [
        migrations.AddField("video", "timing", models.JSONField(blank=True, default=dict)),
        migrations.RunPython(read_clocks, migrations.RunPython.noop),
    ]
