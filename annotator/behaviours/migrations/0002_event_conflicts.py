from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("behaviours", "0001_initial")]

    operations = [
        migrations.AddField("event", "conflict_of", models.CharField(max_length=64, blank=True, default="")),
    ]
