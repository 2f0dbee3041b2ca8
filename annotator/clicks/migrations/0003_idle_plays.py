from typing import Any

from django.db import migrations


def forget_idle_plays(apps: Any, _: Any) -> None:
    """A play with no tap has watched nothing."""
    idle = apps.get_model("clicks", "Showing").objects.filter(ground_truth__submission__object_count=0)
    idle.update(watched=[])


class Migration(migrations.Migration):
    dependencies = [("clicks", "0002_showing_stayed")]

    operations = [migrations.RunPython(forget_idle_plays, migrations.RunPython.noop)]
