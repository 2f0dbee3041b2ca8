"""Run as `BACKUP PERSON FOLDER`: restores a backup in a new installation, and leaves what that holds."""

import json
import sys
from pathlib import Path

import django
from django.core.management import call_command


def main(backup, person, folder):
    from annotator.projects.models import Project
    from annotator.site.backup import tables
    from tests.site import contents

    call_command("restore", backup)
    call_command("backup", folder / "again.zip", "--no-originals")
    found = contents.everything(Project.objects.get(), person)
    with django.db.connection.cursor() as cursor:
        found["next"] = {}
        for table in tables.backed_up_tables().values():
            if table._meta.auto_field:
                cursor.execute("SELECT nextval(pg_get_serial_sequence(%s, 'id'))", [table._meta.db_table])
                found["next"][table._meta.label] = cursor.fetchone()[0]
    (folder / "found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    django.setup()
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
