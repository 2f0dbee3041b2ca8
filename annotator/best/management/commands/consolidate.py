from typing import Any

from django.core.management import CommandParser

from annotator.best.services import consolidate_project
from annotator.common.commands import ShoalmarkCommand
from annotator.projects.services import get_or_create_project


class Command(ShoalmarkCommand):
    help = "Build each video's best ground truth from the submitted ground truths."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project", metavar="PROJECT")

    def handle(self, *args: Any, **options: Any) -> None:
        project = get_or_create_project(options["project"])
        with self.progress("Consolidating") as progress:
            summary = consolidate_project(project, progress)
        self.stdout.write(summary)
