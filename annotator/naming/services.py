"""Suggests names: for many videos' proposals at once, and for the one fish that is in hand in the editor."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotator.core.appearance.descriptors import FeatureRows
from annotator.core.appearance.naming import Namer, Suggestion
from annotator.naming import access, examples, job_queue
from annotator.naming.examples import Described
from annotator.naming.models import Example, ProposalFeatures
from annotator.projects.models import Project, User
from annotator.videos.models import Video

ProposalKey = tuple[int, str]  # a video's id and a lineage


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
    user: User, project: Project, videos: Iterable[Video], also_named: Mapping[ProposalKey, int] | None = None
) -> ProposalNames:
    """Names for the proposals of these videos, leaving out those that are not open to help.

    `also_named` has the taxa of proposals that the person has named without accepting them, as by a dot.
    """
    videos = access.videos_open_to_help(user, project).filter(pk__in=[video.pk for video in videos])
    waiting = prepare_suggestions(project, videos)
    proposals = examples.proposal_features(ProposalFeatures.objects.filter(video__in=videos))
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


def prepare_suggestions(project: Project, videos: Iterable[Video]) -> set[int]:
    """Have all that is missing described. Returns the ids of the videos whose proposals are waited for."""
    if examples.refresh_examples(project):
        job_queue.queue_examples_job(project)
    return job_queue.queue_proposal_jobs(project, examples.videos_with_undescribed_proposals(videos))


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
    guarded = {fish.video for fish in named if fish.is_closed}
    # Work that the person cannot open would give its answers away on its own video, so each such video has a
    # namer of its own. The others share one.
    groups = np.array([video if video in guarded else 0 for video in videos])
    found: dict[int, Suggestion[int]] = {}
    for group in np.unique(groups):
        used = [n for n, fish in enumerate(named) if not (fish.is_closed and fish.video == group)]
        namer = Namer(known[used], [named[n].taxon for n in used], [named[n].video for n in used])
        rows = np.flatnonzero(groups == group).tolist()
        found.update(zip(rows, namer.suggest(unknown[rows], [videos[row] for row in rows]), strict=True))
    return [found[row] for row in range(len(asked))], unknown
