from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0001_initial")]

    operations = [
        migrations.RenameField("project", "hidden", "deleted"),
        migrations.AlterField("project", "name", models.CharField(max_length=100)),
        migrations.AddConstraint(
            "project",
            models.UniqueConstraint(
                fields=["name"],
                condition=models.Q(deleted=False),
                name="one_project_per_name",
                violation_error_message="Project with this Name already exists.",
            ),
        ),
    ]
