"""Starting an evaluation, and the job that does it."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotator.best import selectors as best
from annotator.best.releases import selectors as releases
from annotator.best.releases.models import Release
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.metrics.comparison import Comparison, compare
from annotator.core.metrics.mistakes import mistakes
from annotator.core.metrics.scores import total
from annotator.core.metrics.sheets import sheet
from annotator.core.progress import Progress, share
from annotator.evaluation import runs
from annotator.evaluation.cautions import note_scope, note_scores
from annotator.evaluation.drawings import drawings
from annotator.evaluation.models import Evaluation, Mistake, ScoredVideo
from annotator.evaluation.reports import as_json
from annotator.groundtruth.bulk import ROWS_PER_TRANSACTION
from annotator.jobs.models import Job
from annotator.jobs.services import act, enqueue
from annotator.projects.models import Project, User
from annotator.projects.taxa import species_matcher
from annotator.videos.clips import shared_names
from annotator.videos.models import Video

JOB_KIND = "evaluation.score"


@dataclass(frozen=True)
class Options:
    source: str  # see `run_source_choices`
    video: int | None = None  # all, unless given
    species: Sequence[str] = ()  # all, unless given
    strict: bool = False  # whether what the run did not look at counts as missed


def start(
    project: Project,
    user: User,
    title: str,
    options: Options,
    release: Release | None = None,
    uploads: Sequence[UploadedFile] = (),
) -> Evaluation:
    files = [(each.name, default_storage.save(f"evaluations/{uuid.uuid4().hex}", each)) for each in uploads]
    with transaction.atomic():
        given = {"options": asdict(options), "files": files}
        job = enqueue(JOB_KIND, project, title=f"Evaluate: {title}", input=given, user=user)
        return Evaluation.objects.create(project=project, job=job, title=title, release=release)


def delete(evaluation: Evaluation) -> None:
    with suppress(InputError):  # it has already ended
        act(evaluation.job, "cancel")
    forget_files(evaluation.job)
    _clear(evaluation)
    evaluation.delete()
    Job.objects.filter(pk=evaluation.job_id).update(result={})


def score_evaluation(evaluation: Evaluation, options: Options, progress: Progress) -> None:
    project, notes = evaluation.project, Notes()
    matcher = species_matcher(project)
    shared = shared_names(list(project.videos.select_related("deployment")))
    _clear(evaluation)
    sheets, rows = {}, []
    for video, truth, given in _pairs(evaluation, options, notes, progress):
        note_scope(truth, notes)
        # A release keeps the names of its day, which may be synonyms by now.
        labels = {track.taxon for track in truth.tracks + given.tracks if track.taxon} | truth.scope_taxa
        compared = compare(truth, given, {label: matcher.resolve(label).name for label in labels})
        name = f"{video.deployment.name}/{video.name}" if video in shared else video.name
        sheets[name] = sheet(compared, options.species or None, tracking=True)
        rows.append(evaluation.videos.create(video=video, name=name, coverage=truth.coverage.as_lists()))
        _keep(rows[-1], compared)
    if not rows:
        raise InputError("The run and the truth have no frames in common. Choose another run or video.")
    scores = total(sheets)
    note_scores(scores, notes)
    report = as_json(scores)
    videos = report.pop("videos")
    for row in rows:
        found = scores.videos[row.name]
        row.scores, row.wrong = videos[row.name], found.true + found.given - 2 * found.found
    ScoredVideo.objects.bulk_update(rows, ["scores", "wrong"], 100)
    evaluation.scores, evaluation.notes = report, notes.lines()
    evaluation.save(update_fields=["scores", "notes"])


def _pairs(
    evaluation: Evaluation, options: Options, notes: Notes, progress: Progress
) -> Iterator[tuple[Video, Annotation, Annotation]]:
    """Each video with its truth and the run, one in memory at a time."""
    project, release = evaluation.project, evaluation.release
    frozen = {row.video_id: row for row in releases.videos_of(release)} if release else {}
    truths = release.videos.all() if release else releases.current_versions(project)
    videos = project.videos.filter(pk__in=truths.values_list("video", flat=True)).select_related("deployment")
    if options.video:
        videos = videos.filter(pk=options.video)
    if not videos:
        raise InputError("That truth has no such video. Consolidate the video, or choose another truth.")
    if options.source == runs.FILES:
        only = videos[0] if options.video else None
        read = runs.from_files(project, evaluation.job.input["files"], only, notes, share(progress, 0, 0.2))
        progress = share(progress, 0.2, 1)
    else:
        read = runs.stored(project, options.source)
    for done, video in enumerate(videos):
        progress(done / len(videos), f"Scoring {video.name}")
        given = read(video)
        if given is None:
            fate = "count as all missed" if options.strict else "were left out"
            notes.add(f"Videos that the run lacks {fate}", 1, "video")
            if not options.strict:
                continue
        truth = releases.clip_of(frozen[video.pk]).annotation if release else best.current_annotation(video)
        if truth is None:
            continue
        if given and not options.strict:
            unseen = truth.coverage - given.coverage
            notes.add("Frames that the run did not look at were left out", len(unseen), "frame")
            truth = replace(truth, coverage=truth.coverage - unseen)
        if truth.coverage:
            if not release:
                _note_version(video, options.source, notes)
            yield video, truth, given or Annotation()


def _note_version(video: Video, source: str, notes: Notes) -> None:
    [status] = best.statuses([video])
    notes.add("The best ground truth was older than the latest submitted work", status.stale, "video")
    used = [each["ground_truth"] for each in status.best.inputs] if status.best else []
    own = runs.among(source, video.ground_truths.filter(pk__in=used))
    notes.add("This work helped to make the truth, which flatters its scores", own, "video")


def _keep(scored: ScoredVideo, compared: Comparison) -> None:
    for drawing in drawings(scored, compared):
        drawing.save()
    rows = [Mistake(scored=scored, **each._asdict()) for each in mistakes(compared)]
    for start in range(0, len(rows), ROWS_PER_TRANSACTION):
        Mistake.objects.bulk_create(rows[start : start + ROWS_PER_TRANSACTION])


def _clear(evaluation: Evaluation) -> None:
    """Delete the scored videos one at a time, so that no transaction is long."""
    for scored in ScoredVideo.with_deleted.filter(evaluation=evaluation):
        scored.delete()


def forget_files(job: Job) -> None:
    for _, kept in job.input["files"]:
        default_storage.delete(kept)
