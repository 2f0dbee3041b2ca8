"""What goes into fusion and what comes out: each person's record, which adds up over videos, the opinions,
and the fused tracks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from math import expm1, log1p, sqrt
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Annotation, Bools, Coverage, Ints, Track
from annotator.core.consensus.arrays import object_array

# The rates that are expected of a person with no record, and how many fish of evidence that expectation is
# worth.
USUAL_MISS, USUAL_FALSE, USUAL_ERROR, USUAL_FISH = 0.12, 0.06, 0.15**2, 5.0
SPAM_WEIGHT = 0.05  # a person whose weight is below this is taken for a spammer
EVIDENCE_ROUNDING = 0.05  # the relative step to which evidence is rounded
# With this many gold fish, agreement with others counts half, because a crowd can be wrong together.
GOLD_FISH = 5.0


@dataclass(frozen=True)
class SkillEvidence:
    """How often one person was right and wrong.

    The counts are of fish and not of objects, since the frames of one track are not separate trials.
    """

    found: float = 0
    missed: float = 0
    invented: float = 0
    shapes: float = 0  # fish whose shape could be checked
    error: float = 0  # the square of 1 - IoU, summed over those fish
    objects: int = 0  # the objects on which the person was judged

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __sub__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*(max(a - b, 0) for a, b in pairs))

    def scaled(self, factor: float) -> "SkillEvidence":
        counts = self.found, self.missed, self.invented, self.shapes, self.error
        found, missed, invented, shapes, error = (factor * count for count in counts)
        return SkillEvidence(found, missed, invented, shapes, error, self.objects)

    def rounded(self) -> "SkillEvidence":
        """Rounded to steps of a few percent, so that a little more work elsewhere seldom changes it."""

        def step(value: float, unit: float = 1) -> float:
            return round(unit * expm1(round(log1p(value / unit) / EVIDENCE_ROUNDING) * EVIDENCE_ROUNDING), 9)

        counts = self.found, self.missed, self.invented, self.shapes
        found, missed, invented, shapes = map(step, counts)
        return SkillEvidence(
            found, missed, invented, shapes, step(self.error, USUAL_ERROR), min(self.objects, 1)
        )

    @property
    def miss_rate(self) -> float | None:
        """The share of real fish that went unmarked."""
        return self.missed / real if (real := self.found + self.missed) else None

    @property
    def false_rate(self) -> float | None:
        """The share of marks that were not fish."""
        return self.invented / marked if (marked := self.found + self.invented) else None

    @property
    def precision(self) -> float | None:
        """The typical IoU with the true shape."""
        return 1 - sqrt(self.error / self.shapes) if self.shapes else None

    @property
    def weight(self) -> float | None:
        """How far a mark can be believed: 0 for a spammer, 0.88 for a newcomer, and at most 1."""
        if not self.objects:
            return None
        marked = self.found + self.invented + USUAL_FISH
        return max(0.0, 1 - 2 * (self.invented + USUAL_FISH * USUAL_FALSE) / marked)


@dataclass(frozen=True)
class SkillRecord:
    """What is known of one person's work, from comparing it with gold and with other people's."""

    gold: SkillEvidence = field(default_factory=SkillEvidence)
    agreement: SkillEvidence = field(default_factory=SkillEvidence)
    # The part of `agreement` where three or more people looked, or an expert ruled. When only two people
    # differ, either may be the one at fault.
    decisive: SkillEvidence = field(default_factory=SkillEvidence)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.gold + other.gold, self.agreement + other.agreement, self.decisive + other.decisive
        )

    def __sub__(self, other: Self) -> Self:
        return type(self)(
            self.gold - other.gold, self.agreement - other.agreement, self.decisive - other.decisive
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{source: SkillEvidence(**counts) for source, counts in data.items()})

    def for_voting(self) -> Self:
        """The record with only the parts that weigh on a vote, rounded."""
        return type(self)(gold=self.gold.rounded(), decisive=self.decisive.rounded())

    @property
    def is_spam(self) -> bool:
        """Judged only by gold, rulings, and crowds of three or more.

        Differing from one other person proves nothing.
        """
        weight = (self.gold + self.decisive.scaled(weight_of_agreement(self.gold))).weight
        return weight is not None and weight < SPAM_WEIGHT

    @property
    def overall(self) -> SkillEvidence:
        return self.gold + self.agreement.scaled(weight_of_agreement(self.gold))

    @property
    def miss_rate(self) -> float | None:
        return self.overall.miss_rate

    @property
    def false_rate(self) -> float | None:
        return self.overall.false_rate

    @property
    def precision(self) -> float | None:
        return self.overall.precision

    @property
    def weight(self) -> float | None:
        return self.overall.weight

    @property
    def objects(self) -> int:
        return self.overall.objects


def weight_of_agreement(gold: SkillEvidence) -> float:
    """How much agreement with other people counts. It falls from 1 as evidence from gold builds up."""
    return 1 / (1 + (gold.found + gold.missed + gold.invented) / GOLD_FISH)


@dataclass(frozen=True, eq=False)
class Opinion:
    """One annotation, and how much it counts. A person has one vote however many opinions they give."""

    key: str  # unique among the opinions fused together
    person: str
    annotation: Annotation
    weight: float = 1.0
    gold: bool = False
    recency: float = 0.0  # where two of one person's opinions overlap, the more recent one counts
    players: bool = False  # a game's consolidated clicks, which add fish but do not vote
    assigned: bool = False  # done as a task, so its author did not choose which part of it to do
    frames_are_linked: bool = True  # false on an image set, where no fish goes on to the next frame
    corrects: str = ""  # the key of the opinion that it began as a copy of, if that has not changed since

    def __post_init__(self) -> None:
        if not 0 < self.weight < float("inf"):
            raise ValueError("an opinion's weight must be positive and finite")


class SourceTrack(NamedTuple):
    """One of the tracks that went into a fused track."""

    opinion: str
    track: str
    taxon: str | None


@dataclass(frozen=True)
class Contribution:
    """The part of the job that one opinion did, going by what its author stated or its marks show."""

    follows: bool  # it follows fish from frame to frame, and does not just mark single frames
    marked: Coverage  # the frames on which it marks every fish that it looked for
    watched: Coverage
    # Set if it kept to some species without listing them in its scope.
    only_taxa: frozenset[str] | None = None
    ignored: bool = False  # its author is a known spammer

    def includes_taxon(self, taxon: str | None) -> bool:
        return self.only_taxa is None or taxon in self.only_taxa


class DrawingStyle(NamedTuple):
    """How one person draws: how much their shapes count in a fused shape, and how they are usually off."""

    weight: float
    habit: tuple[float, ...]  # the usual offset of their left, top, right and bottom edge, in box sizes


VOTE_DTYPE = np.dtype(
    [
        ("kept", np.bool_),
        ("support", np.int64),  # people who marked it, with copies counted once
        ("looked", np.int64),  # people who marked it or would have
        ("by_gold", np.bool_),  # gold has settled it
        ("superseded", np.bool_),  # a shoal that its single fish replace, or the reverse
        ("ruled", np.bool_),  # an expert has ruled on it
        ("box_overlap", np.float64),  # the mean IoU of people's boxes; NaN with fewer than two
        ("fewest", np.int64),  # the lowest count that anybody gave
        ("most", np.int64),  # the highest or, if it is superseded, the fish that it would add
        ("occlusion_differs", np.bool_),
        ("attributes_differ", np.bool_),
        ("segment", np.int64),  # the segment whose vote decided it, or -1
    ]
)


@dataclass(frozen=True, eq=False)
class FusedTrack:
    """One fish, with the vote on each of its objects.

    `track.certainty` is the confidence: the chance that the object is a fish.
    """

    track: Track
    votes: NDArray[np.void]  # one row of VOTE_DTYPE for each object
    sources: NDArray[np.object_]  # for each object, a tuple of the SourceTracks that marked it
    dissent: NDArray[np.object_]  # for each object, the keys of the opinions that voted against it
    # Each proposed taxon's share of the vote. The winner's share includes the votes for its own genus and
    # family.
    names: Mapping[str, float]
    named_by_expert: bool = False  # an expert named it on its crops

    @classmethod
    def unopposed(cls, track: Track, *sources: SourceTrack) -> Self:
        """A fish that did not come from the vote. It is kept on every frame, with no dissent."""
        votes = np.zeros(len(track), VOTE_DTYPE)
        votes["kept"], votes["box_overlap"], votes["segment"] = True, np.nan, -1
        votes["support"] = votes["looked"] = len(sources)
        votes["fewest"] = votes["most"] = track.counts
        return cls(track, votes, object_array([sources] * len(track)), object_array([()] * len(track)), {})

    @property
    def kept(self) -> Bools:
        return self.votes["kept"]

    @property
    def support(self) -> Ints:
        return self.votes["support"]

    @property
    def looked(self) -> Ints:
        return self.votes["looked"]

    @cached_property
    def kept_part(self) -> Self | None:
        """The fish on the frames where the vote kept it, or None if there are none."""
        kept = np.count_nonzero(self.kept)
        return self if kept == len(self.track) else self.take(self.kept) if kept else None

    def take(self, rows: Bools | Ints) -> Self:
        return replace(self, track=self.track.take(rows), **self._rows([self], rows))

    def with_rows_of(self, *others: Self) -> Self:
        parts = (self, *others)
        rows = np.unique(np.concatenate([part.track.frames for part in parts]), return_index=True)[1]
        track = self.track.with_rows_of(*(other.track for other in others))
        return replace(self, track=track, **self._rows(parts, rows))

    @staticmethod
    def _rows(parts: Sequence["FusedTrack"], rows: Bools | Ints) -> dict[str, Any]:
        columns = {name: [getattr(part, name) for part in parts] for name in ("votes", "sources", "dissent")}
        return {name: (np.concatenate(own) if own[1:] else own[0])[rows] for name, own in columns.items()}


@dataclass(frozen=True, eq=False)
class Consensus:
    """The result of fusion: every fish that anybody marked, and what the vote showed of the people."""

    survey: Annotation  # it has no tracks, and says which frames were surveyed for which fish
    fish: tuple[FusedTrack, ...] = ()  # each one whole, including the frames on which it was voted down
    agreement: float | None = None  # None where no two people looked at the same fish
    records: Mapping[str, SkillRecord] = field(default_factory=dict)  # by person, from this video alone
    contributions: Mapping[str, Contribution] = field(default_factory=dict)  # by opinion
    hands: Mapping[str, DrawingStyle] = field(default_factory=dict)  # by person

    @cached_property
    def accepted(self) -> tuple[FusedTrack, ...]:
        """The parts of the fish that the vote kept, in the order in which the fish arrive."""
        parts = (part for each in self.fish if (part := each.kept_part))
        return tuple(sorted(parts, key=lambda part: part.track.frames[0]))

    @cached_property
    def rejected(self) -> tuple[FusedTrack, ...]:
        """The parts that were voted down. The lost part of an accepted fish has the same key as the rest."""
        return tuple(each.take(~each.kept) for each in self.fish if not each.kept.all())

    @cached_property
    def annotation(self) -> Annotation:
        return replace(self.survey, tracks=tuple(each.track for each in self.accepted))
