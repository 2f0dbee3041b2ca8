"""Naming fish from the species votes on their crops. This adds no fish and moves none."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from annotator.core.consensus.naming import settle
from annotator.core.consensus.rulings import Reviewed
from annotator.core.consensus.sightings import Fish, Question
from annotator.core.consensus.values import FusedTrack
from annotator.core.crops.views import Scene

CONFIDENCE = "species_confidence"  # the attribute given to a track whose name the crops helped to decide


class Identified(NamedTuple):
    """The consensus on one crop."""

    frame: int
    box: Sequence[float]
    taxa: Sequence[str]  # one taxon, or two for "A or B"
    confidence: float  # in each of them
    by_expert: bool


def name_fish(
    reviewed: Reviewed,
    crops: Sequence[Identified],
    gold: Collection[str],
    ancestry: Mapping[str, Sequence[str]],
) -> list[FusedTrack]:
    """The kept fish, with names from the votes on their crops.

    A fish that a ruling or one of the `gold` opinions has named keeps that name.
    """
    kept = reviewed.kept()
    scene = Scene([fused.track for fused in kept])
    views = defaultdict(list)
    for crop in crops:
        views[scene.owner(crop.frame, crop.box)].append(crop)
    ruled = {fish.key for fish in reviewed.fish if _ruled(fish)}
    for number, fused in enumerate(kept):
        if number in views and fused.track.key not in ruled:
            namers = {source.opinion for source in chain.from_iterable(fused.sources) if source.taxon}
            if namers.isdisjoint(gold):
                kept[number] = _renamed(fused, len(namers), views[number], ancestry)
    return kept


def _ruled(fish: Fish) -> bool:
    """Whether a ruling or gold has settled the species. Gold that leaves a fish unnamed does not."""
    sightings = fish.sightings.values() if fish.touched else ()
    answers = [s.answers[Question.SPECIES] for s in sightings if s.kept and Question.SPECIES in s.answers]
    return any(answers) or bool(answers and fish.taxon)


def _renamed(
    fused: FusedTrack, people: int, views: Sequence[Identified], ancestry: Mapping[str, Sequence[str]]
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
    if (winner := settle(shares, ancestry).taxon) is None:
        return fused
    # The crowd may narrow the annotators' name or outvote it. If the two merely differ, the annotators' name
    # is kept and not widened to a genus or family.
    if not by_experts and fused.track.taxon and winner not in shares:
        winner = fused.track.taxon
    shares[winner] = sum(s for name, s in shares.items() if winner in (name, *ancestry.get(name, ())))
    attributes = {**fused.track.attributes, CONFIDENCE: round(shares[winner], 2)}
    track = replace(fused.track, taxon=winner, attributes=attributes)
    return replace(fused, track=track, names=shares, named_by_expert=bool(by_experts))
