from annotator.projects.models import User
from annotator.site.deletion.services import delete_video
from annotator.videos.models import Video
from annotator.videos.signals import deletion_asked


@deletion_asked.connect
def delete_for_api(video: Video, user: User) -> None:
    delete_video(video, user)
