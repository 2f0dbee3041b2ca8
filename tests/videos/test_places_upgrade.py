"""Files lie after an upgrade where the earlier release took them to lie."""

from datetime import UTC, datetime

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotator.videos.models import Deployment, Video
from tests.factories import make_video


def test_places_and_periods_are_kept(transactional_db):
    call_command("migrate", "videos", "0002_deleted_mark", verbosity=0)
    try:
        loader = MigrationExecutor(connection).loader
        apps = loader.project_state(list(loader.applied_migrations)).apps
        project = apps.get_model("projects.Project")._base_manager.create(name="Reef")
        deployments, videos = (
            apps.get_model("videos", name)._base_manager for name in ("Deployment", "Video")
        )
        drop = deployments.create(project=project, name="Drop", period_start=2, period_end=9)
        deployments.create(project=project, name="Whole")
        for name, fields in {
            "typed": {"position": 1, "offset": 1},
            "noon": {"recorded_at": datetime(2024, 6, 1, 12, tzinfo=UTC)},
            "later": {"recorded_at": datetime(2024, 6, 1, 12, 1, tzinfo=UTC)},
            "GX010041": {"deleted": True},
            "GX010042": {},
            "GX010043": {},
            "GX020042": {},
        }.items():
            videos.create(project=project, deployment=drop, name=name, frame_count=100, **fields)
    finally:
        call_command("migrate", verbosity=0)

    drop = Deployment.objects.get(name="Drop")
    kept = {"typed": 1, "noon": 5, "later": 65, "GX010042": 69, "GX010043": 73, "GX020042": 77}
    assert dict(drop.videos.values_list("name", "offset")) == kept
    assert list(drop.videos.filter(placing="fixed").values_list("name", flat=True)) == ["typed"]
    assert list(drop.periods.values_list("start", "end")) == [(2, 9)]
    assert not Deployment.objects.get(name="Whole").periods.exists()
    assert Video.with_deleted.filter(recording__camera=drop.cameras.get(counted=True)).count() == 7
    added = make_video(drop.project, "GX030042", deployment=drop)
    assert (added.offset, added.recording.videos.count()) == (81, 3)
