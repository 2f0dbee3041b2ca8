from annotator.core.progress import no_progress
from annotator.projects.models import Role, User
from annotator.projects.services import grant_role
from annotator.videos.adding import add_video_file
from annotator.videos.ingest import ingest_generated_video
from annotator.videos.models import Video, VideoState
from annotator.videos.placement import add_video, fix_offset

PASSWORD = "only-for-these-tests"


def make_member(project, username, role=Role.ANNOTATOR):
    user = User.objects.create_user(username, password=PASSWORD)
    grant_role(project, user, role)
    return user


def make_video(project, name="clip", *, camera="", recording="", offset=None, **fields):
    """A video's row, with no file behind it."""
    deployment, _ = project.deployments.get_or_create(name="Test site")
    defaults = {"state": VideoState.READY, "width": 320, "height": 240, "frame_count": 100}
    video = Video(project=project, name=name, **{"deployment": deployment, **defaults, **fields})
    add_video(video, camera=camera, recording=recording)
    if offset is not None:
        fix_offset(video, offset)
    return video


def ingest_file(project, path):
    """A real video, ready to play."""
    video = add_video_file(project, path)
    ingest_generated_video(video, no_progress)
    video.refresh_from_db()
    return video
