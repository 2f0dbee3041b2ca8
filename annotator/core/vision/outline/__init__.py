"""A click or a box becomes a contour: by SAM 2.1 with the `ai` extra, and classically without it."""

from annotator.core.vision.outline.classical import ClassicalOutliner
from annotator.core.vision.outline.sam import DEFAULT_SAM, SamOutliner
from annotator.core.vision.outline.values import Outline, Outliner, Prompt

__all__ = ["DEFAULT_SAM", "ClassicalOutliner", "Outline", "Outliner", "Prompt", "SamOutliner"]
