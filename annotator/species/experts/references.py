"""The pictures that experts choose, or upload, to stand for a label."""

from collections.abc import Sequence

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotator.core.crops import pictures
from annotator.core.errors import InputError
from annotator.core.video import RGB
from annotator.species import store
from annotator.species.models import CropKind, Label

MOST_REFERENCES = 12


def _make_room(label: Label, count: int) -> None:
    if label.references.count() + count > MOST_REFERENCES:
        raise InputError(f"A label has at most {MOST_REFERENCES} reference pictures. Remove some first.")


def choose(label: Label, crop_id: int) -> None:
    if label.references.filter(crop=crop_id).exists():
        return
    if not label.crops.filter(pk=crop_id).exists():
        raise InputError("That crop no longer has this label. Reload the page.")
    _make_room(label, 1)
    label.references.get_or_create(crop_id=crop_id)


def remove(label: Label, crop_id: int) -> None:
    """Stop using a picture as a reference.

    An uploaded picture is deleted, but a crop stays in the project.
    """
    uploaded = label.project.crops.filter(pk=crop_id, kind=CropKind.REFERENCE)
    if label.references.filter(crop=crop_id).delete()[0]:
        store.delete(uploaded)


def upload(label: Label, files: Sequence[UploadedFile]) -> None:
    """Add all of the files as reference pictures, or none.

    A picture that the label already has is skipped.
    """
    if not files:
        raise InputError("Choose one or more pictures to upload.")
    _make_room(label, len(files))
    known = set(label.references.values_list("crop__fish", flat=True))
    # The digest is stored in `fish`. In `digest`, it would make a later upload of the same picture as a crop
    # be refused as a duplicate.
    read = {pictures.digest(pixels := _pixels(file)): (str(file.name), pixels) for file in files}
    crops = [
        store.new_crop(label.project, pixels, kind=CropKind.REFERENCE, name=name[-255:], fish=digest)
        for digest, (name, pixels) in read.items()
        if digest not in known
    ]
    with transaction.atomic():
        for crop in crops:
            crop.save()
            label.references.create(crop=crop)


def _pixels(file: UploadedFile) -> RGB:
    if (file.size or 0) > pictures.MAX_BYTES:
        raise InputError(f"{file.name}: It is larger than {pictures.MAX_BYTES // 1024**2} MB.")
    try:
        return pictures.decode(file.read())
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error
