"""Runs a rule over a project's videos.

Rules read a presence table, which is a compact copy of one video's tracks. It is made once, ahead of time if
possible.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from django.db import IntegrityError, transaction
from django.db.models import Q
from numpy.typing import NDArray

from annotator.behaviours.models import PresenceTable, TrackSource
from annotator.best import store as best_store
from annotator.best.models import BestGroundTruth, Listing
from annotator.core.annotation import Track
from annotator.core.behaviour.rules import (
    ROW,
    Excerpt,
    FishPresence,
    MatchSampling,
    Rule,
    RuleMatches,
    match_rule,
    sort_by_frame,
)
from annotator.core.errors import InputError
from annotator.core.species_names import SpeciesMatcher
from annotator.core.stills import FootageKind
from annotator.core.survey.dates import FileDate
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video
from annotator.videos.selectors import video_dates

TRACKS_CHANGED = "The tracks have changed since these samples were found. Find them again."
TABLES_PER_QUERY = 200  # videos whose tables one query fetches


@dataclass(frozen=True, eq=False)
class VideoPresence:
    """One video's tracks from one source."""

    video: Video
    source: TrackSource
    owner: int  # the id of the best ground truth, or of the detector's
    keys: Sequence[str]
    presence: FishPresence


def current_track_owners(project: Project, source: TrackSource) -> dict[int, int]:
    """For each video's id, the id of the best ground truth or detector's run with its current tracks.

    Image sets are left out, because nothing moves in them.
    """
    linked = Q(video__project=project) & ~Q(video__kind=FootageKind.SET)
    if source == TrackSource.BEST:
        versions = BestGroundTruth.objects.filter(linked).order_by("version")
        return dict(versions.values_list("video", "pk"))
    runs = GroundTruth.objects.filter(linked, kind=GroundTruthKind.DETECTED).order_by("pk")
    return dict(runs.values_list("video", "pk"))


def read_presence(project: Project, source: TrackSource, videos: Sequence[Video]) -> Iterator[VideoPresence]:
    """Yield the presence table of each video that has tracks, in the order given."""
    current, names = current_track_owners(project, source), taxon_names(project.pk)
    wanted = [(video, current[video.pk]) for video in videos if video.pk in current]
    for first in range(0, len(wanted), TABLES_PER_QUERY):
        batch = wanted[first : first + TABLES_PER_QUERY]
        tables = _get_or_build_tables(source, [owner for _, owner in batch])
        for video, owner in batch:
            table = tables[owner]
            presence = FishPresence(np.frombuffer(table.rows, ROW), [names.get(pk) for _, pk in table.tracks])
            yield VideoPresence(video, source, owner, [key for key, _ in table.tracks], presence)


def prepare_table(source: TrackSource, owner: int) -> None:
    """Make a presence table now, so that the first search does not have to read every object."""
    with suppress(InputError):  # newer tracks have replaced these
        _get_or_build_tables(source, [owner])


def store_best_table(owner: int, tracks: Sequence[Track], taxa: Mapping[str, int]) -> None:
    """Store the presence table of a new best ground truth, from tracks that are already in memory."""
    listed = [(track.key, taxa.get(track.taxon or "")) for track in tracks]
    _store_tables(
        [PresenceTable(best_id=owner, tracks=listed, rows=FishPresence.from_tracks(tracks).rows.tobytes())]
    )


def _get_or_build_tables(source: TrackSource, wanted: Sequence[int]) -> dict[int, PresenceTable]:
    owner_of = attrgetter(f"{source}_id")
    tables = {owner_of(table): table for table in PresenceTable.objects.filter(**{f"{source}__in": wanted})}
    if missing := [owner for owner in wanted if owner not in tables]:
        made = list(
            _build_best_tables(missing) if source == TrackSource.BEST else map(_build_run_table, missing)
        )
        _store_tables(made)
        tables |= {owner_of(table): table for table in made}
    return tables


def _store_tables(made: Sequence[PresenceTable]) -> None:
    # Another request may have stored them meanwhile, or a rerun may have taken their tracks away.
    with suppress(IntegrityError), transaction.atomic():
        PresenceTable.objects.bulk_create(made)


def _build_best_tables(missing: Sequence[int]) -> Iterator[PresenceTable]:
    """Build tables directly from four columns, which is several times quicker than building tracks."""
    tracks = Listing.objects.filter(best__in=missing).order_by("track")
    ids, listed = defaultdict(list), defaultdict(list)
    for owner, pk, key, taxon in tracks.values_list("best", "track", "key", "track__taxon"):
        ids[owner].append(pk)
        listed[owner].append((key, taxon))
    for owner in missing:
        rows = _read_best_objects(owner)
        rows["track"] = np.searchsorted(ids[owner], rows["track"])
        yield PresenceTable(best_id=owner, tracks=listed[owner], rows=sort_by_frame(rows).tobytes())
    if BestGroundTruth.objects.filter(pk__in=missing).count() < len(missing):
        raise InputError(TRACKS_CHANGED)


