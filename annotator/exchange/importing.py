"""The last step of an import: a plan is stored, all of it or none."""

from dataclasses import replace
from pathlib import Path

from django.db import transaction
from django.db.models import Model

from annotator.assist.preannotation import make_current, write_imported_run
from annotator.core.annotation import Annotation
from annotator.core.names import Match
from annotator.core.packing import pack_annotation
from annotator.core.progress import Progress, share, silent
from annotator.exchange import people, placing
from annotator.exchange.planning import Item, Plan
from annotator.exchange.reports import ImportReport, import_report
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.locks import exclusive
from annotator.projects.models import User
from annotator.projects.signals import context_changed
from annotator.projects.taxa import taxon_named
from annotator.videos.metadata import UNSORTED, fill_metadata
from annotator.videos.models import Deployment, Video, VideoState


def preview_import(plan: Plan, author: str) -> ImportReport:
    """What `store_import` would report. It stores nothing."""
    outcomes = []
    for item in plan.items:
        user = None if plan.options.proposals else people.known(item.author or author)
        twin = _imported_before(item, user) if user and item.video.pk else None
        outcomes.append((twin, twin is None))
    return import_report(plan, author, outcomes, stored=False)


def store_import(
    plan: Plan, author: str, progress: Progress = silent
) -> tuple[ImportReport, list[GroundTruth]]:
    """Store the plan. Returns the report, and the ground truths that were added or became gold.

    Running it twice adds nothing. `author` is the username for all work whose file names no author.
    """
    with exclusive(f"import-{plan.project.pk}"):
        # An import of these files that was killed has left what it had written.
        kinds = [Kind.IMPORTED, Kind.DETECTED]
        hidden = GroundTruth.with_hidden.filter(video__project=plan.project, kind__in=kinds, hidden=True)
        names = set(map(_name, plan.items))
        store.discard(each for each in hidden if each.name in names)
        return _store(plan, author, progress)


def _store(plan: Plan, author: str, progress: Progress) -> tuple[ImportReport, list[GroundTruth]]:
    written: list[GroundTruth] = []
    made_gold: list[GroundTruth] = []
    added: list[Model] = []
    outcomes: list[tuple[GroundTruth, bool]] = []
    try:
        listed = set(plan.project.taxa.values_list("pk", flat=True))
        for name in sorted(
            {each.name for each in plan.names.values() if each.match is Match.NEW and each.name}
        ):
            if (taxon := taxon_named(plan.project, name)).pk not in listed:
                added.append(taxon)
        for n, item in enumerate(plan.items):
            step = share(
                progress, n / len(plan.items), (n + 1) / len(plan.items), f"Storing {item.video.name}"
            )
            step(0)
            if item.video.pk is None:
                added += _add_video(item)
            if plan.options.proposals:
                written.append(write_imported_run(item.video, item.annotation, _name(item), step))
                outcomes.append((written[-1], True))
                continue
            user = people.enrol(plan.project, item.author or author, added)
            if twin := _imported_before(item, user):
                made_gold += [twin] if plan.options.gold and not twin.gold else []
            else:
                written.append(_write(item, user, plan.options.gold, step))
            outcomes.append((twin or written[-1], twin is None))
        with transaction.atomic():
            for item in plan.items:
                _describe_video(item)
            families = {name: each for item in plan.items for name, each in item.reading.families.items()}
            placing.fill_families(plan.project, families, plan.names)
            GroundTruth.objects.filter(pk__in=[each.pk for each in made_gold]).update(gold=True)
            store.publish(written + made_gold)
            context_changed.send(plan.project.pk)  # by a period or a family
    except BaseException:
        store.discard(written)
        for row in reversed(added):
            row.delete()
        raise
    for run in written if plan.options.proposals else ():
        make_current(run)
    return import_report(plan, author, outcomes, stored=True), written + made_gold


def _add_video(item: Item) -> list[Deployment | Video]:
    """Save a video that the project lacked, and return the rows that were created for it."""
    video = item.video
    home = item.reading.placement.deployment if item.reading.placement else UNSORTED
    video.deployment, is_new = video.project.deployments.get_or_create(name=home)
    video.save()
    item.file.notes.add("Videos that the project lacked were added without footage", 1, "video")
    return [video.deployment, video] if is_new else [video]


def _imported_before(item: Item, author: User) -> GroundTruth | None:
    """The author's latest work on this video, if it says exactly what the file says."""
    earlier = store.submitted(item.video).filter(author=author).order_by("submission__submitted_at").last()
    if earlier is None:
        return None
    if _content(store.read_submitted(earlier)) == _content(item.annotation):
        return earlier
    item.file.notes.add(
        f"{author.label} had already submitted other work here. Both are kept and count as one vote, "
        "and the newer stands where they overlap",
        1,
        "video",
    )
    return None


def _content(annotation: Annotation) -> tuple[object, ...]:
    unkeyed = replace(annotation, tracks=tuple(replace(track, key="") for track in annotation.tracks))
    return pack_annotation(unkeyed), annotation.marking, annotation.coverage_is_guess


def _name(item: Item) -> str:
    return Path(item.file.source.name).name[:255]


def _write(item: Item, author: User, gold: bool, progress: Progress) -> GroundTruth:
    return store.write(
        item.video,
        item.annotation,
        author=author,
        kind=Kind.IMPORTED,
        submitted=True,
        progress=progress,
        name=_name(item),
        gold=gold,
    )


def _describe_video(item: Item) -> None:
    video = item.video
    if video.state == VideoState.NO_FILE:
        video.frame_count = max([video.frame_count, *(stop for _, stop in item.annotation.coverage.ranges)])
        if not video.width and item.reading.size:
            video.width, video.height = item.reading.size
        video.save(update_fields=["frame_count", "width", "height"])
    if item.reading.placement:
        placing.place(video, item.reading.placement, item.reading.frame_count or 0)
    if known := item.reading.metadata:
        fill_metadata(video, site=known.get("site", ""), camera=known.get("camera", ""))
