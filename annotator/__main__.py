"""The `shoalmark` command, which is also `manage.py`."""

import gc
import os
import sys
from importlib.metadata import version

from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, ManagementUtility


class _Commands(ManagementUtility):
    """What is imported stays, so the garbage collector, which would spend seconds on it, is kept off it."""

    def execute(self) -> None:
        gc.disable()
        super().execute()

    def fetch_command(self, subcommand: str) -> BaseCommand:
        command = super().fetch_command(subcommand)
        gc.freeze()
        gc.enable()
        return command


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.config.settings"
    if sys.argv[1:] in (["--version"], ["version"]):
        print(version("shoalmark"))  # Django would give its own
        return
    try:
        _Commands(["shoalmark", *sys.argv[1:]]).execute()
    except ImproperlyConfigured as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
