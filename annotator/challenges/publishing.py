"""Publishing fixes the split at once, and then a job packs the two downloads."""

import zipfile
from pathlib import Path
from typing import Any

from django.db import transaction

from annotator.best.releases.selectors import clip_of
from annotator.challenges import drafting
from annotator.challenges.models import Challenge
from annotator.challenges.rules import Task
from annotator.challenges.selectors import entries_of, queries_of
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats import lifeclef
from annotator.core.formats.base import Clip
from annotator.core.formats.notes import Notes
from annotator.core.formats.table import write_table
from annotator.core.progress import Progress
from annotator.jobs.services import enqueue
from annotator.projects.models import Project, User, new_token
from annotator.videos import files

PACK = "challenges.pack"
SIDES = ("training", "test")


@transaction.atomic
def publish(challenge: Challenge, user: User) -> None:
    """Fix the split and queue the job that packs it. Calling it again packs again, if that job stopped."""
    # Two drafts take turns, so that each is checked against the other.
    Project.objects.select_for_update().get(pk=challenge.project_id)
    challenge = Challenge.objects.select_for_update().get(pk=challenge.pk)
    if challenge.ready or (challenge.job and challenge.job.active):
        return
    if why := drafting.obstacle(challenge):
        raise InputError(why)
    challenge.published = True
    challenge.scored_species = drafting.trained_species(challenge) if challenge.trained_only else None
    challenge.job = enqueue(
        PACK,
        challenge.project,
        title=f"Publish {challenge.title}",
        input={"challenge": challenge.pk},
        user=user,
        key=f"challenge:{challenge.pk}",
    )
    challenge.save()


def renew_link(challenge: Challenge) -> None:
    Challenge.objects.filter(pk=challenge.pk).update(token=new_token())


def delete(challenge: Challenge) -> None:
    with transaction.atomic():
        challenge = Challenge.objects.select_for_update().get(pk=challenge.pk)
        if challenge.participants.exists():
            raise InputError("People have joined this challenge, so it stays. Set its deadline to close it.")
        if challenge.job and challenge.job.active:
            raise InputError("It is being published. Wait for that, or cancel its job.")
        Challenge.objects.filter(pk=challenge.pk).delete()
    for side in SIDES:
        getattr(challenge, side).delete(save=False)


def write_species(challenge: Challenge, folder: Path) -> None:
    scored = challenge.species if challenge.scored_species is None else challenge.scored_species
    rows = ((name, "yes" if name in scored else "no") for name in sorted(challenge.species))
    write_table(folder / "species.csv", ["species", "scored"], rows)


def write_fish(
    challenge: Challenge, in_test: bool, folder: Path, archive: zipfile.ZipFile, progress: Progress
) -> int:
    entries, rows = list(entries_of(challenge).filter(in_test=in_test)), list[list[Any]]()
    for done, entry in enumerate(entries):
        progress(done / len(entries), entry.path)
        video, fields = entry.released.video, entry.released.clip
        name = f"videos/{entry.path}{Path(video.file_name).suffix}"
        archive.write(files.original_path(video), f"{folder.name}/{name}", zipfile.ZIP_STORED)
        # A test video's labels are never even read.
        clip = Clip(annotation=Annotation(), **fields) if in_test else clip_of(entry.released)
        list(lifeclef.write([clip], [], folder / ("empty-run" if in_test else "labels"), Notes()))
        labelled = " ".join(f"{start}-{stop - 1}" for start, stop in clip.annotation.coverage.ranges)
        rows.append([name, clip.frame_count, clip.width, clip.height, *([] if in_test else [labelled])])
    header = ["file", "frames", "width", "height", *([] if in_test else ["frames_labelled"])]
    write_table(folder / "videos.csv", header, rows)
    return len(entries)


def write_ranked(challenge: Challenge, in_test: bool, folder: Path) -> int:
    queries = [query for query in queries_of(challenge) if query.in_test == in_test]
    rows = [
        [query.name, file, query.species, query.author, "; ".join(query.background)]
        for query in queries
        for file in query.files or [""]
    ]
    header = ["query", "file", "species", "author", "background"]
    width = 2 if in_test else 5 if challenge.task == Task.BIRDS else 4
    write_table(
        folder / ("queries.csv" if in_test else "labels.csv"), header[:width], (r[:width] for r in rows)
    )
    return len(queries)
