import json
from typing import Any

from django.db import migrations, models


def put_tallies_in_windows(apps: Any, schema_editor: Any) -> None:
    for tally in apps.get_model("surveys", "Tally").objects.select_related("best").iterator(200):
        ranges = sorted([*tally.best.coverage, *tally.best.watched_only])
        watched: list[list[int]] = []
        for start, stop in ranges:
            start, stop = max(start, tally.start), stop if tally.stop is None else min(stop, tally.stop)
            if start >= stop:
                continue
            if watched and start <= watched[-1][1]:
                watched[-1][1] = max(stop, watched[-1][1])
            else:
                watched.append([start, stop])
        tally.windows = [[tally.start, tally.stop, watched, tally.peaks]]
        tally.save(update_fields=["windows"])


def give_frozen_files_clocks(apps: Any, schema_editor: Any) -> None:
    """A release's times came from each file's mean rate, and must stay as they were."""
    for row in apps.get_model("surveys", "ReleasedSurvey").objects.iterator(10):
        survey = json.loads(row.content)
        for sample in survey["samples"]:
            sample["is_video"] = sample["period"] is None
            sample["period"] = sample["period"] or [None, None]
            for file in sample["files"]:
                (pk, name, frames, rate, *_), start, window, when = file.pop("placed")
                clock = {"frames": frames, "runs": [[0, 0.0, rate]], "delay": 0.0}
                file.update(id=pk, name=name, clock=clock, start=start, window=window, when=when)
        row.content = json.dumps(survey)
        row.save(update_fields=["content"])


class Migration(migrations.Migration):
    dependencies = [("best", "0004_shared_tracks"), ("surveys", "0002_releasedsurvey")]

    operations = [
        migrations.AddField("tally", "windows", models.JSONField(default=list)),
        migrations.RunPython(put_tallies_in_windows, migrations.RunPython.noop),
        migrations.RunPython(give_frozen_files_clocks, migrations.RunPython.noop),
    ]
