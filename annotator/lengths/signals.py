from annotator.common.signals import Signal
from annotator.lengths.models import Calibration, StereoPair

calibration_corrected = Signal[[Calibration], None]()
"""This calibration has other numbers now, so every length that was measured with it has too."""

calibration_given = Signal[[StereoPair], None]()
"""This pair has another calibration, or its cameras have changed sides. Its lengths must follow."""
