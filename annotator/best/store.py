"""Writes and reads whole versions of a best ground truth, as the core's values.

It also keeps this machine's memos of the long videos that it last consolidated. Losing a memo costs only
time.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from zipfile import BadZipFile

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from annotator.best.models import BestGroundTruth, BestObject, BestTrack, Listing
from annotator.common.storage import scratch_path
from annotator.core.annotation import Annotation, Bools, Coverage, Scope, Track
from annotator.core.consensus import FUSION_METHOD, Consensus, FusedTrack, SourceTrack
from annotator.core.consensus.arrays import run_starts
from annotator.core.consensus.crop_names import SPECIES_CONFIDENCE
from annotator.core.consensus.fusion import FusionMemo
from annotator.core.progress import Progress
from annotator.core.survey.maxn import AnalysedWindow, UnsettledRange
from annotator.groundtruth.rows import (
    ROWS_PER_TRANSACTION,
    RowValues,
    delete_in_batches,
    insert_in_batches,
    insert_rows,
    object_rows,
    read_tracks,
)
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video

STEADY_CONFIDENCE = 0.02  # a fish that is otherwise the same is stored again once its vote has moved by more


def pack_sources(positions: list[int]) -> bytes:
    return np.array(positions, dtype="<u4").tobytes()


def unpack_sources(packed: bytes | memoryview) -> list[int]:
    return np.frombuffer(packed, dtype="<u4").tolist()


def version_summary(
    annotation: Annotation,
    consensus: Consensus,
    unsettled: Mapping[AnalysedWindow, Mapping[str | None, UnsettledRange]],
    taxa: Mapping[str, int],
) -> dict[str, Any]:
    """The fields of a version that describe its result. `taxa` gives each name's id."""
    bounds = [
        [taxa.get(name or ""), *each, *(window if len(unsettled) > 1 else ())]
        for window, own in unsettled.items()
        for name, each in own.items()
    ]
    return {
        "coverage": annotation.coverage.as_lists(),
        "watched_only": annotation.watched_only.as_lists(),
        "scope": annotation.scope.value,
        "scope_taxa": sorted(taxa[name] for name in annotation.scope_taxa),
        "track_count": len(annotation.tracks),
        "object_count": annotation.object_count,
        "unsettled": sorted(bounds, key=str),
        "contributions": {
            key: {
                "follows": part.follows,
                "marked": part.marked.as_lists(),
                "only_taxa": sorted(taxa[name] for name in part.only_taxa or ()),
                "ignored": part.ignored,
            }
            for key, part in consensus.contributions.items()
        },
    }


@dataclass(frozen=True, eq=False)
class VersionTrack:
    """One fish of a version that is being built."""

    fused: FusedTrack
    digest: str
    row_id: int | None  # of the BestTrack that already holds it, if any


def match_stored_tracks(
    last: BestGroundTruth | None, fish: Sequence[FusedTrack], taxa: Mapping[str, int]
) -> list[VersionTrack]:
    """Pair each fish with its row in `last`, if it is unchanged and its vote has hardly moved."""
    rows = last.tracks.values_list("digest", "pk", "least_confidence", "taxon_share") if last else ()
    known = {digest: rest for digest, *rest in rows}
    entries = []
    for fused in fish:
        digest = _track_digest(fused, taxa)
        pk, confidence, share = known.pop(digest, (None, 0, 0))
        drift = max(
            abs(confidence - fused.track.certainty.min()), abs((share or 0) - (_taxon_share(fused) or 0))
        )
        entries.append(VersionTrack(fused, digest, pk if drift <= STEADY_CONFIDENCE else None))
    return entries


def _track_digest(fused: FusedTrack, taxa: Mapping[str, int]) -> str:
    votes, changes = fused.votes, run_starts(fused.sources)
    facts = taxa.get(fused.track.taxon or ""), fused.sources[changes].tolist()
    columns = (votes["support"], votes["looked"], votes["ruled"], _fields_differ(fused), changes)
    content = fused.track.digest + repr(facts).encode() + b"".join(column.tobytes() for column in columns)
    return hashlib.sha256(content).hexdigest()[:32]


