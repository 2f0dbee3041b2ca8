"""Casts and retracts votes, from whichever screen, and works out each crop's consensus from them.

The rules of the consensus are in `annotator.core.crops`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from django.db import transaction
from django.db.models import Count, QuerySet

from annotator.core.annotation import Floats, Ints
from annotator.core.crops.verdicts import Authority, CropBallot, CropVerdict, HigherTaxa, decide_verdicts
from annotator.core.errors import InputError
from annotator.core.labels import aggregate_labels
from annotator.core.progress import Progress, no_progress
from annotator.projects.models import Project, User
from annotator.projects.taxa import taxon_ancestry
from annotator.species import job_queue, selectors
from annotator.species.crops import store
from annotator.species.models import Crop, Vote, VoteAnswer, VoteSource


@transaction.atomic
def cast_votes(user: User | None, votes: Iterable[Vote], screen: str) -> None:
    """Store unsaved votes, each with its crop, answer, label and source.

    They replace what this person said about the same crops on this screen, so repeating is harmless.
    """
    votes = list(votes)
    if not votes:
        return
    crop_ids = {vote.crop_id for vote in votes}
    project = _project_of_crops(crop_ids)
    _check_labels(project, votes)
    for vote in votes:
        vote.pk, vote.user, vote.screen = None, user, screen
        vote.expert = vote.expert or vote.source == VoteSource.EXPERT
    Vote.objects.filter(user=user, screen=screen, crop__in=crop_ids).delete()
    Vote.objects.bulk_create(votes)
    if votes[0].source == VoteSource.GAME:  # A player is not shown the consensus, so it can be updated later.
        job_queue.queue_aggregation(project, gather=True)
    else:
        refresh_consensus(project, crop_ids)


@transaction.atomic
def retract_votes(user: User | None, screen: str) -> None:
    """Take back all that this person said on a screen."""
    votes = Vote.with_deleted.filter(user=user, screen=screen)
    crops = list(votes.values_list("crop__project", "crop"))
    votes.delete()
    for project in Project.objects.filter(pk__in={project_id for project_id, _ in crops}):
        refresh_consensus(project, {crop for project_id, crop in crops if project_id == project.pk})


def _project_of_crops(crop_ids: set[int]) -> Project:
    crops = Crop.objects.filter(pk__in=crop_ids)
    owners = list(Project.objects.filter(crops__in=crops).order_by())  # once for each crop
    if len(owners) != len(crop_ids) or len(set(owners)) != 1:
        raise InputError("Some of these crops are no longer in the project. Reload the page.")
    return owners[0]


def _check_labels(project: Project, votes: Sequence[Vote]) -> None:
    """Check the votes' labels. One that was merged while the screen was open becomes its new label."""
    named = {pk for vote in votes for pk in (vote.label_id, vote.alternative_id) if pk}
    labels = project.labels.filter(pk__in=named).values_list("pk", "merged_into")
    current_id: dict[int | None, int] = {pk: merged_into or pk for pk, merged_into in labels}
    if len(current_id) != len(named):
        raise InputError("That label is not in this project. Reload the page.")
    for vote in votes:
        if vote.answer == VoteAnswer.IS and vote.label_id is None:
            raise InputError("Choose a label for the crop.")
        vote.label_id, vote.alternative_id = (
            current_id.get(vote.label_id),
            current_id.get(vote.alternative_id),
        )
        if vote.alternative_id == vote.label_id:
            vote.alternative_id = None


# in the order of a verdict's fields
CONSENSUS_COLUMNS = ("label_id", "alternative_id", "confidence", "gold", "bad", "doubtful")
# the weight of a label that was given without looking at the crop
HINT_WEIGHTS = {VoteSource.INHERITED.value: 0.5, VoteSource.FOLDER.value: 0.3}
SHARED_WEIGHT = 0.4  # the part of a cleaning vote's weight that is shared among all the crops on its screen


