from collections.abc import Sequence

from django.db.models import Count, IntegerField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import Http404

from annotator.best.models import BestGroundTruth
from annotator.best.review import store
from annotator.best.review.models import Dispute, Ruling
from annotator.core.annotation import Track
from annotator.groundtruth.edit_serializers import MAX_INTEGER
from annotator.groundtruth.rows import Json
from annotator.groundtruth.windows import window_of
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video


def _with_ruling(rows: QuerySet[Dispute]) -> QuerySet[Dispute]:
    """A ruling, or taking one back, shows at once, before there is a version that knows of it."""
    standing = Ruling.objects.filter(withdrawn_at=None).values("pk")
    answer = standing.filter(video=OuterRef("best__video"), dispute=OuterRef("key"))
    earlier = standing.filter(pk=OuterRef("settled_by"))
    return rows.annotate(
        ruling=Coalesce(Subquery(answer[:1]), Subquery(earlier), output_field=IntegerField())
    )


def disputes(subject: Video | Project, *, settled: bool | None = None) -> QuerySet[Dispute]:
    """In each video's current version, worst first. `ruling` is the id of the one that settles each."""
    videos = Video.objects.filter(pk=subject.pk) if isinstance(subject, Video) else subject.videos.all()
    newest = BestGroundTruth.objects.filter(video=OuterRef("pk")).values("pk")[:1]
    rows = Dispute.objects.filter(best__in=videos.annotate(best=Subquery(newest)).values("best"))
    rows = _with_ruling(rows).select_related("best__video").defer("packed", "people")
    return rows if settled is None else rows.filter(ruling__isnull=not settled)  # type: ignore[misc]


def open_counts(versions: Sequence[BestGroundTruth]) -> dict[int, int]:
    """By video id."""
    rows = _with_ruling(Dispute.objects.filter(best__in=versions)).filter(ruling=None)  # type: ignore[misc]
    return dict(rows.order_by().values_list("best__video").annotate(Count("pk")))


def dispute(video: Video, key: str) -> Dispute:
    """From the newest version that has it: the expert may have been looking while a new one came."""
    rows = Dispute.objects.filter(best__video=video, best__version__isnull=False, key=key)
    found = _with_ruling(rows).select_related("best__video").order_by("-best__version").first()
    if found is None:
        raise Http404("This dispute is gone, since the work that it was about has changed. Reload the list.")
    return found


def versions(row: Dispute) -> Json:
    matter, sides = store.read_dispute(row, taxon_names(row.best.video.project_id))
    people = [
        {
            "ground_truth": person["ground_truth"],
            "author": person["author"],
            "marked": bool(side.tracks),
            "taxon": person["taxon"],
            "tracks": _tracks_json(side.tracks),
        }
        for person, side in zip(row.people, sides, strict=True)
    ]
    return {"fused": _tracks_json([matter.fish])[0], "people": people}


def _tracks_json(tracks: Sequence[Track]) -> list[Json]:
    return list(window_of(tracks, 0, MAX_INTEGER)["tracks"])
