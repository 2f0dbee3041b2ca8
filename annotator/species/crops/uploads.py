"""Crops from an uploaded folder or zip. An upload waits as zips, which are read but never unpacked."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import models, transaction

from annotator.common import storage
from annotator.core.crops import pictures
from annotator.core.errors import InputError
from annotator.core.progress import Progress, no_progress
from annotator.core.species_names import NameMatch, SpeciesMatcher, name_key
from annotator.core.video import RGB
from annotator.species import job_queue, labels, selectors, votes
from annotator.species.crops import clustering, store
from annotator.species.models import Batch, Crop, Label, Vote, VoteSource

MAX_REPORTED_FILES = 100  # files that a report names
_TRAJECTORY = re.compile(r"(fish_\d{1,30})_\d+")  # as Fish4Knowledge names the views of one fish


class FolderTrust(models.TextChoices):
    IGNORED = "ignored", "Not labels"
    HINTS = "hints", "Labels to check"
    TRUSTED = "trusted", "Labels that I trust"


def _upload_folder(batch: Batch) -> str:
    return f"crop-uploads/{batch.pk}"


def _stored_parts(batch: Batch) -> list[str]:
    return storage.list_folder(_upload_folder(batch))[1]


def store_upload_part(batch: Batch, part: int, files: Sequence[UploadedFile], paths: Sequence[str]) -> None:
    """Store one part of an upload: a zip, or pictures with their paths. Sending a part again replaces it."""
    if batch.report:
        raise InputError("This upload has already been read. Start another.")
    if len(files) != len(paths):
        raise InputError("Give one path for each file.")
    target = f"{_upload_folder(batch)}/{part:06}.zip"
    held = sum(default_storage.size(name) for name in _stored_parts(batch) if name != target)
    if held + sum(file.size or 0 for file in files) > settings.MAX_UPLOAD_BYTES:
        raise InputError(f"An upload holds at most {settings.MAX_UPLOAD_BYTES // 1024**3} GB.")
    with storage.scratch_folder() as folder:
        arriving = Path(folder) / "part.zip"
        if len(files) == 1 and paths[0].lower().endswith(".zip"):
            with arriving.open("wb") as out:
                out.writelines(files[0].chunks())
        else:
            with zipfile.ZipFile(arriving, "w") as archive:
                for file, path in zip(files, paths, strict=True):
                    with archive.open(path, "w", force_zip64=True) as member:
                        member.writelines(file.chunks())
        with pictures.open_picture_zip(arriving, paths[0]):  # so that a bad zip is refused now
            pass
        storage.store_file(target, arriving)


def import_upload(batch: Batch, progress: Progress = no_progress) -> dict[str, Any]:
    """Create an upload's crops and its report. An interrupted run skips the crops that it already added."""
    if batch.report:
        return batch.report
    name_by_digest = dict(
        selectors.project_crops(batch.project).exclude(batch=batch).values_list("digest", "name")
    )
    already_added = set(batch.crops.values_list("digest", flat=True))
    folders, unsaved = _FolderLabels(batch), []
    report: dict[str, Any] = {"added": 0, "duplicates": 0, "bad": 0, "notes": []}

    def note(count: str, path: PurePosixPath, reason: str) -> None:
        report[count] += 1
        if report[count] <= MAX_REPORTED_FILES:
            report["notes"].append([str(path)[-255:], reason])

    for path, pixels in _read_pictures(batch, progress):
        if isinstance(pixels, InputError):
            note("bad", path, str(pixels))
        elif (digest := pictures.crop_digest(pixels)) in name_by_digest:
            note("duplicates", path, f"It is the same picture as {name_by_digest[digest]}.")
        else:
            name_by_digest[digest], label = str(path)[-255:], folders.label_for_folder(path.parent.name)
            report["added"] += 1
            if digest not in already_added:
                fish = f"{batch.pk}:{found[1]}" if (found := _TRAJECTORY.fullmatch(path.stem)) else digest
                fields = {"batch": batch, "name": name_by_digest[digest], "digest": digest, "fish": fish}
                unsaved.append((store.new_crop(batch.project, pixels, **fields), label))
        if len(unsaved) == store.CROPS_PER_QUERY:
            _save_crops(batch, unsaved)
    _save_crops(batch, unsaved)
    batch.report = {**report, "folders": folders.report}
    batch.save(update_fields=["report"])
    storage.delete_folder(_upload_folder(batch))
    return batch.report


