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

CONFIDENCE = "species_confidence"  # the attribute of a track whose name the crops had a say in


class Identified(NamedTuple):
    """The consensus on one crop."""

    frame: int
    box: Sequence[float]
    taxa: Sequence[str]  # one, or "A or B"
    confidence: float  # of each
    by_expert: bool


def name_fish(
    reviewed: Reviewed,
    crops: Sequence[Identified],
    gold: Collection[str],
    ancestry: Mapping[str, Sequence[str]],
) -> list[FusedTrack]:
    """`reviewed.kept()`, renamed wherever no ruling and none of the `gold` opinions has named the fish."""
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
    """A gold stretch that leaves a fish unnamed says nothing of its species."""
    sightings = fish.sightings.values() if fish.touched else ()
    answers = [s.answers[Question.SPECIES] for s in sightings if s.kept and Question.SPECIES in s.answers]
    return any(answers) or bool(answers and fish.taxon)


def _renamed(
    fused: FusedTrack, people: int, views: Sequence[Identified], ancestry: Mapping[str, Sequence[str]]
) -> FusedTrack:
    """The views of one fish are one voice beside the `people` who named it. An expert outweighs them."""
    by_experts = [view for view in views if view.by_expert]
    views, voice = (by_experts, 2 * (people + 1)) if by_experts else (views, 1)
    votes: defaultdict[str, float] = defaultdict(float)
    for taxon, share in fused.names.items():
        votes[taxon] += people * share
    for view in views:
        for taxon in view.taxa:
            votes[taxon] += voice * view.confidence / len(views)
    ranked = sorted(votes, key=lambda taxon: -votes[taxon])
    shares = {taxon: votes[taxon] / (people + voice) for taxon in ranked if votes[taxon]}
    if (winner := settle(shares, ancestry).taxon) is None:
        return fused
    # The crowd may narrow or outvote the annotators' name, but a mere difference does not blur it.
    if not by_experts and fused.track.taxon and winner not in shares:
        winner = fused.track.taxon
    shares[winner] = sum(s for name, s in shares.items() if winner in (name, *ancestry.get(name, ())))
    attributes = {**fused.track.attributes, CONFIDENCE: round(shares[winner], 2)}
    track = replace(fused.track, taxon=winner, attributes=attributes)
    return replace(fused, track=track, names=shares, named_by_expert=bool(by_experts))
