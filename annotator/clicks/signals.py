from annotator.common.signals import Signal
from annotator.videos.models import Video

plays_consolidated = Signal[[Video], None]()
"""A job has brought the players' ground truth of this video up to date."""