def _read_best_objects(owner: int) -> NDArray[np.void]:
    objects = BestGroundTruth(pk=owner).best_objects
    return np.fromiter(objects.values_list("frame", "track", "count", "confidence").iterator(), ROW)


def _build_run_table(owner: int) -> PresenceTable:
    tracks = read_source_tracks(TrackSource.DETECTOR, owner)
    taxa = dict(GroundTruth(pk=owner).tracks.values_list("key", "taxon"))
    listed = [(track.key, taxa.get(track.key)) for track in tracks]
    return PresenceTable(
        detector_id=owner, tracks=listed, rows=FishPresence.from_tracks(tracks).rows.tobytes()
    )


def read_source_tracks(
    source: TrackSource, owner: int, keys: Sequence[str] | None = None
) -> tuple[Track, ...]:
    """Read whole tracks, with their boxes."""
    rows = (BestGroundTruth if source == TrackSource.BEST else GroundTruth).objects.filter(pk=owner)
    if row := rows.select_related("video").first():
        whole = (
            best_store.read_version(row, keys)
            if isinstance(row, BestGroundTruth)
            else store.read_ground_truth(row, keys)
        )
        # Tracks are hidden before they are deleted, so if the row is still visible, the read missed nothing.
        if rows.exists():
            return whole.tracks
    raise InputError(TRACKS_CHANGED)


Span = tuple[int, int]
MAX_KEYS = 5000  # With more track keys than this in one query, it is no slower to read every track.


@dataclass(frozen=True, eq=False)
class VideoMatches:
    """A rule's matches in one video. Boxes are read only for the excerpts that are asked for."""

    video: Video
    source: TrackSource
    owner: int
    keys: Sequence[str]
    matches: RuleMatches

    @property
    def spans(self) -> list[Span]:
        return [(start, stop) for start, stop in self.matches.spans.tolist()]

    def excerpts(self, spans: Iterable[Span]) -> list[Excerpt]:
        fish = {span: [self.keys[i] for i in self.matches.fish(*span)] for span in spans}
        if not (keys := sorted({key for each in fish.values() for key in each})):
            return []
        read = read_source_tracks(self.source, self.owner, keys if len(keys) <= MAX_KEYS else None)
        tracks = {track.key: track for track in read}
        return [Excerpt.cut(*span, (tracks[key] for key in each)) for span, each in fish.items()]


def videos_in_time_order(project: Project) -> list[Video]:
    dates = video_dates(project)
    return sorted(
        project.videos.exclude(kind=FootageKind.SET),
        key=lambda video: (not dates[video.pk].when, dates[video.pk].timestamp),
    )


def videos_in_period(
    videos: Iterable[Video], dates: Mapping[int, FileDate], sampling: MatchSampling
) -> list[Video]:
    return [v for v in videos if sampling.covers((when := dates[v.pk].when) and when.date())]


def with_listed_names(project: Project, rule: Rule) -> Rule:
    """The rule with the project's own species names, because a preset or an old dataset may use a synonym."""
    matcher = SpeciesMatcher(dict(project.taxa.values_list("name", "synonyms")))
    one, other = (
        name and (matcher.resolve(name).name or name) for name in (rule.species, rule.other_species)
    )
    return replace(rule, species=one, other_species=other)


def find_matches(
    project: Project, rule: Rule, source: str, videos: Iterable[Video] | None = None
) -> Iterator[VideoMatches]:
    """Yield one result for every video that has tracks, even if nothing in it matches."""
    rule = with_listed_names(project, rule)
    for each in read_presence(
        project, TrackSource(source), videos_in_time_order(project) if videos is None else [*videos]
    ):
        yield VideoMatches(each.video, each.source, each.owner, each.keys, match_rule(rule, each.presence))


def sample_excerpts(results: Sequence[VideoMatches], sampling: MatchSampling) -> list[tuple[Video, Excerpt]]:
    offsets = np.cumsum([0, *(len(result.matches.spans) for result in results)])
    chosen = sampling.choose(int(offsets[-1]))
    by_result = defaultdict(list)
    for position in chosen:
        by_result[int(offsets.searchsorted(position, side="right")) - 1].append(position)
    picked: dict[int, tuple[Video, Excerpt]] = {}
    for index, positions in by_result.items():
        result, spans = results[index], results[index].spans
        excerpts = result.excerpts(spans[position - offsets[index]] for position in positions)
        picked |= {position: (result.video, e) for position, e in zip(positions, excerpts, strict=True)}
    return [picked[position] for position in chosen]
