from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management import CommandParser

from annotator.assist.detectors import model_file
from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError
from annotator.learning import training
from annotator.projects.services import get_or_create_project


class Command(ShoalmarkCommand):
    help = "Learn a detector and species model from all of a project's best ground truth and named crops."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument("--out", metavar="PATH", type=Path, required=True, help="a file, or a folder")
        parser.add_argument("--effort", choices=training.EFFORTS, default="full")

    def handle(self, *args: Any, **options: Any) -> None:
        project, out = get_or_create_project(options["project"]), model_file(options["out"])
        training.require_training_data(project)
        # A bad path is refused before the work, and a run that fails leaves an earlier model whole.
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            scratch = TemporaryDirectory(dir=out.parent, prefix=".training-")
        except OSError as error:
            raise InputError(f"{out}: it cannot be written ({error.strerror}).") from error
        with scratch as folder, self.progress("Training") as progress:
            unfinished = Path(folder) / out.name
            trained = training.train_model(project, unfinished, progress, options["effort"])
            unfinished.replace(out)
        for note in trained.notes:
            self.stderr.write(note, style_func=str)
        self.stdout.write(f"{out}: {trained.origin}.")