def _read_pictures(batch: Batch, progress: Progress) -> Iterator[tuple[PurePosixPath, RGB | InputError]]:
    parts, total, done = [storage.local_path(name) for name in _stored_parts(batch)], 0, 0
    for part in parts:
        with pictures.open_picture_zip(part, batch.name) as (_, members):
            total += len(members)
    if not 0 < total <= pictures.MAX_FILES:
        raise InputError(
            f"{batch.name}: it has {total:,} files, and an upload takes 1 to {pictures.MAX_FILES:,}."
        )
    for part in parts:
        with pictures.open_picture_zip(part, batch.name) as (archive, members):
            for member in members:
                progress(done / total, f"{done:,} of {total:,} files")
                done += 1
                try:
                    yield pictures.member_path(member), pictures.read_zipped_picture(archive, member)
                except InputError as error:
                    yield pictures.member_path(member), error


@transaction.atomic
def _save_crops(batch: Batch, unsaved: list[tuple[Crop, Label | None]]) -> None:
    Crop.objects.bulk_create(crop for crop, _ in unsaved)
    trusted = batch.folders == FolderTrust.TRUSTED
    folder_votes = [
        Vote(crop=c, label=label, source=VoteSource.FOLDER, expert=trusted) for c, label in unsaved if label
    ]
    votes.cast_votes(batch.user, folder_votes, f"folder:{batch.pk}")
    unsaved.clear()


class _FolderLabels:
    """Finds the label for each folder of an upload.

    A folder's name is matched to the species list. If nothing matches, it becomes the working name of an
    unnamed label, for experts to name.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._taxa = {taxon.name: taxon for taxon in batch.project.taxa.all()}
        self._matcher = SpeciesMatcher({t.name: [t.common_name, *t.synonyms] for t in self._taxa.values()})
        self._label_by_name = {name_key(label.name): label for label in batch.project.labels.exclude(name="")}
        self._label_by_folder: dict[str, Label | None] = {}
        self.report: list[list[str]] = []

    def label_for_folder(self, folder: str) -> Label | None:
        if self._batch.folders == FolderTrust.IGNORED:
            return None
        if folder not in self._label_by_folder:
            self._label_by_folder[folder] = self._find_or_create_label(folder[: labels.MAX_LABEL_NAME])
        return self._label_by_folder[folder]

    def _find_or_create_label(self, folder: str) -> Label | None:
        found = self._matcher.resolve(folder)
        if found.name is None:
            return None
        self.report.append([folder, "" if found.match == NameMatch.NEW else found.name])
        if found.match != NameMatch.NEW:
            return labels.label_for_taxon(self._taxa[found.name])
        if (key := name_key(folder)) not in self._label_by_name:
            self._label_by_name[key] = labels.create_label(
                self._batch.project, self._batch.user, folder.replace("_", " ")
            )
        return self._label_by_name[key]


def delete_upload(batch: Batch) -> None:
    """Delete an upload with its crops, the votes on them, and the unnamed labels that it alone used."""
    project = batch.project
    if selectors.jobs_on_crops(project).exists():
        raise InputError("Crops are being added or clustered. Wait for that to finish, or cancel it.")
    used = list(Vote.objects.filter(crop__batch=batch).values_list("label", flat=True).distinct())
    store.delete_crops(batch.crops.all())
    selectors.current_labels(project).filter(pk__in=used, taxon=None, votes=None, references=None).delete()
    storage.delete_folder(_upload_folder(batch))
    batch.delete()
    clustering.refresh_clusters(project)
    job_queue.queue_aggregation(project)
