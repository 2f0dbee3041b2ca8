"""The clock on a video's row, for new videos and for those that an earlier release stored."""

from importlib import import_module

import numpy as np
import pytest
from django.apps import apps

from annotator.videos.forms import parse_frame
from annotator.videos.models import Video
from annotator.work.models import Plan, Stretch
from annotator.work.selectors import plan_progress
from tests.core.video.clips import make_clip
from tests.factories import ingest_file

DROPPED = np.r_[0:30, 90:120] / 30
JUMPING = np.arange(60) / 30 + 3600 * (np.arange(60) >= 30)


def ingest(project, path, times):
    return ingest_file(project, make_clip(path, len(times), rate=30, times=times))


def test_typed_times_and_stretches_go_by_the_frames_own_times(project, tmp_path):
    video = ingest(project, tmp_path / "dropped.mp4", DROPPED)
    assert [parse_frame(text, video, 0) for text in ("0:00.5", "0:03.5", "0:04")] == [15, 45, 59]
    plan = Plan.objects.create(project=project, name="Spring")
    assert Stretch.objects.create(plan=plan, video=video, start=0, stop=15).seconds == pytest.approx(0.5)
    assert plan_progress(Plan.objects.all())[0].seconds == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("times", "true_rate", "seconds", "frame_15", "warnings"),
    [(DROPPED, None, 4, 0.5, 0), (JUMPING, None, 2, 0.5, 1), (JUMPING, 5, 12, 3, 1)],
)
def test_an_upgrade_reads_the_clock_from_the_stored_index(
    project, tmp_path, times, true_rate, seconds, frame_15, warnings
):
    video = ingest(project, tmp_path / "clip.mp4", times)
    mean = 59 / times[-1]
    Video.objects.update(timing={}, warnings=[], file_rate=mean, frame_rate=true_rate or mean)
    import_module("annotator.videos.migrations.0003_video_timing").read_clocks(apps, None)
    video.refresh_from_db()
    assert (video.seconds, video.clock.seconds(15)) == pytest.approx((seconds, frame_15), abs=0.002)
    assert len(video.warnings) == warnings


def test_an_upgrade_goes_on_past_an_index_that_is_lost(project, tmp_path):
    video = ingest(project, tmp_path / "clip.mp4", DROPPED)
    Video.objects.update(timing={})
    video.index.storage.delete(video.index.name)
    import_module("annotator.videos.migrations.0003_video_timing").read_clocks(apps, None)
    video.refresh_from_db()
    assert video.clock.is_steady
