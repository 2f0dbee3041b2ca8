"""What a run knows from outside its video: its people's records elsewhere, and the species list's ancestry.

A version stores them as `priors`: {"history": {user id: Record}, "ancestry": {name: higher names}}.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from annotator.best import inputs
from annotator.best.models import BestGroundTruth
from annotator.best.quality import ledger
from annotator.best.review.applying import measured_by_gold
from annotator.core.consensus import Consensus, Opinion, Record, fuse, records
from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.groundtruth.models import GroundTruth
from annotator.projects.ancestry import ancestry
from annotator.projects.models import Project
from annotator.videos.models import Video

Priors = dict[str, Any]


def _is_shared(ground_truths: Sequence[GroundTruth]) -> bool:
    """One person alone is taken as given, whatever is known of them, and shows nothing."""
    return len(set(map(inputs.person, inputs.drawn(ground_truths)))) > 1


class Knowledge:
    """A project's priors at one moment."""

    def __init__(self, project: Project) -> None:
        self._ledger = ledger.Ledger(project)
        self._ancestry = ancestry(project)

    def _history(self, video: Video, ground_truths: Sequence[GroundTruth]) -> dict[str, Any]:
        authors = {row.author_id for row in ground_truths if row.author_id and _is_shared(ground_truths)}
        totals = {author: self._ledger.total(author, without=video) for author in authors}
        return {str(author): record.to_json() for author, record in totals.items() if record.objects}

    def priors(self, video: Video, ground_truths: Sequence[GroundTruth], given: Sequence[Opinion]) -> Priors:
        names = {track.taxon for opinion in given for track in opinion.annotation.tracks if track.taxon}
        differing = names if len(names) > 1 and _is_shared(ground_truths) else ()
        return {
            "history": self._history(video, ground_truths),
            "ancestry": {name: self._ancestry.get(name, []) for name in differing},
        }

    def has_moved(self, best: BestGroundTruth, ground_truths: Sequence[GroundTruth]) -> bool:
        """Whether the same submissions would now be fused with other priors."""
        return best.priors.get("history", {}) != self._history(best.video, ground_truths) or any(
            self._ancestry.get(name, []) != higher for name, higher in best.priors.get("ancestry", {}).items()
        )


def fuse_with(
    priors: Priors, ground_truths: Sequence[GroundTruth], given: Sequence[Opinion], progress: Progress
) -> Consensus:
    """The same submissions and a version's `priors` give that version's consensus again."""
    people = {str(row.author_id): inputs.person(row) for row in ground_truths}
    history = {people[author]: Record.from_json(record) for author, record in priors["history"].items()}
    return fuse(given, progress, history=history, ancestry=priors["ancestry"])


def consult(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    given: Sequence[Opinion],
    known: Knowledge | None,
    progress: Progress,
) -> tuple[Consensus, Priors]:
    """Fuse a video with what is known, and remember what it shows."""
    priors = (known or Knowledge(video.project)).priors(video, ground_truths, given)
    consensus = fuse_with(priors, ground_truths, given, progress)
    if not ledger.is_current(video, ground_truths):
        measure(video, ground_truths, given, None if priors["history"] else consensus.records)
    return consensus, priors


def measure(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    given: Sequence[Opinion],
    found: Mapping[str, Record] | None = None,
) -> None:
    """Remember what a video shows of its people. `found` is `records(given)`, if that is at hand."""
    found = records(given) if found is None else found
    ledger.remember(video, ground_truths, measured_by_gold(video, ground_truths, given, found))


def learn(project: Project, videos: Sequence[Video], progress: Progress) -> Knowledge:
    """Bring the videos' records up to date before any is fused, so that their order does not matter."""
    submitted = inputs.by_video(videos)
    shared = {video for video in videos if _is_shared(submitted[video.pk])}
    for done, video in enumerate(videos):
        progress(done / len(videos))
        rows = submitted[video.pk]
        # The only shared video is nobody's history, and fusing it measures it anyway.
        if shared != {video} and not ledger.is_current(video, rows):
            with suppress(InputError):  # fusing meets it again, and names the video
                comparable = video in shared or video.gold_stretches.exists()
                measure(video, rows, inputs.opinions(rows) if comparable else [])
    return Knowledge(project)
