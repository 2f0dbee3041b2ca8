from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError
from annotator.core.formats.export_split import KEEP
from annotator.exchange.exporter import EXPORT_FORMATS, ExportOptions, export_project
from annotator.exchange.reports import report_lines
from annotator.exchange.selectors import BEST_SOURCE, VideoFinder
from annotator.projects.services import get_or_create_project


class Command(ShoalmarkCommand):
    help = "Write a project's annotations into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--format", required=True, help=", ".join(EXPORT_FORMATS))
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        whose = parser.add_mutually_exclusive_group()
        whose.add_argument("--source", default=BEST_SOURCE, metavar="best|detector|USER", help="whose work")
        whose.add_argument("--release", metavar="TITLE", help="a frozen release")
        parser.add_argument(
            "--video", action="append", default=[], metavar="NAME", help="only this; repeatable"
        )
        parser.add_argument("--images", action="store_true", help="also write the frames and pictures")
        parser.add_argument(
            "--split",
            default=KEEP,
            metavar="keep|new|70/20/10|none|train|val|test",
            help="keep a data set's own split (the default), make a new one, have none, or write one part",
        )

    def handle(self, *args: Any, **given: Any) -> None:
        project = get_or_create_project(given["project"])
        videos = [video.pk for video in map(VideoFinder(project).require, given["video"])]
        release = project.releases.filter(title=given["release"] or "").values_list("pk", flat=True).first()
        if given["release"] is not None and release is None:
            raise InputError(f"{project.name} has no release called '{given['release']}'.")
        options = ExportOptions(
            given["format"], given["source"], videos, given["images"], release, given["split"]
        )
        with self.progress("Exporting") as progress:
            report = export_project(project, options, given["out"], progress)
        for line in report_lines(report):
            self.stdout.write(line)
