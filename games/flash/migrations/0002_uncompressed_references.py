from typing import Any

from django.db import migrations


def store_as_given(_: Any, editor: Any) -> None:
    """PostgreSQL would spend most of a deal on compressing numbers that hardly shrink and are soon dropped."""
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE flash_segment ALTER packed_reference SET STORAGE EXTERNAL")


class Migration(migrations.Migration):
    dependencies = [("flash", "0001_initial")]
    operations = [migrations.RunPython(store_as_given, migrations.RunPython.noop)]
