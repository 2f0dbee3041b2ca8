from django.db.models import Count, Q, QuerySet, Sum

from annotator.groundtruth.models import GroundTruth, Track
from annotator.groundtruth.rows import Json, tracks_json

PAGE_KEYFRAMES = 10_000
PAGE_TRACKS = 2000


def with_counts(ground_truths: QuerySet[GroundTruth]) -> QuerySet[GroundTruth]:
    totals = ground_truths.annotate(
        track_count=Count("tracks"), object_count=Sum("tracks__object_count", default=0)
    )
    return totals.order_by("pk")


def track_page(
    ground_truth: GroundTruth,
    *,
    after: str | None = None,
    limit: int = PAGE_KEYFRAMES,
    since: int | None = None,
    client: str | None = None,
) -> Json:
    """Whole tracks in order of first frame, so that the start of a video can be edited while the rest loads.

    With `since`, only what changed after that revision, less what `client` did and so already knows.
    """
    tracks = ground_truth.tracks.order_by("first_frame", "pk")
    deleted: list[str] = []
    if since is not None:
        news = Q(revision__gt=since)
        others = ~Q(client=client) if client else news
        tracks = tracks.filter(news, others | ~Q(conflict_of=""))
        if not after:
            deleted = list(ground_truth.deleted_tracks.filter(news, others).values_list("key", flat=True))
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
