"""Taking a run, and the job that checks and scores it."""

import uuid
from collections.abc import Sequence

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotator.best.releases.selectors import clip_of
from annotator.challenges.models import DECIMALS, Challenge, Participant, Run
from annotator.challenges.rules import Task
from annotator.challenges.selectors import entries_of, queries_of, runs_left
from annotator.core.challenges import fish, ranked
from annotator.core.challenges.faults import Refused
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes, counted
from annotator.core.progress import Progress, share
from annotator.jobs.services import enqueue
from annotator.projects.rates import Rate
from annotator.projects.storage import fetched

SCORE = "challenges.score"
MAX_RUN_BYTES = 256 * 1024**2
RUNS_SENT = Rate("runs sent", 30, 3600)  # by person: a refused run uses no attempt, but it does use a worker


def submit(participant: Participant, name: str, uploads: Sequence[UploadedFile]) -> Run:
    challenge = participant.challenge
    if challenge.closed:
        raise InputError("The deadline has passed.")
    if sum(upload.size or 0 for upload in uploads) > MAX_RUN_BYTES:
        raise InputError(f"A run can be up to {MAX_RUN_BYTES // 1024**2} MB.")
    if challenge.task != Task.FISH and len(uploads) > 1:
        raise InputError("A run is one file, with the lists for all the queries.")
    _require_attempt(participant)
    RUNS_SENT.count(participant.user_id)
    folder = f"challenges/{challenge.pk}/runs/{uuid.uuid4().hex}"
    stored = [(each.name, default_storage.save(f"{folder}/{n}", each)) for n, each in enumerate(uploads)]
    run = Run(participant=participant, name=name or str(uploads[0].name)[:80], files=stored)
    try:
        with transaction.atomic():
            _take_turn(participant)
            _require_attempt(participant)
            run.save()
            # The job has no user, so only admins can open it. Its error message might reveal the truth.
            run.job = enqueue(
                SCORE,
                challenge.project,
                title=f"Score {participant.user.label}'s run for {challenge.title}",
                input={"run": run.pk},
                priority=1,
            )
            run.save(update_fields=["job"])
    except InputError:
        discard_run(run)
        raise
    return run


def _take_turn(participant: Participant) -> None:
    """Lock the participant's row, so that nothing else counts their attempts until the transaction ends."""
    Participant.objects.select_for_update().get(pk=participant.pk)


def _require_attempt(participant: Participant) -> None:
    if not runs_left(participant):
        raise InputError(_all_used(participant.challenge))


def _all_used(challenge: Challenge) -> str:
    return f"You have no runs left: the limit is {counted(challenge.run_limit, 'run')}."


def discard_run(run: Run) -> None:
    for _, stored in run.files:
        default_storage.delete(stored)


def score_run(run: Run, progress: Progress) -> None:
    challenge, notes = run.participant.challenge, Notes()
    with fetched(run.files) as sources:
        reading = share(progress, 0, 0.7)
        if challenge.task == Task.FISH:
            entries = list(entries_of(challenge).filter(in_test=True))
            lengths = {entry.path: entry.released.clip["frame_count"] for entry in entries}
            found = fish.read_run(sources, lengths, challenge.species, notes, reading)
            progress(0.7, "Scoring")
            truth = {entry.path: clip_of(entry.released).annotation for entry in entries}
            run.figures, run.by_species = fish.score_run(truth, found, challenge.scored_species)
        else:
            queries = [query for query in queries_of(challenge) if query.in_test]
            names = [query.name for query in queries]
            lists = ranked.read_run(sources[0], names, list(challenge.species), notes, reading)
            scorer = ranked.score_birds if challenge.task == Task.BIRDS else ranked.score_plants
            run.figures = scorer(queries, lists)
    run.score, run.notes = round(run.figures[challenge.rules.figures[0].key], DECIMALS), notes.lines()


@transaction.atomic
def record_run(run: Run) -> None:
    """Give the scored run its attempt's number.

    The attempts are counted again, because a stopped job may be retried after another run has used its
    attempt.
    """
    _take_turn(run.participant)
    used = run.participant.runs.filter(attempt__isnull=False).count()
    if used >= run.participant.challenge.run_limit:
        raise Refused([_all_used(run.participant.challenge)])
    run.attempt = used + 1
    run.save(update_fields=["attempt", "score", "figures", "by_species", "notes"])