def _taxon_share(fused: FusedTrack) -> float | None:
    return fused.names.get(fused.track.taxon or "")


def _fields_differ(fused: FusedTrack) -> Bools:
    votes = fused.votes
    return (votes["fewest"] < votes["most"]) | votes["occlusion_differs"] | votes["attributes_differ"]


def has_same_result(
    best: BestGroundTruth, summary: Mapping[str, Any], entries: Sequence[VersionTrack]
) -> bool:
    """Whether a stored version already has exactly this result."""
    return all(each.row_id for each in entries) and all(getattr(best, k) == v for k, v in summary.items())


def write_version(
    best: BestGroundTruth,
    last: BestGroundTruth | None,
    entries: Sequence[VersionTrack],
    taxa: Mapping[str, int],
    progress: Progress,
) -> bool:
    """List the fish in a hidden version, and store those that `last` lacks.

    Returns False, having written nothing, if `last` has been deleted meanwhile.
    """
    new = [(each.fused, _track_row(best, each, taxa)) for each in entries if each.row_id is None]
    with transaction.atomic():
        Video.objects.select_for_update(no_key=True).get(pk=best.video_id)  # see `discard_versions`
        if last and not BestGroundTruth.objects.contains(last):
            return False
        made = iter(BestTrack.objects.bulk_create([row for _, row in new], ROWS_PER_TRANSACTION))
        insert_rows(
            Listing, [(best.pk, each.row_id or next(made).pk, each.fused.track.key) for each in entries]
        )
    objects = (_best_object_rows(row, fused) for fused, row in new)
    insert_in_batches(BestObject, objects, sum(len(fused.track) for fused, _ in new), progress)
    return True


def _source_positions(fused: FusedTrack) -> dict[SourceTrack, int]:
    return {source: i for i, source in enumerate(dict.fromkeys(chain.from_iterable(fused.sources)))}


def _track_row(best: BestGroundTruth, entry: VersionTrack, taxa: Mapping[str, int]) -> BestTrack:
    fused, track, ruled = entry.fused, entry.fused.track, entry.fused.votes["ruled"]

    def spans(rows: Bools | slice) -> list[list[int]]:
        return Coverage.of_frames(track.frames[rows]).as_lists()

    return BestTrack(
        video_id=best.video_id,
        digest=entry.digest,
        least_confidence=float(track.certainty.min()),
        start=int(track.frames[0]),
        stop=int(track.frames[-1]) + 1,
        taxon_id=taxa[track.taxon] if track.taxon else None,
        taxon_share=_taxon_share(fused),
        spans=spans(slice(None)),
        disputed=spans((fused.support < fused.looked) & ~ruled),
        ruled=spans(ruled),
        fields_differ=spans(_fields_differ(fused)),
        sources=[
            {"ground_truth": int(opinion), "track": key, "taxon": taxa[taxon] if taxon else None}
            for opinion, key, taxon in _source_positions(fused)
        ],
        attributes=dict(track.attributes),
    )


def _best_object_rows(row: BestTrack, fused: FusedTrack) -> Iterator[RowValues]:
    track, positions = fused.track, _source_positions(fused)
    packed = {own: pack_sources([positions[source] for source in own]) for own in set(fused.sources.tolist())}
    return object_rows(
        BestObject,
        track,
        track=repeat(row.pk, len(track)),
        support=fused.support.tolist(),
        looked=fused.looked.tolist(),
        confidence=track.certainty.tolist(),
        ruled=fused.votes["ruled"].tolist(),
        sources=map(packed.__getitem__, fused.sources.tolist()),
    )


