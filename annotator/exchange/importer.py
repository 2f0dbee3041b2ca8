"""The last step of an import: stores a plan, all of it or none. A survey's file also fills in what it says of
its deployments and species.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from django.db import transaction
from django.db.models import Model

from annotator.assist.preannotation import publish_detector_run, write_imported_run
from annotator.common.locks import exclusive_lock
from annotator.core.annotation import Annotation
from annotator.core.attribute_exchange import AttributeMatcher
from annotator.core.formats.interface import DeploymentLayout
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.serialization import pack_annotation
from annotator.core.species_names import NameMatch, ResolvedName
from annotator.exchange.layouts import store_layouts
from annotator.exchange.options import ImportOptions
from annotator.exchange.planner import ImportItem, ImportPlan, find_user, is_outsider
from annotator.exchange.reports import ImportReport, build_import_report
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.lengths.services import store_imported_lengths
from annotator.projects.attributes import define_imported
from annotator.projects.models import Project, User
from annotator.projects.services import get_or_create_member
from annotator.projects.signals import context_changed
from annotator.projects.table_import import import_listing
from annotator.projects.taxa import get_or_create_taxa
from annotator.videos.deployment_table import DEPLOYMENT_TABLE
from annotator.videos.metadata import fill_metadata, get_or_create_deployment
from annotator.videos.models import UNSORTED, Deployment, Picture, Video, VideoState
from annotator.videos.placement import add_video, length_changed
from annotator.videos.stills import add_stills, discard_stills, frames_by_name, take_back_pictures


def preview_import(plan: ImportPlan, author: str) -> ImportReport:
    """What `store_import` would report. It stores nothing."""
    outcomes = []
    for item in plan.items:
        user = None if plan.options.proposals else find_user(item.author or author)
        twin = _find_identical_work(plan, item, user) if user and item.video.pk else None
        outcomes.append((twin, twin is None))
    return build_import_report(plan, author, outcomes, stored=False)


def store_import(
    plan: ImportPlan, author: str, progress: Progress = no_progress
) -> tuple[ImportReport, list[GroundTruth]]:
    """Store the plan. Returns the report, and the ground truths that were added or became gold.

    Running it twice adds nothing. `author` is the username for all work whose file names no author.
    """
    with exclusive_lock(f"import-{plan.project.pk}"):
        # An import of these files that was killed has left what it had written.
        kinds = [GroundTruthKind.IMPORTED, GroundTruthKind.DETECTED]
        hidden = GroundTruth.with_hidden.filter(video__project=plan.project, kind__in=kinds, hidden=True)
        names = set(map(_ground_truth_name, plan.items))
        store.discard_ground_truths(each for each in hidden if each.name in names)
        return _store_plan(plan, author, progress)


def _store_plan(plan: ImportPlan, author: str, progress: Progress) -> tuple[ImportReport, list[GroundTruth]]:
    written: list[GroundTruth] = []
    made_gold: list[GroundTruth] = []
    added: list[Model] = []
    grown: list[tuple[Video, range]] = []  # image sets that were there, with their new frames
    outcomes: list[tuple[GroundTruth, bool]] = []
    try:
        listed = set(plan.project.taxa.values_list("pk", flat=True))
        new = {each.name for each in plan.names.values() if each.match is NameMatch.NEW and each.name}
        taxa = get_or_create_taxa(plan.project, sorted(new)).values()
        added += dict.fromkeys(taxon for taxon in taxa if taxon.pk not in listed)
        for n, item in enumerate(plan.items):
            share = sub_progress(progress, n / len(plan.items), (n + 1) / len(plan.items))
            copying = 0.7 if item.change and item.change.pictures else 0
            step = sub_progress(share, copying, 1, f"Storing {item.video.name}")
            if copying:
                plan.items[n] = item = _add_pictures(
                    item, plan.options, added, grown, sub_progress(share, 0, copying)
                )
            step(0)
            if item.video.pk is None:
                added += _add_video(item)
            if plan.options.proposals:
                written.append(
                    write_imported_run(item.video, item.annotation, _ground_truth_name(item), step)
                )
                outcomes.append((written[-1], True))
                continue
            user = enrol_author(plan.project, item.author or author, added)
            if twin := _find_identical_work(plan, item, user):
                made_gold += [twin] if plan.options.gold and not twin.gold else []
            else:
                written.append(_write_ground_truth(item, user, plan.options.gold, step))
            outcomes.append((twin or written[-1], twin is None))
        with transaction.atomic():
            for item, (stored, is_new) in zip(plan.items, outcomes, strict=True):
                if is_new and (assumed := item.reading.assumed_frames):
                    GroundTruth.with_hidden.filter(pk=stored.pk).update(assumed_frames=assumed)
                _fill_video_details(item)
                _fill_splits(item)
            store_layouts(plan.items)
            define_imported(plan.project, plan.attributes)
            for item, (stored, _) in zip(plan.items, outcomes, strict=True):
                if item.lengths and stored.author:
                    store_imported_lengths(item.video, stored.author, item.lengths, stored)
            for sheet in plan.sheets:
                import_listing(plan.project, DEPLOYMENT_TABLE, sheet)
            families = {name: each for item in plan.items for name, each in item.reading.families.items()}
            fill_families(plan.project, families, plan.names)
            GroundTruth.objects.filter(pk__in=[each.pk for each in made_gold]).update(gold=True)
            store.publish_ground_truths(written + made_gold)
            context_changed.send(plan.project.pk)  # by a period or a family
    except BaseException:
        store.discard_ground_truths(written)
        for video, frames in grown:
            take_back_pictures(video, frames)
        for row in reversed(added):
            if isinstance(row, Video) and row.is_stills:
                discard_stills(row)
            else:
                row.delete()
        raise
    for run in written if plan.options.proposals else ():
        publish_detector_run(run)
    return build_import_report(plan, author, outcomes, stored=True), written + made_gold


def _add_pictures(
    item: ImportItem,
    options: ImportOptions,
    added: list[Model],
    grown: list[tuple[Video, range]],
    progress: Progress,
) -> ImportItem:
    """Make the planned stills, which are put in `added`, or add to them, which is noted in `grown`."""
    assert item.change
    planned, pictures = item.video, item.change.pictures
    namesakes = dict(planned.project.videos.filter(name=planned.name).values_list("pk", "frame_count"))
    deployment = planned.deployment if planned.pk else None
    if options.deployment and not deployment:
        deployment = planned.project.deployments.filter(name__iexact=options.deployment.strip()).first()
        if deployment is None:
            added.append(deployment := get_or_create_deployment(planned.project, options.deployment))
    video = add_stills(
        planned.project,
        planned.name,
        pictures,
        kind=planned.footage_kind,
        rate=options.rate if planned.frames_are_linked else None,
        deployment=deployment,
        progress=progress,
    )
    if namesakes.get(video.pk):
        grown.append((video, range(namesakes[video.pk], video.frame_count)))
    elif video.pk not in namesakes:
        added.append(video)
    frames = frames_by_name(video)
    for frame, picture in enumerate(pictures, planned.frame_count - len(pictures)):
        if picture.name not in frames:
            raise item.file.source.error(video.warnings[-1].removesuffix("."))
        if frames[picture.name] != frame:
            raise item.file.source.error(f"'{video.name}' changed while this was imported; import it again")
    return replace(item, video=video)


def _fill_splits(item: ImportItem) -> None:
    given = item.change.splits if item.change else {}
    Picture.objects.bulk_update([Picture(pk=pk, split=split) for pk, split in given.items()], ["split"], 200)


def _add_video(item: ImportItem) -> list[Deployment | Video]:
    """Save a video that the project lacked, and return the rows that were created for it."""
    video = item.video
    layout = item.reading.placement.deployment if item.reading.placement else None
    video.deployment, is_new = video.project.deployments.get_or_create(
        name=layout.name if layout else UNSORTED
    )
    add_video(video, camera=_camera_for(layout, video.deployment) if layout else "")
    return [video.deployment, video] if is_new else [video]


def _camera_for(layout: DeploymentLayout, deployment: Deployment) -> str:
    """The camera that has other videos of the annotated one, whatever it is called, or else the file's."""
    siblings = deployment.videos.filter(name__in=layout.offsets).order_by("-recording__camera__counted")
    return siblings.values_list("recording__camera__name", flat=True).first() or layout.camera


