"""A deployment's periods: the named stretches of its clock, each of which is one sample."""

import math
from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.core.survey.timeline import AnalysedPeriod
from annotator.videos.models import MAX_SECONDS, Deployment, Period
from annotator.videos.placement import announce_change, lock_deployment


@transaction.atomic
def save_period(period: Period) -> Period:
    deployment = period.deployment
    lock_deployment(deployment)
    _validate(period)
    if deployment.periods.filter(name=period.name).exclude(pk=period.pk).exists():
        raise _name_clash(period)
    if not deployment.periods.filter(pk=period.pk, start=period.start, end=period.end).exists():
        period.set_at = timezone.now()
    period.save()
    announce_change(deployment)
    return period


@transaction.atomic
def delete_period(period: Period) -> None:
    Period.objects.filter(pk=period.pk).delete()
    announce_change(period.deployment)


@transaction.atomic
def set_periods(deployment: Deployment, periods: Iterable[tuple[str, float | None, float | None]]) -> None:
    """Replace the periods with these names, starts and ends. One whose name stays is the same period."""
    lock_deployment(deployment)
    old = {period.name: period for period in deployment.periods.all()}
    names, changed = set(), []
    for name, start, end in periods:
        period = Period(deployment=deployment, name=name, start=start, end=end)
        _validate(period)
        if period.name in names:
            raise _name_clash(period)
        names.add(period.name)
        same = old.pop(period.name, None)
        if same is None or (same.start, same.end) != (start, end):
            period.pk = same.pk if same else None
            changed.append(period)
    deployment.periods.filter(name__in=old).delete()
    for period in changed:
        period.save()
    if changed or old:
        announce_change(deployment)


def _validate(period: Period) -> None:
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
    called = f'called "{period.name}"' if period.name else "with no name"
    return InputError(f'"{period.deployment.name}" already has a period {called}. Choose another name.')
