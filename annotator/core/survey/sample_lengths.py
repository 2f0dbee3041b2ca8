"""Shares a project's lengths among its samples for an export, and accounts for each that is left out."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from annotator.core.formats.notes import Notes
from annotator.core.lengths import FishLength, FishLengths, LengthFigures
from annotator.core.survey.samples import SampleDeployment, SurveySample

SampleLengths = dict[SurveySample, list[FishLength]]


def length_unit(length: FishLength | LengthFigures) -> str:
    return "3D point" if length.length_mm is None else "length"


def note_rejected(lengths: FishLengths, notes: Notes) -> None:
    for each in lengths.rejected:
        notes.add(f"Rejected, and left out: {each.fault}", 1, length_unit(each))


def lengths_by_sample(
    samples: Sequence[SurveySample],
    lengths: FishLengths,
    image_sets: Mapping[int, SampleDeployment],
    notes: Notes,
) -> SampleLengths:
    """Every sample in order, with its accepted lengths.

    An image set has no times, so its lengths go to its deployment's only sample, or else to a further sample
    with no footage. `image_sets` gives the deployment of each, by its id.
    """
    found = {sample: list(lengths.of_sample(sample).kept) for sample in samples}
    of_place = defaultdict(list)
    for sample in samples:
        if not sample.is_video:
            of_place[sample.place.id].append(sample)
    for video, place in image_sets.items():
        if kept := lengths.of_video(video).kept:
            if len(of_place[place.id]) != 1:
                of_place[place.id] = [SurveySample(place, [])]
            found.setdefault(of_place[place.id][0], []).extend(kept)

    uses = Counter(each.measurements for own in found.values() for each in own)
    note_rejected(lengths, notes)
    for each in lengths.kept:
        times, unit = uses[each.measurements], length_unit(each)
        notes.add("Left out: outside every period, or on a camera that is not counted", not times, unit)
        notes.add("In periods that overlap, and written for each", times > 1, unit)
    return found
