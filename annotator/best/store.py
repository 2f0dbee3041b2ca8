"""Whole best ground truths to and from the core's values."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice, repeat
from operator import itemgetter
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
from annotator.core.packing import unpack_contour
from annotator.core.progress import Progress
from annotator.core.survey.maxn import Bounds
from annotator.groundtruth import inserting
from annotator.groundtruth.store import BATCH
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
    """A fish of a new version."""

    fused: FusedTrack
    digest: str
    stored: int | None  # the id of the row that already holds it


def stored_tracks(
    last: BestGroundTruth | None, fish: Sequence[FusedTrack], taxa: Mapping[str, int]
) -> list[Entry]:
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
    """Whether a version has this very result."""
    return all(each.stored for each in entries) and all(getattr(best, k) == v for k, v in summary.items())


def write(
    best: BestGroundTruth,
    last: BestGroundTruth | None,
    entries: Sequence[Entry],
    taxa: Mapping[str, int],
    progress: Progress,
) -> bool:
    """List the fish in a hidden version, storing those that `last` lacks. False if `last` has gone."""
    new = [(each.fused, _track_row(best, each, taxa)) for each in entries if each.stored is None]
    with transaction.atomic():
        Video.objects.select_for_update(no_key=True).get(pk=best.video_id)  # see `discard`
        if last and not BestGroundTruth.objects.contains(last):
            return False
        made = iter(BestTrack.objects.bulk_create([row for _, row in new], BATCH))
        inserting.insert_rows(
            Listing, [(best.pk, each.stored or next(made).pk, each.fused.track.key) for each in entries]
        )
    objects = chain.from_iterable(_object_rows(row, fused) for fused, row in new)
    written, total = 0, sum(len(fused.track) for fused, _ in new)
    while batch := list(islice(objects, BATCH)):
        with transaction.atomic():
            inserting.insert_rows(BestObject, batch)
        written += len(batch)
        progress(written / total)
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


def _object_rows(row: BestTrack, fused: FusedTrack) -> Iterator[tuple[Any, ...]]:
    track, positions = fused.track, _positions(fused)
    packed = {own: pack_sources([positions[source] for source in own]) for own in set(fused.sources.tolist())}
    columns = {
        "track": repeat(row.pk, len(track)),
        **inserting.shape_columns(track),
        "support": fused.support.tolist(),
        "looked": fused.looked.tolist(),
        "confidence": track.certainty.tolist(),
        "ruled": fused.votes["ruled"].tolist(),
        "sources": map(packed.__getitem__, fused.sources.tolist()),
    }
    return zip(*(columns[field.name] for field in inserting.columns_of(BestObject)), strict=True)


def discard(versions: QuerySet[BestGroundTruth]) -> None:
    """Delete best ground truths, and then in short batches the fish that no other version lists."""
    rows = list(versions.values_list("pk", "video"))
    for video in {video for _, video in rows}:
        with transaction.atomic():
            # A new version lists the fish that it shares under the same lock, so none is taken from it.
            Video.objects.select_for_update(no_key=True).filter(pk=video).first()
            BestGroundTruth.with_hidden.filter(pk__in=[pk for pk, own in rows if own == video]).delete()
        unlisted = BestTrack.objects.filter(video=video, listings=None)
        objects = BestObject.objects.filter(track__in=unlisted)
        while BestObject.objects.filter(pk__in=objects.values("pk")[: BATCH * 5]).delete()[0]:
            pass
        unlisted.delete()


def read(best: BestGroundTruth, keys: Sequence[str] | None = None) -> Annotation:
    """Confidence is each track's certainty, and "support" is among each object's attributes.

    With `keys`, only those tracks are read.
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
    """The fish on some frames, without their votes."""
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
    columns = ("frame", "x", "y", "w", "h", "contour", "origin", "occluded", "count", "confidence", "support")
    values = objects.order_by("track_id", "frame").values_list("track_id", *columns, "attributes")
    tracks = {}
    for track_id, group in groupby(values.iterator(BATCH), key=itemgetter(0)):
        _, frames, x, y, w, h, contours, origins, occluded, counts, confidence, support, extra = zip(
            *group, strict=True
        )
        row = rows[track_id]
        tracks[track_id] = Track.of(
            frames,
            np.column_stack([x, y, w, h]),
            [unpack_contour(contour) for contour in contours],
            origins=origins,
            occluded=occluded,
            certainty=confidence,
            counts=counts,
            object_attributes=[{**(own or {}), "support": n} for own, n in zip(extra, support, strict=True)],
            taxon=names.get(row.taxon_id or 0),
            key=row.key,
            attributes=row.attributes,
        )
    return [tracks[pk] for pk in rows if pk in tracks]
