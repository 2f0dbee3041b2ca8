from rest_framework import generics

from annotator.projects.access import user_of
from annotator.site.deletion.services import delete_video
from annotator.videos.api.records import OneVideo
from annotator.videos.models import Video


# The site serves this route, since deleting a video touches its games, crops and jobs.
class DeletableVideo(OneVideo, generics.DestroyAPIView):
    http_method_names = ["get", "patch", "delete"]

    def perform_destroy(self, instance: Video) -> None:
        delete_video(instance, user_of(self.request))
