from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("best", "0003_list_stored_tracks")]

    operations = [
        migrations.RemoveField("bestobject", "best"),
        migrations.RemoveField("besttrack", "best"),
        migrations.RemoveField("besttrack", "key"),
        migrations.AlterField(
            "besttrack",
            "video",
            models.ForeignKey("videos.video", models.CASCADE, related_name="best_tracks"),
        ),
        migrations.AddConstraint(
            "listing", models.UniqueConstraint(fields=("best", "track"), name="one_listing_per_track")
        ),
    ]
