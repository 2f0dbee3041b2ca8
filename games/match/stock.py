"""The crops and species that the game may show, and what experts and other players have said about those
crops.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Exists, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from annotator.challenges.selectors import hidden_test_videos
from annotator.common.queries import built_once
from annotator.projects.models import Project, Rank, User
from annotator.projects.taxa import taxon_ancestry
from annotator.species.models import Crop, CropKind, Label, Reference, Vote, VoteAnswer, VoteSource
from annotator.species.selectors import current_labels
from games.flash.models import Opening
from games.match.models import Showing
from games.match.rules import Opinion

UPLOADED = Q(kind__in=[CropKind.UPLOADED, CropKind.REFERENCE])
OF_OPEN_VIDEOS = Q(video__in=Opening.objects.values("video"))

MIN_SPECIES = 2


def project_showing(project: Project) -> Showing:
    return Showing.objects.filter(project=project).first() or Showing(project=project)


@built_once
def showable_crops(project: Project | int) -> QuerySet[Crop]:
    """The crops that the admin allows players to see.

    Every picture that a player gets is checked against this.
    """
    showing = Showing.objects.filter(project=project)
    uploads, videos = Exists(showing.filter(uploads=True)), Exists(showing.filter(videos=True))
    allowed = Crop.objects.filter(Q(uploads, UPLOADED) | Q(videos, OF_OPEN_VIDEOS), project=project)
    return allowed.exclude(video__in=hidden_test_videos())


def species_labels(project: Project | int) -> QuerySet[Label]:
    return current_labels(project).filter(taxon__rank=Rank.SPECIES)


def _surest_gold_crops(project: int) -> QuerySet[Crop, tuple[Any, int]]:
    place = Window(RowNumber(), partition_by=F("label"), order_by=["-confidence", "pk"])
    sure = showable_crops(project).filter(
        bad=False, gold=True, alternative=None, label__in=species_labels(project)
    )
    return sure.annotate(place=place).filter(place=1).values_list("label", "pk")


def _reference_crops(project: int) -> QuerySet[Reference, tuple[Any, int]]:
    chosen = Reference.objects.filter(
        label__in=species_labels(project), crop__in=showable_crops(project).filter(bad=False)
    )
    return chosen.order_by("-pk").values_list("label", "crop")


def species_portraits(project: Project) -> dict[int, int]:
    """A crop to picture each species: its first reference picture, or else its most certain gold crop."""
    return dict(_surest_gold_crops(project.pk)) | dict(_reference_crops(project.pk))


def askable_crops(project: Project, pictured: dict[int, int]) -> QuerySet[Crop]:
    """The crops that players may be asked about.

    This leaves out every view or copy of a fish that pictures a species, and crops that wait to be clustered.
    """
    taken = Crop.objects.filter(pk__in=pictured.values())
    crops = showable_crops(project).filter(Q(gold=True) | Q(cluster__isnull=False), bad=False)
    return (
        crops.exclude(kind=CropKind.REFERENCE)
        .exclude(fish__in=taken.values("fish"))
        .exclude(digest__in=taken.exclude(digest="").values("digest"))
        .exclude(
            Q(gold=True)
            & ~Q(label__in=[pk for pk, some in species_by_label(project, pictured).items() if some])
        )
    )


def species_by_label(project: Project, among: Collection[int]) -> dict[int | None, frozenset[int]]:
    """For each named label, the species in `among` that it stands for.

    A genus or family stands for several.
    """
    names = dict(current_labels(project).exclude(taxon=None).values_list("pk", "taxon__name"))
    higher = taxon_ancestry(project)
    under = defaultdict(set)
    for pk in names.keys() & among:
        for name in (names[pk], *higher.get(names[pk], ())):
            under[name].add(pk)
    return {pk: frozenset(under[name]) for pk, name in names.items()}


SpeciesByLabel = Mapping[int | None, Opinion]


def expert_opinions(crops: list[int], meanings: SpeciesByLabel) -> defaultdict[int, list[Opinion]]:
    return _latest_opinions(Vote.objects.filter(crop__in=crops, expert=True, answer=VoteAnswer.IS), meanings)


def player_opinions(crop: int, player: User, meanings: SpeciesByLabel) -> list[Opinion]:
    return _latest_opinions(
        Vote.objects.filter(crop=crop, source=VoteSource.GAME).exclude(user=player), meanings
    )[crop]


def _latest_opinions(votes: QuerySet[Vote], meanings: SpeciesByLabel) -> defaultdict[int, list[Opinion]]:
    """For each crop, each person's latest opinion."""
    rows = votes.order_by("pk").values_list("crop", "user", "label", "alternative")
    last = {(crop, user): said for crop, user, *said in rows}
    found: defaultdict[int, list[Opinion]] = defaultdict(list)
    for (crop, _), said in last.items():
        found[crop].append(frozenset(species for label in said for species in meanings.get(label, ())))
    return found
