"""The first release moved a deleted video into a hidden project, and logged each link that it changed.

This plays the log back, marks the video as deleted, and drops the hidden project with the copies of plans,
datasets and evaluations in it. The site's own jobs had a hidden project too.
"""

from typing import Any

from django.db import migrations

BATCH = 500


def rows_of(apps: Any, label: str) -> Any:
    return apps.get_model(label)._base_manager


def replay(apps: Any, label: str, field: str, old: int, new: int | None, ids: list[int]) -> None:
    """A link that someone has set since is left alone, and so is one whose old target has gone."""
    model = apps.get_model(label)
    if model._meta.get_field(field).related_model._base_manager.filter(pk=old).exists():
        for start in range(0, len(ids), BATCH):
            some = model._base_manager.filter(pk__in=ids[start : start + BATCH])
            some.filter(**{field: new}).update(**{field: old})


def bring_video_home(apps: Any, deletion: Any, video: Any) -> None:
    holder, home = deletion.project, deletion.home_id
    rows_of(apps, "videos.Video").filter(pk=video.pk).update(deleted=True, project=home)
    for move in deletion.moves:
        replay(apps, *move)
    # Where its deployment has been removed since, the copy takes its place.
    rows_of(apps, "videos.Deployment").filter(project=holder, videos=video).update(project=home, deleted=True)
    # A job that was running may have added these after the log was written.
    rows_of(apps, "species.Crop").filter(video=video).update(project=home)
    rows_of(apps, "jobs.Job").filter(project__in=[holder.pk, home], input__video=video.pk).update(
        project=home, deleted=True
    )
    if deletion.was_playable:
        rows_of(apps, "flash.Opening").get_or_create(video=video)
    rows_of(apps, "site.Deletion").filter(pk=deletion.pk).update(project=home, video=video)
    holder.delete()


def empty_hidden_projects(apps: Any, schema_editor: Any) -> None:
    projects, jobs = rows_of(apps, "projects.Project"), rows_of(apps, "jobs.Job")
    # The newest first, as undoing them one by one would go.
    for deletion in rows_of(apps, "site.Deletion").order_by("-pk"):
        # No worker takes a job of something deleted, so none has to be paused.
        jobs.filter(pk__in=deletion.paused, state="paused").update(state="queued")
        video = rows_of(apps, "videos.Video").filter(project=deletion.project_id).first()
        if deletion.home_id and video:
            bring_video_home(apps, deletion, video)
        else:  # a project, or the little that a purge under way has left of a video
            projects.filter(pk=deletion.project_id).update(name=deletion.name[:100])
    for site in projects.filter(name=" site", deleted=True):
        jobs.filter(project=site).update(project=None)
        site.delete()


class Migration(migrations.Migration):
    # Every app with rows that a video or a project holds, or dropping a hidden project would miss them.
    dependencies = [
        ("site", "0002_deleted_video"),
        ("projects", "0002_deleted_mark"),
        ("jobs", "0002_site_jobs_and_deleted_mark"),
        ("assist", "0001_initial"),
        ("behaviours", "0001_initial"),
        ("best", "0004_shared_tracks"),
        ("bonus", "0001_initial"),
        ("challenges", "0001_initial"),
        ("clicks", "0003_idle_plays"),
        ("evaluation", "0001_initial"),
        ("flash", "0002_uncompressed_references"),
        ("games", "0001_initial"),
        ("groundtruth", "0003_guessed_coverage"),
        ("learning", "0001_initial"),
        ("match", "0001_initial"),
        ("species", "0001_initial"),
        ("surveys", "0002_releasedsurvey"),
        ("work", "0003_count_frames_watched"),
    ]

    # Only an empty database goes back, to take an earlier release's backup.
    operations = [migrations.RunPython(empty_hidden_projects, migrations.RunPython.noop)]
