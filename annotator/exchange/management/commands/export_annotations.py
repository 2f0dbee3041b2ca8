from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.core import formats
from annotator.exchange.exporting import ExportOptions, export
from annotator.exchange.finding import VideoFinder
from annotator.exchange.reports import report_lines
from annotator.exchange.sources import BEST
from annotator.projects.commands import ShoalmarkCommand
from annotator.projects.services import project_named


class Command(ShoalmarkCommand):
    help = "Write a project's annotations into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--format", required=True, help=", ".join(formats.WRITABLE))
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        parser.add_argument("--source", default=BEST, metavar="best|detector|USER", help="whose work")
        parser.add_argument(
            "--video", action="append", default=[], metavar="NAME", help="only this; repeatable"
        )
        parser.add_argument("--images", action="store_true", help="also extract the frames")

    def handle(self, *args: Any, **given: Any) -> None:
        project = project_named(given["project"])
        videos = [video.pk for video in map(VideoFinder(project).require, given["video"])]
        options = ExportOptions(given["format"], given["source"], videos, given["images"])
        with self.progress("Exporting") as progress:
            report = export(project, options, given["out"], progress)
        for line in report_lines(report):
            self.stdout.write(line)
