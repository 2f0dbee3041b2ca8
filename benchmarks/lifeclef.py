"""The real LifeCLEF 2015 clips, with the boxes that its organisers' annotators drew."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotator.core.annotation import Annotation, Coverage, Scope
from annotator.core.formats import lifeclef
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.video import Footage
from tests.paths import SAMPLES


@dataclass(frozen=True)
class Clip:
    name: str
    footage: Footage
    truth: Annotation  # linked into tracks as an import does, with species as the file spells them


def clips(split: str, starting: tuple[str, ...] = ("",)) -> Iterator[Clip]:
    """`split` is "train" or "test". `starting` keeps the clips whose names start in one of these ways."""
    for path in sorted((SAMPLES / "lifeclef" / split / "videos").iterdir()):
        if not path.name.startswith(starting):
            continue
        footage, file = Footage.of(path), path.parent.with_name("truth") / f"{path.stem}.xml"
        (reading,) = lifeclef.read_lifeclef(SourceFile(file.name, file), Notes())
        tracks = (track.clip(Coverage.whole(len(footage))) for track in reading.rows.tracks(Notes()))
        truth = Annotation(tuple(filter(len, tracks)), Coverage.whole(len(footage)), Scope.IDENTIFIABLE)
        yield Clip(path.stem, footage, truth)
