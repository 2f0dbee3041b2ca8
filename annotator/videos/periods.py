"""A deployment's periods: the named stretches of its clock, each of which is one sample."""

import math
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.core.survey.timeline import AnalysedPeriod
from annotator.projects.signals import context_changed
from annotator.videos.models import MAX_SECONDS, Deployment, Period
from annotator.videos.placement import announce_change, lock_deployment
from annotator.videos.signals import timeline_changed


@transaction.atomic
def save_period(period: Period) -> Period:
    deployment = period.deployment
    lock_deployment(deployment)
    validate_period(period)
    if period.name and deployment.periods.filter(name=period.name).exclude(pk=period.pk).exists():
        raise _name_clash(period)
    if not deployment.periods.filter(pk=period.pk, start=period.start, end=period.end).exists():
        period.set_at = timezone.now()
    if period.pk is None:
        period.number = 1 + max(deployment.periods.values_list("number", flat=True), default=0)
    period.save()
    announce_change(deployment)
    return period


@transaction.atomic
def delete_period(period: Period) -> None:
    Period.objects.filter(pk=period.pk).delete()
    announce_change(period.deployment)


@transaction.atomic
def set_periods(deployment: Deployment, periods: Iterable[tuple[str, float | None, float | None]]) -> None:
    """Replace the periods with these names, starts and ends.

    One whose name stays is the same period, and keeps the number under which its sample may have been
    published. Periods with no name are matched in order.
    """
    lock_deployment(deployment)
    wanted = [Period(deployment=deployment, name=name, start=start, end=end) for name, start, end in periods]
    names = set()
    for period in wanted:
        validate_period(period)
        if period.name and period.name in names:
            raise _name_clash(period)
        names.add(period.name)
    old = list(Period.objects.filter(deployment=deployment))
    kept = {period.name: period for period in old if period.name and period.name in names}
    spare = [period for period in old if not period.name]
    dropped = [period for period in old if period.name and period.name not in kept]
    last_number, changed = max((period.number for period in old), default=0), False
    for period in wanted:
        same = kept.get(period.name) or (spare.pop(0) if spare else None)
        if same is None:
            period.number = last_number = last_number + 1
        elif (same.name, same.start, same.end) == (period.name, period.start, period.end):
            continue
        else:
            period.pk, period.number = same.pk, same.number
        period.save()
        changed = True
    Period.objects.filter(pk__in=[period.pk for period in spare + dropped]).delete()
    if changed or spare or dropped:
        announce_change(deployment)


@transaction.atomic
def save_many_periods(periods: Sequence[Period]) -> None:
    """Store new and changed periods of one project at once. The caller has validated and numbered them."""
    if not periods:
        return
    fields = ["name", "start", "end", "set_at"]
    Period.objects.bulk_create(
        periods, 500, update_conflicts=True, update_fields=fields, unique_fields=["pk"]
    )
    context_changed.send(periods[0].deployment.project_id)
    changed = Deployment.objects.filter(pk__in={period.deployment_id for period in periods})
    for deployment in changed.exclude(videos=None):
        timeline_changed.send(deployment)


def validate_period(period: Period) -> None:
    period.name = period.name.strip()
    if period.deployment.is_unsorted:
        raise InputError("Unsorted videos share no period. Put them in a deployment first.")
    if len(period.name) > 200 or not period.name.isprintable():
        raise InputError("A period's name must be plain text of at most 200 characters.")
    edges = [edge for edge in (period.start, period.end) if edge is not None]
    if not all(math.isfinite(edge) and 0 <= edge <= MAX_SECONDS for edge in edges):
        raise InputError("A period's start and end must be times on the deployment's clock, from 0.")
    if fault := AnalysedPeriod(period.start, period.end).fault():
        raise InputError(fault)


def _name_clash(period: Period) -> InputError:
    return InputError(f'"{period.deployment.name}" already has a period called "{period.name}".')
