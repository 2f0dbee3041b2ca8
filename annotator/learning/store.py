"""Stores the files of a project's models, and records which model is used for pre-annotation."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import IO, Any
from uuid import uuid4

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Max

from annotator.assist import detectors
from annotator.core import learning
from annotator.core.errors import InputError
from annotator.core.learning.model import read_model_file
from annotator.core.onnx import detector as onnx
from annotator.core.onnx.exporters import Network
from annotator.core.video.identity import file_fingerprint
from annotator.learning.models import ONNX, TrainedModel
from annotator.learning.onnx_options import current_options, first_options
from annotator.projects.models import Project, User
from annotator.projects.taxa import taxon_ids, taxon_names


@contextmanager
def scratch_file(content: IO[bytes] | None = None) -> Iterator[Path]:
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        path = Path(folder) / detectors.MODEL_FILE_NAME
        if content is not None:
            with path.open("wb") as file:
                copyfileobj(content, file)
        yield path


def add_model(project: Project, path: Path, **fields: Any) -> TrainedModel:
    contents = read_model_file(path)
    about = {"kind": contents.kind, "seen": sorted(contents.seen), "searches_sets": contents.searches_sets}
    return _store_model(project, path, contents.species, **about, **fields)


def _store_model(project: Project, path: Path, species: Iterable[str], **fields: Any) -> TrainedModel:
    ids = taxon_ids(project.pk)
    model = TrainedModel(
        project=project,
        size=path.stat().st_size,
        fingerprint=file_fingerprint(path),
        species={name: ids.get(name) for name in species},
        **fields,
    )
    with path.open("rb") as file:
        model.file.save(f"models/{project.pk}/{uuid4().hex}{model.file_suffix}", File(file), save=False)
    with transaction.atomic():
        _lock_project(project)
        earlier = TrainedModel.with_deleted.filter(project=project)
        model.number = earlier.aggregate(last=Max("number", default=0))["last"] + 1
        model.save()
    return model


def add_uploaded_model(project: Project, upload: UploadedFile, user: User) -> TrainedModel:
    name = str(upload.name)
    if (upload.size or 0) > onnx.MAX_BYTES:
        raise InputError(f"{name}: it is larger than any model, at over {onnx.MAX_BYTES // 1024**2} MB.")
    fields = {"origin": f"Uploaded as {name}", "created_by": user}
    with scratch_file(upload) as path:
        if duplicate := project.trained_models.filter(fingerprint=file_fingerprint(path)).first():
            raise InputError(f"{name}: this project has it already, as {duplicate.name}.")
        if not onnx.is_foreign_model(path, name):
            learning.load(path, name)
            return add_model(project, path, **fields)
        network = onnx.load_network(path, name)
        network.session.close()
        options = first_options(project, network)
        about = {"kind": ONNX, "options": options.as_json(), "searches_sets": True}
        return _store_model(project, path, options.species_names(), **about, **fields)


def promoted_model(project: Project) -> TrainedModel | None:
    return project.trained_models.filter(promoted=True).first()


@transaction.atomic
def promote_model(project: Project, model: TrainedModel | None) -> None:
    """Use this model for pre-annotation. None goes back to the motion detector."""
    _lock_project(project)
    project.trained_models.filter(promoted=True).update(promoted=False)
    if model:
        project.trained_models.filter(pk=model.pk).update(promoted=True)


def delete_model(model: TrainedModel) -> None:
    if not TrainedModel.objects.filter(pk=model.pk, promoted=False).update(file="", seen=[], report=None):
        raise InputError(f"{model.name} is in use. Promote another model, or stop using it, first.")
    model.file.delete(save=False)


def _lock_project(project: Project) -> None:
    Project.objects.select_for_update().get(pk=project.pk)


def current_species_names(model: TrainedModel) -> dict[str, str]:
    """Map each species name in the model to the name that the species list has for it now."""
    names = taxon_names(model.project_id)
    return {name: names.get(pk, name) for name, pk in model.species.items()}


def load_detector(model: TrainedModel) -> detectors.Detector:
    if model.is_onnx:
        network = _load_cached_network(str(model.file.name), model.name)
        options = current_options(model).for_search()
        detector = detectors.detector_from_network(network, options, model.name, model.fingerprint)
    else:
        loaded = _load_cached_model(str(model.file.name), model.name)
        names = current_species_names(model)
        detector = detectors.detector_from_model(loaded, model.name, model.fingerprint, names)
    return replace(detector, seen=frozenset(model.seen) or None)


@lru_cache(maxsize=2)
def _load_cached_model(stored: str, name: str) -> learning.Model:
    """Load a model's file, and cache it from one video's job to the next.

    Caching by name is safe, because a stored file never changes and its name is never reused.
    """
    with default_storage.open(stored) as file, scratch_file(file) as path:
        return learning.load(path, name)


@lru_cache(maxsize=2)
def _load_cached_network(stored: str, name: str) -> Network:
    with default_storage.open(stored) as file, scratch_file(file) as path:
        return onnx.load_network(path, name)
