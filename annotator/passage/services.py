"""Stores lines, logs and verdicts, and the paths that make counts quick to read."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from annotator.core.annotation import Annotation, Coverage
from annotator.core.errors import InputError
from annotator.core.passage.crossings import Line
from annotator.core.progress import Progress, no_progress
from annotator.core.renumbering import Renumbering
from annotator.jobs.models import UNFINISHED, Job
from annotator.jobs.services import enqueue_job
from annotator.passage import selectors
from annotator.passage.models import CountingLine, CrossingVerdict, LoggedCrossing, StoredPaths, Watch
from annotator.passage.selectors import LinedCamera, PassageReader
from annotator.projects.models import Project, User
from annotator.projects.taxa import still_listed, taxon_ids, taxon_names
from annotator.videos.models import Video

FOLLOW_LINES_JOB = "passage.follow_lines"
FOLLOW_PRIORITY = 1  # someone is waiting
MAX_VIDEOS_AT_ONCE = 10  # whose tracks are read while somebody waits; more are left to a job
BATCH = 500

Json = Mapping[str, Any]


def line_json(row: CountingLine | None) -> dict[str, Any] | None:
    return {"ends": row.ends, "forward": row.forward, "backward": row.backward} if row else None


def save_line(video: Video, user: User, line: Json | None, before: Json | None) -> None:
    """Give the line to the video's camera, or with None remove it. `before` is what the caller last saw.

    What people logged and judged is kept either way.
    """
    with transaction.atomic():
        Project.objects.select_for_update().get(pk=video.project_id)
        if line_json(selectors.line_of(video)) not in (before, line):
            raise InputError("This line has been changed elsewhere meanwhile. Reload the page to see it.")
        videos = list(selectors.videos_sharing_line(video).values_list("pk", flat=True))
        where = (
            {"video": video} if video.deployment.is_unsorted else {"video__recording__camera": video.camera}
        )
        CountingLine.with_deleted.filter(**where).delete()
        if line:
            CountingLine.objects.bulk_create((CountingLine(video_id=pk, **line) for pk in videos), BATCH)
    if len(videos) > MAX_VIDEOS_AT_ONCE:
        queue_following(video.project, user)
    elif camera := selectors.lined_camera(video):
        refresh_paths(video.project, [camera])


def queue_following(project: Project, user: User | None = None) -> None:
    title = "Find the crossings of a line"
    enqueue_job(
        FOLLOW_LINES_JOB,
        project,
        title=title,
        input={},
        user=user,
        key=FOLLOW_LINES_JOB,
        priority=FOLLOW_PRIORITY,
    )


def following_job(project: Project) -> Job | None:
    return project.jobs.filter(kind=FOLLOW_LINES_JOB, state__in=UNFINISHED).first()


def refresh_paths(project: Project, cameras: Sequence[LinedCamera], progress: Progress = no_progress) -> None:
    reader = PassageReader(project, cameras)
    sources = ((False, reader.current_best()), (True, reader.runs))
    for done, (video, row) in enumerate(reader.lines.items()):
        progress(done / len(reader.lines), video.name)
        for by_machine, work in sources:
            if (own := work.get(video.pk)) and reader.stored_paths(video, own, by_machine) is None:
                store_paths(video, row.line, own.version, own.read(), by_machine=by_machine)


def store_paths(video: Video, line: Line, version: str, work: Annotation, *, by_machine: bool) -> None:
    ids = taxon_ids(video.project_id)
    paths = selectors.reduce_work(video, line, work)
    if all(path.taxon is None or path.taxon in ids for path in paths):  # or one was renamed just now
        with_ids = [path._replace(taxon=path.taxon and str(ids[path.taxon])) for path in paths]
        made_from = selectors.paths_made_from(video, line, version)
        fields = {"made_from": made_from, "paths": msgspec.json.encode(with_ids).decode()}
        StoredPaths.objects.update_or_create(video=video, by_machine=by_machine, defaults=fields)


def _require_taxa(project_id: int, rows: Sequence[Json]) -> None:
    if {row["taxon"] for row in rows} - {None, *taxon_names(project_id)}:
        raise InputError("That species is not in the project's list. Reload the page.")


@transaction.atomic
def change_log(
    video: Video,
    person: User,
    add: Sequence[Json] = (),
    remove: Sequence[str] = (),
    watched: Sequence[Sequence[int]] = (),
    start_again: bool = False,
) -> None:
    """Change one person's log of a video. Sending a change twice is harmless."""
    if any(each["frame"] >= video.frame_count for each in add):
        raise InputError(f"{video.name} has no such frame.")
    listed = still_listed(video.project_id, (each["taxon"] for each in add))
    watch, _ = Watch.objects.select_for_update().get_or_create(video=video, person=person)
    own = LoggedCrossing.objects.filter(video=video, person=person)
    (own if start_again else own.filter(key__in=remove)).delete()
    rows = (
        LoggedCrossing(
            video=video,
            person=person,
            key=each["key"],
            frame=each["frame"],
            heading=each["heading"],
            taxon_id=each["taxon"] if each["taxon"] in listed else None,
        )
        for each in add
    )
    LoggedCrossing.objects.bulk_create(rows, BATCH, ignore_conflicts=True)
    frames = Coverage.of([*(() if start_again else watch.frames), *watched])
    watch.frames = (frames & Coverage.whole(video.frame_count)).as_lists()
    watch.save(update_fields=["frames"])


