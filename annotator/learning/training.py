"""Fitting a model to a project. The button and the `train` command both come here."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from django.conf import settings

from annotator.best.selectors import statuses
from annotator.core import learning
from annotator.core.errors import InputError
from annotator.core.formats.notes import counted
from annotator.core.learning.holdout import Recording
from annotator.core.progress import Progress, share
from annotator.learning import material
from annotator.projects.models import Project

EFFORTS = {"full": 1.0, "quick": 0.15}
READING = 0.02  # of the progress bar


@dataclass(frozen=True)
class Trained:
    origin: str  # what it learned from, in words
    notes: list[str]


def may_use_network() -> bool:
    """Whether the neural network is turned on and installed.

    This check is quick, so it does not find out whether the starting weights can be downloaded.
    """
    return settings.BACKBONE_MODEL != "off" and find_spec("torch") is not None


def require_material(project: Project) -> None:
    if not material.bests(project).filter(object_count__gt=0).exists():
        raise InputError(
            f"{project.name} has no best ground truth with fish, on a video that has its file. "
            "Annotate or import some, and consolidate."
        )


def train(
    project: Project, out: Path, progress: Progress, effort: str = "full", held: Sequence[Recording] = ()
) -> Trained:
    """Write a model that has learned from all but the `held` recordings."""
    require_material(project)
    progress(0, "Reading the ground truth")
    withheld = {video for recording in held for video in recording.videos}
    recordings = [each for each in material.recordings(project) if withheld.isdisjoint(each.videos)]
    notes: list[str] = []
    examples = dict(material.examples(material.annotated(project, recordings), notes))
    boxes = sum(example.annotation.object_count for example in examples.values())
    if not boxes:
        raise InputError(" ".join(["No video with annotated fish is left to learn from.", *notes[:1]]))
    if stale := sum(status.stale for status in statuses(list(examples))):
        notes.append(f"The best ground truth of {counted(stale, 'video')} was older than the submitted work.")
    progress(READING / 2, "Reading the crops")
    crops = list(material.crops(project, without=withheld))
    backbone = settings.BACKBONE_MODEL or learning.BACKBONE
    kind = learning.best_kind(backbone) if may_use_network() else "light"
    if may_use_network() and kind == "light":
        notes.append(f"{backbone} could not be found or downloaded, so this is the light model.")
    model = learning.fit(
        list(examples.values()),
        [crop for _, crop in crops],
        share(progress, READING, 1),
        kind=kind,
        effort=EFFORTS[effort],
        backbone=backbone,
    )
    used = {video.pk for video in examples} | {video for video, _ in crops}
    seen = frozenset(mark for each in recordings if not used.isdisjoint(each.videos) for mark in each.marks)
    learning.save(model, out, seen)
    sources = f"{counted(boxes, 'object')} in {counted(len(examples), 'video')}"
    sources += f", and {counted(len(crops), 'crop')}" * bool(crops)
    return Trained(f"{effort.capitalize()} training on {sources}", notes)
