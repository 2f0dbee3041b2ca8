"""Which videos would teach the next model most."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt

from annotator.core.wording import format_count

RARE = 10  # annotated tracks of a species, under which more are wanted
DOUBTFUL_WORTH = 0.25  # of a track of unknown species; most are not fish
NEW_PLACE = 2.0  # times the worth, for a deployment with no ground truth
SAME_RECORDING = 0.25  # times the worth, for each video of its recording that is annotated or suggested
MINUTE = 1500  # frames


@dataclass(frozen=True)
class CandidateVideo:
    """What the detector found in a video that has yet to be annotated."""

    video: int
    recording: int
    deployment: int
    frames: int
    unknown: int  # likely tracks that the model could not name
    doubtful: int
    species: Mapping[str, int]  # likely tracks


@dataclass(frozen=True)
class AnnotatedSoFar:
    """What the project's ground truth already covers."""

    tracks: Mapping[str, int]  # of each species
    recordings: frozenset[int]
    deployments: frozenset[int]


def suggest_videos(
    candidates: Sequence[CandidateVideo], known: AnnotatedSoFar, count: int
) -> list[tuple[int, list[str]]]:
    """The ids of the videos to annotate next, best first, each with its reasons in words.

    Each choice lowers the worth of other videos of the same recording or deployment.
    """
    worths = {each.video: _teaching_value(each, known) for each in candidates}
    left = [each for each in candidates if worths[each.video]]
    recordings, places = Counter(known.recordings), set(known.deployments)

    def worth_now(each: CandidateVideo) -> float:
        novelty = 1 if each.deployment in places else NEW_PLACE
        return worths[each.video] * novelty * SAME_RECORDING ** recordings[each.recording]

    chosen: list[tuple[int, list[str]]] = []
    while left and len(chosen) < count:
        best = max(left, key=worth_now)
        left.remove(best)
        recordings[best.recording] += 1
        places.add(best.deployment)
        chosen.append((best.video, _explain_suggestion(best, known)))
    return chosen


def _rare_species(candidate: CandidateVideo, known: AnnotatedSoFar) -> dict[str, int]:
    return {name: n for name, n in candidate.species.items() if known.tracks.get(name, 0) < RARE}


def _teaching_value(candidate: CandidateVideo, known: AnnotatedSoFar) -> float:
    """How much a video would teach for the effort. A long one teaches more, but takes longer."""
    lessons = (
        candidate.unknown
        + sum(_rare_species(candidate, known).values())
        + DOUBTFUL_WORTH * candidate.doubtful
    )
    return lessons / sqrt(max(candidate.frames / MINUTE, 1))


def _explain_suggestion(candidate: CandidateVideo, known: AnnotatedSoFar) -> list[str]:
    reasons = []
    if candidate.unknown:
        reasons.append(f"{format_count(candidate.unknown, 'track')} of unknown species")
    if rare := Counter(_rare_species(candidate, known)).most_common(2):
        reasons.append(f"may hold {' and '.join(name for name, _ in rare)}, with few examples so far")
    if candidate.doubtful:
        reasons.append(format_count(candidate.doubtful, "uncertain track"))
    if candidate.deployment not in known.deployments:
        reasons.append("its deployment has no ground truth")
    return reasons
