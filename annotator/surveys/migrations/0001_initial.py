import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("best", "0001_initial"),
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Publication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=300)),
                ("description", models.TextField(blank=True, max_length=5000)),
                ("publisher", models.CharField(blank=True, max_length=200)),
                (
                    "licence",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("CC0-1.0", "CC0-1.0"),
                            ("CC-BY-4.0", "CC-BY-4.0"),
                            ("CC-BY-NC-4.0", "CC-BY-NC-4.0"),
                        ],
                        max_length=20,
                    ),
                ),
                ("creators", models.TextField(blank=True, max_length=5000)),
                ("contact", models.CharField(blank=True, max_length=200)),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="contact's email")),
                (
                    "identified_by",
                    models.TextField(blank=True, max_length=1000, verbose_name="who identified the fish"),
                ),
                (
                    "references",
                    models.TextField(blank=True, max_length=1000, verbose_name="identification guides"),
                ),
                ("protocol", models.CharField(blank=True, max_length=200, verbose_name="sampling protocol")),
                (
                    "uncertainty",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(20000000),
                        ],
                        verbose_name="uncertainty of positions (m)",
                    ),
                ),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="publication",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.BigIntegerField()),
                ("stop", models.BigIntegerField(null=True)),
                ("frames", models.PositiveIntegerField()),
                ("peaks", models.JSONField()),
                (
                    "best",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tally",
                        to="best.bestgroundtruth",
                    ),
                ),
            ],
        ),
    ]
