"""Each crop's consensus, from the table of votes. The rules are in `core/crops/verdicts.py`."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db import transaction
from django.db.models import Count, QuerySet

from annotator.core.annotation import Floats, Ints
from annotator.core.crops.verdicts import Above, Ballot, Standing, Verdict, settle
from annotator.core.labels import aggregate_labels
from annotator.core.progress import Progress, silent
from annotator.projects.ancestry import ancestry
from annotator.projects.models import Project
from annotator.species import queueing, selectors, store
from annotator.species.models import Answer, Crop, Source, Vote

# in the order of a verdict's fields
COLUMNS = ("label_id", "alternative_id", "confidence", "gold", "bad", "doubtful")
# the weight of a label that was given without looking at the crop
HINTS = {Source.INHERITED.value: 0.5, Source.FOLDER.value: 0.3}
SHARED = 0.4  # the part of a cleaning vote's weight that is shared among all the crops on its screen


def refresh(project: Project, crop_ids: Collection[int]) -> None:
    """Update these crops' consensus at once by a plain count, and queue the job that weighs each voter."""
    ids, above = sorted(crop_ids), _above(project)
    for start in range(0, len(ids), store.BATCH):
        some = ids[start : start + store.BATCH]
        verdicts = settle(_ballots(Vote.objects.filter(crop__in=some)), above)
        store.update(COLUMNS, ((*verdicts.get(pk, Verdict()), pk) for pk in some))
    queueing.aggregation(project)


def aggregate(project: Project, progress: Progress = silent) -> int:
    """Work out every crop's consensus by the project's method, and return how many crops changed."""
    method = selectors.setup(project).method

    def by_method(
        item: Ints, worker: Ints, label: Ints, weight: Floats, known: Mapping[int, int]
    ) -> tuple[Ints, Floats]:
        labels, confidence, _ = aggregate_labels(
            item, worker, label, weight=weight, known=known, method=method
        )
        return labels, confidence

    before = _stored(project.crops.all())
    progress(0.1, "Weighing votes")
    verdicts = settle(_ballots(Vote.objects.filter(crop__project=project)), _above(project), by_method)
    changed = [pk for pk, old in before.items() if verdicts.get(pk, Verdict()) != old]
    for start in range(0, len(changed), store.BATCH):
        progress(0.5 + 0.5 * start / len(changed), "Saving")
        with transaction.atomic():
            now = _stored(
                Crop.objects.filter(pk__in=changed[start : start + store.BATCH]).select_for_update()
            )
            # A crop that was voted on meanwhile keeps its newer verdict until the next run.
            store.update(COLUMNS, ((*verdicts.get(pk, Verdict()), pk) for pk in now if now[pk] == before[pk]))
    return len(changed)


def _stored(crops: QuerySet[Crop]) -> dict[int, Verdict]:
    return {pk: Verdict(*rest) for pk, *rest in crops.values_list("pk", *COLUMNS)}


def _above(project: Project) -> Above:
    """For each named label's id, the ids of the labels of the taxa above it."""
    ids = dict(project.labels.filter(taxon__isnull=False).values_list("taxon__name", "pk"))
    higher = ancestry(project)
    return {pk: {ids[name] for name in higher.get(taxon, ()) if name in ids} for taxon, pk in ids.items()}


def _ballots(votes: QuerySet[Vote]) -> dict[int, list[Ballot]]:
    screens = Vote.with_deleted.filter(screen__in=votes.filter(source=Source.CLEANING).values("screen"))
    counted = screens.values_list("user", "screen").annotate(size=Count("pk"))
    sizes = {(user, screen): size for user, screen, size in counted}
    columns = ("crop", "user", "answer", "label", "alternative", "source", "screen", "expert")
    rows = votes.order_by("pk").values_list(*columns).iterator(5000)
    ballots = defaultdict(list)
    # Folders and inherited labels count as separate voters, so that their mistakes lower nobody's weight. The
    # votes of a deleted account also count as a separate voter for each screen.
    voters: dict[tuple[object, ...], int] = {}
    for crop, user, answer, label, alternative, source, screen, expert in rows:
        if source in HINTS:
            standing = Standing.TRUSTED if expert and source == Source.FOLDER else Standing.HINT
            weight, who = HINTS[source], (source, screen if source == Source.FOLDER else user)
        else:
            standing = Standing.EXPERT if expert else Standing.SEEN
            weight, who = 1 - SHARED + SHARED / sizes.get((user, screen), 1), ("person", user or screen)
        labels = tuple(filter(None, (label, alternative))) if answer in (Answer.IS, Answer.IS_NOT) else ()
        person = voters.setdefault(who, len(voters))
        ballots[crop].append(
            Ballot(person, standing, weight, labels, answer == Answer.IS_NOT, answer == Answer.BAD)
        )
    return ballots
