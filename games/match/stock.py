"""The crops and species that the game may show."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import Exists, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from annotator.challenges.selectors import hidden_videos
from annotator.projects.ancestry import ancestry
from annotator.projects.models import Project, Rank
from annotator.species.models import Crop, CropKind, Label, Reference
from annotator.species.selectors import labels
from games.flash.models import Opening
from games.match.models import Showing

UPLOADED = Q(kind__in=[CropKind.UPLOADED, CropKind.REFERENCE])
OF_OPEN_VIDEOS = Q(video__in=Opening.objects.values("video"))


def showing_of(project: Project) -> Showing:
    return Showing.objects.filter(project=project).first() or Showing(project=project)


def showable(project: Project | int) -> QuerySet[Crop]:
    """The crops that the admin allows players to see.

    Every picture that a player gets is checked against this.
    """
    showing = Showing.objects.filter(project=project)
    uploads, videos = Exists(showing.filter(uploads=True)), Exists(showing.filter(videos=True))
    allowed = Crop.objects.filter(Q(uploads, UPLOADED) | Q(videos, OF_OPEN_VIDEOS), project=project)
    return allowed.exclude(video__in=hidden_videos())


def species(project: Project | int) -> QuerySet[Label]:
    return labels(project).filter(taxon__rank=Rank.SPECIES)


def _surest(project: int) -> QuerySet[Crop, tuple[Any, int]]:
    place = Window(RowNumber(), partition_by=F("label"), order_by=["-confidence", "pk"])
    sure = showable(project).filter(bad=False, gold=True, alternative=None, label__in=species(project))
    return sure.annotate(place=place).filter(place=1).values_list("label", "pk")


def _chosen(project: int) -> QuerySet[Reference, tuple[Any, int]]:
    chosen = Reference.objects.filter(
        label__in=species(project), crop__in=showable(project).filter(bad=False)
    )
    return chosen.order_by("-pk").values_list("label", "crop")


def portraits(project: Project) -> dict[int, int]:
    """A crop to picture each species: its first reference picture, or else its most certain gold crop."""
    return dict(_surest(project.pk)) | dict(_chosen(project.pk))


def askable(project: Project, pictured: dict[int, int]) -> QuerySet[Crop]:
    """The crops that players may be asked about.

    This leaves out every view or copy of a fish that pictures a species, and crops that wait to be clustered.
    """
    taken = Crop.objects.filter(pk__in=pictured.values())
    crops = showable(project).filter(Q(gold=True) | Q(cluster__isnull=False), bad=False)
    return (
        crops.exclude(kind=CropKind.REFERENCE)
        .exclude(fish__in=taken.values("fish"))
        .exclude(digest__in=taken.exclude(digest="").values("digest"))
        .exclude(
            Q(gold=True) & ~Q(label__in=[pk for pk, some in meanings(project, pictured).items() if some])
        )
    )


def meanings(project: Project, among: Collection[int]) -> dict[int | None, frozenset[int]]:
    """For each named label, the species in `among` that it stands for.

    A genus or family stands for several.
    """
    names = dict(labels(project).exclude(taxon=None).values_list("pk", "taxon__name"))
    higher = ancestry(project)
    under = defaultdict(set)
    for pk in names.keys() & among:
        for name in (names[pk], *higher.get(names[pk], ())):
            under[name].add(pk)
    return {pk: frozenset(under[name]) for pk, name in names.items()}