def require_camera(video: Video) -> LinedCamera:
    if (camera := selectors.lined_camera(video)) is None:
        raise Http404("This camera has no line. It may have been removed.")
    return camera


def review_page(video: Video, person: User, page: int, by_machine: bool, verdicts: Sequence[Json]) -> None:
    """Store an expert's answer to a screenful. A crossing that has changed meanwhile comes up again."""
    _require_taxa(video.project_id, verdicts)
    camera = require_camera(video)
    reader = PassageReader(video.project, [camera])
    shown = {each.key: each for each in reader.to_review(camera, by_machine)}
    ids, rows = taxon_ids(video.project_id), []
    for said in verdicts:
        if crossing := shown.get(said["key"]):
            drawn, sign = camera.lines[reader.videos[crossing.video]], 1 if crossing.forward else -1
            rows.append(
                CrossingVerdict(
                    video_id=crossing.video,
                    person=person,
                    key=crossing.key,
                    frame=crossing.frame,
                    heading=[sign * part for part in drawn.line.heading],
                    taxon_id=said["taxon"],
                    page=page,
                    by_machine=by_machine,
                    ends=drawn.ends,
                    box=crossing.box,
                    number=crossing.number,
                    rejected=said["rejected"],
                    renames=by_machine or crossing.reviewed or said["taxon"] != ids.get(crossing.taxon or ""),
                )
            )
    with transaction.atomic():
        Project.objects.select_for_update().get(pk=video.project_id)
        if not _verdicts_of_page(video, person, page).exists():
            CrossingVerdict.objects.bulk_create(rows)


def _verdicts_of_page(video: Video, person: User, page: int) -> QuerySet[CrossingVerdict]:
    return CrossingVerdict.objects.filter(video__project=video.project_id, person=person, page=page)


def take_back_page(video: Video, person: User, page: int) -> None:
    _verdicts_of_page(video, person, page).delete()


def renumber_crossings(video: Video, renumbering: Renumbering) -> None:
    for model in (LoggedCrossing, CrossingVerdict):
        for pk, frame in list(model.with_deleted.filter(video=video).values_list("pk", "frame")):
            model.with_deleted.filter(pk=pk).update(frame=renumbering.frame(frame))
    for watch in Watch.with_deleted.filter(video=video):
        watch.frames = renumbering.ranges(watch.frames).as_lists()
        watch.save(update_fields=["frames"])
