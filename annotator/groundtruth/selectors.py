from django.db.models import Count, Q, QuerySet, Sum

from annotator.core.coverage import Coverage
from annotator.groundtruth.models import GroundTruth, Track
from annotator.groundtruth.rows import Json, tracks_json

PAGE_KEYFRAMES = 10_000
PAGE_TRACKS = 2000


def with_counts(ground_truths: QuerySet[GroundTruth]) -> QuerySet[GroundTruth]:
    totals = ground_truths.annotate(
        track_count=Count("tracks"), object_count=Sum("tracks__object_count", default=0)
    )
    return totals.order_by("pk")


def ceded_frames(ground_truth: GroundTruth) -> Coverage:
    """The frames on which a submission says nothing, so that one person's pieces of work never clash.

    A task keeps to its stretch. Free work leaves out what its author has submitted in tasks, or merely
    playing through those frames would say that there were no fish.
    """
    if ground_truth.stretch:
        return Coverage.whole(ground_truth.video.frame_count) - Coverage.of([ground_truth.stretch])
    if ground_truth.gold:
        return Coverage()
    tasks = ground_truth.video.ground_truths.filter(
        author=ground_truth.author, task_start__isnull=False, submitted_revision__isnull=False
    )
    return Coverage.of(span for coverage in tasks.values_list("coverage", flat=True) for span in coverage)


def track_page(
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
