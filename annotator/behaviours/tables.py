"""The compact table of each video's tracks that rules run over. It is made once, ahead if possible."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from django.db import IntegrityError, transaction
from numpy.typing import NDArray

from annotator.behaviours.models import PresenceTable, Source
from annotator.best import store as best_store
from annotator.best.models import BestGroundTruth, Listing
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
    """For each video's id, the id of the best ground truth or detector's run with its current tracks."""
    if source == Source.BEST:
        versions = BestGroundTruth.objects.filter(video__project=project).order_by("version")
        return dict(versions.values_list("video", "pk"))
    runs = GroundTruth.objects.filter(video__project=project, kind=Kind.DETECTED).order_by("pk")
    return dict(runs.values_list("video", "pk"))


def tracked(project: Project, source: Source, videos: Sequence[Video]) -> Iterator[Tracked]:
    """Yield the presence table of each video that has tracks, in the order given."""
    current, names = owners(project, source), taxon_names(project.pk)
    wanted = [(video, current[video.pk]) for video in videos if video.pk in current]
    for first in range(0, len(wanted), AT_ONCE):
        batch = wanted[first : first + AT_ONCE]
        tables = _tables(source, [owner for _, owner in batch])
        for video, owner in batch:
            table = tables[owner]
            presence = Presence(np.frombuffer(table.rows, ROW), [names.get(pk) for _, pk in table.tracks])
            yield Tracked(video, source, owner, [key for key, _ in table.tracks], presence)


def prepare(source: Source, owner: int) -> None:
    """Make a presence table now, so that the first search does not have to read every object."""
    with suppress(InputError):  # newer tracks have replaced these
        _tables(source, [owner])


def keep_best(owner: int, tracks: Sequence[Track], taxa: Mapping[str, int]) -> None:
    """Store the presence table of a new best ground truth, from tracks that are already in memory."""
    listed = [(track.key, taxa.get(track.taxon or "")) for track in tracks]
    _keep([PresenceTable(best_id=owner, tracks=listed, rows=Presence.from_tracks(tracks).rows.tobytes())])


def _tables(source: Source, wanted: Sequence[int]) -> dict[int, PresenceTable]:
    owner_of = attrgetter(f"{source}_id")
    tables = {owner_of(table): table for table in PresenceTable.objects.filter(**{f"{source}__in": wanted})}
    if missing := [owner for owner in wanted if owner not in tables]:
        made = list(_of_best(missing) if source == Source.BEST else map(_of_run, missing))
        _keep(made)
        tables |= {owner_of(table): table for table in made}
    return tables


def _keep(made: Sequence[PresenceTable]) -> None:
    # Another request may have stored them meanwhile, or a rerun may have taken their tracks away.
    with suppress(IntegrityError), transaction.atomic():
        PresenceTable.objects.bulk_create(made)


def _of_best(missing: Sequence[int]) -> Iterator[PresenceTable]:
    """Build tables directly from four columns, which is several times quicker than building tracks."""
    tracks = Listing.objects.filter(best__in=missing).order_by("track")
    ids, listed = defaultdict(list), defaultdict(list)
    for owner, pk, key, taxon in tracks.values_list("best", "track", "key", "track__taxon"):
        ids[owner].append(pk)
        listed[owner].append((key, taxon))
    for owner in missing:
        rows = _objects(owner)
        rows["track"] = np.searchsorted(ids[owner], rows["track"])
        yield PresenceTable(best_id=owner, tracks=listed[owner], rows=by_frame(rows).tobytes())
    if BestGroundTruth.objects.filter(pk__in=missing).count() < len(missing):
        raise InputError(CHANGED)


def _objects(owner: int) -> NDArray[np.void]:
    objects = BestGroundTruth(pk=owner).best_objects
    return np.fromiter(objects.values_list("frame", "track", "count", "confidence").iterator(), ROW)


def _of_run(owner: int) -> PresenceTable:
    tracks = read(Source.DETECTOR, owner)
    taxa = dict(GroundTruth(pk=owner).tracks.values_list("key", "taxon"))
    listed = [(track.key, taxa.get(track.key)) for track in tracks]
    return PresenceTable(detector_id=owner, tracks=listed, rows=Presence.from_tracks(tracks).rows.tobytes())


def read(source: Source, owner: int, keys: Sequence[str] | None = None) -> tuple[Track, ...]:
    """Read whole tracks, with their boxes."""
    rows = (BestGroundTruth if source == Source.BEST else GroundTruth).objects.filter(pk=owner)
    if row := rows.select_related("video").first():
        whole = best_store.read(row, keys) if isinstance(row, BestGroundTruth) else store.read(row, keys)
        # Tracks are hidden before they are deleted, so if the row is still visible, the read missed nothing.
        if rows.exists():
            return whole.tracks
    raise InputError(CHANGED)
