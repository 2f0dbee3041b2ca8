from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("groundtruth", "0005_whole_frames"),
    ]

    operations = [
        migrations.AddField(
            model_name="groundtruth",
            name="assumed_frames",
            field=models.JSONField(null=True),
        ),
    ]
