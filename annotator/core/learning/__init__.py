"""Learns to find, follow and name fish from ground truth. See docs/models.md.

Each kind of model is a package here, with `fit(examples, crops, progress, effort)` and
`restore(species, arrays)`, which raises InputError for arrays that are not its own.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from annotator.core.errors import InputError
from annotator.core.learning import files
from annotator.core.learning.values import Example, Kind, LabelledCrop, Model
from annotator.core.progress import Progress, silent
from annotator.core.vision import models

__all__ = ["BACKBONE", "Example", "Kind", "LabelledCrop", "Model", "best_kind", "fit", "load", "save"]

BACKBONE = "timm/resnet18.a1_in1k"


def best_kind(backbone: str = BACKBONE) -> Kind:
    """The network, if the `ai` extra and the weights that it starts from are at hand."""
    try:
        models.locate(backbone)
    except models.ModelMissing:
        return "light"
    return "network"


def fit(
    examples: Sequence[Example],
    crops: Sequence[LabelledCrop] = (),
    progress: Progress = silent,
    *,
    kind: Kind | None = None,
    effort: float = 1.0,
    backbone: str = BACKBONE,
) -> Model:
    """`effort` scales the training. `backbone` is the network's ResNet-18: a name or a folder."""
    try:
        if (kind or best_kind(backbone)) == "light":
            model: Model = _package("light").fit(examples, crops, progress, effort)
        else:
            model = _package("network").fit(examples, crops, progress, effort, models.locate(backbone))
    except models.ModelMissing as error:
        raise InputError(str(error)) from error
    return model


def save(model: Model, path: Path, seen: frozenset[str] = frozenset()) -> None:
    """`seen` marks the recordings that it learned from, so that it is never scored on them."""
    files.write(files.Contents(model.kind, model.species, model.arrays(), seen), path)


def load(path: Path, name: str = "") -> Model:
    """Errors call the file `name`, if that is given."""
    try:
        contents = files.read(path)
        model: Model = _package(contents.kind).restore(contents.species, contents.arrays)
    except InputError as error:
        raise InputError(f"{name or path.name}: {error}.") from error
    return model


def _package(kind: Kind) -> ModuleType:
    """Imported late, since torch is optional and slow to import."""
    try:
        return import_module(f"{__name__}.{kind}")
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise InputError("this model is a neural network, which needs the “ai” extra") from error
