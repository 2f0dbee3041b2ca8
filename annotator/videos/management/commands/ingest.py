from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.common.commands import ShoalmarkCommand
from annotator.core.campaign import FilePlace, is_side_folder
from annotator.core.errors import InputError
from annotator.core.progress import sub_progress
from annotator.projects.models import Project
from annotator.projects.services import get_or_create_project
from annotator.videos.files import awaits_check
from annotator.videos.folders import (
    FileAdder,
    find_video_files,
    paths_from_folder,
    places_by_options,
    summarize_refusals,
)
from annotator.videos.ingest import ingest_video, scan_video
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import Video, VideoState


class Command(ShoalmarkCommand):
    help = "Add video files, or folders of them, to a project. The originals stay where they are."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument("paths", metavar="PATH", nargs="+", type=Path)
        placing = parser.add_mutually_exclusive_group()
        placing.add_argument("--deployment", metavar="NAME", help="put the videos in this deployment")
        placing.add_argument(
            "--by-subfolder",
            action="store_true",
            help="make each subfolder a deployment, and its Left and Right its cameras",
        )
        parser.add_argument("--copy", action="store_true", help="copy the originals into the data folder")
        parser.add_argument("--preannotate", action="store_true", help="also find fish, in the same decode")

    def handle(self, *args: Any, **options: Any) -> None:
        refusals, found = [], {}
        for given in options["paths"]:
            if not given.is_dir():
                found[given] = given.parent
            elif inside := list(find_video_files(given)):
                found |= dict.fromkeys(inside, given)
            else:
                refusals.append(f"{given}: there are no video files in this folder")

        project = get_or_create_project(options["project"])
        deployment = (
            get_or_create_deployment(project, options["deployment"]).name if options["deployment"] else ""
        )
        places = _choose_places(project, found, deployment, options["by_subfolder"])
        adder = FileAdder(project, copy=options["copy"], refusals=refusals)
        with self.progress("Adding the files") as progress:
            videos = list(dict.fromkeys(video for added in adder.add(places, progress) for video in added))
        preannotate = options["preannotate"]
        finished = {each for each in videos if each.state == VideoState.READY and not awaits_check(each)}
        # All are made ready first, so that people can start on any of them while the long work goes on.
        ready = self._make_ready(videos, refusals)
        for number, video in enumerate(ready, 1):
            label = f"[{number}/{len(ready)}] {_label(video)}"
            if video in finished and not preannotate:
                self.stderr.write(f"{label}: already here", style_func=str)
                continue
            try:
                self._scan(video, label, preannotate)
            except InputError as error:
                refusals.append(str(error))
        if refusals:
            raise InputError(refusals[0] if len(refusals) == 1 else summarize_refusals(refusals))

    def _make_ready(self, videos: list[Video], refusals: list[str]) -> list[Video]:
        with self.progress("Indexing the frames") as progress:
            for done, video in enumerate(videos):
                try:
                    ingest_video(video, sub_progress(progress, done / len(videos), (done + 1) / len(videos)))
                except InputError as error:
                    refusals.append(str(error))
        return [video for video in videos if video.state == VideoState.READY]

    def _scan(self, video: Video, label: str, preannotate: bool) -> None:
        with self.progress(label) as progress:
            scan_video(video, progress, preannotate=preannotate)
        for warning in video.warnings:
            self.stderr.write(f"Warning: {video.file_name}: {warning}", style_func=str)


def _choose_places(
    project: Project, folders: dict[Path, Path], deployment: str, by_subfolder: bool
) -> dict[Path, FilePlace]:
    """A place for each file, which comes with the folder that it was found from."""
    if by_subfolder or deployment:
        # `ingest DROP02/Left DROP02/Right` names cameras, whose deployment is the folder above.
        folders = {path: _above_cameras(folder) for path, folder in folders.items()}
    places: dict[Path, FilePlace] = {}
    for folder in dict.fromkeys(folders.values()):
        paths = paths_from_folder(folder, (path for path, own in folders.items() if own == folder))
        chosen = places_by_options(project, paths, deployment, by_subfolder)
        places |= {paths[name]: place for name, place in chosen.items()}
    return places


def _above_cameras(folder: Path) -> Path:
    return folder.parent if is_side_folder(folder.name) else folder


def _label(video: Video) -> str:
    """Its name, with the deployment and camera that it was put in."""
    if video.deployment.is_unsorted:
        return video.name
    counted = "" if video.camera.counted else " (not counted)"
    return f"{video.deployment.name}, {video.camera.name}{counted}, {video.name}"
