"""What a survey's file says of its deployments and species, beyond the fish."""

from collections.abc import Mapping

from annotator.core.formats.base import Placement
from annotator.core.names import Resolution
from annotator.projects.models import Project
from annotator.videos.clips import name_key
from annotator.videos.metadata import UNSORTED, delete_deployment, deployment_named, edit_video
from annotator.videos.models import Video, VideoState


def place(video: Video, placement: Placement, frame_count: int) -> None:
    """Fill blanks, and move an unsorted video to its deployment. Nothing that is already set changes."""
    if (old := video.deployment).name == UNSORTED:
        edit_video(video, deployment=deployment_named(video.project, placement.deployment))
        if not old.videos.exists():
            delete_deployment(old)
    if name_key(video.deployment.name) != name_key(placement.deployment):
        return
    row = Video.objects.filter(pk=video.pk)
    row.filter(position=None, offset=None).update(position=placement.position, offset=placement.offset)
    row.filter(state=VideoState.NO_FILE, frame_count__lt=frame_count).update(frame_count=frame_count)
    home, (start, end) = video.project.deployments.filter(pk=video.deployment_id), placement.period
    home.filter(period_start=None, period_end=None).update(period_start=start)
    if end is not None:
        home.filter(period_end=None, period_start__lt=end).update(period_end=end)


def fill_families(project: Project, families: Mapping[str, str], names: Mapping[str, Resolution]) -> None:
    for label, family in families.items():
        if label in names:
            project.taxa.filter(name=names[label].name or "", family="").update(family=family[:200])