def _find_identical_work(plan: ImportPlan, item: ImportItem, author: User) -> GroundTruth | None:
    """The author's latest work on this video, if it says exactly what the file says."""
    earlier = (
        store.submitted_ground_truths(item.video)
        .filter(author=author)
        .order_by("submission__submitted_at")
        .last()
    )
    if earlier is None:
        return None
    submitted = AttributeMatcher(plan.attributes).conform(store.read_submission(earlier))
    if _comparable_content(submitted) == _comparable_content(item.annotation):
        return earlier
    item.file.notes.add(
        f"{author.label} had already submitted other work here. Both are kept and count as one vote, "
        "and the newer stands where they overlap",
        1,
        "video",
    )
    return None


def _comparable_content(annotation: Annotation) -> tuple[object, ...]:
    unkeyed = replace(annotation, tracks=tuple(replace(track, key="") for track in annotation.tracks))
    return pack_annotation(unkeyed), annotation.marking, annotation.coverage_is_guess


def _ground_truth_name(item: ImportItem) -> str:
    return Path(item.file.source.name).name[:255]


def _write_ground_truth(item: ImportItem, author: User, gold: bool, progress: Progress) -> GroundTruth:
    return store.write_ground_truth(
        item.video,
        item.annotation,
        author=author,
        kind=GroundTruthKind.IMPORTED,
        submitted=True,
        progress=progress,
        name=_ground_truth_name(item),
        gold=gold,
    )


def _fill_video_details(item: ImportItem) -> None:
    video = item.video
    if video.state == VideoState.NO_FILE:
        listed = item.reading.frame_count if item.reading.placement else 0
        video.frame_count = max(
            [video.frame_count, listed or 0, *(stop for _, stop in item.annotation.coverage.ranges)]
        )
        if not video.width and item.reading.size:
            video.width, video.height = item.reading.size
        video.save(update_fields=["frame_count", "width", "height"])
        length_changed(video)
    if known := item.reading.metadata:
        fill_metadata(video, site=known.get("site", ""), camera=known.get("camera", ""))


def fill_families(project: Project, families: Mapping[str, str], names: Mapping[str, ResolvedName]) -> None:
    for label, family in families.items():
        if label in names:
            project.taxa.filter(name=names[label].name or "", family="").update(family=family[:200])


def enrol_author(project: Project, username: str, added: list[Model]) -> User:
    """Return the member of that name, creating them if needed. Any row that is created is put in `added`."""
    is_new, joins = find_user(username) is None, is_outsider(project, username)
    user = get_or_create_member(project, username)
    if is_new or joins:
        added.append(user if is_new else user.memberships.get(project=project))
    return user
