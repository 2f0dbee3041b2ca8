from argparse import ArgumentParser
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from annotator.common.commands import ShoalmarkCommand
from annotator.core.campaign import FilePlace, is_side_folder
from annotator.core.errors import InputError
from annotator.core.picture_folders import KNOWN_SUFFIXES, ZIP_SUFFIX, suffix_of
from annotator.core.progress import sub_progress
from annotator.core.stills import PICTURE_SUFFIXES, UNREAD_SUFFIXES, FootageKind
from annotator.core.video import VIDEO_SUFFIXES
from annotator.projects.models import Project
from annotator.projects.services import get_or_create_project
from annotator.videos.adding_pictures import (
    PictureSource,
    StillsChoice,
    add_group,
    group_pictures,
    open_picture_zip,
)
from annotator.videos.files import awaits_check
from annotator.videos.folders import (
    FileAdder,
    find_files,
    paths_from_folder,
    places_by_options,
    summarize_refusals,
)
from annotator.videos.forms import parse_rate
from annotator.videos.ingest import ingest_video, scan_video
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import Video, VideoState

Opening = AbstractContextManager[PictureSource]


class Command(ShoalmarkCommand):
    help = "Add videos, pictures, or folders of them, to a project. The originals stay where they are."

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
        pictures = parser.add_argument_group("pictures")
        pictures.add_argument(
            "--kind", choices=["sequence", "set"], help="told from the pictures, unless given"
        )
        pictures.add_argument("--rate", help='a sequence\'s pictures a second, or an interval such as "30 s"')
        pictures.add_argument("--name", default="", help="that of their folder, unless given")

    def handle(self, *args: Any, **options: Any) -> None:
        refusals: list[str] = []
        found, sources = self._find_footage(options["paths"], refusals)
        choice = _picture_choice(options, sources, refusals)
        project = get_or_create_project(options["project"])
        deployment = (
            get_or_create_deployment(project, options["deployment"]).name if options["deployment"] else ""
        )
        if found:
            self._add_videos(project, found, deployment, options, refusals)
        for open_source in sources:
            try:
                with open_source as source:
                    self._add_pictures(project, source, deployment, choice, options, refusals)
            except InputError as error:
                refusals.append(str(error))
        if refusals:
            raise InputError(refusals[0] if len(refusals) == 1 else summarize_refusals(refusals))

    def _say(self, line: str) -> None:
        self.stderr.write(line, style_func=str)

    def _find_footage(self, paths: list[Path], refusals: list[str]) -> tuple[dict[Path, Path], list[Opening]]:
        """The video files, each with the folder that it was found from, and the sources of pictures."""
        videos: dict[Path, Path] = {}
        sources: list[Opening] = []
        loose = defaultdict(list)
        for given in paths:
            if given.is_dir():
                inside = list(find_files(given, KNOWN_SUFFIXES))
                own = [path for path in inside if suffix_of(path.name) in VIDEO_SUFFIXES]
                videos |= dict.fromkeys(own, given)
                source = PictureSource.from_files(given, inside)
                if source.contents.pictures:
                    sources.append(nullcontext(source))
                elif not own:
                    refusals.append(f"{given}: {source.explain_emptiness()}")
                elif source.notes:
                    self._say(" ".join(source.notes))
            elif suffix_of(given.name) == ZIP_SUFFIX:
                sources.append(open_picture_zip(str(given), given))
            elif suffix_of(given.name) in PICTURE_SUFFIXES | UNREAD_SUFFIXES and given.exists():
                loose[given.parent].append(given)
            else:
                videos[given] = given.parent
        return videos, sources + [nullcontext(PictureSource.from_files(*each)) for each in loose.items()]

    def _add_pictures(
        self,
        project: Project,
        source: PictureSource,
        deployment: str,
        choice: StillsChoice,
        options: dict[str, Any],
        refusals: list[str],
    ) -> None:
        apart, name = options["by_subfolder"], options["name"]
        groups = group_pictures(
            project,
            source,
            by_subfolder=apart,
            by_top_folder=apart,
            deployment=deployment,
            name=name,
        )
        for note in source.notes:
            self._say(note)
        if source.contents.labels:
            self._say(f"{source.name} seems to have labels too. import_annotations reads those.")
        for group in groups:
            try:
                with self.progress(f"Adding {group.place.name}") as progress:
                    added = add_group(project, source, group, choice, copy=options["copy"], progress=progress)
                self._say(f"{_label(added.video)}: {added.summary}")
                for warning in added.video.warnings:
                    self._say(f"Warning: {added.video.name}: {warning}")
                if options["preannotate"]:
                    with self.progress(f"Finding fish in {added.video.name}") as progress:
                        scan_video(added.video, progress, preannotate=True)
            except InputError as error:
                refusals.append(str(error))

    def _add_videos(
        self,
        project: Project,
        found: dict[Path, Path],
        deployment: str,
        options: dict[str, Any],
        refusals: list[str],
    ) -> None:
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
                self._say(f"{label}: already here")
                continue
            try:
                self._scan(video, label, preannotate)
            except InputError as error:
                refusals.append(str(error))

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
            self._say(f"Warning: {video.file_name}: {warning}")


def _picture_choice(options: dict[str, Any], sources: list[Opening], refusals: list[str]) -> StillsChoice:
    if not sources and not refusals and (options["kind"] or options["rate"] or options["name"]):
        raise InputError("--kind, --rate and --name are for pictures, and there are none here.")
    if options["name"] and options["by_subfolder"]:
        raise InputError(
            "--name cannot go with --by-subfolder, which names the pictures after their folders."
        )
    kind, rate = options["kind"], options["rate"]
    return StillsChoice(FootageKind(kind) if kind else None, parse_rate(rate) if rate else None)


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
