"""The base of every public command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from tqdm import tqdm

from annotator.common.locks import exclusive_lock
from annotator.core.errors import InputError
from annotator.core.progress import Progress


def connect_database() -> None:
    if connection.vendor == "sqlite" and not (path := Path(connection.settings_dict["NAME"])).exists():
        path.touch(0o600)  # it will hold tokens and sessions, and SQLite gives its journals the same mode
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise InputError(f"The database cannot be opened: {error}") from error


def migrate_database() -> None:
    connect_database()
    with exclusive_lock("migrate"):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if connection.vendor == "sqlite" and not connection.introspection.table_names():
            _create_tables(executor)
        call_command("migrate", verbosity=0, interactive=False)


def _create_tables(executor: MigrationExecutor) -> None:
    """Give an empty database its present shape at once, in a tenth of the time that replaying history takes.

    This leaves out what migrations do in Python, which on SQLite is only to change existing rows.
    """
    with connection.schema_editor() as editor:  # one transaction
        for model in apps.get_models():
            if not model._meta.proxy:
                editor.create_model(model)
        editor.create_model(executor.recorder.Migration)
        for app, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(app, name)


class ShoalmarkCommand(BaseCommand):
    """Works on an empty data folder, and turns bad input into one line and a non-zero exit."""

    requires_system_checks: list[str] = []
    uses_database = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.uses_database:
                self.open_database()
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(" ".join(str(error).split())) from error
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}" if error.filename else error) from error

    def open_database(self) -> None:
        migrate_database()

    @contextmanager
    def progress(self, label: str) -> Iterator[Progress]:
        """A bar on a terminal's standard error; in a pipe or a log, one line when the work is done."""
        shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        with tqdm(total=1, desc=label, bar_format=shape, file=sys.stderr, disable=None, leave=False) as bar:

            def report(fraction: float, message: str = "") -> None:
                if not bar.disable:
                    bar.set_postfix_str(message, refresh=False)
                    bar.update(min(fraction, 1) - bar.n)

            yield report
        self.stderr.write(f"{label}: done", style_func=str)
