from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("groundtruth", "0006_assumed_frames")]

    operations = [migrations.AddField("submission", "coverage", models.JSONField(null=True))]
