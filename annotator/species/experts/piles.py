"""What waits for an expert, and dealing it out a sheet at a time."""

import math
import random
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator.projects.models import Project, User
from annotator.species.experts.models import MOST_SHOWN, Pile, Sheet
from annotator.species.models import Answer, Crop, Source, Vote

SAMPLE_EVERY = 4  # one cluster in this many is named by several experts
PANEL = 3  # experts for each of those, as in the paper
HELD_FOR = timedelta(minutes=30)  # how long an open sheet keeps its images from other experts


def unnamed(project: Project) -> QuerySet[Crop]:
    """Clustered crops that no expert has named, directly or through their cluster.

    Crops that cleaners marked as different from the rest of their screen are left out.
    """
    reached = Q(expert=True) | Q(source=Source.INHERITED) | Q(source=Source.CLEANING, answer=Answer.IS_NOT)
    votes = Vote.objects.filter(reached, crop=OuterRef("pk"))
    return project.crops.filter(~Exists(votes), cluster__isnull=False, bad=False)


def _doubtful(project: Project) -> QuerySet[Crop]:
    """The doubtful crops, least certain first.

    Crops that cleaners moved to an unnamed label are included, because no cluster's sheet has them.
    """
    moved = Vote.objects.filter(source=Source.CLEANING, answer=Answer.IS_NOT, crop=OuterRef("pk"))
    nameless = Q(Exists(moved), label__isnull=False, label__taxon=None)
    return project.crops.filter(Q(doubtful=True) | nameless).order_by("confidence", "pk")


def _new_to(expert: User, crops: QuerySet[Crop]) -> QuerySet[Crop]:
    seen = Sheet.objects.filter(expert=expert, answered_at__isnull=False, crops__isnull=False)
    named = Vote.objects.filter(user=expert, expert=True)
    return crops.exclude(pk__in=seen.values("crops")).exclude(pk__in=named.values("crop"))


def _held(project: Project, expert: User) -> QuerySet[Sheet]:
    recent = Q(dealt_at__gt=timezone.now() - HELD_FOR)
    return project.sheets.filter(recent | Q(expert=expert), answered_at=None)


def _blind(project: Project, expert: User) -> QuerySet[Sheet]:
    """Other experts' sampled sheets that still need an opinion."""
    fresh = _new_to(expert, Crop.objects.filter(sheets=OuterRef("pk")))
    sheets = project.sheets.filter(Exists(fresh), sampled=True, answered_at__isnull=False)
    opinions = Count("copies", filter=Q(copies__answered_at__isnull=False))
    return sheets.annotate(opinions=opinions).filter(opinions__lt=PANEL - 1).order_by("-opinions", "pk")


def _sizes(crops: QuerySet[Crop], field: str) -> list[tuple[int | None, int]]:
    return list(crops.values_list(field).annotate(count=Count("pk")).order_by("-count", field))


def left(project: Project, expert: User) -> dict[str, int]:
    doubts = _sizes(_new_to(expert, _doubtful(project)), "label")
    return {
        Pile.CLUSTERS: len(_sizes(_new_to(expert, unnamed(project)), "cluster")),
        Pile.DOUBTFUL: sum(math.ceil(count / MOST_SHOWN) for _, count in doubts),
        Pile.BLIND: _blind(project, expert).count(),
    }


@transaction.atomic
def next_sheet(
    project: Project, expert: User, pile: str | None = None, skip: Collection[int] = ()
) -> Sheet | None:
    """The expert's open sheet, or else a new one.

    Blind sheets are dealt first, because experts who stop early would otherwise never get any.
    """
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # two experts may ask at once
    dealers = {Pile.BLIND: _deal_blind, Pile.CLUSTERS: _deal_cluster, Pile.DOUBTFUL: _deal_doubtful}
    wanted = [each for each in dealers if pile in (None, each)]
    waiting = project.sheets.filter(expert=expert, answered_at=None, pile__in=wanted).exclude(pk__in=skip)
    for sheet in waiting.order_by("pk"):
        if _resume(sheet):
            return sheet
    return next(filter(None, (dealers[each](project, expert) for each in wanted)), None)


def _resume(sheet: Sheet) -> bool:
    """Remove the crops that were named since the sheet was dealt, and say whether any are left."""
    since = Q(user=sheet.expert) if sheet.pile == Pile.BLIND else Q(created_at__gt=sheet.dealt_at)
    named = Vote.objects.filter(since, crop__sheets=sheet, expert=True)
    sheet.crops.remove(*named.values_list("crop", flat=True))
    if not sheet.crops.exists():
        sheet.delete()
        return False
    sheet.save(update_fields=["dealt_at"])
    return True


def _free(project: Project, expert: User, crops: QuerySet[Crop]) -> QuerySet[Crop]:
    held = _held(project, expert).filter(crops__isnull=False)
    return _new_to(expert, crops).exclude(pk__in=held.values("crops"))


def _deal(sheet: Sheet, crop_ids: Collection[int]) -> Sheet:
    sheet.save()
    sheet.crops.set(crop_ids)
    return sheet


def _deal_cluster(project: Project, expert: User) -> Sheet | None:
    held = _held(project, expert).filter(cluster__isnull=False).values("cluster")
    crops = _free(project, expert, unnamed(project)).exclude(cluster__in=held)
    if not (sizes := _sizes(crops, "cluster")):
        return None
    largest = sizes[0][0]
    members = list(crops.filter(cluster=largest).values_list("pk", flat=True))
    sampled = project.sheets.filter(pile=Pile.CLUSTERS).count() % SAMPLE_EVERY == 0
    sheet = Sheet(project=project, expert=expert, pile=Pile.CLUSTERS, cluster_id=largest, sampled=sampled)
    return _deal(sheet, random.sample(members, min(MOST_SHOWN, len(members))))


def _deal_doubtful(project: Project, expert: User) -> Sheet | None:
    """Deal doubtful crops that share their likeliest label, so that one name will fit most of them."""
    crops = _free(project, expert, _doubtful(project))
    if not (sizes := _sizes(crops, "label")):
        return None
    alike = crops.filter(label=sizes[0][0]).values_list("pk", flat=True)[:MOST_SHOWN]
    return _deal(Sheet(project=project, expert=expert, pile=Pile.DOUBTFUL), list(alike))


def _deal_blind(project: Project, expert: User) -> Sheet | None:
    original = _blind(project, expert).exclude(copies__expert=expert).first()
    if original is None:
        return None
    crops = _new_to(expert, original.crops.all()).values_list("pk", flat=True)
    return _deal(Sheet(project=project, expert=expert, pile=Pile.BLIND, copy_of=original), list(crops))
