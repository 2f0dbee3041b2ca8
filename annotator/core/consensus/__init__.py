"""Many people's annotations of one video in, one annotation out."""

from annotator.core.consensus.fusion import FUSION_METHOD, fuse, measure_skill_records
from annotator.core.consensus.types import (
    Consensus,
    FusedTrack,
    Opinion,
    SkillEvidence,
    SkillRecord,
    SourceTrack,
)

__all__ = [
    "FUSION_METHOD",
    "Consensus",
    "FusedTrack",
    "Opinion",
    "SkillEvidence",
    "SkillRecord",
    "SourceTrack",
    "fuse",
    "measure_skill_records",
]
