from django.shortcuts import get_object_or_404

from annotator.behaviours.events.models import Event, EventOrigin
from annotator.groundtruth.access import require_sighted
from annotator.projects.access import Visitor, require
from annotator.projects.models import Role
from annotator.videos.models import Video


def get_detection(user: Visitor, event_id: int) -> Event:
    """Load a detected event for an expert to judge. Marked events are reached through their ground truth."""
    event = get_object_or_404(Event.objects.select_related("video"), pk=event_id, origin=EventOrigin.DETECTED)
    require(user, event.video.project_id, Role.EXPERT)
    require_sighted(user, Video.objects.filter(pk=event.video_id))
    return event
