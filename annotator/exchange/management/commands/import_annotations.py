from argparse import ArgumentParser, BooleanOptionalAction
from dataclasses import fields
from pathlib import Path
from typing import Any

from annotator.common.commands import ShoalmarkCommand
from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.progress import sub_progress
from annotator.exchange.importer import preview_import, store_import
from annotator.exchange.options import (
    FIRST_NUMBER_CHOICES,
    KIND_CHOICES,
    LENGTH_UNIT_CHOICES,
    MARKING_CHOICES,
    SCOPE_CHOICES,
    ImportOptions,
)
from annotator.exchange.planner import plan_import
from annotator.exchange.reader import find_sources, open_files
from annotator.exchange.reports import import_report_lines
from annotator.projects.services import get_or_create_member, get_or_create_project
from annotator.videos.forms import parse_rate


class Command(ShoalmarkCommand):
    help = "Add ground truths from annotation files, all or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file, zip or folder")
        parser.add_argument("--user", default="", help="whose work it is")
        parser.add_argument(
            "--proposals", action=BooleanOptionalAction, help="it is a detector's run, and nobody's vote"
        )
        parser.add_argument(
            "--format", default="", help=f"{', '.join(formats.FORMATS)}; recognised unless given"
        )
        parser.add_argument("--video", default="", metavar="NAME", help="matched by file name unless given")
        parser.add_argument("--gold", action="store_true", help="it prevails over everyone else's work")
        parser.add_argument("--frames", default="", help="the frames looked at, such as 0-299,600-899")
        parser.add_argument("--scope", default="", choices=list(SCOPE_CHOICES), help="the fish looked for")
        parser.add_argument(
            "--marking", default="", choices=list(MARKING_CHOICES), help="how its author worked"
        )
        parser.add_argument("--add-videos", action="store_true", help="add missing videos, without footage")
        parser.add_argument(
            "--skip-missing", action="store_true", help="leave out missing videos and pictures"
        )
        parser.add_argument(
            "--kind",
            default="",
            choices=list(KIND_CHOICES),
            help="what new pictures become; proposed unless given",
        )
        parser.add_argument("--deployment", default="", help="the deployment that new pictures go to")
        parser.add_argument(
            "--rate", help='a new sequence\'s pictures a second, or an interval such as "30 s"'
        )
        parser.add_argument(
            "--first-number",
            type=int,
            choices=list(FIRST_NUMBER_CHOICES),
            help="the number of a video's first picture, where the data set does not show it",
        )
        parser.add_argument(
            "--length-unit", default="", choices=list(LENGTH_UNIT_CHOICES), help="of lengths, if in doubt"
        )
        parser.add_argument("--preview", action="store_true", help="report, and store nothing")

    def handle(self, *args: Any, **given: Any) -> None:
        given["rate"] = parse_rate(given["rate"]) if given["rate"] else None
        options = ImportOptions(**{field.name: given[field.name] for field in fields(ImportOptions)})
        if not given["user"] and not options.proposals:
            raise InputError("Say whose work it is with --user, or give --proposals if it is a detector's.")
        with (
            self.progress("Importing") as progress,
            open_files(
                find_sources(given["paths"]), options.format, sub_progress(progress, 0, 0.15)
            ) as files,
        ):
            plan = plan_import(
                get_or_create_project(given["project"]), files, options, sub_progress(progress, 0.15, 0.3)
            )
            if given["preview"]:
                report = preview_import(plan, given["user"])
            else:
                author = (
                    "" if options.proposals else get_or_create_member(plan.project, given["user"]).username
                )
                report, _ = store_import(plan, author, sub_progress(progress, 0.3, 1))
        for line in import_report_lines(report):
            self.stdout.write(line)
