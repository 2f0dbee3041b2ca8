from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError
from annotator.projects.services import get_or_create_project
from annotator.videos.adding import add_video_file
from annotator.videos.folders import find_video_files, subfolder_deployment, summarize_refusals
from annotator.videos.ingest import ingest_video
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import Video, VideoState


class Command(ShoalmarkCommand):
    help = "Add video files, or folders of them, to a project. The originals stay where they are."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument("paths", metavar="PATH", nargs="+", type=Path)
        placing = parser.add_mutually_exclusive_group()
        placing.add_argument("--deployment", metavar="NAME", help="put the videos in this deployment")
        placing.add_argument("--by-subfolder", action="store_true", help="make each subfolder a deployment")
        parser.add_argument("--copy", action="store_true", help="copy the originals into the data folder")

    def handle(self, *args: Any, **options: Any) -> None:
        refusals, found = [], []
        for given in options["paths"]:
            if not given.is_dir():
                found.append((given.parent, given))
            elif inside := [(given, path) for path in find_video_files(given)]:
                found += inside
            else:
                refusals.append(f"{given}: there are no video files in this folder")

        project = get_or_create_project(options["project"])
        deployment = (
            get_or_create_deployment(project, options["deployment"]) if options["deployment"] else None
        )
        for place, (folder, path) in enumerate(found, 1):
            try:
                home = subfolder_deployment(project, folder, path) if options["by_subfolder"] else deployment
                video = add_video_file(project, path, deployment=home, copy=options["copy"])
                self._ingest(video, f"[{place}/{len(found)}] {video.name}")
            except InputError as error:
                refusals.append(str(error))
        if refusals:
            raise InputError(refusals[0] if len(refusals) == 1 else summarize_refusals(refusals))

    def _ingest(self, video: Video, label: str) -> None:
        if video.state == VideoState.READY:
            self.stderr.write(f"{label}: already here", style_func=str)
            return
        with self.progress(label) as progress:
            ingest_video(video, progress)
        for warning in video.warnings:
            self.stderr.write(f"Warning: {video.file_name}: {warning}", style_func=str)
