"""Keeps the features of a project's proposals, and of a bounded choice of its named fish."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotator.assist.selectors import latest_detector_run
from annotator.core.appearance import Embedder
from annotator.core.appearance.descriptors import DESCRIPTOR_WIDTH, FeatureRows
from annotator.core.appearance.naming import choose_examples, embed_tracks
from annotator.core.errors import InputError
from annotator.core.progress import Progress, sub_progress
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Track
from annotator.naming.access import teaching_ground_truths
from annotator.naming.models import Example, ProposalFeatures
from annotator.projects.models import Project
from annotator.videos.files import open_footage
from annotator.videos.models import Video

PROPOSALS_PER_STEP = 200  # a job that is stopped loses no more than these
IDS_PER_QUERY = 900


class Described(NamedTuple):
    """One fish's features, as they are stored."""

    embedder: str
    features: bytes | memoryview


def pack_features(row: FeatureRows) -> bytes:
    return row.astype(np.float16).tobytes()


def comparable_rows(fish: Sequence[Described]) -> FeatureRows:
    """Every embedder's features begin with the classical ones, so those serve where embedders differ."""
    if not fish:
        return np.zeros((0, DESCRIPTOR_WIDTH), np.float32)
    width = None if len({each.embedder for each in fish}) == 1 else DESCRIPTOR_WIDTH
    return np.array([np.frombuffer(each.features, np.float16)[:width] for each in fish], np.float32)


def store_examples(examples: Sequence[Example]) -> None:
    with suppress(IntegrityError), transaction.atomic():  # a fish was deleted meanwhile; the rest come again
        Example.objects.bulk_create(
            examples,
            update_conflicts=True,
            unique_fields=["track"],
            update_fields=["embedder", "features", "revision"],
        )


class NamedTrack(NamedTuple):
    pk: int
    taxon: int
    video: int
    ground_truth: int
    key: str
    lineage: str
    revision: int


def refresh_examples(project: Project, embedder: str = "") -> list[NamedTrack]:
    """Choose the project's examples anew, and return those that must still be described from the footage.

    An accepted proposal needs no footage, since it was described as a proposal. `embedder` is the one that
    all should have; by default it is that of the newest example.
    """
    chosen = _chosen_tracks(project)
    rows = Example.objects.filter(project=project).order_by("pk").values_list("track", "revision", "embedder")
    stored = {track: (revision, name) for track, revision, name in rows}
    embedder = embedder or next((name for _, name in reversed(stored.values())), "")
    surplus = list(stored.keys() - {track.pk for track in chosen})
    for start in range(0, len(surplus), IDS_PER_QUERY):
        Example.objects.filter(track__in=surplus[start : start + IDS_PER_QUERY]).delete()
    adopted = _adopt_proposals(project, [track for track in chosen if track.pk not in stored])
    return [t for t in chosen if t.pk not in adopted and stored.get(t.pk) != (t.revision, embedder)]


def _chosen_tracks(project: Project) -> list[NamedTrack]:
    named = Track.objects.filter(ground_truth__in=teaching_ground_truths(project), taxon__isnull=False)
    listed = np.array(named.order_by("pk").values_list("pk", "taxon", "ground_truth"), int).reshape(-1, 3)
    ids = listed[choose_examples(listed[:, 1], listed[:, 2]), 0].tolist()
    columns = ("pk", "taxon", "ground_truth__video", "ground_truth", "key", "lineage", "revision")
    return [NamedTrack(*row) for row in Track.objects.filter(pk__in=ids).values_list(*columns)]


def _adopt_proposals(project: Project, tracks: Sequence[NamedTrack]) -> set[int]:
    """Give accepted proposals the features that they had as proposals. Returns the ids of those tracks."""
    accepted = [track._replace(lineage=proposal_lineage(track.lineage)) for track in tracks if track.lineage]
    known = proposal_features(
        ProposalFeatures.objects.filter(
            video__in={track.video for track in accepted}, lineage__in={track.lineage for track in accepted}
        )
    )
    examples = [
        Example(project=project, track_id=track.pk, revision=track.revision, **found._asdict())
        for track in accepted
        if (found := known.get((track.video, track.lineage)))
    ]
    if examples:
        store_examples(examples)
    return {example.track_id for example in examples}


