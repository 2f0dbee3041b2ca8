from typing import Any

from django.db import migrations


def make_unfinished_gold_tasks_blind(apps: Any, schema_editor: Any) -> None:
    unfinished = apps.get_model("work", "Task")._base_manager.filter(
        stretch__method="gold", released="", ground_truth__submitted_revision=None
    )
    ground_truths = apps.get_model("groundtruth", "GroundTruth")._base_manager
    ground_truths.filter(pk__in=unfinished.values("ground_truth")).update(blind=True)


class Migration(migrations.Migration):
    dependencies = [("work", "0003_count_frames_watched"), ("groundtruth", "0006_assumed_frames")]
    operations = [migrations.RunPython(make_unfinished_gold_tasks_blind, migrations.RunPython.noop)]
