from argparse import ArgumentParser, BooleanOptionalAction
from dataclasses import fields
from pathlib import Path
from typing import Any

from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.progress import share
from annotator.exchange.gathering import sources_at
from annotator.exchange.importing import preview_import, store_import
from annotator.exchange.matching import ImportOptions
from annotator.exchange.planning import MARKINGS, SCOPES, plan_import
from annotator.exchange.reading import read_files
from annotator.exchange.reports import import_lines
from annotator.projects.commands import ShoalmarkCommand
from annotator.projects.services import member_named, project_named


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
        parser.add_argument("--scope", default="", choices=list(SCOPES), help="the fish looked for")
        parser.add_argument("--marking", default="", choices=list(MARKINGS), help="how its author worked")
        parser.add_argument("--add-videos", action="store_true", help="add missing videos, without footage")
        parser.add_argument("--skip-missing", action="store_true", help="leave out missing videos")
        parser.add_argument("--preview", action="store_true", help="report, and store nothing")

    def handle(self, *args: Any, **given: Any) -> None:
        options = ImportOptions(**{field.name: given[field.name] for field in fields(ImportOptions)})
        if not given["user"] and not options.proposals:
            raise InputError("Say whose work it is with --user, or give --proposals if it is a detector's.")
        with self.progress("Importing") as progress:
            files = read_files(sources_at(given["paths"]), options.format, share(progress, 0, 0.25))
            plan = plan_import(project_named(given["project"]), files, options, share(progress, 0.25, 0.3))
            if given["preview"]:
                report = preview_import(plan, given["user"])
            else:
                author = "" if options.proposals else member_named(plan.project, given["user"]).username
                report, _ = store_import(plan, author, share(progress, 0.3, 1))
        for line in import_lines(report):
            self.stdout.write(line)
