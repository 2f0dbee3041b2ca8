"""Many people's annotations of one video in, one annotation out."""

from annotator.core.consensus.fusion import METHOD, fuse, records
from annotator.core.consensus.record import Evidence, Record
from annotator.core.consensus.values import Consensus, FusedTrack, Opinion, Source

__all__ = ["METHOD", "Consensus", "Evidence", "FusedTrack", "Opinion", "Record", "Source", "fuse", "records"]
