from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("surveys", "0003_tally_windows")]

    operations = [migrations.RemoveField("tally", name) for name in ("start", "stop", "frames", "peaks")]
