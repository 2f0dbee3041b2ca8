"""The stages in order: match the marks, judge their authors, vote, and fuse the shapes and other fields."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Bools
from annotator.core.consensus import silence
from annotator.core.consensus.assembly import Assembly
from annotator.core.consensus.grouping import group
from annotator.core.consensus.marks import tabulate
from annotator.core.consensus.memo import Fingerprints, Memo, describe_hands
from annotator.core.consensus.players import add_players
from annotator.core.consensus.record import Record
from annotator.core.consensus.segments import Candidates
from annotator.core.consensus.shoals import marked_both_ways
from annotator.core.consensus.survey import surveyed
from annotator.core.consensus.values import Consensus, Contribution, Hand, Opinion
from annotator.core.consensus.voting import Judgement, Poll
from annotator.core.progress import Progress, share, silent

METHOD = "track-vote/3"
"""Recorded with every result. Change it whenever the same opinions would fuse differently."""

# The last fusion's hands are kept until one has changed by more than this, which would move a box of 100
# pixels by about a third of a pixel. So an edit to one fish usually leaves every other exactly as it was.
STEADY_WEIGHT, STEADY_HABIT = 0.1, 0.003


def fuse(
    opinions: Iterable[Opinion],
    progress: Progress = silent,
    *,
    history: Mapping[str, Record] = {},
    ancestry: Mapping[str, Sequence[str]] = {},
    weigh: bool = True,
) -> Consensus:
    """Fuse opinions of one video, given in any order.

    `history` is each person's record on other videos, and `ancestry` each name's genus and family.
    Without `weigh`, nobody is judged and the majority decides.
    """
    fusion = Fusion(opinions, share(progress, 0, 0.5))
    return fusion.consensus(share(progress, 0.5, 1), history=history, ancestry=ancestry, weigh=weigh)


def records(opinions: Iterable[Opinion], memo: Memo | None = None) -> Mapping[str, Record]:
    """The record that this video gives each person. The shapes are not fused."""
    poll = Fusion(opinions, memo=memo).poll
    return poll.judge_people({}).records if poll else {}


class Fusion:
    """One video's marks, matched once, from which a consensus or people's records can be made.

    After `consensus` has run, `memo` can speed up the next fusion of the video.
    """

    def __init__(
        self, opinions: Iterable[Opinion], progress: Progress = silent, memo: Memo | None = None
    ) -> None:
        given = list(opinions)
        self.marks = marks = tabulate(opinion for opinion in given if not opinion.players)
        self.memo, self._earlier, self._players = memo, memo, [each for each in given if each.players]
        self.poll: Poll | None = None
        if not len(marks):
            return
        self._fingerprints = Fingerprints.from_marks(marks)
        known = memo.candidates_of(marks, self._fingerprints) if memo else np.full(len(marks), -1)
        changed = known < 0
        both_ways = marked_both_ways(marks)
        labels = np.where(changed, group(marks, changed, both_ways, progress), len(marks) + known)
        candidates = Candidates.from_marks(marks, labels)
        self._in_memo = known[candidates.first_mark]
        self.poll = Poll(marks, candidates, both_ways)

    def consensus(
        self,
        progress: Progress = silent,
        *,
        history: Mapping[str, Record] = {},
        ancestry: Mapping[str, Sequence[str]] = {},
        hands: Mapping[str, Hand] = {},
        weigh: bool = True,
    ) -> Consensus:
        """Votes and fuses. `hands` are the last consensus's, kept if people still draw much the same."""
        if self.poll is None:
            result = self.without_fish(history)
        else:
            result = self._vote_and_assemble(
                self.poll, self.poll.judge_people(history) if weigh else None, ancestry, hands, progress
            )
        for players in self._players:
            result = add_players(result, self.marks.opinions, players)
        return result

    def without_fish(self, history: Mapping[str, Record] = {}) -> Consensus:
        """A consensus that says only what was surveyed."""
        spammer = np.array([history.get(person, Record()).is_spam for person in self.marks.people])
        contributions = self._contributions_by_key(silence.without_fish(self.marks), spammer)
        return Consensus(surveyed(self.marks.opinions, contributions, ()), contributions=contributions)

    def _contributions_by_key(
        self, contributions: Sequence[Contribution], spammer: Bools
    ) -> dict[str, Contribution]:
        """The contributions by their opinions' keys, with those of spammers marked as ignored."""
        return {
            opinion.key: replace(contribution, ignored=bool(spammer[person]) and not opinion.gold)
            for opinion, person, contribution in zip(
                self.marks.opinions, self.marks.person_of_opinion, contributions, strict=True
            )
        }

    def _vote_and_assemble(
        self,
        poll: Poll,
        judgement: Judgement | None,
        ancestry: Mapping[str, Sequence[str]],
        earlier_hands: Mapping[str, Hand],
        progress: Progress,
    ) -> Consensus:
        linked = poll.link_fish(judgement.rates.trust()) if judgement else poll.unweighed_fish
        assembly = Assembly(poll, linked, poll.decide(linked, judgement), ancestry)
        hands = _steady(assembly.measure_hands(judgement), earlier_hands) if judgement else {}
        earlier, described = self._earlier, describe_hands(hands)
        reusable = earlier.shapes if earlier and earlier.hands == described else None
        shapes = assembly.fuse_all_shapes(hands, reusable, self._in_memo, progress)
        self.memo = Memo(self._fingerprints, poll.candidates.of_mark, described, shapes)

        fish = assembly.build_tracks(shapes)
        nobody = np.zeros(len(self.marks.people), np.bool_)
        contributions = self._contributions_by_key(
            poll.contributions, judgement.spammer if judgement else nobody
        )
        survey = surveyed(self.marks.opinions, contributions, {f.track.taxon for f in fish if f.kept_part})
        found = judgement.records if judgement else {}
        return Consensus(survey, fish, assembly.measure_agreement(), found, contributions, hands)


def _steady(measured: Mapping[str, Hand], earlier: Mapping[str, Hand]) -> Mapping[str, Hand]:
    """The earlier hands if no one's has changed much, and otherwise the newly measured ones."""
    steady = measured.keys() == earlier.keys() and all(
        abs(hand.weight / earlier[person].weight - 1) <= STEADY_WEIGHT
        and np.abs(np.subtract(hand.habit, earlier[person].habit)).max() <= STEADY_HABIT
        for person, hand in measured.items()
    )
    return earlier if steady else measured
