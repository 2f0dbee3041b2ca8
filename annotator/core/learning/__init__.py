"""Learns to find, follow and name fish from ground truth. See docs/understand/models.md.

There are two kinds of model: `light` and `network`. Each is imported only when it is used, because
scikit-learn and torch are slow to import, and torch is optional.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from annotator.core.errors import InputError
from annotator.core.learning import model
from annotator.core.learning.model import Example, Kind, LabelledCrop, Model, ModelFile, write_model_file
from annotator.core.progress import Progress, no_progress
from annotator.core.vision import pretrained

__all__ = ["BACKBONE", "Example", "Kind", "LabelledCrop", "Model", "best_kind", "fit", "load", "save"]

BACKBONE = "timm/resnet18.a1_in1k"


def best_kind(backbone: str = BACKBONE) -> Kind:
    """Return "network" if the `ai` extra and the pretrained weights are available, and "light" if not."""
    try:
        pretrained.locate_model(backbone)
    except pretrained.ModelMissing:
        return "light"
    return "network"


def fit(
    examples: Sequence[Example],
    crops: Sequence[LabelledCrop] = (),
    progress: Progress = no_progress,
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
        from annotator.core.learning.light import fit_light

        return fit_light(examples, crops, progress, effort)
    with _explain_missing_torch():
        from annotator.core.learning.network.training import fit_network
    try:
        return fit_network(examples, crops, progress, effort, pretrained.locate_model(backbone))
    except pretrained.ModelMissing as error:
        raise InputError(str(error)) from error


def save(model: Model, path: Path, seen: frozenset[str] = frozenset()) -> None:
    """Write a model's file.

    `seen` has the marks of the recordings and pictures that it learned from, which it is never scored on.
    """
    write_model_file(ModelFile(model.kind, model.species, model.arrays(), seen, model.searches_sets), path)


def load(path: Path, name: str = "") -> Model:
    """Read a model's file. Errors call the file `name`, if that is given."""
    try:
        return _restore_model(model.read_model_file(path))
    except InputError as error:
        raise InputError(f"{name or path.name}: {error}.") from error


def _restore_model(contents: model.ModelFile) -> Model:
    if contents.kind == "light":
        from annotator.core.learning.light import LightModel

        return LightModel.restore(contents.species, contents.arrays)
    with _explain_missing_torch():
        from annotator.core.learning.network.model import NetworkModel
    return NetworkModel.restore(contents.species, contents.arrays, contents.searches_sets)


@contextmanager
def _explain_missing_torch() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise InputError("this model is a neural network, which needs the “ai” extra") from error
