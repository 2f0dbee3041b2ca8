"""Which detector pre-annotates: the motion detector, or a learned model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from annotator.core import learning
from annotator.core.learning.model import read_model_file
from annotator.core.onnx import detector as onnx
from annotator.core.onnx.exporters import Network
from annotator.core.progress import Progress, sub_progress
from annotator.core.species_names import SpeciesMatcher
from annotator.core.video import Footage, VideoFootage
from annotator.core.video.identity import file_fingerprint
from annotator.core.vision.detection import DetectorResult, detect
from annotator.core.vision.detection.streaming import detect_stretches

MODEL_FILE_NAME = "model.safetensors"

Stretch = tuple[int, int]  # of frames, half-open


@dataclass(frozen=True)
class Detector:
    name: str
    detect: Callable[[Footage, int, int, Progress], DetectorResult]
    names_species: bool = False
    version: str = ""  # tells apart two models of one name
    searches_sets: bool = False
    seen: frozenset[str] | None = None  # the marks of the footage that it learned from; None if unknown

    @property
    def title(self) -> str:
        return "Motion detector" if self.key == UNTRAINED_DETECTOR.key else self.name

    @property
    def key(self) -> str:
        """Identifies the detector and its version. A run resumes only from chunks that have the same key."""
        return f"{self.name} {self.version[:16]}".strip()

    def search(
        self, footage: Footage, stretches: Sequence[Stretch], progress: Progress
    ) -> Iterator[DetectorResult]:
        """The result for each stretch in turn, as soon as it is known."""
        if self == UNTRAINED_DETECTOR and isinstance(footage, VideoFootage):
            yield from detect_stretches(footage, stretches, progress)
            return
        for done, stretch in enumerate(stretches):
            step = sub_progress(progress, done / len(stretches), (done + 1) / len(stretches))
            yield self.detect(footage, *stretch, step)


UNTRAINED_DETECTOR = Detector("untrained", detect, seen=frozenset())


def detector_from_model(
    model: learning.Model, name: str, version: str, renamed: Mapping[str, str]
) -> Detector:
    """Wrap a learned model as a detector.

    `renamed` gives the present name of each species whose name has changed since the model was trained.
    """

    def detect_and_name(footage: Footage, start: int, stop: int, progress: Progress) -> DetectorResult:
        found = model.detect(footage, start, stop, progress)
        tracks = (replace(t, taxon=renamed.get(t.taxon or "", t.taxon)) for t in found.annotation.tracks)
        return replace(found, annotation=replace(found.annotation, tracks=tuple(tracks)))

    return Detector(name, detect_and_name, bool(model.species), version, model.searches_sets)


def detector_from_network(network: Network, options: onnx.SearchOptions, name: str, version: str) -> Detector:
    search = partial(onnx.search_footage, network, options)
    return Detector(name, search, any(options.species.values()), version, searches_sets=True)


def model_file(path: Path) -> Path:
    """The model file that a command's PATH means.

    PATH may be the file itself, or the folder that holds it.
    """
    return path / MODEL_FILE_NAME if path.is_dir() else path


def detector_from_file(path: Path, species_list: Callable[[], SpeciesMatcher]) -> Detector:
    """`species_list` is for an ONNX file's labels. It is called only once the file has proved sound."""
    file = model_file(path)
    if onnx.is_foreign_model(file, file.name):
        network = onnx.load_network(file, str(file))
        options = onnx.default_options(network, species_list())
        return detector_from_network(network, options, file.name[:80], file_fingerprint(file))
    detector = detector_from_model(learning.load(file, str(file)), file.name[:80], file_fingerprint(file), {})
    return replace(detector, seen=read_model_file(file).seen or None)
