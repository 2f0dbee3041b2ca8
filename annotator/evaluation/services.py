"""Starts an evaluation, and scores its run against the truth. A run is uploaded files, a detector's
proposals, the players' work, a person's, or one ground truth.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q, QuerySet

from annotator.best import selectors as best
from annotator.best.models import Release
from annotator.best.releases import selectors as releases
from annotator.common.storage import temporary_copies
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.metrics.comparison import RunComparison, compare_run, find_mistakes
from annotator.core.metrics.scores import make_score_sheet, total_scores
from annotator.core.progress import Progress, sub_progress
from annotator.evaluation.drawings import build_drawings
from annotator.evaluation.machine_runs import (
    EVERY_TRACK_SOURCE,
    MachineRun,
    frames_accepted_from_files,
    machine_source_choices,
)
from annotator.evaluation.models import Evaluation, Mistake, ScoredVideo
from annotator.evaluation.reports import (
    LINKED_BOXES_WARNING,
    Json,
    add_file_notes,
    note_scope,
    note_scores,
    scores_json,
)
from annotator.exchange.options import ImportOptions
from annotator.exchange.planner import plan_import
from annotator.exchange.reader import read_files, sources_from_uploads
from annotator.exchange.selectors import BEST_SOURCE, DETECTOR_SOURCE, find_work_source, work_authors
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.rows import ROWS_PER_TRANSACTION
from annotator.jobs.models import Job
from annotator.jobs.services import apply_job_action, enqueue_job
from annotator.projects.models import Project, User
from annotator.projects.taxa import species_matcher
from annotator.videos.models import Video
from annotator.videos.selectors import qualified_names

FILES_SOURCE, PLAYERS_SOURCE, PERSON_SOURCE, GROUND_TRUTH_SOURCE = (
    "files",
    "players",
    "person",
    "ground-truth",
)

RunReader = Callable[[Video], Annotation | None]


def run_source_choices(project: Project) -> dict[str, str]:
    """The title of each run that can be scored, by its source.

    A source is one of the `_SOURCE` constants, followed by `:` and a name or an id where it needs one.
    """
    kinds = set(
        GroundTruth.objects.filter(video__project=project)
        .values_list("kind", flat=True)
        .distinct()
        .order_by()
    )
    found: dict[str, str] = {}
    if GroundTruthKind.DETECTED in kinds:
        found |= machine_source_choices(project)
    if GroundTruthKind.CROWD in kinds:
        found[PLAYERS_SOURCE] = "The players"
    people = work_authors(project).exclude(username__in=[BEST_SOURCE, DETECTOR_SOURCE])
    found |= {f"{PERSON_SOURCE}:{user.username}": f"Work by {user.label}" for user in people}
    if project.releases.exists():
        found[BEST_SOURCE] = "The current best ground truth"
    return found


def find_machine_run(project: Project, source: str) -> MachineRun | None:
    kind, _, name = source.partition(":")
    if kind in (DETECTOR_SOURCE, EVERY_TRACK_SOURCE):
        return MachineRun(project, name, every_track=kind == EVERY_TRACK_SOURCE)
    return None


def stored_run_reader(project: Project, source: str) -> RunReader:
    kind, _, name = source.partition(":")
    finders: dict[str, Callable[[Video], GroundTruth | None]] = {
        PLAYERS_SOURCE: lambda video: video.ground_truths.filter(kind=GroundTruthKind.CROWD).last(),
        GROUND_TRUTH_SOURCE: lambda video: video.ground_truths.filter(pk=name).first(),
    }
    if find := finders.get(kind):
        return lambda video: store.read_ground_truth(row) if (row := find(video)) else None
    work = find_work_source(project, name or kind)
    return lambda video: work.read(video, Notes())  # its notes are dropped: they speak of an export


def run_includes_any(source: str, ground_truths: QuerySet[GroundTruth]) -> bool:
    """Whether any of these ground truths is part of the run."""
    kind, _, name = source.partition(":")
    tests = {
        PERSON_SOURCE: Q(author__username=name),
        GROUND_TRUTH_SOURCE: Q(pk=name),
        PLAYERS_SOURCE: Q(kind=GroundTruthKind.CROWD),
    }
    return kind in tests and ground_truths.filter(tests[kind]).exists()


def uploaded_run_reader(
    project: Project, files: Sequence[Sequence[str]], video: Video | None, notes: Notes, progress: Progress
) -> RunReader:
    """Read uploaded files as an import would, without storing them."""
    with temporary_copies(files) as sources:
        read = read_files(sources_from_uploads(sources), progress=sub_progress(progress, 0, 0.7))
    # One file on one video needs no matching name.
    named = (
        f"{video.deployment.name}/{video.name}" if video and [len(f.readings) for f in read] == [1] else ""
    )
    plan = plan_import(
        project,
        read,
        ImportOptions(video=named, add_videos=True, proposals=True),
        sub_progress(progress, 0.7, 1),
    )
    found = {item.video.pk: item.annotation for item in plan.items if item.video.pk}
    if not found:
        first = plan.items[0]
        raise InputError(
            f"{first.file.source.name}: the project has no video called '{first.video.name}'. "
            "Name each file after its video, or choose the video under More options."
        )
    for item in plan.items:
        notes.add("Videos that the project lacks were left out", not item.video.pk, "video", item.video.name)
        if item.video.frames_are_linked:
            notes.add(LINKED_BOXES_WARNING, item.reading.rows.untracked, "object")
    for file in read:
        add_file_notes(file, notes)
    return lambda video: found.get(video.pk)


EVALUATION_JOB = "evaluation.score"


@dataclass(frozen=True)
class EvaluationOptions:
    source: str  # see `run_source_choices`
    video: int | None = None  # all, unless given
    species: Sequence[str] = ()  # all, unless given
    strict: bool = False  # whether what the run did not look at counts as missed


def start_evaluation(
    project: Project,
    user: User,
    title: str,
    options: EvaluationOptions,
    release: Release | None = None,
    uploads: Sequence[UploadedFile] = (),
) -> Evaluation:
    files = [(each.name, default_storage.save(f"evaluations/{uuid.uuid4().hex}", each)) for each in uploads]
    with transaction.atomic():
        given = {"options": asdict(options), "files": files}
        job = enqueue_job(EVALUATION_JOB, project, title=f"Evaluate: {title}", input=given, user=user)
        return Evaluation.objects.create(project=project, job=job, title=title, release=release)


def delete_evaluation(evaluation: Evaluation) -> None:
    with suppress(InputError):  # it has already ended
        apply_job_action(evaluation.job, "cancel")
    delete_run_files(evaluation.job)
    _delete_scored_videos(evaluation)
    evaluation.delete()
    Job.objects.filter(pk=evaluation.job_id).update(result={})


def score_evaluation(evaluation: Evaluation, options: EvaluationOptions, progress: Progress) -> None:
    project, notes = evaluation.project, Notes()
    matcher = species_matcher(project)
    names = qualified_names(list(project.videos.select_related("deployment")))
    _delete_scored_videos(evaluation)
    sheets, rows, makers = {}, [], []
    machine = find_machine_run(project, options.source)
    for video, truth, given in _truth_run_pairs(evaluation, options, machine, notes, progress):
        note_scope(truth, notes)
        makers += machine.name_makers(video, truth.coverage, notes) if machine else []
        # A release keeps the names of its day, which may be synonyms by now.
        labels = {track.taxon for track in truth.tracks + given.tracks if track.taxon} | truth.scope_taxa
        compared = compare_run(truth, given, {label: matcher.resolve(label).name for label in labels})
        name = names[video]
        sheets[name] = make_score_sheet(
            compared, options.species or None, tracking=True, linked=video.frames_are_linked
        )
        rows.append(evaluation.videos.create(video=video, name=name, coverage=truth.coverage.as_lists()))
        _store_comparison(rows[-1], compared)
    if not rows:
        raise InputError("The run and the truth have no frames in common. Choose another run or video.")
    scores = total_scores(sheets)
    note_scores(scores, notes)
    report: Json = scores_json(scores) | ({"detectors": list(dict.fromkeys(makers))} if machine else {})
    videos = report.pop("videos")
    for row in rows:
        found = scores.videos[row.name]
        row.scores, row.wrong = videos[row.name], found.true + found.given - 2 * found.found
    ScoredVideo.objects.bulk_update(rows, ["scores", "wrong"], 100)
    evaluation.scores, evaluation.notes = report, notes.lines()
    evaluation.save(update_fields=["scores", "notes"])


def _truth_run_pairs(
    evaluation: Evaluation,
    options: EvaluationOptions,
    machine: MachineRun | None,
    notes: Notes,
    progress: Progress,
) -> Iterator[tuple[Video, Annotation, Annotation]]:
    """Each video with the part of its truth that is fair to the run, and the run, one in memory at a time."""
    project, release = evaluation.project, evaluation.release
    frozen = {row.video_id: row for row in releases.released_videos(release)} if release else {}
    truths = release.videos.all() if release else releases.current_releasable_versions(project)
    videos = project.videos.filter(pk__in=truths.values_list("video", flat=True)).select_related("deployment")
    if options.video:
        videos = videos.filter(pk=options.video)
    if not videos:
        raise InputError("That truth has no such video. Consolidate the video, or choose another truth.")
    if options.source == FILES_SOURCE:
        only = videos[0] if options.video else None
        read = uploaded_run_reader(
            project, evaluation.job.input["files"], only, notes, sub_progress(progress, 0, 0.2)
        )
        progress = sub_progress(progress, 0.2, 1)
    else:
        read = machine.read if machine else stored_run_reader(project, options.source)
    find_unfair = frames_accepted_from_files if options.source == FILES_SOURCE else None
    find_unfair = machine.unfair_frames if machine else find_unfair
    any_left_out = any_fish = False
    for done, video in enumerate(videos):
        progress(done / len(videos), f"Scoring {video.name}")
        given = read(video)
        if given is None:
            fate = "count as all missed" if options.strict else "were left out"
            notes.add(f"Videos that the run lacks {fate}", 1, "video")
            if not options.strict:
                continue
        truth = (
            releases.read_released_clip(frozen[video.pk]).annotation
            if release
            else best.current_annotation(video)
        )
        if truth is None:
            continue
        if given and not options.strict:
            unseen = truth.coverage - given.coverage
            notes.add("Frames that the run did not look at were left out", len(unseen), "frame")
            truth = replace(truth, coverage=truth.coverage - unseen)
        if find_unfair and (unfair := find_unfair(video, truth, given or Annotation(), notes)):
            truth, any_left_out = truth.clip(~unfair), True
        if truth.coverage:
            any_fish |= bool(truth.clip(truth.coverage).tracks)
            if not release:
                _note_truth_caveats(video, options.source, notes)
            yield video, truth, given or Annotation()
    if any_left_out and not any_fish:
        advice = (
            "Annotate a video that it has not learned from, by hand or in a blind task, and evaluate again."
        )
        raise InputError(
            " ".join(["No fish is left on which a score would be fair.", *notes.lines(), advice])
        )


def _note_truth_caveats(video: Video, source: str, notes: Notes) -> None:
    [status] = best.consolidation_statuses([video])
    notes.add("The best ground truth was older than the latest submitted work", status.stale, "video")
    used = [each["ground_truth"] for each in status.best.inputs] if status.best else []
    own = run_includes_any(source, video.ground_truths.filter(pk__in=used))
    notes.add("This work helped to make the truth, which flatters its scores", own, "video")


def _store_comparison(scored: ScoredVideo, compared: RunComparison) -> None:
    for drawing in build_drawings(scored, compared):
        drawing.save()
    rows = [Mistake(scored=scored, **each._asdict()) for each in find_mistakes(compared)]
    for start in range(0, len(rows), ROWS_PER_TRANSACTION):
        Mistake.objects.bulk_create(rows[start : start + ROWS_PER_TRANSACTION])


def _delete_scored_videos(evaluation: Evaluation) -> None:
    """Delete the scored videos one at a time, so that no transaction is long."""
    for scored in ScoredVideo.with_deleted.filter(evaluation=evaluation):
        scored.delete()


def delete_run_files(job: Job) -> None:
    for _, kept in job.input["files"]:
        default_storage.delete(kept)
