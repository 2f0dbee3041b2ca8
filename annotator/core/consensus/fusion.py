"""Runs the stages in order: match the marks, judge their authors, vote, and fuse the shapes and other fields.

A memo keeps what the last fusion of a video worked out, so that the next redoes only the changed frames.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Ints
from annotator.core.consensus import silence
from annotator.core.consensus.arrays import object_array
from annotator.core.consensus.assembly import TrackAssembler, combined_survey
from annotator.core.consensus.candidates import FishCandidates, group_marks, max_opinions_per_frame
from annotator.core.consensus.marks import MarkTable, build_mark_table
from annotator.core.consensus.players import add_players_fish
from annotator.core.consensus.poll import FishPoll, PeopleJudgement
from annotator.core.consensus.shapes import FusedShapes
from annotator.core.consensus.shoals import find_shoal_overlaps
from annotator.core.consensus.types import Consensus, Contribution, DrawingStyle, Opinion, SkillRecord
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.serialization import flatten_contours, split_contours

# A frame's candidates and fused shapes follow from the tracks that are on it, so a run can reuse them. A memo
# only saves time: the result is the same without it.


@dataclass(frozen=True, eq=False)
class MarkFingerprints:
    """Hashes that show which tracks and frames have changed since another fusion."""

    tracks: Ints  # each track with its author, as a 64-bit hash
    starts: Ints  # each track's first mark
    frames: Ints  # by mark: the sum of the hashes of all the tracks on its frame

    @classmethod
    def from_marks(cls, marks: MarkTable) -> Self:
        crowd, seen, hashes = max_opinions_per_frame(marks), Counter[bytes](), []
        authors = [
            repr((o.key, o.gold, o.weight, o.annotation.marking, o.corrects, crowd)).encode()
            for o in marks.opinions
        ]
        for track, author in zip(marks.tracks, marks.opinion_of_track.tolist(), strict=True):
            seen[name := track.digest + authors[author]] += 1
            hashes.append(hashlib.sha256(name + str(seen[name]).encode()).digest()[:8])
        tracks = np.frombuffer(b"".join(hashes), np.int64)
        frames = np.zeros(marks.frame.max() + 1, np.int64)
        np.add.at(frames, marks.frame, tracks[marks.track])
        return cls(tracks, marks.track_starts[:-1], frames[marks.frame])


@dataclass(frozen=True, eq=False)
class FusionMemo:
    """The candidates and the fused shapes of one fusion, for the next one to reuse."""

    fingerprints: MarkFingerprints
    candidate: Ints  # by mark
    hands: str  # the hands that `shapes` were fused with, as `describe_styles` gives them
    shapes: FusedShapes  # by candidate

    def candidates_of(self, marks: MarkTable, now: MarkFingerprints) -> Ints:
        """For each mark, its candidate in this memo, or -1 if anything on its frame has changed."""
        then = self.fingerprints
        starts = dict(zip(then.tracks.tolist(), then.starts.tolist(), strict=True))
        start = np.array([starts.get(track, -1) for track in now.tracks.tolist()])
        known = (start >= 0)[marks.track]
        row = (np.arange(len(marks)) + (start - now.starts)[marks.track]) * known
        return np.where(known & (then.frames[row] == now.frames), self.candidate[row], -1)

    def save(self, file: IO[bytes]) -> None:
        vertices, ends = flatten_contours(self.shapes.contours.tolist())
        np.savez(
            file,
            allow_pickle=False,
            **vars(self.fingerprints),
            candidate=self.candidate,
            hands=np.array(self.hands),
            boxes=self.shapes.boxes,
            overlap=self.shapes.overlap,
            ends=ends,
            vertices=vertices,
        )

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file, allow_pickle=False) as archive:
            stored: dict[str, NDArray] = dict(archive)
        rings = split_contours(stored["vertices"], stored["ends"])
        return cls(
            MarkFingerprints(stored["tracks"], stored["starts"], stored["frames"]),
            stored["candidate"],
            str(stored["hands"]),
            FusedShapes(stored["boxes"], object_array(rings), stored["overlap"]),
        )


def describe_styles(hands: Mapping[str, DrawingStyle]) -> str:
    return repr(sorted(hands.items()))


FUSION_METHOD = "track-vote/4"
"""Recorded with every result. Change it whenever the same opinions would fuse differently."""

# The last fusion's hands are kept until one has changed by more than this, which would move a box of 100
# pixels by about a third of a pixel. So an edit to one fish usually leaves every other exactly as it was.
STEADY_WEIGHT, STEADY_HABIT = 0.1, 0.003


def fuse(
    opinions: Iterable[Opinion],
    progress: Progress = no_progress,
    *,
    history: Mapping[str, SkillRecord] = {},
    ancestry: Mapping[str, Sequence[str]] = {},
    weigh: bool = True,
) -> Consensus:
    """Fuse opinions of one video, given in any order.

    `history` is each person's record on other videos, and `ancestry` each name's genus and family.
    Without `weigh`, nobody is judged and the majority decides.
    """
    fusion = Fusion(opinions, sub_progress(progress, 0, 0.5))
    return fusion.consensus(sub_progress(progress, 0.5, 1), history=history, ancestry=ancestry, weigh=weigh)


def measure_skill_records(
    opinions: Iterable[Opinion], memo: FusionMemo | None = None
) -> Mapping[str, SkillRecord]:
    """The record that this video gives each person. The shapes are not fused."""
    poll = Fusion(opinions, memo=memo).poll
    return poll.judge_people({}).records if poll else {}


class Fusion:
    """One video's marks, matched once, from which a consensus or people's records can be made.

    After `consensus` has run, `memo` can speed up the next fusion of the video.
    """

    def __init__(
        self, opinions: Iterable[Opinion], progress: Progress = no_progress, memo: FusionMemo | None = None
    ) -> None:
        given = list(opinions)
        self.marks = marks = build_mark_table(opinion for opinion in given if not opinion.players)
        self.memo, self._earlier, self._players = memo, memo, [each for each in given if each.players]
        self.poll: FishPoll | None = None
        if not len(marks):
            return
        self._fingerprints = MarkFingerprints.from_marks(marks)
        known = memo.candidates_of(marks, self._fingerprints) if memo else np.full(len(marks), -1)
        changed = known < 0
        both_ways = find_shoal_overlaps(marks)
        labels = np.where(changed, group_marks(marks, changed, both_ways, progress), len(marks) + known)
        candidates = FishCandidates.from_marks(marks, labels)
        self._in_memo = known[candidates.first_mark]
        self.poll = FishPoll(marks, candidates, both_ways)

    def consensus(
        self,
        progress: Progress = no_progress,
        *,
        history: Mapping[str, SkillRecord] = {},
        ancestry: Mapping[str, Sequence[str]] = {},
        hands: Mapping[str, DrawingStyle] = {},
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
            result = add_players_fish(result, self.marks.opinions, players)
        return result

    def without_fish(self, history: Mapping[str, SkillRecord] = {}) -> Consensus:
        """A consensus that says only what was surveyed."""
        spammer = np.array([history.get(person, SkillRecord()).is_spam for person in self.marks.people])
        contributions = self._contributions_by_key(silence.solo_contributions(self.marks), spammer)
        return Consensus(combined_survey(self.marks.opinions, contributions, ()), contributions=contributions)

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
        poll: FishPoll,
        judgement: PeopleJudgement | None,
        ancestry: Mapping[str, Sequence[str]],
        earlier_hands: Mapping[str, DrawingStyle],
        progress: Progress,
    ) -> Consensus:
        linked = poll.link_fish(judgement.rates.trust()) if judgement else poll.unweighed_fish
        assembly = TrackAssembler(poll, linked, poll.decide(linked, judgement), ancestry)
        hands = _steady_styles(assembly.measure_hands(judgement), earlier_hands) if judgement else {}
        earlier, described = self._earlier, describe_styles(hands)
        reusable = earlier.shapes if earlier and earlier.hands == described else None
        shapes = assembly.fuse_all_shapes(hands, reusable, self._in_memo, progress)
        self.memo = FusionMemo(self._fingerprints, poll.candidates.of_mark, described, shapes)

        fish = assembly.build_tracks(shapes)
        nobody = np.zeros(len(self.marks.people), np.bool_)
        contributions = self._contributions_by_key(
            poll.contributions, judgement.spammer if judgement else nobody
        )
        survey = combined_survey(
            self.marks.opinions, contributions, {f.track.taxon for f in fish if f.kept_part}
        )
        found = judgement.records if judgement else {}
        return Consensus(survey, fish, assembly.measure_agreement(), found, contributions, hands)


def _steady_styles(
    measured: Mapping[str, DrawingStyle], earlier: Mapping[str, DrawingStyle]
) -> Mapping[str, DrawingStyle]:
    """The earlier hands if no one's has changed much, and otherwise the newly measured ones."""
    steady = measured.keys() == earlier.keys() and all(
        abs(hand.weight / earlier[person].weight - 1) <= STEADY_WEIGHT
        and np.abs(np.subtract(hand.habit, earlier[person].habit)).max() <= STEADY_HABIT
        for person, hand in measured.items()
    )
    return earlier if steady else measured
