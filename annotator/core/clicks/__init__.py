"""Many players' clicks on a video become tracks. docs/understand/clicks.md describes the methods."""

from annotator.core.clicks.consolidation import CONSOLIDATION_METHODS, consolidate_clicks
from annotator.core.clicks.plays import ClickPlay, ClickVerdict, ConsolidatedClicks
from annotator.core.clicks.shapes import shape_tracks

__all__ = [
    "CONSOLIDATION_METHODS",
    "ClickPlay",
    "ClickVerdict",
    "ConsolidatedClicks",
    "consolidate_clicks",
    "shape_tracks",
]
