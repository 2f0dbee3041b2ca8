"""Whole best ground truths to and from the core's values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import QuerySet

from annotator.best.models import BestGroundTruth, BestObject, BestTrack
from annotator.core.annotation import Annotation, Bools, Scope, Track
from annotator.core.consensus import METHOD, FusedTrack, Source
from annotator.core.consensus.identified import CONFIDENCE
from annotator.core.coverage import Coverage
from annotator.core.packing import pack_contour, unpack_contour
from annotator.core.progress import Progress
from annotator.groundtruth.store import BATCH
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video


def pack_sources(positions: list[int]) -> bytes:
    return np.array(positions, dtype="<u4").tobytes()


def unpack_sources(packed: bytes | memoryview) -> list[int]:
    return np.frombuffer(packed, dtype="<u4").tolist()


def write(
    video: Video,
    annotation: Annotation,
    fish: Sequence[tuple[FusedTrack, Bools]],
    taxa: dict[str, int],
    progress: Progress,
    **fields: Any,
) -> BestGroundTruth:
    """Store a best ground truth with no version, which hides it.

    `fish` has the vote on each track, and which of its objects were ruled on. `taxa` gives each name's id.
    """
    best = BestGroundTruth.with_hidden.create(
        video=video,
        method=METHOD,
        coverage=annotation.coverage.as_lists(),
        scope=annotation.scope.value,
        scope_taxa=sorted(taxa[name] for name in annotation.scope_taxa),
        track_count=len(annotation.tracks),
        object_count=annotation.object_count,
        **fields,
    )
    try:
        rows = [_track_row(best, fused, ruled, taxa) for fused, ruled in fish]
        for start in range(0, len(rows), BATCH):
            BestTrack.objects.bulk_create(rows[start : start + BATCH])
        objects = chain.from_iterable(_object_rows(row, *each) for row, each in zip(rows, fish, strict=True))
        written = 0
        while batch := list(islice(objects, BATCH)):
            BestObject.objects.bulk_create(batch)
            written += len(batch)
            progress(written / best.object_count)
    except BaseException:
        discard(BestGroundTruth.with_hidden.filter(pk=best.pk))
        raise
    return best


def _positions(fused: FusedTrack) -> dict[Source, int]:
    return {source: i for i, source in enumerate(dict.fromkeys(chain.from_iterable(fused.sources)))}


def _track_row(best: BestGroundTruth, fused: FusedTrack, ruled: Bools, taxa: dict[str, int]) -> BestTrack:
    track = fused.track
    return BestTrack(
        best=best,
        key=track.key,
        taxon_id=taxa[track.taxon] if track.taxon else None,
        taxon_share=fused.names.get(track.taxon) if track.taxon else None,
        spans=Coverage.of_frames(track.frames).as_lists(),
        disputed=Coverage.of_frames(track.frames[(fused.support < fused.looked) & ~ruled]).as_lists(),
        ruled=Coverage.of_frames(track.frames[ruled]).as_lists(),
        sources=[
            {"ground_truth": int(opinion), "track": key, "taxon": taxa[taxon] if taxon else None}
            for opinion, key, taxon in _positions(fused)
        ],
        attributes=dict(track.attributes),
    )


def _object_rows(row: BestTrack, fused: FusedTrack, ruled: Bools) -> Iterator[BestObject]:
    track, positions = fused.track, _positions(fused)
    for i, (x, y, w, h) in enumerate(track.boxes.tolist()):
        yield BestObject(
            best_id=row.best_id,
            track_id=row.pk,
            frame=int(track.frames[i]),
            x=x,
            y=y,
            w=w,
            h=h,
            contour=pack_contour(track.contours[i]),
            origin=int(track.origins[i]),
            occluded=bool(track.occluded[i]),
            count=int(track.counts[i]),
            attributes=track.object_attributes[i] or None,
            support=int(fused.support[i]),
            looked=int(fused.looked[i]),
            confidence=float(track.certainty[i]),
            ruled=bool(ruled[i]),
            sources=pack_sources([positions[source] for source in fused.sources[i]]),
        )


def discard(versions: QuerySet[BestGroundTruth]) -> None:
    """Delete best ground truths: hidden first, and then in short batches."""
    doomed = BestGroundTruth.with_hidden.filter(pk__in=list(versions.values_list("pk", flat=True)))
    doomed.update(version=None)
    objects = BestObject.objects.filter(best__in=doomed)
    while BestObject.objects.filter(pk__in=objects.values("pk")[: BATCH * 5]).delete()[0]:
        pass
    doomed.delete()


def read(best: BestGroundTruth, keys: Sequence[str] | None = None) -> Annotation:
    """Confidence is each track's certainty, and "support" is among each object's attributes.

    With `keys`, only those tracks are read.
    """
    names = taxon_names(best.video.project_id)
    rows, objects = best.tracks.all(), best.best_objects.all()
    if keys is not None:
        rows = rows.filter(key__in=keys)
        objects = BestObject.objects.filter(track__in=rows)
    tracks = _tracks(rows, objects, names)
    scope_taxa = frozenset(names[pk] for pk in best.scope_taxa if pk in names)
    return Annotation(tuple(tracks), Coverage.of(best.coverage), Scope(best.scope), scope_taxa)


def read_tracks(best: BestGroundTruth, start: int, stop: int) -> list[Track]:
    """The fish on some frames, without their votes."""
    objects = best.best_objects.filter(frame__gte=start, frame__lt=stop)
    names = taxon_names(best.video.project_id)
    return [without_vote(track) for track in _tracks(best.tracks.all(), objects, names)]


def without_vote(track: Track) -> Track:
    own = (
        {k: v for k, v in (each or {}).items() if k != "support"} or None for each in track.object_attributes
    )
    attributes = {name: value for name, value in track.attributes.items() if name != CONFIDENCE}
    return replace(
        track, certainty=np.full(len(track), np.nan), object_attributes=tuple(own), attributes=attributes
    )


def _tracks(fish: QuerySet[BestTrack], objects: QuerySet[BestObject], names: dict[int, str]) -> list[Track]:
    rows = {row.pk: row for row in fish}
    columns = ("frame", "x", "y", "w", "h", "contour", "origin", "occluded", "count", "confidence", "support")
    values = objects.order_by("track_id", "frame").values_list("track_id", *columns, "attributes")
    tracks = []
    for track_id, group in groupby(values.iterator(BATCH), key=itemgetter(0)):
        _, frames, x, y, w, h, contours, origins, occluded, counts, confidence, support, extra = zip(
            *group, strict=True
        )
        row = rows[track_id]
        tracks.append(
            Track.of(
                frames,
                np.column_stack([x, y, w, h]),
                [unpack_contour(contour) for contour in contours],
                origins=origins,
                occluded=occluded,
                certainty=confidence,
                counts=counts,
                object_attributes=[
                    {**(own or {}), "support": n} for own, n in zip(extra, support, strict=True)
                ],
                taxon=names.get(row.taxon_id or 0),
                key=row.key,
                attributes=row.attributes,
            )
        )
    return tracks
