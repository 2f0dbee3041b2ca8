from typing import Any

from django.db import migrations

from annotator.core.attribute_exchange import extend_definitions
from annotator.core.attributes import AppliesTo, free_shortcuts


def define_imported_attributes(apps: Any, schema_editor: object) -> None:
    """Imports stored attributes before they could be defined. No stored value changes."""
    Attribute = apps.get_model("projects", "Attribute")
    holders = {
        AppliesTo.TRACK: apps.get_model("groundtruth", "Track").objects.exclude(attributes={}),
        AppliesTo.OBJECT: apps.get_model("groundtruth", "Object").objects.filter(attributes__isnull=False),
    }
    for project in apps.get_model("projects", "Project")._base_manager.filter(attributes=None):
        by_people = {"ground_truth__video__project": project, "ground_truth__kind__in": ["drawn", "imported"]}
        given = (
            (holder, values)
            for holder, rows in holders.items()
            for values in rows.filter(**by_people).values_list("attributes", flat=True).iterator()
        )
        taken: list[str] = []
        for definition in extend_definitions([], given):
            shortcuts = free_shortcuts(definition, taken) if definition.role else {}
            taken += shortcuts
            Attribute.objects.create(project=project, shortcuts=shortcuts, **definition.as_fields())


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_attributes"), ("groundtruth", "0003_guessed_coverage")]

    operations = [migrations.RunPython(define_imported_attributes, migrations.RunPython.noop)]
