from typing import Any

from django.db import migrations, models


def mark_finished_runs(apps: Any, schema_editor: Any) -> None:
    """A learned model's version was not recorded, so only the motion detector's runs can be recognised."""
    findings = apps.get_model("assist", "Findings")._base_manager
    runs = findings.filter(ground_truth__name="untrained")
    for pk, coverage, frame_count in list(
        runs.values_list("pk", "ground_truth__coverage", "ground_truth__video__frame_count")
    ):
        if coverage == [[0, frame_count]]:
            findings.filter(pk=pk).update(finished_by="untrained")


class Migration(migrations.Migration):
    dependencies = [("assist", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="findings",
            name="finished_by",
            field=models.CharField(blank=True, default="", max_length=100),
        ),
        migrations.RunPython(mark_finished_runs, migrations.RunPython.noop),
    ]
