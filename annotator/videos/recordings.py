"""Which of a project's videos are parts of one recording."""

from annotator.core.splits import ClockedVideo, VideoIdentity, number_recordings, number_scenes
from annotator.projects.models import Project


def scene_numbers(project: Project) -> dict[int, int]:
    """Maps each video's id to a number that it shares with its chapters and other cameras' views."""
    columns = ("pk", "deployment", "recording__camera", "recording", "offset", "span")
    videos = {pk: ClockedVideo(*place) for pk, *place in project.videos.values_list(*columns)}
    return dict(zip(videos, number_scenes(list(videos.values())), strict=True))


def video_identities(project: Project) -> list[VideoIdentity]:
    columns = ("pk", "name", "file_name", "fingerprint", "deployment__name", "recorded_at")
    scenes = scene_numbers(project)
    return [
        VideoIdentity(
            pk, (name, file.rpartition(".")[0]), fingerprint, deployment, recorded_at, scenes.get(pk)
        )
        for pk, name, file, fingerprint, deployment, recorded_at in project.videos.values_list(*columns)
    ]


def recording_numbers(project: Project) -> dict[int, int]:
    """Maps each video's id to a number that it shares with the other videos of its recording."""
    return number_recordings(video_identities(project))
