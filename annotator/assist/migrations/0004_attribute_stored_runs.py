from typing import Any

from django.db import migrations


def attribute_stored_runs(apps: Any, schema_editor: Any) -> None:
    """Credit each stored run to the detector that it is named after.

    What a deleted model, or a command's model file, learned from was not kept. It stays unknown.
    """
    runs, findings, models, records, passes = (
        apps.get_model(name)._base_manager
        for name in (
            "groundtruth.GroundTruth",
            "assist.Findings",
            "learning.TrainedModel",
            "assist.DetectorRecord",
            "assist.DetectorPass",
        )
    )
    finished_by = dict(findings.values_list("ground_truth", "finished_by"))
    trained = {(model.project_id, f"Model {model.number}"): model for model in models.all()}
    columns = ("pk", "video", "video__project", "name", "coverage", "created_at")
    for pk, video, project, name, coverage, created_at in list(
        runs.filter(kind="detected", hidden=False).order_by("pk").values_list(*columns)
    ):
        key, version = finished_by.get(pk, ""), ""
        seen: list[str] | None = None
        if name == "untrained":
            key, name, seen = name, "Motion detector", []
        elif model := trained.get((project, name)):
            key, version, seen = f"{name} {model.fingerprint[:16]}", model.fingerprint, model.seen or None
        record = None
        if key:
            fields = {"name": name, "version": version, "seen": seen}
            record, _ = records.defer("seen").get_or_create(project_id=project, key=key, defaults=fields)
        passes.create(video_id=video, detector=record, name=name, frames=coverage, created_at=created_at)


class Migration(migrations.Migration):
    dependencies = [("assist", "0003_detector_passes"), ("learning", "0002_trainedmodel_searches_sets")]

    operations = [migrations.RunPython(attribute_stored_runs, migrations.RunPython.noop)]
