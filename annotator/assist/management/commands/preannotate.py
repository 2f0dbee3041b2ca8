from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotator.assist import detectors, selectors
from annotator.assist.preannotation import preannotate, project_detector
from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError
from annotator.core.stills import FootageKind
from annotator.core.vision.detection import NO_MOTION_IN_SETS
from annotator.projects.services import get_or_create_project
from annotator.projects.taxa import species_matcher
from annotator.videos.models import VideoState


class Command(ShoalmarkCommand):
    help = "Detect and track fish in every video not yet analysed, and keep them as the detector's proposals."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument(
            "--model",
            metavar="PATH",
            type=Path,
            help="a model from `train`, or an ONNX file, in place of the project's own",
        )
        parser.add_argument("--again", action="store_true", help="also redo what this detector has finished")
        parser.add_argument("--all-cameras", action="store_true", help="also cameras that are not counted")

    def handle(self, *args: Any, **options: Any) -> None:
        get_project = partial(get_or_create_project, options["project"])
        path = options["model"]
        given = detectors.detector_from_file(path, lambda: species_matcher(get_project())) if path else None
        project = get_project()
        detector = given or project_detector(project)
        ready = project.videos.filter(state=VideoState.READY)
        chosen = ready if options["all_cameras"] else selectors.ready_videos(project)
        uncounted = ready.count() - chosen.count()
        sets = chosen.filter(kind=FootageKind.SET)
        if not detector.searches_sets and (count := sets.count()):
            self.stdout.write(f"Image sets left out: {count:,}. {NO_MOTION_IN_SETS}")
            chosen = chosen.exclude(pk__in=sets)
        finished = selectors.videos_covered_by(selectors.finished_runs(detector.key).filter(video__in=chosen))
        videos = [video for video in chosen if options["again"] or video.pk not in finished]
        if count := chosen.count() - len(videos):
            self.stdout.write(f"Videos already analysed by this detector: {count:,}. --again redoes them.")
        if uncounted:
            self.stdout.write(
                f"Videos of cameras that are not counted: {uncounted:,}. --all-cameras adds them."
            )
        failures = []
        for number, video in enumerate(videos, 1):
            try:
                with self.progress(f"[{number}/{len(videos)}] {video.name}") as progress:
                    run = preannotate(video, progress, detector=detector)
                self.stdout.write(f"{video.name}: {selectors.run_findings(run).summary}")
            except InputError as error:  # one missing file must not cost the rest of the night's work
                failures.append(str(error))
        if skipped := project.videos.count() - ready.count():
            self.stdout.write(f"Videos left out because they have no file or are not ready: {skipped:,}.")
        elif not ready.exists():
            self.stdout.write(f"{project.name} has no videos yet. Add some with `ingest`.")
        if failures:
            others = f" {len(failures) - 1:,} more failed too." if failures[1:] else ""
            raise InputError(failures[0] + others)
