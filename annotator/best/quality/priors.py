"""What a run knows from outside its video, which its version stores as `priors`.

"history" is each person's record on the other videos, by user id, and "ancestry" each name's genus and
family. "window" is the frames that MaxN is taken over, and "hands" how each person's shapes were weighed.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from annotator.best import inputs, memos, pending
from annotator.best.models import BestGroundTruth
from annotator.best.quality import ledger
from annotator.best.review import applying
from annotator.core.consensus import Consensus, Opinion, Record
from annotator.core.consensus.accuracy import records_after_review
from annotator.core.consensus.fusion import Fusion
from annotator.core.consensus.rulings import Reviewed
from annotator.core.consensus.values import Hand
from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.groundtruth.models import GroundTruth
from annotator.projects.ancestry import ancestry
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video
from annotator.videos.timeline import windows_in

Priors = dict[str, Any]


def _is_shared(ground_truths: Sequence[GroundTruth]) -> bool:
    return len(set(map(inputs.person, inputs.drawn(ground_truths)))) > 1


class Knowledge:
    """A project's priors at one moment. With `only`, it can answer for that one video alone."""

    def __init__(self, project: Project, only: Video | None = None) -> None:
        self._project, self._only = project, only
        self._ledger = ledger.Ledger(project, only)

    @cached_property
    def _ancestry(self) -> dict[str, list[str]]:
        return ancestry(self._project)

    @cached_property
    def _windows(self) -> dict[int, list[int | None]]:
        found = windows_in(self._project, self._only.deployment if self._only else None)
        return {video: list(window) for video, window in found.items()}

    def _history(self, video_id: int, described: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """The record on other videos of each author of this one.

        If a video has only one author, their work is taken as given whatever their record, unless they are a
        spammer.
        """
        authors = {each["author"] for each in described if each["author"]}
        records = {author: self._ledger.elsewhere(author, video_id).for_voting() for author in authors}
        return {
            str(author): record.to_json()
            for author, record in records.items()
            if record != Record() and (len(authors) > 1 or record.is_spam)
        }

    def priors(
        self,
        video: Video,
        ground_truths: Sequence[GroundTruth],
        given: Sequence[Opinion],
        review: inputs.Review,
    ) -> Priors:
        found: Priors = {"history": self._history(video.pk, inputs.describe(ground_truths)), "ancestry": {}}
        if len(given) > 1 or found["history"] or "species" in review:  # otherwise nothing can be disputed
            names = {track.taxon for opinion in given for track in opinion.annotation.tracks if track.taxon}
            listed = taxon_names(video.project_id)
            names.update(listed[pk] for _, _, taxa, *_ in review.get("species", ()) for pk in taxa)
            found["ancestry"] = {name: self._ancestry.get(name, []) for name in names if len(names) > 1}
            found["window"] = self._windows.get(video.pk, [0, None])
        return found

    def has_moved(self, best: BestGroundTruth) -> bool:
        """Whether the same submissions would now be fused with other priors."""
        used = best.priors
        return (
            used.get("history", {}) != self._history(best.video_id, best.inputs)
            or any(
                self._ancestry.get(name, []) != higher for name, higher in used.get("ancestry", {}).items()
            )
            or ("window" in used and used["window"] != self._windows.get(best.video_id, [0, None]))
        )


def fuse_with(
    fusion: Fusion, priors: Priors, earlier: Priors, progress: Progress
) -> tuple[Consensus, Priors]:
    """Return the consensus, and `priors` with the hands that were used.

    Passing a version's own priors as both `priors` and `earlier` gives that version's consensus again.
    """
    consensus = fusion.consensus(
        progress,
        history={person: Record.from_json(record) for person, record in priors["history"].items()},
        ancestry=priors["ancestry"],
        hands={
            person: Hand(weight, tuple(habit)) for person, (weight, habit) in earlier.get("hands", {}).items()
        },
    )
    return consensus, priors | {
        "hands": {p: [hand.weight, list(hand.habit)] for p, hand in consensus.hands.items()}
    }


def measure(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    review: inputs.Review,
    fusion: Fusion,
    consensus: Consensus,
    reviewed: Reviewed,
) -> None:
    """Store what a video shows of its people. If that changes their totals, mark the project as pending."""
    described = ledger.describe(video, ground_truths, review)
    if ledger.stored_inputs([video]).get(video.pk) == described:
        return
    found = _records(video, ground_truths, fusion, consensus, reviewed)
    has_evidence = any(record.objects for record in found.values()) or ledger.has_evidence(video)
    before = ledger.Ledger(video.project, video) if has_evidence else None
    stored = ledger.remember(video, ground_truths, described, found)
    if before and stored is not None and before.would_change(video.pk, stored):
        others = BestGroundTruth.objects.filter(video__project=video.project_id).exclude(video=video)
        if others.exists():
            pending.mark_project(video.project_id)


def _records(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    fusion: Fusion,
    consensus: Consensus,
    reviewed: Reviewed,
) -> Mapping[str, Record]:
    return applying.measured_by_gold(
        video, ground_truths, fusion, records_after_review(fusion, consensus, reviewed)
    )


def learn(videos: Sequence[Video], progress: Progress) -> None:
    """Bring all the videos' records up to date before any is fused, so that their order does not matter."""
    if len(videos) < 2:  # a lone video is no other's history, and fusing it measures it anyway
        return
    for done, (number, video, rows, review, described) in enumerate(_unmeasured(videos)):
        progress(number / len(videos))
        if not done:  # so that the other videos follow, even if this run is cut short
            pending.mark_project(video.project_id)
        with suppress(InputError):  # consolidating the video raises it again, with the video's name
            comparable = _is_shared(rows) or "gold" in review or "rulings" in review
            fusion = Fusion(inputs.opinions(rows), memo=memos.load(video)) if comparable else Fusion([])
            consensus = fusion.consensus() if "rulings" in review else fusion.without_fish()
            reviewed = applying.apply(video, consensus, review if "rulings" in review else {})
            ledger.remember(video, rows, described, _records(video, rows, fusion, consensus, reviewed))


def _unmeasured(
    videos: Sequence[Video],
) -> Iterator[tuple[int, Video, list[GroundTruth], inputs.Review, list[Any]]]:
    """The videos whose stored records were made from other work than they now have.

    Each comes with its index in `videos`, its ground truths, its review, and the description of those.
    """
    for start in range(0, len(videos), inputs.BATCH):
        batch = videos[start : start + inputs.BATCH]
        submitted, reviews = inputs.by_video(batch), inputs.reviews(batch)
        stored = ledger.stored_inputs(batch)
        for number, video in enumerate(batch, start):
            rows, review = submitted[video.pk], reviews[video.pk]
            if stored.get(video.pk) != (described := ledger.describe(video, rows, review)):
                yield number, video, rows, review, described
