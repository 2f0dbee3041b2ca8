"""Each person's record on each video, and the priors that are made from them: what a run knows from outside
its video, which its version stores as `priors`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet, Sum

from annotator.best import inputs, store
from annotator.best.models import BestGroundTruth, PersonEvidence, VideoRecords
from annotator.best.review import build_steps
from annotator.core.consensus import FUSION_METHOD, Consensus, Opinion, SkillEvidence, SkillRecord
from annotator.core.consensus.accuracy import records_after_review
from annotator.core.consensus.fusion import Fusion
from annotator.core.consensus.rulings import ReviewedConsensus
from annotator.core.consensus.types import DrawingStyle
from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.core.survey.maxn import WHOLE_VIDEO, AnalysedWindow
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, User
from annotator.projects.taxa import taxon_ancestry, taxon_names
from annotator.videos.models import Video
from annotator.videos.windows import analysed_windows

# A record is what one video's submissions show alone, with no history. If history fed back into it, a
# project's result would depend on the order of its videos, and every run would move it again.


EVIDENCE_COLUMNS = (
    "found",
    "missed",
    "invented",
    "shapes",
    "error",
    "judged",
)  # in the order of Evidence's fields


def _project_evidence(project: Project) -> QuerySet[PersonEvidence, Any]:
    return PersonEvidence.objects.filter(
        records__video__project=project, records__video__deleted=False, records__method=FUSION_METHOD
    )


def record_totals(project: Project, only: User | None = None) -> defaultdict[int, tuple[SkillRecord, int]]:
    """Each person's whole record and its number of videos, by user id.

    The database adds them up, so the last digits may vary from one call to the next.
    """
    rows = _project_evidence(project).filter(author=only) if only else _project_evidence(project)
    sums = rows.values_list("author", "part").annotate(Count("pk"), *(Sum(name) for name in EVIDENCE_COLUMNS))
    found: defaultdict[int, tuple[SkillRecord, int]] = defaultdict(lambda: (SkillRecord(), 0))
    for author, part, videos, *counts in sums:
        found[author] = replace(found[author][0], **{part: SkillEvidence(*counts)}), videos
    return found


class RecordLedger:
    """A project's records as they stand now. With `only`, it can answer for that one video alone."""

    def __init__(self, project: Project, only: Video | None = None) -> None:
        self._totals = record_totals(project)
        self._own: defaultdict[tuple[int, int], dict[str, SkillEvidence]] = defaultdict(dict)
        rows = _project_evidence(project).filter(records__video=only) if only else _project_evidence(project)
        for author, video, part, *counts in rows.values_list(
            "author", "records__video", "part", *EVIDENCE_COLUMNS
        ):
            self._own[author, video][part] = SkillEvidence(*counts)

    def elsewhere(self, author: int, video_id: int) -> SkillRecord:
        """The author's record on all videos but this one."""
        return self._totals[author][0] - SkillRecord(**self._own.get((author, video_id), {}))

    def would_change(self, video_id: int, records: Mapping[int, SkillRecord]) -> bool:
        """Whether putting `records` in place of the video's present ones would change any rounded total."""
        return any(
            (self.elsewhere(author, video_id) + records.get(author, SkillRecord())).for_voting()
            != self._totals[author][0].for_voting()
            for author in {*records, *(author for author, _ in self._own)}
        )


def describe_record_inputs(
    video: Video, ground_truths: Sequence[GroundTruth], review: inputs.ReviewInputs
) -> list[Any]:
    """All that a video's records are made from, so that a change can be detected."""
    stretches = video.gold_stretches.values("id", "ground_truth") if "gold" in review else ()
    return [
        *inputs.describe_inputs(inputs.without_players(ground_truths)),
        *map(dict, stretches),
        *review.get("rulings", ()),
    ]


def video_has_evidence(video: Video) -> bool:
    return PersonEvidence.objects.filter(records__video=video).exists()


def stored_record_inputs(videos: Sequence[Video]) -> dict[int, list[Any]]:
    """What each video's stored records were made from, by video id."""
    return dict(
        VideoRecords.objects.filter(video__in=videos, method=FUSION_METHOD).values_list("video", "inputs")
    )


@transaction.atomic
def store_records(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    described: list[Any],
    records: Mapping[str, SkillRecord],
) -> dict[int, SkillRecord] | None:
    """Store the records that these submissions show, and score each submission.

    Returns the records by user id, or None if newer submissions have come in meanwhile.
    """
    if described != describe_record_inputs(
        video, inputs.video_submissions(video), inputs.review_inputs(video)
    ):
        return None
    judged = {
        row: record
        for row in ground_truths
        if (record := records.get(inputs.voter_key(row))) and record.objects
    }
    by_author = {row.author_id: record for row, record in judged.items() if row.author_id}
    stored, _ = VideoRecords.objects.update_or_create(
        video=video, defaults={"method": FUSION_METHOD, "inputs": described}
    )
    stored.evidence.all().delete()
    PersonEvidence.objects.bulk_create(
        PersonEvidence(
            records=stored,
            author_id=author,
            part=part,
            **dict(zip(EVIDENCE_COLUMNS, astuple(evidence), strict=True)),
        )
        for author, record in by_author.items()
        for part, evidence in vars(record).items()
    )
    for row in ground_truths:
        quality = _f1_score(judged[row]) if row in judged and not row.gold else None
        GroundTruth.objects.filter(pk=row.pk).update(quality=quality)
    return by_author


def _f1_score(record: SkillRecord) -> float | None:
    seen = record.overall
    trials = 2 * seen.found + seen.missed + seen.invented
    return 2 * seen.found / trials if trials else None


