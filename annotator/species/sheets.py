"""Naming by experts: deals the waiting crops a sheet at a time, and stores an expert's answers as votes."""

import math
import random
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.projects.models import Project, User
from annotator.species import selectors, votes
from annotator.species.labels import label_for_taxon, name_choices, resolve_typed_name
from annotator.species.models import SHEET_SIZE, Crop, Pile, Sheet, Vote, VoteAnswer, VoteSource

SAMPLE_EVERY = 4  # one cluster in this many is named by several experts
EXPERTS_PER_SAMPLE = 3  # experts for each of those, as in the paper
HELD_FOR = timedelta(minutes=30)  # how long an open sheet keeps its images from other experts


def unnamed_crops(project: Project) -> QuerySet[Crop]:
    """Clustered crops that no expert has named, directly or through their cluster.

    Crops that cleaners marked as different from the rest of their screen are left out.
    """
    reached = (
        Q(expert=True)
        | Q(source=VoteSource.INHERITED)
        | Q(source=VoteSource.CLEANING, answer=VoteAnswer.IS_NOT)
    )
    votes = Vote.objects.filter(reached, crop=OuterRef("pk"))
    return project.crops.filter(~Exists(votes), cluster__isnull=False, bad=False)


def _doubtful_crops(project: Project) -> QuerySet[Crop]:
    """The doubtful crops, least certain first.

    Crops that cleaners moved to an unnamed label are included, because no cluster's sheet has them.
    """
    moved = Vote.objects.filter(source=VoteSource.CLEANING, answer=VoteAnswer.IS_NOT, crop=OuterRef("pk"))
    nameless = Q(Exists(moved), label__isnull=False, label__taxon=None)
    return project.crops.filter(Q(doubtful=True) | nameless).order_by("confidence", "pk")


def _unseen_by(expert: User, crops: QuerySet[Crop]) -> QuerySet[Crop]:
    seen = Sheet.objects.filter(expert=expert, answered_at__isnull=False, crops__isnull=False)
    named = Vote.objects.filter(user=expert, expert=True)
    return crops.exclude(pk__in=seen.values("crops")).exclude(pk__in=named.values("crop"))


def _held_sheets(project: Project, expert: User) -> QuerySet[Sheet]:
    recent = Q(dealt_at__gt=timezone.now() - HELD_FOR)
    return project.sheets.filter(recent | Q(expert=expert), answered_at=None)


def _sheets_needing_opinion(project: Project, expert: User) -> QuerySet[Sheet]:
    """Other experts' sampled sheets that still need an opinion."""
    fresh = _unseen_by(expert, Crop.objects.filter(sheets=OuterRef("pk")))
    sheets = project.sheets.filter(Exists(fresh), sampled=True, answered_at__isnull=False)
    opinions = Count("copies", filter=Q(copies__answered_at__isnull=False))
    return (
        sheets.annotate(opinions=opinions)
        .filter(opinions__lt=EXPERTS_PER_SAMPLE - 1)
        .order_by("-opinions", "pk")
    )


def _group_sizes(crops: QuerySet[Crop], field: str) -> list[tuple[int | None, int]]:
    return list(crops.values_list(field).annotate(count=Count("pk")).order_by("-count", field))


