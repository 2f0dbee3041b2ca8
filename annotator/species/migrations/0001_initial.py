import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        ("videos", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Crop",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("best", "Best tracks"),
                            ("detected", "Detected tracks"),
                            ("uploaded", "Uploaded"),
                            ("reference", "Reference pictures"),
                        ],
                        default="uploaded",
                        max_length=10,
                    ),
                ),
                ("frame", models.PositiveIntegerField(null=True)),
                ("box", models.JSONField(null=True)),
                ("fish", models.CharField(max_length=64)),
                ("name", models.CharField(max_length=255)),
                ("image", models.FileField(upload_to="")),
                ("digest", models.CharField(blank=True, max_length=32)),
                ("point", models.BinaryField(null=True)),
                ("confidence", models.FloatField(default=0)),
                ("gold", models.BooleanField(default=False)),
                ("bad", models.BooleanField(default=False)),
                ("doubtful", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("folders", models.CharField(max_length=10)),
                ("report", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="crop_batches",
                        to="projects.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Cluster",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("size", models.PositiveIntegerField(default=0)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clusters",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "crop",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="embedding",
                        serialize=False,
                        to="species.crop",
                    ),
                ),
                ("embedder", models.CharField(max_length=300)),
                ("features", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="crop",
            name="batch",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="crops",
                to="species.batch",
            ),
        ),
        migrations.AddField(
            model_name="crop",
            name="cluster",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="crops",
                to="species.cluster",
            ),
        ),
        migrations.AddField(
            model_name="crop",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="crops", to="projects.project"
            ),
        ),
        migrations.AddField(
            model_name="crop",
            name="video",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="crops",
                to="videos.video",
            ),
        ),
        migrations.AddField(
            model_name="cluster",
            name="representative",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="species.crop"
            ),
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="species.label",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="projects.project",
                    ),
                ),
                (
                    "representative",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="species.crop",
                    ),
                ),
                (
                    "taxon",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="label",
                        to="projects.taxon",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="crop",
            name="alternative",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="species.label"
            ),
        ),
        migrations.AddField(
            model_name="crop",
            name="label",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="crops",
                to="species.label",
            ),
        ),
        migrations.CreateModel(
            name="CleaningScreen",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[
                            ("groups", "What is left, largest groups first"),
                            ("rare", "Crops unlike everything labelled"),
                            ("neighbours", "The nearest neighbours of a crop"),
                            ("cluster", "One cluster"),
                        ],
                        max_length=10,
                    ),
                ),
                ("crops", models.JSONField()),
                ("second_opinion", models.BooleanField(default=False)),
                ("opened_at", models.DateTimeField(auto_now_add=True)),
                ("answered_at", models.DateTimeField(null=True)),
                ("settled", models.BinaryField(default=bytes)),
                ("clicks", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(default=0)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cleaning_screens",
                        to="projects.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "made_label",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="species.label",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Questionnaire",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("years", models.PositiveSmallIntegerField(blank=True, null=True)),
                (
                    "difficulty",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (1, "Very easy"),
                            (2, "Easy"),
                            (3, "Neither easy nor hard"),
                            (4, "Hard"),
                            (5, "Very hard"),
                        ]
                    ),
                ),
                ("obstacles", models.JSONField(blank=True, default=list)),
                ("comment", models.TextField(blank=True, max_length=2000)),
                (
                    "expert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questionnaires",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reference",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "crop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="species.crop"
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="references",
                        to="species.label",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Setup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("method", models.CharField(default="default", max_length=20)),
                ("embedder", models.CharField(blank=True, max_length=300)),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sheet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "pile",
                    models.CharField(
                        choices=[("clusters", "Clusters"), ("doubtful", "Doubtful"), ("blind", "Blind")],
                        max_length=10,
                    ),
                ),
                ("sampled", models.BooleanField(default=False)),
                ("dealt_at", models.DateTimeField(auto_now=True)),
                ("answered_at", models.DateTimeField(null=True)),
                ("clicks", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(default=0)),
                (
                    "cluster",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="sheets",
                        to="species.cluster",
                    ),
                ),
                (
                    "copy_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="copies",
                        to="species.sheet",
                    ),
                ),
                ("crops", models.ManyToManyField(related_name="sheets", to="species.crop")),
                (
                    "expert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sheets",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.CharField(
                        choices=[
                            ("is", "Is"),
                            ("is_not", "Is Not"),
                            ("bad", "Bad"),
                            ("none", "None of these"),
                        ],
                        default="is",
                        max_length=10,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("cleaning", "Cleaning"),
                            ("expert", "Expert"),
                            ("inherited", "Inherited"),
                            ("game", "Game"),
                            ("folder", "Folder"),
                        ],
                        max_length=10,
                    ),
                ),
                ("screen", models.CharField(db_index=True, max_length=64)),
                ("expert", models.BooleanField(default=False)),
                (
                    "mode",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("present", "The right answer is always there"),
                            ("removed", "The right answer is sometimes missing"),
                        ],
                        max_length=10,
                    ),
                ),
                ("candidates", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "alternative",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="species.label",
                    ),
                ),
                (
                    "crop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="votes", to="species.crop"
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="votes",
                        to="species.label",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="species_votes",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="crop",
            index=models.Index(fields=["project", "cluster"], name="species_cro_project_22979d_idx"),
        ),
        migrations.AddIndex(
            model_name="crop",
            index=models.Index(fields=["project", "digest"], name="species_cro_project_42786b_idx"),
        ),
        migrations.AddIndex(
            model_name="crop",
            index=models.Index(
                fields=["label", "-gold", "-confidence", "id"], name="species_cro_label_i_8cd01f_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="crop",
            index=models.Index(condition=models.Q(("bad", True)), fields=["project"], name="bad_crops"),
        ),
        migrations.AddIndex(
            model_name="crop",
            index=models.Index(condition=models.Q(("gold", True)), fields=["project"], name="gold_crops"),
        ),
        migrations.AddConstraint(
            model_name="questionnaire",
            constraint=models.UniqueConstraint(fields=("project", "expert"), name="one_questionnaire_each"),
        ),
        migrations.AddConstraint(
            model_name="reference",
            constraint=models.UniqueConstraint(fields=("label", "crop"), name="one_reference_per_crop"),
        ),
        migrations.AddIndex(
            model_name="vote",
            index=models.Index(fields=["label", "answer", "crop"], name="species_vot_label_i_c79086_idx"),
        ),
    ]
