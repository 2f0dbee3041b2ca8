"""Writing crops and their pictures."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import uuid4

from django.core.files.base import ContentFile
from django.db import connection
from django.db.models import QuerySet

from annotator.core.crops import pictures
from annotator.core.video import RGB
from annotator.projects.models import Project
from annotator.species.models import Crop

CROPS_PER_QUERY = 500


def new_crop(project: Project, pixels: RGB, **fields: Any) -> Crop:
    """Store a picture, and return an unsaved crop that points to it."""
    crop, name = Crop(project=project, **fields), uuid4().hex
    picture = ContentFile(pictures.encode_crop(pictures.shrink_crop(pixels)))
    crop.image.save(f"crops/{project.pk}/{name[:2]}/{name}.jpg", picture, save=False)
    return crop


def read_crop_pixels(crop: Crop) -> RGB:
    with crop.image.open() as file:
        return pictures.decode_crop(file.read())


def update_crops(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Update these columns of many crops. Each row holds the columns' values and then the crop's id.

    This uses SQL directly, because `bulk_update` is too slow for whole projects.
    """
    assignments = ", ".join(f"{column} = %s" for column in columns)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {Crop._meta.db_table} SET {assignments} WHERE id = %s", list(rows))


def delete_crops(crops: QuerySet[Crop]) -> None:
    while batch := list(crops[:CROPS_PER_QUERY]):
        Crop.objects.filter(pk__in=[crop.pk for crop in batch]).delete()
        for crop in batch:
            crop.image.delete(save=False)
