"""Which video each part of an import goes on."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotator.core.errors import InputError
from annotator.core.formats.base import Reading, Target
from annotator.exchange.finding import VideoFinder
from annotator.exchange.reading import ReadFile
from annotator.projects.models import Project
from annotator.videos.clips import name_key
from annotator.videos.frames import frame_index
from annotator.videos.metadata import UNSORTED
from annotator.videos.models import Video, VideoState


@dataclass(frozen=True)
class ImportOptions:
    format: str = ""  # recognised, unless given
    video: str = ""  # matched by name, unless given
    frames: str = ""  # the frames looked at, such as "0-299, 600-899"
    scope: str = ""
    marking: str = ""  # how its author worked; from the format and the marks, unless given
    proposals: bool | None = None  # whether it is a detector's run; None asks, if it looks like one
    gold: bool = False
    add_videos: bool = False
    skip_missing: bool = False  # leave out the videos that the project lacks


def match_videos(
    project: Project, files: Sequence[ReadFile], options: ImportOptions
) -> list[tuple[ReadFile, Reading, Video]]:
    """Pair each reading with its video. Readings of the same new video get the same unsaved row."""
    finder, matches = VideoFinder(project), []
    videos: dict[int | str, Video] = {}
    taken: dict[tuple[int | str, str], ReadFile] = {}
    for file in files:
        missing: dict[str, None] = {}
        for reading in _chosen(file, options):
            try:
                if (video := _video_for(reading, project, finder, options)) is None:
                    missing[options.video or reading.names[0]] = None
                    continue
                key = video.pk or name_key(options.video or reading.names[0])
                video = videos.setdefault(key, video)
                if reading.place:
                    reading.place(_target(video))
            except InputError as error:
                raise file.source.error(str(error)) from error
            if other := taken.get((key, reading.author)):
                raise file.source.error(
                    f"{other.source.name} also annotates the video '{video.name}'. "
                    "If two people made them, import each under that person's name"
                )
            taken[key, reading.author] = file
            if reading.place and video.state == VideoState.NO_FILE:  # its people all watched the same length
                video.frame_count = max(video.frame_count, int(reading.rows.frames.max(initial=-1)) + 1)
            matches.append((file, reading, video))
        first = next(iter(missing), "")[:255]
        file.notes.add("Videos that the project lacks were skipped", len(missing), "video", first)
    if not matches:
        raise files[0].source.error("none of the videos is in this project")
    if options.gold and len(taken) > len(videos):
        raise files[0].source.error("several people annotate one video, and gold is one person's work")
    return matches


def _chosen(file: ReadFile, options: ImportOptions) -> list[Reading]:
    """The file's readings. If it holds several videos and one was named, only that video's readings."""
    videos = {reading.names for reading in file.readings}
    if not options.video or len(videos) <= 1:
        return file.readings
    named = [reading for reading in file.readings if options.video in reading.names]
    if not named:
        raise file.source.error(f"it holds {len(videos)} videos, and none is called '{options.video}'")
    file.notes.add(
        "The file's other videos were skipped", len(videos) - len({each.names for each in named}), "video"
    )
    return named


def _video_for(
    reading: Reading, project: Project, finder: VideoFinder, options: ImportOptions
) -> Video | None:
    video = finder.find_typed(options.video) if options.video else finder.find(_names(reading))
    if video is None:
        if options.skip_missing:
            return None
        name = options.video or reading.names[0]
        # Beside real footage, a name that matches nothing is far more often a slip than a new video.
        if finder.has_footage and not options.add_videos:
            raise InputError(
                f"the project has no video called '{name[:255]}'. Add that video first, name the right one, "
                "or ask for missing videos to be skipped, or added without footage"
            )
        if len(name) > 255 or not name.isprintable():
            raise InputError("a video's name must be plain text of at most 255 characters")
        name = reading.placement.video if reading.placement and not options.video else name
        video = Video(project=project, name=name, state=VideoState.NO_FILE)
        video.width, video.height = reading.size or (0, 0)
        video.frame_rate = reading.annotation_rate or reading.video_rate or video.frame_rate
    elif video.state != VideoState.NO_FILE and not video.frame_count:
        raise InputError(f"the video '{video.name}' is not ready: it is {video.state}")
    return video


def _names(reading: Reading) -> Sequence[str]:
    """The names to look for.

    Cameras reuse file names, so a file that names its deployment never matches another deployment's video.
    """
    first, *bare = reading.names
    return [first, *(f"{UNSORTED}/{name}" for name in bare)] if reading.placement else reading.names


def _target(video: Video) -> Target:
    """Describe the video at its file's own rate, since other tools play it so whatever the true rate is."""
    return Target(
        size=(video.width, video.height) if video.width else None,
        rate=video.file_rate or video.frame_rate,
        times=frame_index(video).times if video.index else None,
    )
