"""An expert's answers on a sheet, as votes."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.species import votes
from annotator.species.experts import piles
from annotator.species.experts.models import Sheet
from annotator.species.experts.names import taxon_called
from annotator.species.labels import label_for
from annotator.species.models import Answer, Source, Vote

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
    label = {name: label_for(taxon_called(sheet.project, name)).pk for name in typed}

    def vote(crop_id: int, names: Names, source: Source) -> Vote:
        first, second, *_ = [*(label[name] for name in names), None, None]
        kind = Answer.IS if names else Answer.BAD
        return Vote(crop_id=crop_id, answer=kind, label_id=first, alternative_id=second, source=source)

    votes.retract(sheet.expert, sheet.vote_key)
    new_votes = [vote(pk, names, Source.EXPERT) for pk, names in names_by_crop.items()]
    # Bad images say nothing of which species the others are.
    informative = [list(names) for names in names_by_crop.values() if names or not answer]
    if answer is not None and sheet.cluster_id and 2 * informative.count(list(answer)) > len(informative):
        rest = piles.unnamed(sheet.project).filter(cluster=sheet.cluster_id).exclude(pk__in=shown)
        new_votes += [vote(pk, answer, Source.INHERITED) for pk in rest.values_list("pk", flat=True)]
    votes.cast(sheet.expert, new_votes, sheet.vote_key)
    sheet.answered_at, sheet.clicks, sheet.seconds = timezone.now(), clicks, seconds
    sheet.save()


@transaction.atomic
def undo_sheet(sheet: Sheet) -> None:
    votes.retract(sheet.expert, sheet.vote_key)
    sheet.answered_at = None
    sheet.save()