def count_sheets_left(project: Project, expert: User) -> dict[str, int]:
    doubts = _group_sizes(_unseen_by(expert, _doubtful_crops(project)), "label")
    return {
        Pile.CLUSTERS: len(_group_sizes(_unseen_by(expert, unnamed_crops(project)), "cluster")),
        Pile.DOUBTFUL: sum(math.ceil(count / SHEET_SIZE) for _, count in doubts),
        Pile.BLIND: _sheets_needing_opinion(project, expert).count(),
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
        if _resume_sheet(sheet):
            return sheet
    return next(filter(None, (dealers[each](project, expert) for each in wanted)), None)


def _resume_sheet(sheet: Sheet) -> bool:
    """Remove the crops that were named since the sheet was dealt, and say whether any are left."""
    since = Q(user=sheet.expert) if sheet.pile == Pile.BLIND else Q(created_at__gt=sheet.dealt_at)
    named = Vote.objects.filter(since, crop__sheets=sheet, expert=True)
    sheet.crops.remove(*named.values_list("crop", flat=True))
    if not sheet.crops.exists():
        sheet.delete()
        return False
    sheet.save(update_fields=["dealt_at"])
    return True


def _available_crops(project: Project, expert: User, crops: QuerySet[Crop]) -> QuerySet[Crop]:
    held = _held_sheets(project, expert).filter(crops__isnull=False)
    return _unseen_by(expert, crops).exclude(pk__in=held.values("crops"))


def _save_sheet(sheet: Sheet, crop_ids: Collection[int]) -> Sheet:
    sheet.save()
    sheet.crops.set(crop_ids)
    return sheet


def _deal_cluster(project: Project, expert: User) -> Sheet | None:
    held = _held_sheets(project, expert).filter(cluster__isnull=False).values("cluster")
    crops = _available_crops(project, expert, unnamed_crops(project)).exclude(cluster__in=held)
    if not (sizes := _group_sizes(crops, "cluster")):
        return None
    largest = sizes[0][0]
    members = list(crops.filter(cluster=largest).values_list("pk", flat=True))
    sampled = project.sheets.filter(pile=Pile.CLUSTERS).count() % SAMPLE_EVERY == 0
    sheet = Sheet(project=project, expert=expert, pile=Pile.CLUSTERS, cluster_id=largest, sampled=sampled)
    return _save_sheet(sheet, random.sample(members, min(SHEET_SIZE, len(members))))


def _deal_doubtful(project: Project, expert: User) -> Sheet | None:
    """Deal doubtful crops that share their likeliest label, so that one name will fit most of them."""
    crops = _available_crops(project, expert, _doubtful_crops(project))
    if not (sizes := _group_sizes(crops, "label")):
        return None
    alike = crops.filter(label=sizes[0][0]).values_list("pk", flat=True)[:SHEET_SIZE]
    return _save_sheet(Sheet(project=project, expert=expert, pile=Pile.DOUBTFUL), list(alike))


def _deal_blind(project: Project, expert: User) -> Sheet | None:
    original = _sheets_needing_opinion(project, expert).exclude(copies__expert=expert).first()
    if original is None:
        return None
    crops = _unseen_by(expert, original.crops.all()).values_list("pk", flat=True)
    return _save_sheet(Sheet(project=project, expert=expert, pile=Pile.BLIND, copy_of=original), list(crops))


MAX_SUGGESTIONS = 3


def name_choices_json(project: Project) -> list[dict[str, Any]]:
    named = list(selectors.current_labels(project).exclude(taxon=None))
    pictures = selectors.label_pictures(named, 1)
    urls = {each.taxon_id: selectors.picture_url(crop.pk) for each in named for crop in pictures[each.pk]}
    fields = ("name", "common_name", "rank", "synonyms")
    return [
        {name: getattr(taxon, name) for name in fields} | {"picture": urls.get(taxon.pk)}
        for taxon in name_choices(project)
    ]


def naming_state(project: Project, expert: User) -> dict[str, Any]:
    done = project.sheets.filter(expert=expert, answered_at__isnull=False).count()
    return {"left": count_sheets_left(project, expert), "done": done, "choices": name_choices_json(project)}


def sheet_json(sheet: Sheet) -> dict[str, Any]:
    crops = list(sheet.crops.order_by("pk"))
    rest = unnamed_crops(sheet.project).filter(cluster=sheet.cluster_id).exclude(sheets=sheet)
    named = sheet.crops.filter(label__taxon__isnull=False).values_list("label__taxon__name")
    commonest = named.annotate(count=Count("pk")).order_by("-count", "label__taxon__name")
    return {
        "id": sheet.pk,
        "pile": sheet.pile,
        "crops": [selectors.crop_json(crop) for crop in crops],
        "others": rest.count() if sheet.cluster_id else 0,
        "suggestions": [] if sheet.blind else [name for name, _ in commonest[:MAX_SUGGESTIONS]],
    }


Names = Sequence[str]  # one name, two for "A or B", or none for a bad image


@transaction.atomic
def answer_sheet(
    sheet: Sheet,
    answer: Names | None,
    exceptions: Mapping[int, Names],
    *,
    clicks: int = 0,
    seconds: float = 0,
) -> None:
    """Store an expert's names as votes, which makes the images on the sheet gold.

    If `answer` holds for most of those images, the rest of their cluster inherits it.
    """
    # The lock is needed because a retry may arrive while the first request is still running.
    Sheet.objects.select_for_update().filter(pk=sheet.pk).first()
    shown = list(sheet.crops.values_list("pk", flat=True))
    if not set(exceptions) <= set(shown):
        raise InputError("Some of these images are no longer on this sheet. Reload the page.")
    names_by_crop = {pk: names for pk in shown if (names := exceptions.get(pk, answer)) is not None}
    typed = sorted({name for names in names_by_crop.values() for name in names})
    label = {name: label_for_taxon(resolve_typed_name(sheet.project, name)).pk for name in typed}

    def vote(crop_id: int, names: Names, source: VoteSource) -> Vote:
        first, second, *_ = [*(label[name] for name in names), None, None]
        kind = VoteAnswer.IS if names else VoteAnswer.BAD
        return Vote(crop_id=crop_id, answer=kind, label_id=first, alternative_id=second, source=source)

    votes.retract_votes(sheet.expert, sheet.vote_key)
    new_votes = [vote(pk, names, VoteSource.EXPERT) for pk, names in names_by_crop.items()]
    # Bad images say nothing of which species the others are.
    informative = [list(names) for names in names_by_crop.values() if names or not answer]
    if answer is not None and sheet.cluster_id and 2 * informative.count(list(answer)) > len(informative):
        rest = unnamed_crops(sheet.project).filter(cluster=sheet.cluster_id).exclude(pk__in=shown)
        new_votes += [vote(pk, answer, VoteSource.INHERITED) for pk in rest.values_list("pk", flat=True)]
    votes.cast_votes(sheet.expert, new_votes, sheet.vote_key)
    sheet.answered_at, sheet.clicks, sheet.seconds = timezone.now(), clicks, seconds
    sheet.save()


@transaction.atomic
def undo_sheet(sheet: Sheet) -> None:
    votes.retract_votes(sheet.expert, sheet.vote_key)
    sheet.answered_at = None
    sheet.save()
