from django.db import transaction
from django.db.models import Max, QuerySet, Sum

from annotator.core.errors import InputError
from annotator.groundtruth import selectors, store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object, Track
from annotator.groundtruth.rows import ROWS_PER_TRANSACTION, Json, count_objects, object_from_json
from annotator.groundtruth.signals import ground_truth_forked, ground_truth_submitted, ground_truth_withdrawn
from annotator.projects.models import User
from annotator.videos.models import Video

MAX_SUBMITTED_OBJECTS = 5_000_000  # two keyframes can span a video, and submitting builds every frame


def free_ground_truths(user: User) -> QuerySet[GroundTruth]:
    """What this user has drawn outside tasks, with the one that they worked on last at the end."""
    own = GroundTruth.objects.filter(author=user, kind=GroundTruthKind.DRAWN, gold=False, task_start=None)
    return own.order_by("updated_at")


def start_ground_truth(user: User, video: Video) -> GroundTruth:
    """Return the free drawn ground truth that this user last worked on, or create one. Tasks do not count."""
    with transaction.atomic():
        Video.objects.select_for_update().get(pk=video.pk)  # so that a double click makes one
        return free_ground_truths(user).filter(video=video).last() or video.ground_truths.create(author=user)


def submit_ground_truth(ground_truth: GroundTruth, revision: int | None = None) -> None:
    """`revision` is the one that its author has seen. Work that has changed since is not submitted."""
    if revision is not None and ground_truth.changed_since(revision):
        raise InputError("Edits from another tab have just arrived. Look them over, and then submit.")
    if ground_truth.submitted_revision == ground_truth.revision:
        return
    objects = ground_truth.tracks.aggregate(total=Sum("object_count", default=0))["total"]
    if not objects and not ground_truth.coverage:
        raise InputError(
            "There is nothing to submit yet. Draw a fish, or mark the frames that you looked at."
        )
    if objects > MAX_SUBMITTED_OBJECTS:
        raise InputError(f"A ground truth may hold {MAX_SUBMITTED_OBJECTS:,} objects. This has {objects:,}.")
    if ground_truth.tracks.exclude(conflict_of="").exists():
        raise InputError("A fish was edited in two tabs. Reload the editor and choose which version to keep.")
    store.store_submission(ground_truth)
    ground_truth_submitted.send(ground_truth)


def delete_ground_truth(ground_truth: GroundTruth) -> None:
    store.discard_ground_truths([ground_truth])
    if ground_truth.submitted_revision is not None:
        ground_truth_withdrawn.send(ground_truth.video)


def share_ground_truth(ground_truth: GroundTruth, shared: bool) -> None:
    source: GroundTruth | None = ground_truth
    while shared and source:
        if source.gold:
            raise InputError("Gold, and copies of it, cannot be shared: annotators are measured against it.")
        source = source.derived_from
    ground_truth.shared = shared
    ground_truth.save(update_fields=["shared"])


def fork_ground_truth(source: GroundTruth, user: User) -> GroundTruth:
    """Copy the keyframes into a draft of the user's. It covers no frames until they look for themselves."""
    copy = GroundTruth.with_hidden.create(
        video=source.video,
        author=user,
        name=f"fork of {source.author_label}"[:255],
        derived_from=source,
        assumed_frames=None if source.video.has_frames else source.assumed_frames,
        scope=source.scope,
        scope_taxa=source.scope_taxa,
        hidden=True,
    )
    try:
        page: Json = {"next": ""}
        while page["next"] is not None:
            page = selectors.read_track_page(source, after=page["next"], limit=ROWS_PER_TRANSACTION)
            # A track that its author lengthens meanwhile can come up on two pages.
            keys = [track["key"] for track in page["tracks"]]
            copied = set(copy.tracks.filter(key__in=keys).values_list("key", flat=True))
            _copy_tracks([track for track in page["tracks"] if track["key"] not in copied], source, copy)
        copy.last_number = copy.tracks.aggregate(last=Max("number", default=0))["last"]
        copy.save(update_fields=["last_number"])
        ground_truth_forked.send(copy)
    except BaseException:
        store.discard_ground_truths([copy])
        raise
    store.publish_ground_truths([copy])
    return copy


def track_lineage(ground_truth: GroundTruth, key: str) -> str:
    return f"{ground_truth.pk}:{key}"


def _copy_tracks(tracks: list[Json], source: GroundTruth, copy: GroundTruth) -> None:
    rows = Track.objects.bulk_create(
        Track(
            ground_truth=copy,
            key=track["key"],
            number=track["number"],
            taxon_id=track["taxon"],
            attributes=track["attributes"],
            lineage=track["lineage"] or track_lineage(source, track["key"]),
            conflict_of=track["conflict_of"],
            sides=track["sides"],
            first_frame=track["keyframes"][0]["frame"],
            last_frame=track["keyframes"][-1]["frame"],
            keyframe_count=len(track["keyframes"]),
            object_count=count_objects((each["frame"], "outside" in each) for each in track["keyframes"]),
        )
        for track in tracks
    )
    objects = [
        object_from_json(row, each)
        for row, track in zip(rows, tracks, strict=True)
        for each in track["keyframes"]
    ]
    for at in range(0, len(objects), ROWS_PER_TRANSACTION):
        Object.objects.bulk_create(objects[at : at + ROWS_PER_TRANSACTION])
