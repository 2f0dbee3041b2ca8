"""Naming fish from the species votes on their crops. This adds no fish and moves none."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from annotator.core.consensus.fields import choose_taxon
from annotator.core.consensus.rulings import QuestionKind, ReviewedConsensus, ReviewedFish
from annotator.core.consensus.types import FusedTrack
from annotator.core.crops.cutouts import TrackBoxes

SPECIES_CONFIDENCE = (
    "species_confidence"  # the attribute given to a track whose name the crops helped to decide
)


class IdentifiedCrop(NamedTuple):
    """The consensus on one crop."""

    frame: int
    box: Sequence[float]
    taxa: Sequence[str]  # one taxon, or two for "A or B"
    confidence: float  # in each of them
    by_expert: bool


def name_fish_from_crops(
    reviewed: ReviewedConsensus,
    crops: Sequence[IdentifiedCrop],
    gold: Collection[str],
    ancestry: Mapping[str, Sequence[str]],
) -> list[FusedTrack]:
    """The kept fish, with names from the votes on their crops.

    A fish that a ruling or one of the `gold` opinions has named keeps that name.
    """
    kept = reviewed.kept()
    scene = TrackBoxes([fused.track for fused in kept])
    views = defaultdict(list)
    for crop in crops:
        views[scene.owner(crop.frame, crop.box)].append(crop)
    ruled = {fish.key for fish in reviewed.fish if _is_species_ruled(fish)}
    for number, fused in enumerate(kept):
        if number in views and fused.track.key not in ruled:
            namers = {source.opinion for source in chain.from_iterable(fused.sources) if source.taxon}
            if namers.isdisjoint(gold):
                kept[number] = _rename_by_crops(fused, len(namers), views[number], ancestry)
    return kept


def _is_species_ruled(fish: ReviewedFish) -> bool:
    """Whether a ruling or gold has settled the species. Gold that leaves a fish unnamed does not."""
    sightings = fish.sightings.values() if fish.touched else ()
    answers = [
        s.answers[QuestionKind.SPECIES] for s in sightings if s.kept and QuestionKind.SPECIES in s.answers
    ]
    return any(answers) or bool(answers and fish.taxon)


def _rename_by_crops(
    fused: FusedTrack, people: int, views: Sequence[IdentifiedCrop], ancestry: Mapping[str, Sequence[str]]
) -> FusedTrack:
    """The fish, named by its annotators and its crops together.

    All its crops count as one vote beside the `people` who named it. An expert's crops outweigh them all.
    """
    by_experts = [view for view in views if view.by_expert]
    views, crops_weight = (by_experts, 2 * (people + 1)) if by_experts else (views, 1)
    votes: defaultdict[str, float] = defaultdict(float)
    for taxon, share in fused.names.items():
        votes[taxon] += people * share
    for view in views:
        for taxon in view.taxa:
            votes[taxon] += crops_weight * view.confidence / len(views)
    ranked = sorted(votes, key=lambda taxon: -votes[taxon])
    shares = {taxon: votes[taxon] / (people + crops_weight) for taxon in ranked if votes[taxon]}
    if (winner := choose_taxon(shares, ancestry).taxon) is None:
        return fused
    # The crowd may narrow the annotators' name or outvote it. If the two merely differ, the annotators' name
    # is kept and not widened to a genus or family.
    if not by_experts and fused.track.taxon and winner not in shares:
        winner = fused.track.taxon
    shares[winner] = sum(s for name, s in shares.items() if winner in (name, *ancestry.get(name, ())))
    attributes = {**fused.track.attributes, SPECIES_CONFIDENCE: round(shares[winner], 2)}
    track = replace(fused.track, taxon=winner, attributes=attributes)
    return replace(fused, track=track, names=shares, named_by_expert=bool(by_experts))