def describe_examples(project: Project, embedder: Embedder, progress: Progress) -> int:
    """Returns how many named fish were described."""
    by_work = defaultdict(list)
    for track in refresh_examples(project, embedder.name):
        by_work[track.ground_truth].append(track)
    count = 0
    for done, work in enumerate(GroundTruth.objects.filter(pk__in=by_work).select_related("video")):
        rows = {track.key: track for track in by_work[work.pk]}
        tracks = store.read_ground_truth(work, list(rows)).tracks
        share = sub_progress(progress, done / len(by_work), (done + 1) / len(by_work))
        try:
            features = embed_tracks(open_footage(work.video), tracks, embedder, share)
        except InputError:  # its file has gone, which its page says; the other videos still teach
            continue
        store_examples(
            [
                Example(
                    project=project,
                    track_id=rows[track.key].pk,
                    revision=rows[track.key].revision,
                    embedder=embedder.name,
                    features=pack_features(row),
                )
                for track, row in zip(tracks, features, strict=True)
            ]
        )
        count += len(tracks)
    return count


def proposal_lineage(lineage: str) -> str:
    """That of the proposal that a track came from. A dot kept from one adds "@" and its frame."""
    return lineage.partition("@")[0]


def proposal_features(rows: QuerySet[ProposalFeatures]) -> dict[tuple[int, str], Described]:
    """By video id and lineage."""
    listed = rows.values_list("video", "lineage", "embedder", "features")
    return {(video, lineage): Described(name, features) for video, lineage, name, features in listed}


def _undescribed_proposals(videos: Iterable[Video]) -> QuerySet[Track]:
    runs = GroundTruth.objects.filter(video__in=videos, kind=GroundTruthKind.DETECTED)
    own = ProposalFeatures.objects.filter(video=OuterRef("ground_truth__video"), lineage=OuterRef("lineage"))
    return Track.objects.filter(~Exists(own), ground_truth__in=runs)


def videos_with_undescribed_proposals(videos: Iterable[Video]) -> set[int]:
    return set(_undescribed_proposals(videos).values_list("ground_truth__video", flat=True).distinct())


def videos_described_otherwise(project: Project, embedder: str) -> set[int]:
    """The ids of the videos whose proposals another embedder described, as before the model was installed."""
    others = ProposalFeatures.objects.filter(video__project=project).exclude(embedder=embedder)
    return set(others.values_list("video", flat=True).distinct())


def describe_proposals(video: Video, embedder: Embedder, progress: Progress) -> int:
    """Returns how many proposals were described. Those of earlier runs are forgotten."""
    stored = ProposalFeatures.objects.filter(video=video)
    if (run := latest_detector_run(video)) is None:
        stored.delete()
        return 0
    stored.exclude(lineage__in=run.tracks.values("lineage"), embedder=embedder.name).delete()
    keys = list(_undescribed_proposals([video]).order_by("first_frame").values_list("key", flat=True))
    footage = open_footage(video)
    for start in range(0, len(keys), PROPOSALS_PER_STEP):
        tracks = store.read_ground_truth(run, keys[start : start + PROPOSALS_PER_STEP]).tracks
        share = sub_progress(progress, start / len(keys), (start + len(tracks)) / len(keys))
        rows = [
            ProposalFeatures(
                video=video, lineage=track.lineage, embedder=embedder.name, features=pack_features(row)
            )
            for track, row in zip(tracks, embed_tracks(footage, tracks, embedder, share), strict=True)
        ]
        ProposalFeatures.objects.bulk_create(rows, ignore_conflicts=True)
    return len(keys)
