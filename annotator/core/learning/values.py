"""What a model learns from, and what every kind of model can do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from annotator.core.annotation import Annotation
from annotator.core.progress import Progress, silent
from annotator.core.video.footage import Footage
from annotator.core.video.reader import RGB
from annotator.core.vision.detection import Detected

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

    def detect(
        self, footage: Footage, start: int = 0, stop: int | None = None, progress: Progress = silent
    ) -> Detected:
        """Every plausible track on frames `start` to `stop`, half-open. `at_least` keeps the likely ones.

        A track's taxon is None where the model is unsure.
        """

    def arrays(self) -> Arrays:
        """Everything that the model learned, except the names of the species."""
