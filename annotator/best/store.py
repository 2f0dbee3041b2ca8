"""Whole best ground truths to and from the core's values."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from annotator.best.models import BestGroundTruth, BestObject, BestTrack, Listing
from annotator.core.annotation import Annotation, Bools, Scope, Track
from annotator.core.consensus import Consensus, FusedTrack, Source
from annotator.core.consensus.arrays import run_starts
from annotator.core.consensus.identified import CONFIDENCE
from annotator.core.coverage import Coverage
from annotator.core.progress import Progress
from annotator.core.survey.maxn import Bounds
from annotator.groundtruth.bulk import (
    ROWS_PER_TRANSACTION,
    RowValues,
    delete_in_batches,
    insert_in_batches,
    insert_rows,
    object_rows,
    read_columns_by_track,
    track_from_columns,
)
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video

STEADY_CONFIDENCE = 0.02  # a fish that is otherwise the same is stored again once its vote has moved by more


def pack_sources(positions: list[int]) -> bytes:
    return np.array(positions, dtype="<u4").tobytes()


def unpack_sources(packed: bytes | memoryview) -> list[int]:
    return np.frombuffer(packed, dtype="<u4").tolist()


def summary(
    annotation: Annotation,
    consensus: Consensus,
    unsettled: Mapping[str | None, Bounds],
    taxa: Mapping[str, int],
) -> dict[str, Any]:
    """The fields of a version that describe its result. `taxa` gives each name's id."""
    return {
        "coverage": annotation.coverage.as_lists(),
        "watched_only": annotation.watched_only.as_lists(),
        "scope": annotation.scope.value,
        "scope_taxa": sorted(taxa[name] for name in annotation.scope_taxa),
        "track_count": len(annotation.tracks),
        "object_count": annotation.object_count,
        "unsettled": sorted(([taxa.get(name or ""), *bounds] for name, bounds in unsettled.items()), key=str),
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
class Entry:
    """One fish of a version that is being built."""

    fused: FusedTrack
    digest: str
    row_id: int | None  # of the BestTrack that already holds it, if any


def stored_tracks(
    last: BestGroundTruth | None, fish: Sequence[FusedTrack], taxa: Mapping[str, int]
) -> list[Entry]:
    """Pair each fish with its row in `last`, if it is unchanged and its vote has hardly moved."""
    rows = last.tracks.values_list("digest", "pk", "least_confidence", "taxon_share") if last else ()
    known = {digest: rest for digest, *rest in rows}
    entries = []
    for fused in fish:
        digest = _digest(fused, taxa)
        pk, confidence, share = known.pop(digest, (None, 0, 0))
        drift = max(abs(confidence - fused.track.certainty.min()), abs((share or 0) - (_share(fused) or 0)))
        entries.append(Entry(fused, digest, pk if drift <= STEADY_CONFIDENCE else None))
    return entries


def _digest(fused: FusedTrack, taxa: Mapping[str, int]) -> str:
    votes, changes = fused.votes, run_starts(fused.sources)
    facts = taxa.get(fused.track.taxon or ""), fused.sources[changes].tolist()
    columns = (votes["support"], votes["looked"], votes["ruled"], _fields_differ(fused), changes)
    content = fused.track.digest + repr(facts).encode() + b"".join(column.tobytes() for column in columns)
    return hashlib.sha256(content).hexdigest()[:32]


def _share(fused: FusedTrack) -> float | None:
    return fused.names.get(fused.track.taxon or "")


def _fields_differ(fused: FusedTrack) -> Bools:
    votes = fused.votes
    return (votes["fewest"] < votes["most"]) | votes["occlusion_differs"] | votes["attributes_differ"]


def holds(best: BestGroundTruth, summary: Mapping[str, Any], entries: Sequence[Entry]) -> bool:
    """Whether a stored version already has exactly this result."""
    return all(each.row_id for each in entries) and all(getattr(best, k) == v for k, v in summary.items())


def write(
    best: BestGroundTruth,
    last: BestGroundTruth | None,
    entries: Sequence[Entry],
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


def _positions(fused: FusedTrack) -> dict[Source, int]:
    return {source: i for i, source in enumerate(dict.fromkeys(chain.from_iterable(fused.sources)))}


def _track_row(best: BestGroundTruth, entry: Entry, taxa: Mapping[str, int]) -> BestTrack:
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
        taxon_share=_share(fused),
        spans=spans(slice(None)),
        disputed=spans((fused.support < fused.looked) & ~ruled),
        ruled=spans(ruled),
        fields_differ=spans(_fields_differ(fused)),
        sources=[
            {"ground_truth": int(opinion), "track": key, "taxon": taxa[taxon] if taxon else None}
            for opinion, key, taxon in _positions(fused)
        ],
        attributes=dict(track.attributes),
    )


def _best_object_rows(row: BestTrack, fused: FusedTrack) -> Iterator[RowValues]:
    track, positions = fused.track, _positions(fused)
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


def discard(versions: QuerySet[BestGroundTruth]) -> None:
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


def read(best: BestGroundTruth, keys: Sequence[str] | None = None) -> Annotation:
    """Read a version with its votes. With `keys`, only those tracks are read.

    Each object's confidence becomes its certainty, and its "support" is among its attributes.
    """
    names = taxon_names(best.video.project_id)
    rows, objects = best.tracks, best.best_objects
    if keys is not None:
        rows = rows.filter(key__in=keys)
        objects = BestObject.objects.filter(track__in=best.listings.filter(key__in=keys).values("track"))
    tracks = _tracks(rows, objects, names)
    scope_taxa = frozenset(names[pk] for pk in best.scope_taxa if pk in names)
    marked, watched = Coverage.of(best.coverage), Coverage.of(best.watched_only)
    return Annotation(tuple(tracks), marked, Scope(best.scope), scope_taxa, watched_only=watched)


def read_tracks(best: BestGroundTruth, start: int, stop: int) -> list[Track]:
    """The fish on frames [start, stop), without their votes."""
    rows, names = best.tracks.filter(start__lt=stop, stop__gt=start), taxon_names(best.video.project_id)
    return [without_vote(track) for track in _tracks(rows, best.objects_on(start, stop), names)]


def without_vote(track: Track) -> Track:
    own = (
        {k: v for k, v in (each or {}).items() if k != "support"} or None for each in track.object_attributes
    )
    attributes = {name: value for name, value in track.attributes.items() if name != CONFIDENCE}
    return replace(
        track, certainty=np.full(len(track), np.nan), object_attributes=tuple(own), attributes=attributes
    )


def _tracks(fish: QuerySet[Any], objects: QuerySet[BestObject], names: dict[int, str]) -> list[Track]:
    rows = {row.pk: row for row in fish}
    tracks = {}
    for track_id, columns in read_columns_by_track(objects, "confidence", "support"):
        pairs = zip(columns["attributes"], columns["support"], strict=True)
        columns["attributes"] = [{**(own or {}), "support": support} for own, support in pairs]
        tracks[track_id] = track_from_columns(rows[track_id], columns, names, certainty=columns["confidence"])
    return [tracks[pk] for pk in rows if pk in tracks]
