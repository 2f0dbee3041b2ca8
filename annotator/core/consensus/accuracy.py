"""Measures each person's work on a video against the experts' rulings on it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from annotator.core.annotation import Track
from annotator.core.consensus.fusion import Fusion
from annotator.core.consensus.rulings import QuestionKind, ReviewedConsensus, ReviewedObject
from annotator.core.consensus.types import Consensus, SkillEvidence, SkillRecord
from annotator.core.geometry.boxes import iou


def records_after_review(
    fusion: Fusion, consensus: Consensus, reviewed: ReviewedConsensus
) -> Mapping[str, SkillRecord]:
    """Each person's record on this video, with a ruling in place of the vote wherever there is one.

    Nothing that is known of anybody from other videos is used.
    """
    missed = list(_people_who_missed(fusion, consensus, reviewed))
    found: defaultdict[str, SkillRecord] = defaultdict(SkillRecord)
    if poll := fusion.poll:
        real, ruled = np.zeros((2, len(poll.segments)))
        for sightings in reviewed.outcomes().values():
            for each in sightings.values():
                segment = each.fused.votes["segment"][each.fused_row] if each.fused else -1
                if segment >= 0 and each.answers.get(QuestionKind.PRESENCE):
                    real[segment] += each.kept
                    ruled[segment] += 1
        # Experts rule on what is wrong or contested, so counting only their rulings would make everybody look
        # bad. Where they checked the work of one or two people, what they left unchanged there counts as
        # right.
        support, looked = poll.ballots.count_voters()
        checked = {*looked[ruled > 0].tolist(), *map(len, missed)} & {1, 2}
        let_stand = np.where((support == looked) & np.isin(looked, list(checked)), 1, np.nan)
        found |= poll.judge_people({}, np.where(ruled > 0, real / np.maximum(ruled, 1), let_stand)).records
    misses = Counter(person for people in missed for person in people)
    for person, evidence in (
        *((person, SkillEvidence(missed=count, objects=count)) for person, count in misses.items()),
        *_redraw_evidence(fusion, reviewed),
        *_count_evidence(fusion, reviewed),
    ):
        found[person] += SkillRecord(agreement=evidence, decisive=evidence)
    return dict(found)


def _people_who_missed(
    fusion: Fusion, consensus: Consensus, reviewed: ReviewedConsensus
) -> Iterator[set[str]]:
    """For each fish that an expert added, the people who were marking such fish there."""
    for fish in reviewed.fish:
        sightings = fish.sightings.values() if fish.fused is None else ()
        if any(each.kept and each.answers.get(QuestionKind.PRESENCE) for each in sightings) and not any(
            each.fused for each in sightings
        ):
            yield {
                opinion.person
                for opinion in fusion.marks.opinions
                if (part := consensus.contributions[opinion.key]).marked.contains(fish.path.frames).any()
                and opinion.annotation.seeks(fish.taxon)
                and part.includes_taxon(fish.taxon)
                and not opinion.gold
            }


def _marks_ruled_on(
    fusion: Fusion, reviewed: ReviewedConsensus, question: QuestionKind
) -> Iterator[tuple[str, list[tuple[ReviewedObject, Track, int]]]]:
    """For each fish and person, what an expert settled on each frame, with the person's track and its row."""
    people = (opinion for opinion in fusion.marks.opinions if not opinion.gold)
    tracks = {(o.key, track.key): (o.person, track) for o in people for track in o.annotation.tracks}
    for fish in reviewed.fish:
        found = defaultdict(list)
        for frame, each in fish.sightings.items() if fish.touched else ():
            for source in each.sources if each.kept and each.answers.get(question) else ():
                if (source.opinion, source.track) in tracks:
                    person, track = tracks[source.opinion, source.track]
                    found[person].append((each, track, int(track.frames.searchsorted(frame))))
        yield from found.items()


def _count_evidence(fusion: Fusion, reviewed: ReviewedConsensus) -> Iterator[tuple[str, SkillEvidence]]:
    """The evidence from the counts that experts settled.

    A shoal is one trial, and a wrong count has missed or invented a part of it.
    """
    for person, marks in _marks_ruled_on(fusion, reviewed, QuestionKind.COUNT):
        ruled, given = np.array([(each.count, track.counts[row]) for each, track, row in marks]).T
        error = (given - ruled) / np.maximum(given, ruled)
        yield (
            person,
            SkillEvidence(missed=float((-error).clip(0).mean()), invented=float(error.clip(0).mean())),
        )


def _redraw_evidence(fusion: Fusion, reviewed: ReviewedConsensus) -> Iterator[tuple[str, SkillEvidence]]:
    """How each person's boxes fit those that an expert chose or drew, for each fish where one did."""
    for person, marks in _marks_ruled_on(fusion, reviewed, QuestionKind.SHAPE):
        redrawn = (mark for mark in marks if mark[0].track is not mark[0].as_fused[0])
        boxes = np.reshape(
            [(track.boxes[row], each.track.boxes[each.row]) for each, track, row in redrawn], (-1, 2, 4)
        )
        if len(boxes := boxes[(boxes[:, :, 2:] > 0).all(axis=(1, 2))]):
            yield (
                person,
                SkillEvidence(shapes=1, error=float(np.mean((1 - iou(boxes[:, 0], boxes[:, 1])) ** 2))),
            )
