"""Learns to find, follow and name fish from ground truth. See docs/understand/models.md.

There are two kinds of model: `light` and `network`. Each is imported only when it is used, because
scikit-learn and torch are slow to import, and torch is optional.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from annotator.core.errors import InputError
from annotator.core.learning import files
from annotator.core.learning.values import Example, Kind, LabelledCrop, Model
from annotator.core.progress import Progress, silent
from annotator.core.vision import models

__all__ = ["BACKBONE", "Example", "Kind", "LabelledCrop", "Model", "best_kind", "fit", "load", "save"]

BACKBONE = "timm/resnet18.a1_in1k"


def best_kind(backbone: str = BACKBONE) -> Kind:
    """Return "network" if the `ai` extra and the pretrained weights are available, and "light" if not."""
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
    """Train a model.

    `effort` scales the amount of training. `backbone` is the ResNet-18 that a network starts from, as a name
    or a folder.
    """
    if (kind or best_kind(backbone)) == "light":
        from annotator.core.learning.light import fit as fit_light

        return fit_light(examples, crops, progress, effort)
    with _explain_missing_torch():
        from annotator.core.learning.network.training import fit as fit_network
    try:
        return fit_network(examples, crops, progress, effort, models.locate(backbone))
    except models.ModelMissing as error:
        raise InputError(str(error)) from error


def save(model: Model, path: Path, seen: frozenset[str] = frozenset()) -> None:
    """Write a model's file.

    `seen` has the marks of the recordings that it learned from, so that it is never scored on them.
    """
    files.write(files.Contents(model.kind, model.species, model.arrays(), seen), path)


def load(path: Path, name: str = "") -> Model:
    """Read a model's file. Errors call the file `name`, if that is given."""
    try:
        return _restore_model(files.read(path))
    except InputError as error:
        raise InputError(f"{name or path.name}: {error}.") from error


def _restore_model(contents: files.Contents) -> Model:
    if contents.kind == "light":
        from annotator.core.learning.light.model import Light

        return Light.restore(contents.species, contents.arrays)
    with _explain_missing_torch():
        from annotator.core.learning.network.model import Network
    return Network.restore(contents.species, contents.arrays)


@contextmanager
def _explain_missing_torch() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise InputError("this model is a neural network, which needs the “ai” extra") from error
