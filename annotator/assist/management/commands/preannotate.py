from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotator.assist import detectors, selectors
from annotator.assist.preannotation import preannotate, project_detector
from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError
from annotator.projects.services import get_or_create_project


class Command(ShoalmarkCommand):
    help = "Detect and track fish in every video, and keep them as the detector's proposals."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument(
            "--model", metavar="PATH", type=Path, help="a model from `train`, in place of the project's own"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        given = detectors.detector_from_file(options["model"]) if options["model"] else None
        project = get_or_create_project(options["project"])
        detector = given or project_detector(project)
        videos = list(selectors.ready_videos(project))
        failures = []
        for number, video in enumerate(videos, 1):
            try:
                with self.progress(f"[{number}/{len(videos)}] {video.name}") as progress:
                    run = preannotate(video, progress, detector=detector)
                self.stdout.write(f"{video.name}: {selectors.run_findings(run).summary}")
            except InputError as error:  # one missing file must not cost the rest of the night's work
                failures.append(str(error))
        if skipped := project.videos.count() - len(videos):
            self.stdout.write(f"Videos left out because they have no file or are not ready: {skipped:,}.")
        elif not videos:
            self.stdout.write(f"{project.name} has no videos yet. Add some with `ingest`.")
        if failures:
            others = f" {len(failures) - 1:,} more failed too." if failures[1:] else ""
            raise InputError(failures[0] + others)