# "history" is each person's record on the other videos, by user id, and "ancestry" each name's genus and
# family. "window" is the start and stop of each window that a MaxN is taken over, in one flat list. "hands"
# is how each person's shapes were weighed.


Priors = dict[str, Any]


def windows_in(priors: Priors) -> list[AnalysedWindow]:
    edges = priors.get("window", WHOLE_VIDEO)
    return list(map(AnalysedWindow, edges[::2], edges[1::2]))


def _has_several_voters(ground_truths: Sequence[GroundTruth]) -> bool:
    return len(set(map(inputs.voter_key, inputs.without_players(ground_truths)))) > 1


class ProjectPriors:
    """A project's priors at one moment. With `only`, it can answer for that one video alone."""

    def __init__(self, project: Project, only: Video | None = None) -> None:
        self._project, self._only = project, only
        self._ledger = RecordLedger(project, only)

    @cached_property
    def _ancestry(self) -> dict[str, list[str]]:
        return taxon_ancestry(self._project)

    @cached_property
    def _windows(self) -> dict[int, list[int | None]]:
        found = analysed_windows(self._project, self._only.deployment if self._only else None)
        return {video: [edge for window in own for edge in window] for video, own in found.items()}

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
            if record != SkillRecord() and (len(authors) > 1 or record.is_spam)
        }

    def priors(
        self,
        video: Video,
        ground_truths: Sequence[GroundTruth],
        given: Sequence[Opinion],
        review: inputs.ReviewInputs,
    ) -> Priors:
        found: Priors = {
            "history": self._history(video.pk, inputs.describe_inputs(ground_truths)),
            "ancestry": {},
        }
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


def fuse_with_priors(
    fusion: Fusion, priors: Priors, earlier: Priors, progress: Progress
) -> tuple[Consensus, Priors]:
    """Return the consensus, and `priors` with the hands that were used.

    Passing a version's own priors as both `priors` and `earlier` gives that version's consensus again.
    """
    consensus = fusion.consensus(
        progress,
        history={person: SkillRecord.from_json(record) for person, record in priors["history"].items()},
        ancestry=priors["ancestry"],
        hands={
            person: DrawingStyle(weight, tuple(habit))
            for person, (weight, habit) in earlier.get("hands", {}).items()
        },
    )
    return consensus, priors | {
        "hands": {p: [hand.weight, list(hand.habit)] for p, hand in consensus.hands.items()}
    }


def update_video_records(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    review: inputs.ReviewInputs,
    fusion: Fusion,
    consensus: Consensus,
    reviewed: ReviewedConsensus,
) -> None:
    """Store what a video shows of its people. If that changes their totals, mark the project as pending."""
    described = describe_record_inputs(video, ground_truths, review)
    if stored_record_inputs([video]).get(video.pk) == described:
        return
    found = _measure_people(video, ground_truths, fusion, consensus, reviewed)
    has_evidence = any(record.objects for record in found.values()) or video_has_evidence(video)
    before = RecordLedger(video.project, video) if has_evidence else None
    stored = store_records(video, ground_truths, described, found)
    if before and stored is not None and before.would_change(video.pk, stored):
        others = BestGroundTruth.objects.filter(video__project=video.project_id).exclude(video=video)
        if others.exists():
            inputs.mark_project_pending(video.project_id)


def _measure_people(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    fusion: Fusion,
    consensus: Consensus,
    reviewed: ReviewedConsensus,
) -> Mapping[str, SkillRecord]:
    return build_steps.measure_against_gold(
        video, ground_truths, fusion, records_after_review(fusion, consensus, reviewed)
    )


def update_all_records(videos: Sequence[Video], progress: Progress) -> None:
    """Bring all the videos' records up to date before any is fused, so that their order does not matter."""
    if len(videos) < 2:  # a lone video is no other's history, and fusing it measures it anyway
        return
    for done, (number, video, rows, review, described) in enumerate(_unmeasured_videos(videos)):
        progress(number / len(videos))
        if not done:  # so that the other videos follow, even if this run is cut short
            inputs.mark_project_pending(video.project_id)
        with suppress(InputError):  # consolidating the video raises it again, with the video's name
            comparable = _has_several_voters(rows) or "gold" in review or "rulings" in review
            fusion = (
                Fusion(inputs.read_opinions(rows), memo=store.load_memo(video)) if comparable else Fusion([])
            )
            consensus = fusion.consensus() if "rulings" in review else fusion.without_fish()
            reviewed = build_steps.apply_review(video, consensus, review if "rulings" in review else {})
            store_records(video, rows, described, _measure_people(video, rows, fusion, consensus, reviewed))


def _unmeasured_videos(
    videos: Sequence[Video],
) -> Iterator[tuple[int, Video, list[GroundTruth], inputs.ReviewInputs, list[Any]]]:
    """The videos whose stored records were made from other work than they now have.

    Each comes with its index in `videos`, its ground truths, its review, and the description of those.
    """
    for start in range(0, len(videos), inputs.VIDEOS_PER_BATCH):
        batch = videos[start : start + inputs.VIDEOS_PER_BATCH]
        submitted, reviews = inputs.submissions_by_video(batch), inputs.review_inputs_by_video(batch)
        stored = stored_record_inputs(batch)
        for number, video in enumerate(batch, start):
            rows, review = submitted[video.pk], reviews[video.pk]
            if stored.get(video.pk) != (described := describe_record_inputs(video, rows, review)):
                yield number, video, rows, review, described
