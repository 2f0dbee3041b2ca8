"""Taking a run, and the job that checks and scores it."""

import uuid
from collections.abc import Sequence

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotator.best.releases.selectors import read_released_clip
from annotator.challenges.models import SCORE_DECIMALS, Challenge, ChallengeTask, Participant, Run
from annotator.challenges.selectors import challenge_entries, challenge_queries, runs_left
from annotator.common.storage import temporary_copies
from annotator.core.challenges import fish, ranked
from annotator.core.challenges.faults import FileRefused
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress, sub_progress
from annotator.core.wording import format_count
from annotator.jobs.services import enqueue_job
from annotator.projects.rate_limits import RateLimit

SCORE_JOB = "challenges.score"
MAX_RUN_BYTES = 256 * 1024**2
RUNS_SENT = RateLimit(
    "runs sent", 30, 3600
)  # by person: a refused run uses no attempt, but it does use a worker


def submit_run(participant: Participant, name: str, uploads: Sequence[UploadedFile]) -> Run:
    challenge = participant.challenge
    if challenge.closed:
        raise InputError("The deadline has passed.")
    if sum(upload.size or 0 for upload in uploads) > MAX_RUN_BYTES:
        raise InputError(f"A run can be up to {MAX_RUN_BYTES // 1024**2} MB.")
    if challenge.task != ChallengeTask.FISH and len(uploads) > 1:
        raise InputError("A run is one file, with the lists for all the queries.")
    _require_attempt(participant)
    RUNS_SENT.count(participant.user_id)
    folder = f"challenges/{challenge.pk}/runs/{uuid.uuid4().hex}"
    stored = [(each.name, default_storage.save(f"{folder}/{n}", each)) for n, each in enumerate(uploads)]
    run = Run(participant=participant, name=name or str(uploads[0].name)[:80], files=stored)
    try:
        with transaction.atomic():
            _lock_participant(participant)
            _require_attempt(participant)
            run.save()
            # The job has no user, so only admins can open it. Its error message might reveal the truth.
            run.job = enqueue_job(
                SCORE_JOB,
                challenge.project,
                title=f"Score {participant.user.label}'s run for {challenge.title}",
                input={"run": run.pk},
                priority=1,
            )
            run.save(update_fields=["job"])
    except InputError:
        delete_run_files(run)
        raise
    return run


def _lock_participant(participant: Participant) -> None:
    """Lock the participant's row, so that nothing else counts their attempts until the transaction ends."""
    Participant.objects.select_for_update().get(pk=participant.pk)


def _require_attempt(participant: Participant) -> None:
    if not runs_left(participant):
        raise InputError(_no_runs_left_message(participant.challenge))


def _no_runs_left_message(challenge: Challenge) -> str:
    return f"You have no runs left: the limit is {format_count(challenge.run_limit, 'run')}."


def delete_run_files(run: Run) -> None:
    for _, stored in run.files:
        default_storage.delete(stored)


def score_run(run: Run, progress: Progress) -> None:
    challenge, notes = run.participant.challenge, Notes()
    with temporary_copies(run.files) as sources:
        reading = sub_progress(progress, 0, 0.7)
        if challenge.task == ChallengeTask.FISH:
            entries = list(challenge_entries(challenge).filter(in_test=True))
            lengths = {entry.path: entry.released.clip["frame_count"] for entry in entries}
            found = fish.read_fish_run(sources, lengths, challenge.species, notes, reading)
            progress(0.7, "Scoring")
            truth = {entry.path: read_released_clip(entry.released).annotation for entry in entries}
            run.figures, run.by_species = fish.score_fish_run(truth, found, challenge.scored_species)
        else:
            queries = [query for query in challenge_queries(challenge) if query.in_test]
            names = [query.name for query in queries]
            lists = ranked.read_ranked_run(sources[0], names, list(challenge.species), notes, reading)
            scorer = ranked.score_birds if challenge.task == ChallengeTask.BIRDS else ranked.score_plants
            run.figures = scorer(queries, lists)
    run.score, run.notes = round(run.figures[challenge.rules.figures[0].key], SCORE_DECIMALS), notes.lines()


@transaction.atomic
def record_run(run: Run) -> None:
    """Give the scored run its attempt's number.

    The attempts are counted again, because a stopped job may be retried after another run has used its
    attempt.
    """
    _lock_participant(run.participant)
    used = run.participant.runs.filter(attempt__isnull=False).count()
    if used >= run.participant.challenge.run_limit:
        raise FileRefused([_no_runs_left_message(run.participant.challenge)])
    run.attempt = used + 1
    run.save(update_fields=["attempt", "score", "figures", "by_species", "notes"])
