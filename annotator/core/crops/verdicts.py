"""Decides what each crop is, from everybody's answers about it.

Experts outrank trusted folders, which outrank the crowd. Only the crowd's answers are aggregated.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Floats, Ints

MIN_CONFIDENCE = 0.6  # below this confidence, an expert should look
UNKNOWN = 0.15  # the weight given to not knowing in a plain count, so that one vote is never certain

HigherTaxa = Mapping[int, Collection[int]]  # the labels of each label's genus and family
Aggregate = Callable[[Ints, Ints, Ints, Floats, Mapping[int, int]], tuple[Ints, Floats]]
"""(crop, person, label, weight, experts' labels) to a label and a confidence for each crop from 0."""


class Authority(IntEnum):
    """How much authority an answer has."""

    HINT = 0  # nobody looked at this crop to give it: inherited from a cluster, or from a folder's name
    SEEN = 1
    TRUSTED = 2
    EXPERT = 3


class CropBallot(NamedTuple):
    person: int
    standing: Authority
    weight: float = 1.0
    # One label, or two for "A or B". It is empty for a bad image and for "none of these".
    labels: tuple[int, ...] = ()
    against: bool = False  # the answer is that the crop is not of these labels
    bad: bool = False


class CropVerdict(NamedTuple):
    label: int | None = None
    alternative: int | None = None
    confidence: float = 0.0
    gold: bool = False
    bad: bool = False
    doubtful: bool = False


class _CropPoll(NamedTuple):
    """A crop's answers from the crowd, each narrowed to one label."""

    votes: list[tuple[int, int, float]]  # person, label, weight
    against: dict[int, float]
    undecided: dict[int, int]  # for a label that has only "A or B" answers behind it, the other label


def decide_verdicts(
    ballots: Mapping[int, Sequence[CropBallot]], above: HigherTaxa, aggregate: Aggregate | None = None
) -> dict[int, CropVerdict]:
    """The verdict on each crop, whose ballots must come oldest first.

    Without `aggregate`, the crowd's weights are simply counted.
    """
    verdicts: dict[int, CropVerdict] = {}
    polls: dict[int, _CropPoll] = {}
    for crop, given in ballots.items():
        standing = _current_ballots(given)
        poll = _crowd_poll(standing, above)
        if poll.votes:
            polls[crop] = poll
        if verdict := _overruling_verdict(standing, poll, above):
            verdicts[crop] = verdict
        elif not poll.votes:  # a name that was voted down, or "none of these", is a question for an expert
            verdicts[crop] = CropVerdict(doubtful=any(not each.against and not each.bad for each in standing))
    winners = _aggregate_polls(polls, verdicts, aggregate) if aggregate and polls.keys() - verdicts else {}
    for crop in polls.keys() - verdicts:
        poll = polls[crop]
        label, confidence = winners.get(crop) or _count_votes(poll)
        backing = sum(weight for _, _, weight in poll.votes)
        confidence *= backing / (backing + poll.against.get(label, 0))
        if (other := poll.undecided.get(label)) is not None:
            confidence /= 2
        verdicts[crop] = CropVerdict(label, other, round(confidence, 3), doubtful=confidence < MIN_CONFIDENCE)
    return verdicts


def _current_ballots(ballots: Sequence[CropBallot]) -> list[CropBallot]:
    """The ballots that still count.

    A person's later answer replaces an earlier one of the same or a lower rank, so each person counts once.
    """
    if len(ballots) == 1:
        return list(ballots)
    said: dict[int, CropBallot] = {}
    denied: dict[tuple[int, tuple[int, ...]], CropBallot] = {}
    for ballot in sorted(ballots, key=lambda each: each.standing):
        if not ballot.against:
            said[ballot.person] = ballot
            for label in ballot.labels:
                denied.pop((ballot.person, (label,)), None)
            continue
        denied[ballot.person, ballot.labels] = ballot
        if ballot.labels and (earlier := said.get(ballot.person)) and earlier.labels == ballot.labels:
            del said[ballot.person]
    return [*said.values(), *denied.values()]


def _is_within(label: int, others: Collection[int], above: HigherTaxa) -> bool:
    """Whether the label, or its genus or family, is among `others`."""
    return label in others or any(higher in others for higher in above.get(label, ()))


def _overruling_verdict(
    ballots: Sequence[CropBallot], poll: _CropPoll, above: HigherTaxa
) -> CropVerdict | None:
    """The verdict of whoever outranks the crowd, or the crowd's verdict that the image is bad, or None."""
    vetoed = {label for b in ballots if b.against and b.standing == Authority.EXPERT for label in b.labels}
    for rank in (Authority.EXPERT, Authority.TRUSTED):
        peers = [each for each in ballots if each.standing == rank]
        named = [each.labels for each in peers if each.labels and not each.against]
        if sum(each.bad for each in peers) > len(named):
            return CropVerdict(bad=True)
        if not named:
            continue
        label, other, share = _expert_winner(named, above)
        if rank == Authority.EXPERT:
            dissent = sum(b.bad or (b.against and _is_within(label, b.labels, above)) for b in peers)
            share *= len(named) / (len(named) + dissent)
            return CropVerdict(label, other, round(share, 3), gold=True, doubtful=share < MIN_CONFIDENCE)
        if not _is_within(label, vetoed, above):
            outvoted = bool(poll.votes) and (crowd := _count_votes(poll))[0] != label and crowd[1] >= 0.85
            return CropVerdict(
                label, other, round(share, 3), gold=True, doubtful=outvoted or share < MIN_CONFIDENCE
            )
    seen = [each for each in ballots if each.standing == Authority.SEEN and not each.against]
    bad = sum(each.bad for each in seen)
    return CropVerdict(bad=True) if bad and bad >= sum(bool(each.labels) for each in seen) else None


def _expert_winner(answers: Sequence[tuple[int, ...]], above: HigherTaxa) -> tuple[int, int | None, float]:
    """The winning label, any label that ties with it, and the winner's share.

    An answer of a genus or a family supports every label under it.
    """
    share = {
        label: sum(_is_within(label, {one}, above) / len(answer) for answer in answers for one in answer)
        for answer in answers
        for label in answer
    }
    first, *rest = sorted(share, key=lambda label: -share[label])
    tied = next((label for label in rest if share[label] == share[first]), None)
    return first, tied, share[first] / len(answers)


def _crowd_poll(ballots: Sequence[CropBallot], above: HigherTaxa) -> _CropPoll:
    crowd = [b for b in ballots if b.standing <= Authority.SEEN and b.labels and not b.against]
    if len(crowd) == len(ballots) == len(ballots[0].labels) == 1:
        return _CropPoll([(crowd[0].person, crowd[0].labels[0], crowd[0].weight)], {}, {})
    backing: defaultdict[int, float] = defaultdict(float)
    for ballot in crowd:
        for label in ballot.labels:
            backing[label] += ballot.weight / len(ballot.labels)
    against = {
        label: sum(
            np.inf if ballot.standing == Authority.EXPERT else ballot.weight
            for ballot in ballots
            if ballot.against and _is_within(label, ballot.labels, above)
        )
        for label in backing
    }
    # The narrowest labels come first, so that "a Dascyllus" and "A or B" side with whoever named one species
    # under them.
    left = sorted(
        (label for label in backing if backing[label] > against[label]),
        key=lambda label: (-len(above.get(label, ())), -backing[label]),
    )
    votes, undecided, decided = [], {}, set()
    for ballot in crowd:
        if fitting := [label for label in left if _is_within(label, ballot.labels, above)]:
            votes.append((ballot.person, fitting[0], ballot.weight))
            rivals = [x for x in ballot.labels if x in left and not _is_within(fitting[0], {x}, above)]
            if rivals:
                undecided[fitting[0]] = rivals[0]
            else:
                decided.add(fitting[0])
    return _CropPoll(
        votes, against, {label: other for label, other in undecided.items() if label not in decided}
    )


def _count_votes(poll: _CropPoll) -> tuple[int, float]:
    totals: defaultdict[int, float] = defaultdict(float)
    for _, label, weight in poll.votes:
        totals[label] += weight
    winner = max(totals, key=lambda label: totals[label])
    return winner, totals[winner] / (sum(totals.values()) + UNKNOWN)


def _aggregate_polls(
    polls: Mapping[int, _CropPoll], ruled: Mapping[int, CropVerdict], aggregate: Aggregate
) -> dict[int, tuple[int, float]]:
    """Each crop's label and confidence from `aggregate`, where its result can be used.

    The crops that experts labelled go in too, since they show how good each person is.
    """
    rows = [(item, *vote) for item, poll in enumerate(polls.values()) for vote in poll.votes]
    item, person, label, weight = map(np.array, zip(*rows, strict=True))
    known = {
        number: verdict.label
        for number, crop in enumerate(polls)
        if (verdict := ruled.get(crop)) and verdict.label is not None and not verdict.doubtful
    }
    labels, codes = np.unique([*label.tolist(), *known.values()], return_inverse=True)
    known = dict(zip(known, codes[len(label) :].tolist(), strict=True))
    people = np.unique(person, return_inverse=True)[1]
    winner, confidence = aggregate(item, people, codes[: len(label)], weight, known)
    # No method can tell how good someone is whose answers are never compared with another's, so their answers
    # are just counted.
    compared = set(person[(np.bincount(item)[item] > 1) | np.isin(item, list(known))].tolist())
    found = {}
    for crop, best, sure in zip(polls, labels[winner].tolist(), confidence.tolist(), strict=True):
        # A method may prefer a label that nobody gave this crop. The answers about other crops must not name
        # this one, so such a result is left out.
        if any(best == voted and voter in compared for voter, voted, _ in polls[crop].votes):
            found[crop] = best, min(sure, _max_confidence(polls[crop]))
    return found


def _max_confidence(poll: _CropPoll) -> float:
    """The highest confidence that these votes can give, however able the voters are.

    It keeps a lone hint weak.
    """
    total = sum(weight for _, _, weight in poll.votes)
    return 1 - UNKNOWN / (total + UNKNOWN) / len(poll.votes)
