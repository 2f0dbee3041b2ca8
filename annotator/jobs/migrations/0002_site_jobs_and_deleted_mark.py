from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AddField("job", "deleted", models.BooleanField(default=False)),
        migrations.AlterField(
            "job",
            "project",
            models.ForeignKey("projects.project", models.CASCADE, null=True, related_name="jobs"),
        ),
    ]
