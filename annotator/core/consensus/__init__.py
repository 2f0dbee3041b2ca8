"""Many people's annotations of one video in, one annotation out."""

from annotator.core.consensus.fusion import METHOD, fuse
from annotator.core.consensus.values import Consensus, FusedTrack, Opinion, Source

__all__ = ["METHOD", "Consensus", "FusedTrack", "Opinion", "Source", "fuse"]
