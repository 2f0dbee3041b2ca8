from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("site", "0003_empty_hidden_projects")]

    operations = [
        migrations.RemoveField("deletion", name) for name in ("home", "name", "moves", "paused", "was_playable")
    ]
