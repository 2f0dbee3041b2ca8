"""What the first release kept in hidden projects is still deleted after an upgrade, and can be restored."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotator.jobs.models import Job
from annotator.projects.models import Project, User
from annotator.site.deletion import restore_deletion
from annotator.site.models import Deletion
from annotator.videos.models import Video
from annotator.work.models import Plan, Stretch


@pytest.fixture
def add_old_row(transactional_db):
    """Takes the database back to when it had hidden projects."""
    for app in ("site", "videos", "jobs", "projects"):
        call_command("migrate", app, "0001_initial", verbosity=0)
    loader = MigrationExecutor(connection).loader
    apps = loader.project_state(list(loader.applied_migrations)).apps
    yield lambda label, **fields: apps.get_model(label)._base_manager.create(**fields)
    call_command("migrate", verbosity=0)


def test_a_deleted_video_a_deleted_project_and_the_sites_jobs_are_carried_over(add_old_row):
    add = add_old_row
    reef = add("projects.Project", name="Reef")
    site, holder, lagoon = (
        add("projects.Project", name=name, hidden=True) for name in (" site", " deleted 1", " deleted 2")
    )
    plan, plan_copy = (add("work.Plan", project=each, name="Plan") for each in (reef, holder))
    station = add("videos.Deployment", project=holder, name="Since removed")
    video = add("videos.Video", project=holder, deployment=station, name="clip")
    stretch = add("work.Stretch", plan=plan_copy, video=video, start=0, stop=9, method="chosen")
    add("jobs.Job", project=site, kind="site.backup", state="done")
    purges = [add("jobs.Job", project=site, kind="site.purge") for _ in range(2)]
    paused = add("jobs.Job", project=holder, kind="test.wait", state="paused", input={"video": video.pk})
    moves = [
        ["videos.Video", "project", reef.pk, holder.pk, [video.pk]],
        ["videos.Video", "deployment", 999, station.pk, [video.pk]],
        ["work.Stretch", "plan", plan.pk, plan_copy.pk, [stretch.pk]],
        ["jobs.Job", "project", reef.pk, holder.pk, [paused.pk]],
    ]
    log = {"moves": moves, "paused": [paused.pk], "was_playable": True}
    add("site.Deletion", holder=holder, home=reef, name="clip", job=purges[0], **log)
    add("site.Deletion", holder=lagoon, name="Lagoon", job=purges[1])

    call_command("migrate", verbosity=0)
    assert list(Project.with_deleted.values_list("name", "deleted")) == [("Lagoon", True), ("Reef", False)]
    assert sorted(Job.objects.values_list("kind", "project")) == [
        ("site.backup", None),
        *[("site.purge", None)] * 2,
    ]
    assert [(each.name, each.job_id) for each in Deletion.objects.all()] == [
        ("Lagoon", purges[1].pk),
        ("clip", purges[0].pk),
    ]
    reef = Project.objects.get()
    assert not (reef.videos.exists() or reef.deployments.exists() or Stretch.objects.exists())

    owner = User.objects.create_superuser("owner")
    for deletion in Deletion.objects.all():
        restore_deletion(deletion, owner)
    assert Project.objects.count() == 2
    back = Video.objects.get(project=reef, flash_opening__isnull=False)
    assert (back.name, back.deployment) == ("clip", reef.deployments.get(name="Since removed"))
    assert back.stretches.get().plan == Plan.objects.get(project=reef)
    assert list(reef.jobs.values_list("pk", "state")) == [(paused.pk, "queued")]
