"""What consensus takes and returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.core.annotation import Annotation, Ints, Scope, Track
from annotator.core.consensus.record import Record


@dataclass(frozen=True, eq=False)
class Opinion:
    """One annotation, and how much it counts. A person has one vote however many opinions they give."""

    key: str  # unique among the opinions fused together
    person: str
    annotation: Annotation
    weight: float = 1.0
    gold: bool = False
    recency: float = 0.0  # where two of one person's opinions speak, the more recent stands
    players: bool = False  # a game's consolidated clicks, which add fish but do not vote: see `players`

    def __post_init__(self) -> None:
        if not 0 < self.weight < float("inf"):
            raise ValueError("an opinion's weight must be positive and finite")

    def looked_for(self, taxon: str | None) -> bool:
        """Whether this author's silence about such a fish is a vote against it."""
        if self.players:
            return False
        if self.annotation.scope == Scope.LISTED:
            return taxon in self.annotation.scope_taxa
        return self.annotation.scope == Scope.ALL or taxon is not None


class Source(NamedTuple):
    """One of the tracks that went into a fused track."""

    opinion: str
    track: str
    taxon: str | None


@dataclass(frozen=True, eq=False)
class FusedTrack:
    """One fish, with the vote on each of its objects.

    `track.certainty` is the confidence: the chance that the object is a fish.
    """

    track: Track
    support: Ints  # people who marked it, with copies counted once
    looked: Ints  # people who marked it or would have
    sources: tuple[tuple[Source, ...], ...]
    names: Mapping[str, float]  # each proposed taxon's share; the winner has that of its own genus and family


@dataclass(frozen=True, eq=False)
class Consensus:
    annotation: Annotation  # the accepted tracks, with what was surveyed and for which fish
    accepted: tuple[FusedTrack, ...]
    rejected: tuple[FusedTrack, ...]  # voted down. The lost part of an accepted fish shares its key.
    agreement: float | None  # None where no two people looked at the same fish
    records: Mapping[str, Record] = field(default_factory=dict)  # by person, from this video alone
