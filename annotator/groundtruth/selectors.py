"""Reads parts of a ground truth: pages of whole tracks for the editor, and every object in a window of frames
for pages that only draw shapes.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from annotator.core import annotation as core
from annotator.core.annotation import Coverage
from annotator.groundtruth.models import FormerTrack, GroundTruth, Object, Track
from annotator.groundtruth.rows import Json, certainties_or_none, object_json, read_keyframes, tracks_json
from annotator.projects.taxa import taxon_names

PAGE_KEYFRAMES = 10_000
PAGE_TRACKS = 2000
# The frames that count of a submitted ground truth. Its own `coverage` also has those that were only played
# in the editor, and stands in for a submission from before these were kept apart.
SUBMITTED_COVERAGE = Coalesce("submission__coverage", "coverage")


def with_track_counts(ground_truths: QuerySet[GroundTruth]) -> QuerySet[GroundTruth]:
    totals = ground_truths.annotate(
        track_count=Count("tracks"), object_count=Sum("tracks__object_count", default=0)
    )
    return totals.order_by("pk")


def ceded_frames(ground_truth: GroundTruth) -> Coverage:
    """The frames on which a submission says nothing, so that one person's pieces of work never clash.

    A task keeps to its stretch. Free work leaves out what its author has submitted in tasks, or merely
    playing through those frames would say that there were no fish.
    """
    return ceded_frames_by_id([ground_truth])[ground_truth.pk]


def ceded_frames_by_id(ground_truths: Sequence[GroundTruth]) -> dict[int, Coverage]:
    """The `ceded_frames` of each, in one query."""
    done = frames_done_in_tasks({each.video_id for each in ground_truths})

    def ceded(each: GroundTruth) -> Coverage:
        if each.stretch:
            return Coverage.whole(each.video.frame_count) - Coverage.of([each.stretch])
        return Coverage() if each.gold else done[each.video_id, each.author_id]

    return {each.pk: ceded(each) for each in ground_truths}


def frames_done_in_tasks(videos: Iterable[int]) -> defaultdict[tuple[int, int | None], Coverage]:
    """By the ids of a video and a person, the frames that they have submitted in tasks."""
    tasks = GroundTruth.objects.filter(
        video__in=videos, task_start__isnull=False, submitted_revision__isnull=False
    )
    done: defaultdict[tuple[int, int | None], Coverage] = defaultdict(Coverage)
    for video, author, coverage in tasks.values_list("video", "author", SUBMITTED_COVERAGE):
        done[video, author] |= Coverage.of(coverage)
    return done


def track_numbers(ground_truth_id: int) -> dict[str, int]:
    """Each fish's number, by its key. Deleted fish are included, since a submission may still hold them."""
    former = FormerTrack.objects.filter(ground_truth=ground_truth_id, number__gt=0)
    present = Track.objects.filter(ground_truth=ground_truth_id)
    return dict(former.values_list("key", "number")) | dict(present.values_list("key", "number"))


def read_track_page(
    ground_truth: GroundTruth,
    *,
    after: str | None = None,
    limit: int = PAGE_KEYFRAMES,
    since: int | None = None,
    client: str | None = None,
) -> Json:
    """One page of whole tracks, in order of first frame.

    That order lets the start of a video be edited while the rest loads. With `since`, the page has only what
    changed after that revision, and leaves out the changes that `client` made itself.
    """
    tracks = ground_truth.tracks.order_by("first_frame", "pk")
    deleted: list[str] = []
    if since is not None:
        news = Q(revision__gt=since)
        others = ~Q(client=client) if client else news
        tracks = tracks.filter(news, others | ~Q(conflict_of=""))
        if not after:
            standing = ground_truth.tracks.filter(news).values("key")
            gone = ground_truth.former_tracks.filter(news, others).exclude(key__in=standing)
            deleted = list(gone.values_list("key", flat=True).distinct())
    if after:
        frame, pk = map(int, after.split("-"))
        tracks = tracks.filter(first_frame__gte=frame).exclude(first_frame=frame, pk__lte=pk)

    page: list[Track] = []
    size, following = 0, None
    for track in tracks[: PAGE_TRACKS + 1].iterator(200):
        if size >= limit or len(page) == PAGE_TRACKS:
            following = track
            break
        page.append(track)
        size += track.keyframe_count
    return {
        "tracks": tracks_json(page),
        "deleted": deleted,
        "next": f"{page[-1].first_frame}-{page[-1].pk}" if following else None,
        "complete_until": following.first_frame if following else ground_truth.video.frame_count,
    }


# A view checks its query with `WindowQuerySerializer`, and answers with `read_window` for a ground truth
# or `window_json` for any core tracks, which `WindowSerializer` describes.

WINDOW_DECIMALS = 2  # finer than any screen shows, and half the size of an interpolated number in full


def window_json(tracks: Iterable[core.Track], start: int, stop: int) -> Json:
    """The objects of these tracks on frames [start, stop), as `WindowSerializer` describes them."""
    near = (t for t in tracks if len(t) and t.frames[0] < stop and t.frames[-1] >= start)
    parts = (track.clip(Coverage.span(start, stop)) for track in near)
    written = [
        window_track_json(part.key, part.taxon, part.attributes, _objects_json(part))
        for part in parts
        if len(part)
    ]
    return {"start": start, "stop": stop, "tracks": written}


def window_track_json(
    key: str, taxon: str | None, attributes: Mapping[str, Any], objects: list[Json]
) -> Json:
    return {"key": key, "taxon": taxon, "objects": objects} | (
        {"attributes": attributes} if attributes else {}
    )


def _tracks_within(ground_truth: int, start: int, stop: int) -> QuerySet[Track]:
    return Track.objects.filter(ground_truth=ground_truth, first_frame__lt=stop, last_frame__gte=start)


def _window_keyframes(ground_truth: int, start: int, stop: int) -> QuerySet[Object]:
    """The keyframes in the window, and each track's nearest keyframe on either side of it."""
    own = Object.objects.filter(track=OuterRef("pk")).values("pk")
    sides = own.filter(frame__lt=start).order_by("-frame"), own.filter(frame__gte=stop).order_by("frame")
    tracks = _tracks_within(ground_truth, start, stop).order_by()
    edges = (tracks.annotate(edge=Subquery(side[:1])).values("edge") for side in sides)
    inside = Object.objects.filter(ground_truth=ground_truth, frame__gte=start, frame__lt=stop)
    return Object.objects.filter(pk__in=inside.values("pk").union(*edges, all=True))


def read_window(ground_truth: GroundTruth, start: int, stop: int) -> Json:
    """The objects of a ground truth on frames [start, stop), interpolated ones included."""
    where, names = (ground_truth.pk, start, stop), taxon_names(ground_truth.video.project_id)
    tracks = {track.key: track for track in _tracks_within(*where)}
    keyframes = read_keyframes(tracks.values(), _window_keyframes(*where), names)
    window = window_json((each.dense(start, stop) for each in keyframes), start, stop)
    for written in window["tracks"]:
        written["number"] = tracks[written["key"]].number
    return window


def _objects_json(track: core.Track) -> list[Json]:
    rest = zip(
        track.origins.tolist(),
        [False] * len(track),
        track.occluded.tolist(),
        certainties_or_none(track),
        track.counts.tolist(),
        track.object_attributes,
        strict=True,
    )
    contours = (None if contour is None else contour.round(WINDOW_DECIMALS) for contour in track.contours)
    return list(
        map(object_json, track.frames.tolist(), track.boxes.round(WINDOW_DECIMALS).tolist(), contours, rest)
    )
