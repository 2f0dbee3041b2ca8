"""A click or a box becomes a contour: by SAM 2.1 with the `ai` extra, and classically without it."""

from annotator.core.vision.outline.classical import ClassicalOutliner
from annotator.core.vision.outline.prompts import FishOutline, OutlinePrompt, Outliner
from annotator.core.vision.outline.sam import DEFAULT_SAM, SamOutliner

__all__ = ["DEFAULT_SAM", "ClassicalOutliner", "FishOutline", "OutlinePrompt", "Outliner", "SamOutliner"]
