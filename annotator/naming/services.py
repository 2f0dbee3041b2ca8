"""Suggests names: for many videos' proposals at once, and for the one fish that is in hand in the editor."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef
from rest_framework.exceptions import Throttled

from annotator.assist.inference import request_features
from annotator.core.annotation import Track
from annotator.core.appearance.descriptors import FeatureRows
from annotator.core.appearance.naming import Namer, Suggestion, view_rows
from annotator.core.errors import InputError
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.naming import access, examples, job_queue
from annotator.naming.examples import Described
from annotator.naming.models import Example, ProposalFeatures
from annotator.projects.models import Project, User
from annotator.videos.models import Video

ProposalKey = tuple[int, str]  # a video's id and a lineage
DESCRIBED_AT_ONCE = 3


class NamedFish(NamedTuple):
    taxon: int
    video: int
    ground_truth: int
    key: str
    described: Described
    is_closed: bool = False  # the person cannot open the work that it is in


@dataclass(frozen=True)
class ProposalNames:
    by_proposal: dict[ProposalKey, Suggestion[int]]  # the names are taxon ids
    features: dict[ProposalKey, FeatureRows]
    waiting: set[int]  # the ids of the videos whose proposals a job is still describing


def suggest_for_proposals(
    user: User,
    project: Project,
    videos: Iterable[Video],
    also_named: Mapping[ProposalKey, int] | None = None,
    also_asked: Iterable[tuple[Video, Track]] = (),
) -> ProposalNames:
    """Names for the proposals of these videos, leaving out those that are not open to help.

    `also_named` has the taxa of proposals that the person has named without accepting them, as by a dot.
    `also_asked` are tracks of these videos, each with a lineage of its own, that no detector proposed.
    """
    videos = access.videos_open_to_help(user, project).filter(pk__in=[video.pk for video in videos])
    waiting = prepare_suggestions(project, videos)
    proposals = examples.proposal_features(ProposalFeatures.objects.filter(video__in=videos))
    for video, track in also_asked:
        if (video.pk, track.lineage) not in proposals and video in videos:
            with suppress(InputError, Throttled):  # it then has no suggestion, until the next call
                proposals[video.pk, track.lineage] = _describe_as_proposal(video, track)
    on_video = [video for video, _ in proposals]
    named = _named_fish(user, project) + [
        NamedFish(taxon, key[0], 0, "", proposals[key])
        for key, taxon in (also_named or {}).items()
        if key in proposals
    ]
    suggestions, features = _suggest(named, list(proposals.values()), on_video)
    return ProposalNames(
        dict(zip(proposals, suggestions, strict=True)), dict(zip(proposals, features, strict=True)), waiting
    )


def _describe_as_proposal(video: Video, track: Track) -> Described:
    views = [{"frame": int(track.frames[row]), "box": track.boxes[row].tolist()} for row in view_rows(track)]
    embedder, rows = request_features(video, views)
    described = Described(embedder, examples.pack_features(np.mean(rows, axis=0)))
    # It is not kept while the model is still loading, or it would hold the others to the classical features.
    if not examples.videos_described_otherwise(video.project, embedder):
        row = ProposalFeatures(video=video, lineage=track.lineage, **described._asdict())
        ProposalFeatures.objects.bulk_create([row], ignore_conflicts=True)
    return described


def prepare_suggestions(project: Project, videos: Iterable[Video]) -> set[int]:
    """Have all that is missing described. Returns the ids of the videos whose proposals are waited for."""
    if examples.refresh_examples(project):
        job_queue.queue_examples_job(project)
    return job_queue.queue_proposal_jobs(project, examples.videos_with_undescribed_proposals(videos))


def suggest_for_fish(
    user: User, ground_truth: GroundTruth, fish: Json | None, recent: Sequence[Json], skip_unlisted_taxa: bool
) -> Suggestion[int]:
    """Names for one fish of a ground truth that is open in the editor, as `NameQuestionSerializer` has it.

    `recent` are the fish that the tab has lately named, unnamed or deleted, oldest first. They take the place
    of what is stored, since their edits may not have arrived yet. With no `fish`, they are only learnt.
    """
    video = ground_truth.video
    taxa = {each["taxon"] for each in recent} - {None}
    listed = set(video.project.taxa.filter(pk__in=taxa).values_list("pk", flat=True))
    if taxa - listed and not skip_unlisted_taxa:
        raise InputError(f"Species {min(taxa - listed)} is not in this project's list.")
    named_here = [each for each in recent if each["taxon"] in listed]
    described = _describe_marks(ground_truth, [*named_here, *filter(None, [fish])])
    _keep_as_examples(
        ground_truth, {each["key"]: described[each["key"]] for each in named_here if each["key"] in described}
    )
    if fish is None:
        return Suggestion()
    replaced = {(ground_truth.pk, each["key"]) for each in (*recent, fish)}
    named = [
        each for each in _named_fish(user, video.project) if (each.ground_truth, each.key) not in replaced
    ]
    named += [
        NamedFish(each["taxon"], video.pk, ground_truth.pk, each["key"], described[each["key"]])
        for each in named_here
        if each["key"] in described and each["key"] != fish["key"]
    ]
    [suggestion], _ = _suggest(named, [described[fish["key"]]], [video.pk])
    return suggestion


def _describe_marks(ground_truth: GroundTruth, marks: Sequence[Json]) -> dict[str, Described]:
    """Features by key. Of those not stored only the last few are made, since somebody is waiting."""
    video = ground_truth.video
    proposals = examples.proposal_features(
        ProposalFeatures.objects.filter(
            video=video, lineage__in=[examples.proposal_lineage(mark["lineage"]) for mark in marks]
        )
    )
    described = {
        mark["key"]: found
        for mark in marks
        if (found := proposals.get((video.pk, examples.proposal_lineage(mark["lineage"]))))
    }
    stored = Example.objects.filter(
        track__ground_truth=ground_truth, track__key__in=[mark["key"] for mark in marks]
    )
    described |= {
        key: Described(name, features)
        for key, name, features in stored.values_list("track__key", "embedder", "features")
    }
    if fresh := [mark for mark in marks if mark["key"] not in described][-DESCRIBED_AT_ONCE:]:
        embedder, rows = request_features(
            video, [{"frame": mark["frame"], "box": mark["box"]} for mark in fresh]
        )
        for mark, row in zip(fresh, rows, strict=True):
            described[mark["key"]] = Described(embedder, examples.pack_features(np.array(row)))
    return described


def _keep_as_examples(ground_truth: GroundTruth, described: Mapping[str, Described]) -> None:
    """Let these fish teach in other videos and tabs too, if they have been saved and do not yet."""
    project = ground_truth.video.project
    kept = Example.objects.filter(project=project)
    new = ground_truth.tracks.filter(~Exists(kept.filter(track=OuterRef("pk"))), key__in=described)
    rows = [
        Example(project=project, track_id=pk, **described[key]._asdict())
        for pk, key in new.values_list("pk", "key")
    ]
    if rows:
        examples.store_examples(rows)
        if kept.exclude(embedder=rows[0].embedder).exists():  # as when the model was still loading
            job_queue.queue_examples_job(project)


def _named_fish(user: User, project: Project) -> list[NamedFish]:
    teaching = access.ground_truths_teaching(user, project)
    closed = set(teaching.filter(access.closed_to(user, project)).values_list("pk", flat=True))
    rows = Example.objects.filter(
        project=project, track__ground_truth__in=teaching, track__taxon__isnull=False
    )
    columns = ("track__taxon", "track__ground_truth__video", "track__ground_truth", "track__key")
    return [
        NamedFish(taxon, video, work, key, Described(embedder, features), work in closed)
        for taxon, video, work, key, embedder, features in rows.values_list(*columns, "embedder", "features")
    ]


def _suggest(
    named: Sequence[NamedFish], asked: Sequence[Described], videos: Sequence[int]
) -> tuple[list[Suggestion[int]], FeatureRows]:
    """A suggestion and a row of features for each fish asked about."""
    known, unknown = np.split(
        examples.comparable_rows([*(fish.described for fish in named), *asked]), [len(named)]
    )
    namer = Namer(
        known,
        [fish.taxon for fish in named],
        [fish.video for fish in named],
        [fish.is_closed for fish in named],
    )
    return namer.suggest(unknown, videos), unknown
