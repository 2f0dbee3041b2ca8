"""The clips that a bonus level may draw on."""

import numpy as np
from django.db.models import Q, QuerySet

from annotator.core.annotation import Floats
from games.flash.models import Clip


def with_fish(project: int) -> QuerySet[Clip]:
    """The open clips that have fish, the most trusted references first.

    Gold clips come last, because players are tested on them.
    """
    clips = Clip.servable.filter(video__project=project, fish_share__gt=0)
    gold_last = clips.alias(gold=Q(packed_gold__isnull=False)).order_by("gold", "source", "?")
    return gold_last.select_related("video").defer("packed_gold", "watched", "video__warnings")


def to_video(clip: Clip) -> Floats:
    """The factors that turn x and y in a clip's pictures into pixels of the video."""
    return np.array([clip.video.width / clip.width, clip.video.height / clip.height])
