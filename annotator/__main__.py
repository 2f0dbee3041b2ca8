"""The `shoalmark` command, which is also `manage.py`."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.config.settings"
    execute_from_command_line(["shoalmark", *sys.argv[1:]])


if __name__ == "__main__":
    main()
