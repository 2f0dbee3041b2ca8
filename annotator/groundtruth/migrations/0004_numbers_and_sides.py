from itertools import groupby
from operator import itemgetter

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def number_tracks(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """In order of first frame, as the editor numbered them each time that it opened."""
    GroundTruth, Track = (apps.get_model("groundtruth", name) for name in ("GroundTruth", "Track"))
    rows = Track._base_manager.order_by("ground_truth", "first_frame", "pk").values_list("ground_truth", "pk")
    with schema_editor.connection.cursor() as cursor:
        for ground_truth, own in groupby(list(rows), itemgetter(0)):
            numbered = [(number, pk) for number, (_, pk) in enumerate(own, 1)]
            cursor.executemany("UPDATE groundtruth_track SET number = %s WHERE id = %s", numbered)
            GroundTruth._base_manager.filter(pk=ground_truth).update(last_number=len(numbered))


class Migration(migrations.Migration):
    dependencies = [("groundtruth", "0003_guessed_coverage")]

    operations = [
        migrations.RemoveConstraint("deletedtrack", "one_deletion_per_key"),
        migrations.AlterModelTable("deletedtrack", "groundtruth_deletedtrack"),
        migrations.RenameModel("DeletedTrack", "FormerTrack"),
        migrations.AlterField(
            "formertrack",
            "ground_truth",
            models.ForeignKey(
                "groundtruth.groundtruth", models.CASCADE, related_name="former_tracks", db_index=False
            ),
        ),
        migrations.AddField("formertrack", "number", models.PositiveIntegerField(default=0)),
        migrations.AddField("formertrack", "kin", models.JSONField(null=True)),
        migrations.AddConstraint(
            "formertrack",
            models.UniqueConstraint(fields=["ground_truth", "key", "revision"], name="one_version_per_edit"),
        ),
        migrations.AddField("groundtruth", "passive_revisions", models.PositiveIntegerField(default=0)),
        migrations.AddField("groundtruth", "last_number", models.PositiveIntegerField(default=0)),
        migrations.AddField("track", "number", models.PositiveIntegerField(default=0)),
        migrations.AddField("track", "sides", models.JSONField(null=True)),
        migrations.RunPython(number_tracks, migrations.RunPython.noop),
    ]
