"""What a model learns from, what every kind of model can do, and a model's file.

The file is safetensors, whose one entry of metadata is JSON. Reading it runs no code.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as packed

from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.progress import Progress, no_progress
from annotator.core.video.reader import RGB, Footage
from annotator.core.vision.detection import DetectorResult

Kind = Literal["network", "light"]
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Example:
    """A video and its ground truth. The model learns only from the frames in the coverage."""

    name: str
    footage: Footage
    annotation: Annotation


@dataclass(frozen=True, eq=False)
class LabelledCrop:
    picture: RGB  # one fish in the middle, with a margin
    taxon: str


class Model(Protocol):
    @property
    def kind(self) -> Kind: ...

    @property
    def species(self) -> tuple[str, ...]: ...

    @property
    def searches_sets(self) -> bool:
        """Whether it can find fish with no motion to go by, as in an image set."""

    def detect(
        self, footage: Footage, start: int = 0, stop: int | None = None, progress: Progress = no_progress
    ) -> DetectorResult:
        """Every plausible track on frames `start` to `stop`, half-open. `at_least` keeps the likely ones.

        A track's taxon is None where the model is unsure.
        """

    def arrays(self) -> Arrays:
        """Everything that the model learned, except the names of the species."""


ENTRY = "shoalmark"
VERSION = 2
READABLE_VERSIONS = (1, VERSION)
MAX_BYTES = 256 * 1024**2
MAX_SPECIES = 5000
MAX_NAME = 200
NUMBER_TYPES = frozenset({"F16", "F32", "F64", "I8", "I16", "I32", "I64", "U8", "BOOL"})
NOT_A_MODEL = "it is damaged, or is not a Shoalmark model"


@dataclass(frozen=True)
class ModelFile:
    kind: Kind
    species: tuple[str, ...]
    arrays: Arrays
    seen: frozenset[str] = frozenset()  # the marks of the recordings and pictures that it learned from
    searches_sets: bool = False


def write_model_file(contents: ModelFile, path: Path) -> None:
    about = {
        "version": VERSION,
        "kind": contents.kind,
        "species": contents.species,
        "seen": sorted(contents.seen),
        "searches_sets": contents.searches_sets,
    }
    arrays = {name: np.array(array, order="C") for name, array in contents.arrays.items()}
    path.write_bytes(packed(arrays, {ENTRY: json.dumps(about)}))


def read_model_file(path: Path) -> ModelFile:
    """Read and check a model's file. The errors do not name the file, so that the caller can."""
    if not path.is_file():
        raise InputError("there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than any model, at over {MAX_BYTES // 1024**2} MB")
    try:
        with safe_open(path, "numpy") as file:
            about = _parse_metadata((file.metadata() or {}).get(ENTRY, ""))
            names = file.keys()
            if any(file.get_slice(name).get_dtype() not in NUMBER_TYPES for name in names):
                raise InputError(NOT_A_MODEL)
            arrays = {name: file.get_tensor(name) for name in names}
    except OSError as error:
        raise InputError("it cannot be read") from error
    except InputError:
        raise
    except (SafetensorError, ValueError) as error:
        raise InputError(NOT_A_MODEL) from error
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError("some of its weights are not numbers")
    return replace(about, arrays=arrays)


def _parse_metadata(text: str) -> ModelFile:
    try:
        about = json.loads(text)
        version, kind, species = about["version"], about["kind"], about["species"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(NOT_A_MODEL) from error
    if version not in READABLE_VERSIONS or kind not in get_args(Kind):
        raise InputError("it was made by another version of Shoalmark")
    if not isinstance(species, list) or len(species) > MAX_SPECIES or not all(map(_is_name, species)):
        raise InputError("its list of species is damaged")
    if len(set(species)) < len(species):
        raise InputError("it names a species twice")
    seen = about.get("seen", [])
    if not isinstance(seen, list) or not all(map(_is_name, seen)):
        raise InputError("its list of recordings is damaged")
    return ModelFile(kind, tuple(species), {}, frozenset(seen), about.get("searches_sets") is True)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= len(value) <= MAX_NAME and value.isprintable()
