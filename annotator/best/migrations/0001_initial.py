import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("groundtruth", "0001_initial"),
        ("projects", "0001_initial"),
        ("videos", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="BestGroundTruth",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField(null=True)),
                ("frozen", models.BooleanField(default=False)),
                ("method", models.CharField(max_length=50)),
                ("inputs", models.JSONField(default=list)),
                ("priors", models.JSONField(default=dict)),
                ("review", models.JSONField(default=dict)),
                ("coverage", models.JSONField(default=list)),
                ("scope", models.CharField(default="all", max_length=15)),
                ("scope_taxa", models.JSONField(default=list)),
                ("people", models.PositiveIntegerField(default=0)),
                ("track_count", models.PositiveIntegerField(default=0)),
                ("object_count", models.PositiveIntegerField(default=0)),
                ("agreement", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="best_ground_truths",
                        to="videos.video",
                    ),
                ),
            ],
            options={
                "ordering": ["-version"],
            },
        ),
        migrations.CreateModel(
            name="BestTrack",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("taxon_share", models.FloatField(null=True)),
                ("spans", models.JSONField(default=list)),
                ("disputed", models.JSONField(default=list)),
                ("sources", models.JSONField(default=list)),
                ("attributes", models.JSONField(default=dict)),
                ("ruled", models.JSONField(default=list)),
                (
                    "best",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tracks",
                        to="best.bestgroundtruth",
                    ),
                ),
                (
                    "taxon",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="projects.taxon",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="BestObject",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("frame", models.PositiveIntegerField()),
                ("x", models.FloatField()),
                ("y", models.FloatField()),
                ("w", models.FloatField()),
                ("h", models.FloatField()),
                ("contour", models.BinaryField(null=True)),
                ("origin", models.PositiveSmallIntegerField()),
                ("occluded", models.BooleanField()),
                ("count", models.PositiveIntegerField()),
                ("attributes", models.JSONField(null=True)),
                ("support", models.PositiveIntegerField()),
                ("looked", models.PositiveIntegerField()),
                ("confidence", models.FloatField()),
                ("ruled", models.BooleanField(default=False)),
                ("sources", models.BinaryField()),
                (
                    "best",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="best_objects",
                        to="best.bestgroundtruth",
                    ),
                ),
                (
                    "track",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="best_objects",
                        to="best.besttrack",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Census",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("size", models.JSONField()),
                ("by_objects", models.JSONField()),
                ("by_coverage", models.JSONField()),
                ("step", models.PositiveIntegerField()),
                ("peaks", models.JSONField()),
                (
                    "best",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="census",
                        to="best.bestgroundtruth",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GoldStretch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveIntegerField()),
                ("stop", models.PositiveIntegerField()),
                ("packed", models.BinaryField()),
                ("last_ruling", models.PositiveBigIntegerField()),
                ("followed", models.JSONField(default=list)),
                ("made_from", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "expert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "ground_truth",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gold_stretch",
                        to="groundtruth.groundtruth",
                    ),
                ),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gold_stretches",
                        to="videos.video",
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
            },
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                ("creators", models.JSONField(default=list)),
                ("date", models.DateField()),
                ("species", models.JSONField(default=list)),
                ("checksum", models.CharField(blank=True, max_length=64)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="releases",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="ReleasedVideo",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("method", models.CharField(max_length=50)),
                ("inputs", models.JSONField()),
                ("track_count", models.PositiveIntegerField()),
                ("object_count", models.PositiveIntegerField()),
                ("clip", models.JSONField()),
                ("packed", models.BinaryField(default=b"")),
                ("checksum", models.CharField(blank=True, max_length=64)),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="videos", to="best.release"
                    ),
                ),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="released",
                        to="videos.video",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Ruling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("accept", "Accept"),
                            ("reject", "Reject"),
                            ("edit", "Edit"),
                            ("rename", "Rename"),
                        ],
                        max_length=10,
                    ),
                ),
                ("dispute", models.CharField(blank=True, max_length=32)),
                ("start", models.PositiveIntegerField()),
                ("stop", models.PositiveIntegerField()),
                ("frame", models.PositiveIntegerField()),
                ("box", models.JSONField()),
                ("effect", models.JSONField()),
                ("packed", models.BinaryField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("withdrawn_at", models.DateTimeField(null=True)),
                (
                    "expert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "taxon",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="projects.taxon",
                    ),
                ),
                (
                    "video",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rulings", to="videos.video"
                    ),
                ),
                (
                    "withdrawn_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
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
            name="Dispute",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=32)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("presence", "Is it a fish?"),
                            ("species", "Which species?"),
                            ("shape", "Which shape?"),
                            ("identity", "Which fish is which?"),
                        ],
                        max_length=10,
                    ),
                ),
                ("severity", models.FloatField()),
                ("kept", models.BooleanField()),
                ("spans", models.JSONField()),
                ("start", models.PositiveIntegerField()),
                ("stop", models.PositiveIntegerField()),
                ("frame", models.PositiveIntegerField()),
                ("box", models.JSONField()),
                ("support", models.PositiveIntegerField()),
                ("looked", models.PositiveIntegerField()),
                ("people", models.JSONField()),
                ("packed", models.BinaryField()),
                (
                    "best",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="disputes",
                        to="best.bestgroundtruth",
                    ),
                ),
                (
                    "taxon",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="projects.taxon",
                    ),
                ),
                (
                    "settled_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="best.ruling",
                    ),
                ),
            ],
            options={
                "ordering": ["-severity", "pk"],
            },
        ),
        migrations.CreateModel(
            name="VideoRecords",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("method", models.CharField(max_length=50)),
                ("inputs", models.JSONField()),
                (
                    "video",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="records", to="videos.video"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PersonEvidence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("part", models.CharField(max_length=10)),
                ("found", models.FloatField()),
                ("missed", models.FloatField()),
                ("invented", models.FloatField()),
                ("shapes", models.FloatField()),
                ("error", models.FloatField()),
                ("judged", models.PositiveIntegerField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "records",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evidence",
                        to="best.videorecords",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="bestgroundtruth",
            constraint=models.UniqueConstraint(fields=("video", "version"), name="one_best_per_version"),
        ),
        migrations.AddIndex(
            model_name="bestobject",
            index=models.Index(fields=["best", "frame"], name="best_bestob_best_id_7ae26f_idx"),
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(fields=("project", "title"), name="one_release_per_title"),
        ),
        migrations.AddConstraint(
            model_name="releasedvideo",
            constraint=models.UniqueConstraint(fields=("release", "video"), name="one_video_per_release"),
        ),
        migrations.AddIndex(
            model_name="ruling",
            index=models.Index(fields=["video", "dispute"], name="best_ruling_video_i_1e1db1_idx"),
        ),
        migrations.AddConstraint(
            model_name="dispute",
            constraint=models.UniqueConstraint(fields=("best", "key"), name="one_dispute_per_key"),
        ),
        migrations.AddIndex(
            model_name="bestgroundtruth",
            index=models.Index(fields=["video", "version", "id"], name="best_versions"),
        ),
        migrations.AddIndex(
            model_name="dispute",
            index=models.Index(fields=["best", "key", "settled_by", "severity", "id"], name="open_disputes"),
        ),
    ]
