from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.core.tables.deployments import DAY_FIRST, MONTH_FIRST
from annotator.projects.services import get_or_create_project
from annotator.projects.species_table import SPECIES_TABLE
from annotator.projects.table_import import import_listing
from annotator.videos.deployment_table import DEPLOYMENT_TABLE

TABLES = {kind.noun: kind for kind in (SPECIES_TABLE, DEPLOYMENT_TABLE)}


class Command(ShoalmarkCommand):
    help = "Add and update a project's species or deployments from a CSV or Excel file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument("table", choices=TABLES)
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument(
            "--date-order",
            choices=[DAY_FIRST, MONTH_FIRST],
            help="which comes first in a date such as 03/04/2024, if no other date in the file shows it",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        kind, path = TABLES[options["table"]], options["file"]
        reading = {"date_order": options["date_order"]} if options["date_order"] else {}
        if reading and kind is not DEPLOYMENT_TABLE:
            raise InputError("--date-order is only for deployments.")
        listing = kind.read(SourceFile(str(path), path), **reading)
        with transaction.atomic():  # a table that is refused leaves no new project behind
            plan = import_listing(get_or_create_project(options["project"]), kind, listing)
        for entry in plan.skipped:
            self.stderr.write(f"Skipped line {entry.line}: {entry.skip}", style_func=str)
        for label, headers in [("read", listing.read), ("kept", listing.kept), ("ignored", listing.ignored)]:
            if headers:
                self.stdout.write(f"Columns {label}: {', '.join(headers)}")
        self.stdout.write(
            f"{listing.place}: {plan.summary}, {len(plan.skipped):,} skipped, "
            f"{plan.unchanged:,} already up to date."
        )
