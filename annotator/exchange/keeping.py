"""Uploads and finished exports. Each job's files have a folder in storage, which is kept for a week."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.jobs.models import Job
from annotator.projects import storage

KEPT_DAYS = 7
ROOT = "exchange"


def new_folder(uploads: Sequence[UploadedFile] = ()) -> str:
    """Store the uploads in a new folder, and return its name, which goes in the job's input as "folder"."""
    token = uuid.uuid4().hex
    for n, upload in enumerate(uploads):
        default_storage.save(f"{ROOT}/{token}/{n}", upload)
    return token


def stored(job: Job, name: int | str) -> str:
    return f"{ROOT}/{job.input['folder']}/{name}"


def uploads_of(job: Job) -> list[Source]:
    try:
        return [Source(name, storage.local_path(stored(job, n))) for n, name in enumerate(job.input["files"])]
    except FileNotFoundError as error:
        raise InputError(
            f"Uploaded files are kept for {KEPT_DAYS} days, and these are gone. Import them again."
        ) from error


def sweep() -> None:
    oldest = timezone.now() - timedelta(days=KEPT_DAYS)
    for folder in storage.listing(ROOT)[0]:
        with suppress(FileNotFoundError):  # another worker is sweeping too
            names = storage.listing(folder)[1]
            if names and default_storage.get_modified_time(names[0]) < oldest:
                storage.delete_folder(folder)
