from annotator.common.signals import Signal
from annotator.lengths.models import StereoPair
from annotator.videos.models import Deployment

calibration_given = Signal[[StereoPair], None]()
"""This pair has another calibration, or its cameras have changed sides. Its lengths must follow."""

sync_changed = Signal[[Deployment], None]()
"""A sync point of this deployment has been added or removed, so other frames may now be of one moment."""
