"""Finds the video that a file or a person names."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from annotator.core.errors import InputError
from annotator.core.formats.base import safe_name
from annotator.projects.models import Project
from annotator.videos.clips import name_key
from annotator.videos.models import Video, VideoState


class VideoFinder:
    """Finds a video by its name, or by `deployment/name` when two videos share a name."""

    def __init__(self, project: Project) -> None:
        self.videos = list(project.videos.select_related("deployment", "project"))
        self._by_name: dict[str, list[Video]] = defaultdict(list)
        for video in self.videos:
            for name in {video.name, safe_name(video.name), f"{video.deployment.name}/{video.name}"}:
                self._by_name[name_key(name)].append(video)

    @property
    def has_footage(self) -> bool:
        return any(video.state != VideoState.NO_FILE for video in self.videos)

    def find(self, names: Iterable[str]) -> Video | None:
        """The video called by the first of these names that matches any."""
        for name in names:
            found = self._by_name.get(name_key(name), [])
            found = [video for video in found if video.name == name] or found
            if len(found) > 1:
                choices = " or ".join(f"'{video.deployment.name}/{video.name}'" for video in found[:3])
                raise InputError(f"{len(found)} videos are called '{name}'; name the video as {choices}")
            if found:
                return found[0]
        return None

    def find_typed(self, name: str) -> Video | None:
        """Find a video by a name that a person typed, which is often its file's name with the suffix."""
        return self.find([name, PurePosixPath(name).stem])

    def require(self, name: str) -> Video:
        if (video := self.find_typed(name)) is None:
            raise InputError(f"The project has no video called '{name}'.")
        return video
