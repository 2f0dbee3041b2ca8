from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("videos", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("deployment", "one_deployment_per_name"),
        migrations.RemoveConstraint("video", "one_video_per_name"),
        migrations.AddField("deployment", "deleted", models.BooleanField(default=False)),
        migrations.AddField("video", "deleted", models.BooleanField(default=False)),
        migrations.AddIndex(
            "video", models.Index(fields=["id"], condition=models.Q(deleted=True), name="deleted_videos")
        ),
        migrations.AddConstraint(
            "deployment",
            models.UniqueConstraint(
                fields=["project", "name"], condition=models.Q(deleted=False), name="one_deployment_per_name"
            ),
        ),
        migrations.AddConstraint(
            "video",
            models.UniqueConstraint(
                fields=["deployment", "name"], condition=models.Q(deleted=False), name="one_video_per_name"
            ),
        ),
    ]