def discard_versions(versions: QuerySet[BestGroundTruth]) -> None:
    """Delete best ground truths, and then in short batches the fish that no other version lists."""
    rows = list(versions.values_list("pk", "video"))
    for video in {video for _, video in rows}:
        with transaction.atomic():
            # A new version lists the fish that it shares under the same lock, so none is taken from it.
            Video.objects.select_for_update(no_key=True).filter(pk=video).first()
            BestGroundTruth.with_hidden.filter(pk__in=[pk for pk, own in rows if own == video]).delete()
        unlisted = BestTrack.objects.filter(video=video, listings=None)
        delete_in_batches(BestObject.objects.filter(track__in=unlisted))
        unlisted.delete()


def read_version(best: BestGroundTruth, keys: Sequence[str] | None = None) -> Annotation:
    """Read a version with its votes. With `keys`, only those tracks are read.

    Each object's confidence becomes its certainty, and its "support" is among its attributes.
    """
    names = taxon_names(best.video.project_id)
    rows, objects = best.tracks, best.best_objects
    if keys is not None:
        rows = rows.filter(key__in=keys)
        objects = BestObject.objects.filter(track__in=best.listings.filter(key__in=keys).values("track"))
    tracks = _build_tracks(rows, objects, names)
    scope_taxa = frozenset(names[pk] for pk in best.scope_taxa if pk in names)
    marked, watched = Coverage.of(best.coverage), Coverage.of(best.watched_only)
    return Annotation(tuple(tracks), marked, Scope(best.scope), scope_taxa, watched_only=watched)


def read_version_tracks(best: BestGroundTruth, start: int, stop: int) -> list[Track]:
    """The fish on frames [start, stop), without their votes."""
    rows, names = best.tracks.filter(start__lt=stop, stop__gt=start), taxon_names(best.video.project_id)
    return [without_vote(track) for track in _build_tracks(rows, best.objects_on(start, stop), names)]


def without_vote(track: Track) -> Track:
    own = (
        {k: v for k, v in (each or {}).items() if k != "support"} or None for each in track.object_attributes
    )
    attributes = {name: value for name, value in track.attributes.items() if name != SPECIES_CONFIDENCE}
    return replace(
        track, certainty=np.full(len(track), np.nan), object_attributes=tuple(own), attributes=attributes
    )


def _build_tracks(fish: QuerySet[Any], objects: QuerySet[BestObject], names: dict[int, str]) -> list[Track]:
    rows = {row.pk: row for row in fish}
    tracks = {}
    for row, track, supports in read_tracks(rows.values(), objects, names, "confidence", "support"):
        pairs = zip(track.object_attributes, supports, strict=True)
        described = tuple({**(own or {}), "support": support} for own, support in pairs)
        tracks[row.pk] = replace(track, object_attributes=described)
    return [tracks[pk] for pk in rows if pk in tracks]


MIN_MEMO_MARKS = 10_000  # a shorter video is fused as quickly as its memo is read
KEPT_MEMOS = 10


def _memo_path(video: Video) -> Path:
    return scratch_path(f"memo-{video.pk}-{hashlib.sha256(FUSION_METHOD.encode()).hexdigest()[:8]}.npz")


def load_memo(video: Video) -> FusionMemo | None:
    with suppress(FileNotFoundError, BadZipFile), _memo_path(video).open("rb") as file:
        return FusionMemo.load(file)
    return None


def save_memo(video: Video, memo: FusionMemo | None, earlier: FusionMemo | None) -> None:
    if memo is None or len(memo.candidate) < MIN_MEMO_MARKS:
        return
    if (
        earlier
        and earlier.hands == memo.hands
        and np.array_equal(earlier.fingerprints.tracks, memo.fingerprints.tracks)
    ):
        return
    path = _memo_path(video)
    with NamedTemporaryFile(dir=path.parent, prefix="memo-", delete=False) as file:
        memo.save(file)
    Path(file.name).replace(path)
    with suppress(FileNotFoundError):  # another worker is tidying too
        for old in sorted(path.parent.glob("memo-*"), key=lambda each: -each.stat().st_mtime)[KEPT_MEMOS:]:
            old.unlink()


def delete_memos(video_id: int) -> None:
    for path in scratch_path("").glob(f"memo-{video_id}-*"):
        path.unlink(missing_ok=True)
