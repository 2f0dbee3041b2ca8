"""Many players' clicks on a video become tracks. docs/understand/clicks.md describes the methods."""

from annotator.core.clicks.consolidation import METHODS, consolidate_clicks
from annotator.core.clicks.shaping import shape_tracks
from annotator.core.clicks.values import Clicked, Play, Verdict

__all__ = ["METHODS", "Clicked", "Play", "Verdict", "consolidate_clicks", "shape_tracks"]
