from annotator.core.annotation import Coverage
from annotator.work.coverage import times_watched
from collections import defaultdict
from django.db import migrations
from typing import Any



def count(apps: Any, _: Any) -> None:
    Task, Stretch = apps.get_model("work", "Task"), apps.get_model("work", "Stretch")
    submitted, watched = (
        Task.objects.filter(ground_truth__submitted_revision__isnull=False),
        defaultdict(list),
    )
    columns = ("pk", "ground_truth__coverage", "stretch", "stretch__start", "stretch__stop")
    for pk, coverage, *stretch in list(submitted.values_list(*columns)):
        Task.objects.filter(pk=pk).update(watched=coverage)
        watched[tuple(stretch)].append(Coverage.of(coverage))
    for (pk, start, stop), each in watched.items():
        Stretch.objects.filter(pk=pk).update(done=times_watched(start, stop, each))
    held = Task.objects.filter(released="", ground_truth__isnull=False, ground_truth__submitted_revision=None)
    held.filter(user__is_active=False).update(released="released")


class Migration(migrations.Migration):
    dependencies = [("work", "0002_frames_watched")]

    operations = [migrations.RunPython(count, migrations.RunPython.noop)]
