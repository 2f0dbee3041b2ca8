from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.common.commands import ShoalmarkCommand
from annotator.site.backup.restorer import restore_backup


class Command(ShoalmarkCommand):
    help = "Fill an empty installation, on SQLite or PostgreSQL, from a backup."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with self.progress("Restoring") as progress:
            report = restore_backup(file, progress)
        self.stdout.write("\n".join([report.summary, *report.warnings]))
