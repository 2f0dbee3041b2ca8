from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection

from annotator.common.commands import ShoalmarkCommand, connect_database
from annotator.core.errors import InputError
from annotator.projects.models import Project, User
from annotator.site.backup.writer import write_backup


class Command(ShoalmarkCommand):
    help = "Write the database and every stored file into one zip. The server can stay running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, such as reef.zip")
        parser.add_argument(
            "--originals",
            action=BooleanOptionalAction,
            default=True,
            help="copy the videos that were added from server folders (the default), or leave them out",
        )

    def open_database(self) -> None:
        """An empty backup would pass for a good one until the day that it is needed."""
        connect_database()
        if connection.introspection.table_names():
            super().open_database()
            if User.objects.exists() or Project.with_deleted.exists():
                return
        if connection.vendor == "sqlite":
            place, setting = str(settings.DATA), "SHOALMARK_DATA to your data folder"
        else:
            place, setting = f"the database {connection.settings_dict['NAME']}", "DATABASE_URL to yours"
        raise InputError(f"There is nothing to back up in {place}: no account and no project. Set {setting}.")

    def handle(self, *args: Any, file: Path, originals: bool, **options: Any) -> None:
        with self.progress("Backing up") as progress:
            report = write_backup(file, progress, originals=originals)
        self.stdout.write("\n".join([f"{file}: {report.summary}", *report.warnings]))
