"""The `shoalmark` command, which is also `manage.py`."""

import os
import sys

INTERRUPTED = 130  # the status that shells give to a program that Ctrl+C has ended


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.config.settings"
    try:
        # Imported here, so that Ctrl+C is as quiet while Django loads as it is afterwards.
        from annotator.config.command_line import run_command_line

        run_command_line(sys.argv[1:])
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main()
