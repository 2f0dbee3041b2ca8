"""Boxes and contours for the players' tracks, made again only where the points have moved."""

import logging
from dataclasses import replace
from functools import cache

from django.conf import settings

from annotator.core.annotation import Annotation
from annotator.core.clicks import shape_tracks
from annotator.core.clicks.reuse import Shaped, reuse
from annotator.core.progress import Progress
from annotator.core.video import Footage
from annotator.core.vision.models import ModelMissing
from annotator.core.vision.outline import DEFAULT_SAM, ClassicalOutliner, Outliner, SamOutliner

logger = logging.getLogger(__name__)


@cache
def outliner() -> tuple[str, Outliner]:
    """The outlining model, loaded once in a process, or else the classical method, each with its name."""
    if settings.OUTLINE_MODEL.lower() != "off":
        try:
            return "model", SamOutliner(settings.OUTLINE_MODEL or DEFAULT_SAM)
        except ModelMissing as error:
            logger.warning("%s Players' fish are outlined by the classical method.", error)
    return "classical", ClassicalOutliner()


def shape(points: Annotation, footage: Footage, earlier: list[Shaped], progress: Progress) -> list[Shaped]:
    kept, changed = reuse(points.tracks, earlier)
    if not changed:
        return kept
    prompts = {track.key: track for track in changed}
    made = shape_tracks(replace(points, tracks=tuple(changed)), footage, outliner()[1], progress)
    shaped = kept + [Shaped(prompts[track.key], track) for track in made.tracks if len(track)]
    return sorted(shaped, key=lambda each: (each.shapes.frames[0], each.shapes.key))
