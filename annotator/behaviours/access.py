"""Loads datasets and detected events, and checks that the user may see them."""

from django.shortcuts import get_object_or_404

from annotator.behaviours.models import Dataset, Event, EventOrigin
from annotator.groundtruth.access import require_no_blind_task
from annotator.projects.access import Visitor, require_role
from annotator.projects.models import Role
from annotator.videos.models import Video


def get_dataset(user: Visitor, dataset_id: int, role: Role = Role.EXPERT) -> Dataset:
    dataset = get_object_or_404(Dataset.objects.select_related("project", "author"), pk=dataset_id)
    require_role(user, dataset.project_id, role)
    require_no_blind_task(user, dataset.project.videos.filter(pk__in=dataset.samples.values("video")))
    return dataset


def get_detected_event(user: Visitor, event_id: int) -> Event:
    """Load a detected event for an expert to judge. Marked events are reached through their ground truth."""
    event = get_object_or_404(Event.objects.select_related("video"), pk=event_id, origin=EventOrigin.DETECTED)
    require_role(user, event.video.project_id, Role.EXPERT)
    require_no_blind_task(user, Video.objects.filter(pk=event.video_id))
    return event
