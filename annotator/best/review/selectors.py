from collections.abc import Iterable, Sequence

from django.db.models import Count, Exists, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import Http404

from annotator.best.models import BestGroundTruth, Dispute, Ruling
from annotator.best.review import store
from annotator.core.annotation import Track
from annotator.groundtruth.access import blind_tasks
from annotator.groundtruth.rows import MAX_INTEGER, Json
from annotator.groundtruth.selectors import window_json
from annotator.projects.access import Visitor
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.videos.models import Video


def _answering_rulings() -> QuerySet[Ruling]:
    return Ruling.objects.filter(withdrawn_at=None, video=OuterRef("best__video"), dispute=OuterRef("key"))


def _with_ruling(rows: QuerySet[Dispute]) -> QuerySet[Dispute]:
    """Annotate each dispute with `ruling`, the id of the ruling that settles it.

    A new or withdrawn ruling shows at once, before there is a version that knows of it.
    """
    earlier = Ruling.objects.filter(withdrawn_at=None, pk=OuterRef("settled_by")).values("pk")
    answer = _answering_rulings().values("pk")[:1]
    return rows.annotate(ruling=Coalesce(Subquery(answer), Subquery(earlier), output_field=IntegerField()))


def _filter_settled(rows: QuerySet[Dispute], *, settled: bool) -> QuerySet[Dispute]:
    """Keep the settled disputes, or the open ones.

    This uses joins, because filtering on the `ruling` annotation would search once for each dispute.
    """
    if settled:
        return rows.filter(
            Q(settled_by__isnull=False, settled_by__withdrawn_at=None) | Exists(_answering_rulings())
        )
    return rows.filter(
        Q(settled_by=None) | Q(settled_by__withdrawn_at__isnull=False), ~Exists(_answering_rulings())
    )


def current_disputes(subject: Video | Project, *, settled: bool | None = None) -> QuerySet[Dispute]:
    """The disputes in each video's current version, worst first, each annotated with its `ruling`."""
    rows = Dispute.objects.filter(best__in=BestGroundTruth.objects.current_in(subject))
    rows = rows if settled is None else _filter_settled(rows, settled=settled)
    return _with_ruling(rows).select_related("best__video").defer("packed", "people")


def visible_disputes(
    user: Visitor, subject: Video | Project, *, settled: bool | None = None
) -> QuerySet[Dispute]:
    """The current disputes, without those of any video on which this user has a blind task."""
    blind = list(blind_tasks(user).values_list("video", flat=True))
    return current_disputes(subject, settled=settled).exclude(best__video__in=blind)


def open_dispute_counts(versions: Iterable[BestGroundTruth]) -> dict[int, int]:
    """The number of open disputes in each of these versions, by video id."""
    rows = _filter_settled(Dispute.objects.filter(best__in=versions), settled=False)
    return dict(rows.order_by().values_list("best__video").annotate(Count("pk")))


def get_dispute(video: Video, key: str) -> Dispute:
    """Load a dispute from the newest version that has it, since a new version may have come meanwhile."""
    rows = Dispute.objects.filter(best__video=video, best__version__isnull=False, key=key)
    found = _with_ruling(rows).select_related("best__video").order_by("-best__version").first()
    if found is None:
        raise Http404("This dispute is gone, since the work that it was about has changed. Reload the list.")
    return found


def dispute_versions_json(row: Dispute) -> Json:
    """The disputed fish as it was fused, and as each person drew it."""
    matter, sides = store.read_dispute(row, taxon_names(row.best.video.project_id))
    people = [
        {
            "ground_truth": person["ground_truth"],
            "author": person["author"],
            "marked": bool(side.tracks),
            "taxon": person["taxon"],
            "own_peak": person.get("own_peak"),
            "tracks": _tracks_json(side.tracks),
        }
        for person, side in zip(row.people, sides, strict=True)
    ]
    return {"fused": _tracks_json([matter.fish])[0], "people": people}


def _tracks_json(tracks: Sequence[Track]) -> list[Json]:
    return list(window_json(tracks, 0, MAX_INTEGER)["tracks"])
