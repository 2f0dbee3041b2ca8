from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import migrations, models
from django.utils import timezone

from annotator.videos.models import OrderedMappingField


def key() -> tuple[str, models.Field]:
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


def seconds() -> models.Field:
    limits = [MinValueValidator(0), MaxValueValidator(10**9)]
    return models.FloatField(blank=True, null=True, validators=limits)


class Migration(migrations.Migration):
    # The site's migration puts deleted videos back in their deployments, which must come first.
    dependencies = [("videos", "0003_video_timing"), ("site", "0003_empty_hidden_projects")]

    operations = [
        migrations.CreateModel(
            "Camera",
            [
                key(),
                ("name", models.CharField(max_length=200)),
                ("counted", models.BooleanField(default=False)),
                ("deployment", models.ForeignKey("videos.deployment", models.CASCADE, related_name="cameras")),
            ],
            options={
                "ordering": ["name", "pk"],
                "constraints": [
                    models.UniqueConstraint(fields=["deployment", "name"], name="one_camera_per_name"),
                    models.UniqueConstraint(
                        fields=["deployment"], condition=models.Q(counted=True), name="one_counted_camera"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            "Recording",
            [
                key(),
                ("name", models.CharField(max_length=255)),
                ("camera", models.ForeignKey("videos.camera", models.CASCADE, related_name="recordings")),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=["camera", "name"], name="one_recording_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            "Period",
            [
                key(),
                ("name", models.CharField(blank=True, max_length=200)),
                ("number", models.PositiveIntegerField(default=1)),
                ("start", seconds()),
                ("end", seconds()),
                ("set_at", models.DateTimeField(default=timezone.now)),
                ("deployment", models.ForeignKey("videos.deployment", models.CASCADE, related_name="periods")),
            ],
            options={
                "ordering": [models.F("start").asc(nulls_first=True), "pk"],
                "constraints": [
                    models.UniqueConstraint(fields=["deployment", "name"], condition=~models.Q(name=""), name="one_period_per_name")
                ],
            },
        ),
        migrations.AddField("deployment", "time_zone", models.CharField(blank=True, max_length=64)),
        migrations.AddField("deployment", "columns", OrderedMappingField(blank=True, default=dict)),
        migrations.AddField(
            "video",
            "recording",
            models.ForeignKey("videos.recording", models.CASCADE, null=True, related_name="videos"),
        ),
        migrations.AddField("video", "span", models.FloatField(default=0)),
        migrations.AddField(
            "video",
            "placing",
            models.CharField(
                choices=[("none", "None"), ("automatic", "Automatic"), ("fixed", "Fixed")],
                default="none",
                max_length=10,
            ),
        ),
        migrations.AddField("video", "joined_at", models.DateTimeField(default=timezone.now)),
    ]
