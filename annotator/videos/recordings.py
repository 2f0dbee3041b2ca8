"""Which of a project's videos are parts of one recording."""

from annotator.core.splits import VideoIdentity, number_recordings
from annotator.projects.models import Project


def video_identities(project: Project) -> list[VideoIdentity]:
    columns = ("pk", "name", "file_name", "fingerprint", "deployment__name", "recorded_at")
    return [
        VideoIdentity(pk, (name, file.rpartition(".")[0]), fingerprint, deployment, recorded_at)
        for pk, name, file, fingerprint, deployment, recorded_at in project.videos.values_list(*columns)
    ]


def recording_numbers(project: Project) -> dict[int, int]:
    """Maps each video's id to a number that it shares with the other videos of its recording."""
    return number_recordings(video_identities(project))
