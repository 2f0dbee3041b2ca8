"""The compact table of each video's tracks that rules run over. It is made once, when first needed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from django.db import IntegrityError, transaction

from annotator.behaviours.models import PresenceTable, Source
from annotator.best import store as best_store
from annotator.best.models import BestGroundTruth
from annotator.core.annotation import Track
from annotator.core.behaviour.rules import ROW, Presence, by_frame
from annotator.core.errors import InputError
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video

CHANGED = "The tracks have changed since these samples were found. Find them again."
AT_ONCE = 200  # videos whose tables one query fetches


@dataclass(frozen=True, eq=False)
class Tracked:
    """One video's tracks from one source."""

    video: Video
    source: Source
    owner: int  # the id of the best ground truth, or of the detector's
    keys: Sequence[str]
    presence: Presence


def owners(project: Project, source: Source) -> dict[int, int]:
    """For each video's id, that of its current tracks."""
    if source == Source.BEST:
        versions = BestGroundTruth.objects.filter(video__project=project).order_by("version")
        return dict(versions.values_list("video", "pk"))
    runs = GroundTruth.objects.filter(video__project=project, kind=Kind.DETECTED).order_by("pk")
    return dict(runs.values_list("video", "pk"))


def tracked(project: Project, source: Source, videos: Sequence[Video]) -> Iterator[Tracked]:
    """Those of the videos that have tracks, in the order given."""
    current, names = owners(project, source), taxon_names(project.pk)
    wanted = [(video, current[video.pk]) for video in videos if video.pk in current]
    for first in range(0, len(wanted), AT_ONCE):
        batch = wanted[first : first + AT_ONCE]
        kept = PresenceTable.objects.filter(**{f"{source}__in": [owner for _, owner in batch]})
        tables = {table.best_id or table.detector_id: table for table in kept}
        for video, owner in batch:
            table = tables.get(owner) or _make(source, owner)
            presence = Presence(np.frombuffer(table.rows, ROW), [names.get(pk) for _, pk in table.tracks])
            yield Tracked(video, source, owner, [key for key, _ in table.tracks], presence)


def _make(source: Source, owner: int) -> PresenceTable:
    table = _of_best(owner) if source == Source.BEST else _of_run(owner)
    # Another request may have stored it meanwhile, or a rerun may have taken its tracks away.
    with suppress(IntegrityError), transaction.atomic():
        table.save()
    return table


def _of_best(owner: int) -> PresenceTable:
    """Straight from four columns, which is several times quicker than building the tracks."""
    best = BestGroundTruth(pk=owner)
    rows = np.fromiter(best.best_objects.values_list("frame", "track", "count", "confidence").iterator(), ROW)
    tracks = list(best.tracks.order_by("pk").values_list("pk", "key", "taxon"))
    if not BestGroundTruth.objects.contains(best):
        raise InputError(CHANGED)
    rows["track"] = np.searchsorted([pk for pk, _, _ in tracks], rows["track"])
    return PresenceTable(best=best, tracks=[each[1:] for each in tracks], rows=by_frame(rows).tobytes())


def _of_run(owner: int) -> PresenceTable:
    tracks = read(Source.DETECTOR, owner)
    taxa = dict(GroundTruth(pk=owner).tracks.values_list("key", "taxon"))
    listed = [(track.key, taxa.get(track.key)) for track in tracks]
    return PresenceTable(detector_id=owner, tracks=listed, rows=Presence.of(tracks).rows.tobytes())


def read(source: Source, owner: int, keys: Sequence[str] | None = None) -> tuple[Track, ...]:
    """Whole tracks, with their boxes."""
    rows = (BestGroundTruth if source == Source.BEST else GroundTruth).objects.filter(pk=owner)
    if row := rows.select_related("video").first():
        whole = best_store.read(row, keys) if isinstance(row, BestGroundTruth) else store.read(row, keys)
        if rows.exists():  # tracks are hidden before they are deleted, so none of these was missed
            return whole.tracks
    raise InputError(CHANGED)
