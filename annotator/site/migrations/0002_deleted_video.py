from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("site", "0001_initial"), ("videos", "0002_deleted_mark")]

    operations = [
        migrations.RenameField("deletion", "holder", "project"),
        migrations.AlterField(
            "deletion", "project", models.ForeignKey("projects.project", models.CASCADE, related_name="+")
        ),
        migrations.AddField(
            "deletion",
            "video",
            models.OneToOneField("videos.video", models.CASCADE, null=True, related_name="+"),
        ),
    ]
