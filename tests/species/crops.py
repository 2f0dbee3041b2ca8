"""Crops for tests, with no job run."""

from io import BytesIO
from uuid import uuid4

import numpy as np
from django.core.files.base import ContentFile
from PIL import Image

from annotator.species.models import Cluster, Crop


def make_crop(project, point=None, colour=(200, 120, 40), **fields):
    picture = BytesIO()
    Image.new("RGB", (48, 32), colour).save(picture, "JPEG")
    name = uuid4().hex
    return Crop.objects.create(
        project=project,
        image=ContentFile(picture.getvalue(), f"{name}.jpg"),
        point=None if point is None else np.asarray(point, "<f4").tobytes(),
        **{"fish": name, "name": name, **fields},
    )


def make_cluster(project, points, **fields):
    """A cluster with a crop at each point. The first represents it."""
    cluster = Cluster.objects.create(project=project, size=len(points))
    crops = [make_crop(project, point, cluster=cluster, **fields) for point in points]
    cluster.representative = crops[0]
    cluster.save()
    return cluster


def noise(seed):
    """A PNG that no other seed gives."""
    picture = BytesIO()
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (24, 32, 3), np.uint8)).save(picture, "PNG")
    return picture.getvalue()
