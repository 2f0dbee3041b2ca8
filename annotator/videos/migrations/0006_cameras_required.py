from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("videos", "0005_place_files")]

    operations = [
        migrations.RemoveConstraint("video", "one_video_per_name"),
        migrations.RemoveField("deployment", "period_start"),
        migrations.RemoveField("deployment", "period_end"),
        migrations.RemoveField("video", "position"),
        migrations.AlterField("video", "offset", models.FloatField(default=0)),
        migrations.AlterField(
            "video", "recording", models.ForeignKey("videos.recording", models.CASCADE, related_name="videos")
        ),
        migrations.AddConstraint(
            "video",
            models.UniqueConstraint(
                fields=["recording", "name"], condition=models.Q(deleted=False), name="one_video_per_name"
            ),
        ),
    ]
