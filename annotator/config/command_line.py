"""Hands the command line to Django, apart from what must be settled before the settings load."""

import gc
import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, ManagementUtility

from annotator.config.environment import SQLITE_FILE, find_data_folder, read_secret


class _CommandRunner(ManagementUtility):
    """What is imported stays, so the garbage collector, which would spend seconds on it, is kept off it."""

    def execute(self) -> None:
        gc.disable()
        super().execute()

    def fetch_command(self, subcommand: str) -> BaseCommand:
        command = super().fetch_command(subcommand)
        gc.freeze()
        gc.set_threshold(50_000)  # at the usual 700, it goes through a large import's tracks again and again
        gc.enable()
        return command


def run_command_line(arguments: list[str]) -> None:
    if arguments in (["--version"], ["version"]):
        from importlib.metadata import version

        print(version("shoalmark"))  # Django would give its own
        return
    try:
        if arguments[:1] == ["backup"] and not {"-h", "--help"}.intersection(arguments):
            _require_database()
        _CommandRunner(["shoalmark", *arguments]).execute()
    except ImproperlyConfigured as error:
        sys.exit(str(error))


def _require_database() -> None:
    """Loading the settings would create the data folder, which a backup must never do."""
    folder = find_data_folder()
    if not read_secret("DATABASE_URL") and not (folder / SQLITE_FILE).exists():
        sys.exit(f"There is nothing to back up in {folder}. Set SHOALMARK_DATA to your data folder.")
    os.environ["SHOALMARK_DATA"] = str(folder)
