"""OBIS's extended measurement-or-fact table: each sample's effort, and each taxon's MaxN, stages and lengths.

Identifiers are from the NERC Vocabulary Server. A cell is left empty where we know of no term that fits.
"""

from collections.abc import Iterator
from typing import NamedTuple

from annotator.core.lengths import FishLength, LengthMethod
from annotator.core.survey.maxn import NO_STAGE
from annotator.core.survey.occurrences import Occurrence
from annotator.core.survey.samples import SurveySample


def _nerc(collection: str, code: str) -> str:
    return f"http://vocab.nerc.ac.uk/collection/{collection}/current/{code}/"


class FactKind(NamedTuple):
    type: str
    type_id: str = ""
    unit: str = ""
    unit_id: str = ""


_MINUTES = "minutes", _nerc("P06", "UMIN")
_FISH = "individuals", _nerc("P06", "UUUU")
DURATION = FactKind("Sample duration", _nerc("P01", "AZDRZZ01"), *_MINUTES)
SCREENED = FactKind("Duration screened by a machine and not watched", "", *_MINUTES)
MAXN = FactKind("MaxN", _nerc("P01", "OCOUNT01"), *_FISH)
LIFE_STAGE = FactKind("Life stage", _nerc("P01", "LSTAGE01"), "", _nerc("P06", "XXXX"))
LENGTH = FactKind("Length", _nerc("P01", "OBSINDLX"), "mm", _nerc("P06", "UXMM"))

_ADULT, _JUVENILE, _LARVA = (_nerc("S11", code) for code in ("S1116", "S1127", "S1128"))
_STAGE_IDS = {"adult": _ADULT, "ad": _ADULT, "juvenile": _JUVENILE, "j": _JUVENILE, "larva": _LARVA}
_MAXN_METHOD = "The most individuals in any one video frame"
_LENGTH_METHODS = {
    LengthMethod.STEREO: "Snout to tail, by stereo video",
    LengthMethod.SCALE: "Snout to tail, by one camera and a known distance in the picture",
    LengthMethod.IMPORTED: "Measured on video in another program",
}


class Fact(NamedTuple):
    key: str  # tells it from the other facts of its event or occurrence, in every export
    kind: FactKind
    value: float | str
    value_id: str = ""
    accuracy: float | None = None
    method: str = ""
    remarks: str = ""


def effort_facts(sample: SurveySample, *, by_detector: bool) -> Iterator[Fact]:
    if sample.surveyed:
        method = "Video searched by a detector" if by_detector else "Video watched by a person"
        yield Fact("duration", DURATION, round(sample.surveyed / 60, 4), method=method, remarks=sample.effort)
    if sample.screened:
        yield Fact("screened", SCREENED, round(sample.screened / 60, 4))


def occurrence_facts(sample: SurveySample, occurrence: Occurrence, remarks: str) -> Iterator[Fact]:
    """The facts of a taxon that was present. `remarks` qualifies its MaxN."""
    name = occurrence.taxon.name
    if occurrence.maxn:
        yield Fact("maxn", MAXN, occurrence.maxn, method=_MAXN_METHOD, remarks=remarks)
    counted = {each.stage or NO_STAGE: each.maxns[name] for each in sample.stages_of(name)}
    for stage in dict.fromkeys([*counted, *(fish.stage for fish in occurrence.lengths)]):
        if stage and stage != NO_STAGE:
            yield Fact(f"stage {stage}", LIFE_STAGE, stage, _STAGE_IDS.get(stage.casefold(), ""))
    for stage, maxn in counted.items():
        # It has no identifier, so that nobody who sums the counts adds these fish again.
        kind = FactKind(f"MaxN by life stage: {stage}", "", *_FISH)
        yield Fact(f"maxn {stage}", kind, maxn, method=_MAXN_METHOD)
    yield from map(_length_fact, occurrence.lengths)


def _length_fact(fish: FishLength) -> Fact:
    remarks = [
        f"It stands for {fish.number} fish." if fish.number != 1 else "",
        f"Life stage: {fish.stage}." if fish.stage else "",
        "" if fish.range_mm is None else f"Range {fish.range_mm:.0f} mm.",
        "" if fish.rms_mm is None else f"RMS {fish.rms_mm:.1f} mm.",
    ]
    return Fact(
        f"length {fish.measurements[0]}",
        LENGTH,
        round(fish.length_mm or 0, 2),
        accuracy=None if fish.precision_mm is None else round(fish.precision_mm, 2),
        method=_LENGTH_METHODS[fish.method],
        remarks=" ".join(filter(None, remarks)),
    )
