import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_deleted_mark"),
    ]

    operations = [
        migrations.CreateModel(
            name="Attribute",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("name", models.CharField(max_length=100)),
                (
                    "applies_to",
                    models.CharField(
                        choices=[("track", "The whole track"), ("object", "Each frame")],
                        default="track",
                        max_length=10,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("choice", "A choice"),
                            ("number", "A number"),
                            ("yes_no", "Yes or no"),
                            ("text", "Text"),
                        ],
                        default="choice",
                        max_length=10,
                    ),
                ),
                ("choices", models.JSONField(default=list)),
                ("role", models.CharField(blank=True, max_length=10)),
                ("shortcuts", models.JSONField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attributes",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_attribute_per_key"),
                    models.UniqueConstraint(
                        condition=models.Q(("role", ""), _negated=True),
                        fields=("project", "role"),
                        name="one_attribute_per_role",
                    ),
                ],
            },
        ),
    ]
