from typing import Any

from django.db import migrations

DATA_SETS = (".json", ".yaml", ".yml")


def describe_imports(apps: Any, _: Any) -> None:
    """An import that covers its whole video is taken to have said nothing of its frames."""
    GroundTruth, Submission = (apps.get_model("groundtruth", name) for name in ("GroundTruth", "Submission"))
    rows = GroundTruth._base_manager.filter(kind="imported")
    for pk, name, coverage, frames, state in list(
        rows.values_list("pk", "name", "coverage", "video__frame_count", "video__state")
    ):
        # A video with no file is as long as its longest import, which may have come later.
        if coverage == [[0, frames]] or (state == "no_file" and len(coverage) == 1 and coverage[0][0] == 0):
            found: dict[str, Any] = {"coverage_is_guess": True}
        elif name.lower().endswith(DATA_SETS) or all(stop - start == 1 for start, stop in coverage):
            found = {"marking": "pictures"}
        else:
            continue
        rows.filter(pk=pk).update(**found)
        Submission.objects.filter(ground_truth=pk).update(**found)


class Migration(migrations.Migration):
    dependencies = [("groundtruth", "0002_marking")]

    operations = [migrations.RunPython(describe_imports, migrations.RunPython.noop)]