def refresh_consensus(project: Project, crop_ids: Collection[int]) -> None:
    """Update these crops' consensus at once by a plain count, and queue the job that weighs each voter."""
    ids, above = sorted(crop_ids), _higher_labels(project)
    for start in range(0, len(ids), store.CROPS_PER_QUERY):
        some = ids[start : start + store.CROPS_PER_QUERY]
        verdicts = decide_verdicts(_read_ballots(Vote.objects.filter(crop__in=some)), above)
        store.update_crops(CONSENSUS_COLUMNS, ((*verdicts.get(pk, CropVerdict()), pk) for pk in some))
    job_queue.queue_aggregation(project)


def aggregate_crop_votes(project: Project, progress: Progress = no_progress) -> int:
    """Work out every crop's consensus by the project's method, and return how many crops changed."""
    method = selectors.species_setup(project).method

    def by_method(
        item: Ints, worker: Ints, label: Ints, weight: Floats, known: Mapping[int, int]
    ) -> tuple[Ints, Floats]:
        labels, confidence, _ = aggregate_labels(
            item, worker, label, weight=weight, known=known, method=method
        )
        return labels, confidence

    before = _stored_verdicts(project.crops.all())
    progress(0.1, "Weighing votes")
    verdicts = decide_verdicts(
        _read_ballots(Vote.objects.filter(crop__project=project)), _higher_labels(project), by_method
    )
    changed = [pk for pk, old in before.items() if verdicts.get(pk, CropVerdict()) != old]
    for start in range(0, len(changed), store.CROPS_PER_QUERY):
        progress(0.5 + 0.5 * start / len(changed), "Saving")
        with transaction.atomic():
            now = _stored_verdicts(
                Crop.objects.filter(pk__in=changed[start : start + store.CROPS_PER_QUERY]).select_for_update()
            )
            # A crop that was voted on meanwhile keeps its newer verdict until the next run.
            store.update_crops(
                CONSENSUS_COLUMNS,
                ((*verdicts.get(pk, CropVerdict()), pk) for pk in now if now[pk] == before[pk]),
            )
    return len(changed)


def _stored_verdicts(crops: QuerySet[Crop]) -> dict[int, CropVerdict]:
    return {pk: CropVerdict(*rest) for pk, *rest in crops.values_list("pk", *CONSENSUS_COLUMNS)}


def _higher_labels(project: Project) -> HigherTaxa:
    """For each named label's id, the ids of the labels of the taxa above it."""
    ids = dict(project.labels.filter(taxon__isnull=False).values_list("taxon__name", "pk"))
    higher = taxon_ancestry(project)
    return {pk: {ids[name] for name in higher.get(taxon, ()) if name in ids} for taxon, pk in ids.items()}


def _read_ballots(votes: QuerySet[Vote]) -> dict[int, list[CropBallot]]:
    screens = Vote.with_deleted.filter(screen__in=votes.filter(source=VoteSource.CLEANING).values("screen"))
    counted = screens.values_list("user", "screen").annotate(size=Count("pk"))
    sizes = {(user, screen): size for user, screen, size in counted}
    columns = ("crop", "user", "answer", "label", "alternative", "source", "screen", "expert")
    rows = votes.order_by("pk").values_list(*columns).iterator(5000)
    ballots = defaultdict(list)
    # Folders and inherited labels count as separate voters, so that their mistakes lower nobody's weight. The
    # votes of a deleted account also count as a separate voter for each screen.
    voters: dict[tuple[object, ...], int] = {}
    for crop, user, answer, label, alternative, source, screen, expert in rows:
        if source in HINT_WEIGHTS:
            standing = Authority.TRUSTED if expert and source == VoteSource.FOLDER else Authority.HINT
            weight, who = HINT_WEIGHTS[source], (source, screen if source == VoteSource.FOLDER else user)
        else:
            standing = Authority.EXPERT if expert else Authority.SEEN
            weight, who = (
                1 - SHARED_WEIGHT + SHARED_WEIGHT / sizes.get((user, screen), 1),
                ("person", user or screen),
            )
        labels = (
            tuple(filter(None, (label, alternative))) if answer in (VoteAnswer.IS, VoteAnswer.IS_NOT) else ()
        )
        person = voters.setdefault(who, len(voters))
        ballots[crop].append(
            CropBallot(
                person, standing, weight, labels, answer == VoteAnswer.IS_NOT, answer == VoteAnswer.BAD
            )
        )
    return ballots
