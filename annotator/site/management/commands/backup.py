from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.projects.commands import ShoalmarkCommand
from annotator.site.backup.writing import back_up


class Command(ShoalmarkCommand):
    help = "Write the database and every stored file into one zip. The server can stay running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, such as reef.zip")
        parser.add_argument(
            "--originals",
            action="store_true",
            help="also copy the videos that were added from server folders",
        )

    def handle(self, *args: Any, file: Path, originals: bool, **options: Any) -> None:
        with self.progress("Backing up") as progress:
            report = back_up(file, progress, originals=originals)
        self.stdout.write("\n".join([f"{file}: {report.summary}", *report.warnings]))
